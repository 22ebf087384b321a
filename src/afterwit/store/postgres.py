"""The engine for teams: a PostgreSQL server, shared by any number of processes."""

import itertools
import logging
import os
import re
import selectors
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, Literal

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.rows import dict_row
from psycopg.types.numeric import FloatLoader
from psycopg_pool import ConnectionPool, PoolTimeout

from afterwit.errors import AfterwitError, SettingsError
from afterwit.store.database import Row, Values

Connection = psycopg.Connection[Row]

MAX_CONNECTIONS = 8  # of one process; each is held for a statement or a transaction, never across a model call
PATIENCE_SECONDS = 60  # for a lock or a connection, and with a process that freezes inside a transaction
OUTAGE_SECONDS = 0.5  # how often someone who waits for a connection asks whether the server is there at all
# Unless the URL says otherwise, a server that has gone silent is noticed in seconds and not in hours.
_DEFAULTS = {
    "application_name": "afterwit",
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}

logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())  # the caller is told of each failure itself


class Postgres:
    dialect: Literal["sqlite", "postgres"] = "postgres"

    def __init__(self, url: str) -> None:
        given = _parse(url)
        self.conninfo = make_conninfo(**_DEFAULTS | given | {"client_encoding": "utf8"})
        self._name = f"{given.get('host', 'localhost')}:{given.get('port', 5432)}/{given.get('dbname', '')}"
        self._pools: dict[int, ConnectionPool[Connection]] = {}  # by process: a fork's child needs its own
        self._in_doubt = threading.Event()  # whether the server can be reached
        self._in_doubt.set()
        weakref.finalize(self, _close, self._pools)
        self._held = threading.local()

    def query(self, sql: str, values: Values) -> list[Row]:
        with self.connection() as connection:
            cursor = _run(connection, sql, values)
            return cursor.fetchall() if cursor.description else []

    def execute(self, sql: str, values: Values) -> int:
        with self.connection() as connection:
            return _run(connection, sql, values).rowcount

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None:
        if storable := [_storable(row) for row in rows]:
            with self.transaction(), self.connection() as connection:
                psycopg.RawCursor(connection).executemany(_numbered(sql), storable)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.connection() as connection, connection.transaction():
            yield
            if connection.info.transaction_status != TransactionStatus.INTRANS:
                # PostgreSQL would answer the COMMIT with a rollback, and no error.
                raise AfterwitError(f"A statement failed in the database {self._name}, so nothing was saved.")

    def lock(self, name: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", [name])

    def close(self) -> None:
        _close(self._pools)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """The connection of this thread's open transaction, else one from the pool."""
        try:
            if held := getattr(self._held, "connection", None):
                yield held
            else:
                with self._borrowed() as connection:
                    yield connection
        except psycopg.Error as error:
            reason = str(error).partition("\n")[0].rpartition("failed: ")[2].rstrip(".")
            raise AfterwitError(f"Cannot use the database {self._name}: {reason}.") from error

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        pool = self._pool()
        connection = self._held.connection = self._take(pool)
        try:
            yield connection
        finally:
            self._held.connection = None
            pool.putconn(connection)

    def _pool(self) -> ConnectionPool[Connection]:
        if not (pool := self._pools.get(os.getpid())):
            in_doubt = self._in_doubt
            made = ConnectionPool[Connection](
                self.conninfo,
                kwargs={"autocommit": True, "row_factory": dict_row},
                configure=_configure,
                min_size=0,
                max_size=MAX_CONNECTIONS,
                reconnect_timeout=0,
                reconnect_failed=lambda _: in_doubt.set(),
                num_workers=1,
                open=False,
            )
            pool = self._pools.setdefault(os.getpid(), made)
        if pool.closed:
            pool.open()
        return pool

    def _take(self, pool: ConnectionPool[Connection]) -> Connection:
        """A live connection. A pool alone would wait out an outage, where a turn must fail at once with the cause."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if self._in_doubt.is_set():
                self._check_server()
            with suppress(PoolTimeout):
                if not _was_dropped(connection := pool.getconn(OUTAGE_SECONDS)):
                    return connection
                connection.close()
                pool.putconn(connection)
        raise psycopg.OperationalError("every connection of this process is busy")

    def _check_server(self) -> None:
        with psycopg.connect(self.conninfo) as connection:
            if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
                raise SettingsError(f"The database {self._name} holds only {encoding}. Create it with ENCODING 'UTF8'.")
        self._in_doubt.clear()


def _configure(connection: Connection) -> None:
    connection.adapters.register_loader("numeric", FloatLoader)  # a SUM, which would be a Decimal
    limit = f"'{PATIENCE_SECONDS}s'"
    connection.execute(f"SET lock_timeout = {limit}; SET idle_in_transaction_session_timeout = {limit}")


def _close(pools: dict[int, ConnectionPool[Connection]]) -> None:
    if pool := pools.pop(os.getpid(), None):
        pool.close(timeout=OUTAGE_SECONDS)


def _parse(url: str) -> dict[str, Any]:
    try:
        # A URL that is shared with SQLAlchemy also names a driver.
        return conninfo_to_dict(re.sub(r"^(postgres(?:ql)?)\+\w+://", r"\1://", url.strip()))
    except (psycopg.Error, UnicodeError):
        # libpq's own message would quote the password.
        raise SettingsError(
            "The database's URL cannot be read. Write postgresql://USER@HOST/NAME, "
            "with any @, / or % in a password percent-encoded."
        ) from None


def _was_dropped(idle: Connection) -> bool:
    """Whether the server ended an idle connection. Only then is there data to read, so no round trip is needed."""
    with selectors.DefaultSelector() as selector:
        selector.register(idle.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


def _run(connection: Connection, sql: str, values: Values) -> psycopg.RawCursor[Row]:
    cursor = psycopg.RawCursor(connection)
    return cursor.execute(_numbered(sql), _storable(values)) if values else cursor.execute(sql)


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"'[^']*'|\?", lambda found: f"${next(numbers)}" if found[0] == "?" else found[0], sql)


def _storable(values: Values) -> list[object]:
    """The values without what SQLite takes and PostgreSQL does not: NUL in text, and a bool for a number."""
    return [
        value.replace("\0", "\ufffd") if isinstance(value, str) else int(value) if isinstance(value, bool) else value
        for value in values
    ]
