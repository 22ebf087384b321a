"""The default engine: one SQLite file."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from weakref import WeakSet

from afterwit.errors import AfterwitError
from afterwit.store.database import Row, Values
from afterwit.store.pausing import Traffic

BUSY_SECONDS = 60  # many writers queue for the one write lock; none should give up while the queue moves
OLDEST_VERSION = (3, 35)  # the first with RETURNING

_traffic = Traffic()
_engines: "WeakSet[SQLite]" = WeakSet()


class SQLite:
    dialect: Literal["sqlite", "postgres"] = "sqlite"

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise AfterwitError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and afterwit needs 3.35 or later. "
                "Use a newer Python, or set AFTERWIT_DATABASE_URL."
            )
        self.path = path
        self._file: int | None = None  # the inode that the connections have open
        self._index_path = path.with_name(f"{path.name}-shm")
        self._index: int | None = None
        self._connections: dict[threading.Thread, sqlite3.Connection] = {}
        self._guard = threading.Lock()
        with _traffic.passing():
            _engines.add(self)

    @property
    def is_gone(self) -> bool:
        """Whether the file was deleted or replaced. SQLite would go on writing to the old one, unseen."""
        return self._file is not None and self._file != _inode(self.path)

    def query(self, sql: str, values: Values) -> list[Row]:
        with self._explained():
            cursor = self._connection().execute(sql, values)
            names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def execute(self, sql: str, values: Values) -> int:
        with self._explained():
            self._require_file()
            return self._connection().execute(sql, values).rowcount

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None:
        with self.transaction():
            self._connection().executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explained():
            self._require_file()
            connection = self._connection()
            nested = connection.in_transaction
            connection.execute("SAVEPOINT nested" if nested else "BEGIN IMMEDIATE")
            try:
                yield
                connection.execute("RELEASE nested" if nested else "COMMIT")
            except BaseException:
                if connection.in_transaction:  # a full disk rolls back by itself
                    for statement in ("ROLLBACK TO nested", "RELEASE nested") if nested else ("ROLLBACK",):
                        connection.execute(statement)
                raise

    def lock(self, name: str) -> None:
        """Does nothing: a write transaction already excludes every other."""

    def close(self) -> None:
        if self.is_gone:
            self._abandon()
        with self._guard:
            while self._connections:
                self._connections.popitem()[1].close()

    def close_idle(self) -> None:
        """Closes the connections outside a transaction. Call it while traffic is paused; threads then reconnect."""
        for thread in [thread for thread, connection in self._connections.items() if not connection.in_transaction]:
            self._connections.pop(thread).close()

    def _abandon(self) -> None:
        """Lets go of a deleted database, and removes its `-shm` file, which a new database must not pick up."""
        _traffic.pause()
        try:
            if self._connections and _inode(self._index_path) == self._index:
                self._index_path.unlink(missing_ok=True)
            self.close_idle()
        finally:
            _traffic.resume()

    def _require_file(self) -> None:
        if self.is_gone:
            raise AfterwitError(f"The database {self.path} was deleted or replaced while in use. Start again.")

    def _connection(self) -> sqlite3.Connection:
        thread = threading.current_thread()
        if thread not in self._connections:
            self._require_file()
            connection = self._connect()
            with self._guard:
                self._file, self._index = _inode(self.path), _inode(self._index_path)
                for ended in [other for other in self._connections if not other.is_alive()]:
                    self._connections.pop(ended).close()
                self._connections[thread] = connection
        return self._connections[thread]

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute("PRAGMA synchronous = NORMAL")
                connection.execute("PRAGMA user_version").fetchall()  # a read, which opens the log's index
                return connection
            except sqlite3.Error as error:
                # The switch to WAL does not wait for other processes that are creating the same file.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    connection.close()
                    raise
                time.sleep(0.02)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with _traffic.passing():
                yield
        except sqlite3.Error as error:
            raise AfterwitError(f"Cannot use the database {self.path}: {error}. Run `afterwit doctor`.") from error


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _before_fork() -> None:
    """Closes the connections. A child would think it held their locks, and write to a log that gets deleted."""
    _traffic.pause()
    for engine in _engines:
        engine.close_idle()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_traffic.resume, after_in_child=_traffic.start_over)
