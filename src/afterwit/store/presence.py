"""Tells work that is slow from work whose process has died, with no heartbeat and no waiting.

A process holds a file lock for as long as it answers for something. The system frees it however the process ends.
The lock is SQLite's, which works on every system, is loaded already, and does not pass to a forked child.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path

from afterwit.errors import AfterwitError


class Presence:
    def __init__(self, home: Path, name: str) -> None:
        self.path = home / "presence" / f"{name}.lock"
        self._lock: sqlite3.Connection | None = None

    def claim(self) -> bool:
        """Takes the lock. Returns False while another holds this name."""
        if self._lock is None:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                self._lock = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
                self._lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.Error as error:
                self._let_go()
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise AfterwitError(f"Cannot lock {self.path}: {error}.") from error
        return self._lock is not None

    def leave(self) -> None:
        if self._lock:
            self._let_go()
            with suppress(OSError):  # Windows refuses while another process has it open
                self.path.unlink()

    def _let_go(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None
