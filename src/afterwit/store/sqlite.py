"""The default engine: one SQLite file."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from afterwit.errors import AfterwitError
from afterwit.store.database import Row, Values

BUSY_SECONDS = 60  # many writers queue for the one write lock; none should give up while the queue moves


class SQLite:
    dialect: Literal["sqlite", "postgres"] = "sqlite"

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connections: dict[threading.Thread, sqlite3.Connection] = {}
        self._guard = threading.Lock()

    def query(self, sql: str, values: Values) -> list[Row]:
        with self._explained():
            cursor = self._connection().execute(sql, values)
            names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def execute(self, sql: str, values: Values) -> int:
        with self._explained():
            return self._connection().execute(sql, values).rowcount

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None:
        with self.transaction():
            self._connection().executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explained():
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
        """A write transaction already excludes every other."""

    def close(self) -> None:
        with self._guard:
            while self._connections:
                self._connections.popitem()[1].close()

    def _connection(self) -> sqlite3.Connection:
        thread = threading.current_thread()
        if thread not in self._connections:
            connection = self._connect()
            with self._guard:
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
            yield
        except sqlite3.Error as error:
            raise AfterwitError(f"Cannot use the database {self.path}: {error}. Run `afterwit doctor`.") from error
