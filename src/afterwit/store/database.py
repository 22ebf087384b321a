"""A thin connection to SQLite or PostgreSQL.

Queries are plain SQL that both accept, with `?` for values: importing a query builder would take most of the time that
a `reflect` with nothing new is allowed.
"""

import copy
import os
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal, Protocol, Self

import msgspec

from afterwit.config import Settings
from afterwit.config.sections import LOCAL_TEAM
from afterwit.errors import AfterwitError, MissingExtraError

NO_LIMIT = 2**31 - 1  # rows; the most that both databases take
Row = dict[str, Any]
Values = Sequence[object]
SQLITE_FILE = "afterwit.db"


class Engine(Protocol):
    """One database. Safe to share between threads."""

    dialect: Literal["sqlite", "postgres"]

    def query(self, sql: str, values: Values) -> list[Row]: ...
    def execute(self, sql: str, values: Values) -> int: ...
    def execute_many(self, sql: str, rows: Iterable[Values]) -> None: ...
    def transaction(self) -> AbstractContextManager[None]: ...
    def lock(self, name: str) -> None: ...
    def close(self) -> None: ...


class Store:
    """The database, as one actor of one team sees it. `all`, `one` and `execute` do not filter by `team`."""

    def __init__(self, engine: Engine, home: Path, team: str = LOCAL_TEAM, actor: str = "") -> None:
        self.engine = engine
        self.home = home
        self.team = team
        self.actor = actor or os.environ.get("USER") or os.environ.get("USERNAME") or "user"
        self.machine = platform.node()

    def acting_as(self, team: str, actor: str) -> Self:
        view = copy.copy(self)
        view.team, view.actor = team, actor
        return view

    @property
    def place(self) -> str:
        """Names the machine whose files a row is about. Empty on SQLite, which serves one machine under any name."""
        return "" if self.engine.dialect == "sqlite" else f"{self.machine}:{self.home}"

    def ping(self) -> None:
        """Raises if the database cannot be reached."""
        self.one("SELECT 1 AS alive")

    def damage(self) -> str:
        """What is wrong with a SQLite file, if anything."""
        verdict = self.all("PRAGMA quick_check(1)")[0]["quick_check"]
        return "" if verdict == "ok" else " ".join(verdict.split())

    def all(self, sql: str, *values: object) -> list[Row]:
        return self.engine.query(sql, values)

    def one(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.engine.query(sql, values)), None)

    def execute(self, sql: str, *values: object) -> int:
        """Run a statement, and return how many rows it changed."""
        return self.engine.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None:
        self.engine.execute_many(sql, rows)

    # These serve the other files of this folder. Each keeps to the team, and `equal` or `key` names the rows.

    def select(self, table: str, order: str = "", /, **equal: object) -> list[Row]:
        where, values = self._matching(equal)
        return self.all(f"SELECT * FROM {table} WHERE {where}{f' ORDER BY {order}' if order else ''}", *values)

    def value(self, table: str, column: str, **equal: object) -> Any:
        """One column of the first such row, or None."""
        where, values = self._matching(equal)
        row = self.one(f"SELECT {column} AS value FROM {table} WHERE {where} LIMIT 1", *values)
        return row["value"] if row else None

    def text(self, table: str, column: str, **equal: object) -> str | None:
        found: str | None = self.value(table, column, **equal)
        return found

    def insert(self, table: str, conflict: str = "", /, **columns: object) -> bool:
        """Adds a row, and says whether one was written. `conflict` follows ON CONFLICT, as in `DO NOTHING`."""
        columns = {"team": self.team, **columns}
        query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks(columns)})"
        return bool(self.execute(query + f" ON CONFLICT {conflict}" * bool(conflict), *columns.values()))

    def put(self, table: str, key: Mapping[str, object], /, **columns: object) -> None:
        """Adds the row with this primary key, or sets these columns of it."""
        assignments = ", ".join(f"{name} = excluded.{name}" for name in columns)
        self.insert(table, f"({', '.join(['team', *key])}) DO UPDATE SET {assignments}", **key, **columns)

    def update(self, table: str, key: Mapping[str, object], /, **columns: object) -> int:
        where, values = self._matching(key)
        assignments = ", ".join(f"{name} = ?" for name in columns)
        return self.execute(f"UPDATE {table} SET {assignments} WHERE {where}", *columns.values(), *values)

    def delete(self, table: str, **equal: object) -> None:
        where, values = self._matching(equal)
        self.execute(f"DELETE FROM {table} WHERE {where}", *values)

    def _matching(self, equal: Mapping[str, object]) -> tuple[str, list[object]]:
        return " AND ".join(f"{name} = ?" for name in ("team", *equal)), [self.team, *equal.values()]

    def where(self, conditions: Mapping[str, object]) -> tuple[str, list[object]]:
        """The clause for this team's rows, and its values.

        Each condition maps to its one value or to a tuple of them, or to None if it does not apply.
        """
        given = {"team = ?": self.team} | {sql: value for sql, value in conditions.items() if value is not None}
        values = [one for value in given.values() for one in (value if isinstance(value, tuple) else [value])]
        return " AND ".join(given), values

    @contextmanager
    def transaction(self, lock: str | None = None) -> Iterator[None]:
        """All or nothing; it may be nested. Transactions that name the same `lock` run one at a time."""
        with self.engine.transaction():
            if lock:
                self.engine.lock(f"{self.team}/{lock}")
            yield

    def close(self) -> None:
        self.engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_store(settings: Settings) -> Store:
    """Open the database that the settings name, and bring its schema up to date."""
    from afterwit.store.migrate import migrate

    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise AfterwitError(f"Cannot create {settings.home}: {error.strerror}. Set AFTERWIT_HOME.") from error
    store = Store(_engine(settings), settings.home, settings.team.name)
    try:
        migrate(store)
    except BaseException:
        store.close()
        raise
    return store


def _engine(settings: Settings) -> Engine:
    if not settings.database_url:
        from afterwit.store.sqlite import SQLite

        return SQLite(settings.home / SQLITE_FILE)
    try:
        from afterwit.store.postgres import Postgres
    except ImportError as error:
        raise MissingExtraError("PostgreSQL", "postgres") from error
    return Postgres(settings.database_url)


def marks(values: Sized) -> str:
    """A `?` for each value. With none it is NULL, since PostgreSQL refuses `IN ()`."""
    return ", ".join("?" * len(values)) or "NULL"


def encoded(record: object) -> str:
    """A record as the JSON text that a column holds."""
    return msgspec.json.encode(record).decode()


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(6).hex()}"
