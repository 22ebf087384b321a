"""Tells work that is slow from work whose process has died, with no heartbeat and no waiting.

A process holds a file lock for as long as it answers for something. The system frees it however the process ends.
"""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout


class Presence:
    def __init__(self, home: Path, name: str) -> None:
        self._path = home / "presence" / f"{name}.lock"
        self._lock = FileLock(self._path, blocking=False, thread_local=False)

    def claim(self) -> bool:
        """False while someone else holds this name."""
        with suppress(Timeout):
            if not self._lock.is_locked:
                self._lock.acquire()
        return self._lock.is_locked

    def leave(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            with suppress(OSError):  # Windows refuses while another process has it open
                self._path.unlink()


def names(home: Path, prefix: str) -> list[str]:
    """Those that were claimed and never left, whether or not their process still lives."""
    return [path.stem for path in (home / "presence").glob(f"{prefix}*.lock")]
