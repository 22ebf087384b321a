"""The engine for teams: a PostgreSQL server, shared by any number of processes."""

import itertools
import re
import selectors
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.rows import dict_row
from psycopg.types.numeric import FloatLoader

from afterwit.errors import AfterwitError, SettingsError
from afterwit.store.database import Row, Values

Connection = psycopg.Connection[Row]

MAX_CONNECTIONS = 8  # of one process; each is held for a statement or a transaction, never across a model call
PATIENCE_SECONDS = 60  # for a lock or a connection, and with a process that freezes inside a transaction
# Unless the URL says otherwise, a server that has gone silent is noticed in seconds and not in hours.
_DEFAULTS = {
    "application_name": "afterwit",
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}


class Postgres:
    """It keeps its own idle connections: a pool would wait out an outage, and an agent's turn must fail at once."""

    dialect: Literal["sqlite", "postgres"] = "postgres"

    def __init__(self, url: str) -> None:
        given = _parse(url)
        self.conninfo = make_conninfo(**_DEFAULTS | given | {"client_encoding": "utf8"})
        self._name = f"{given.get('host', 'localhost')}:{given.get('port', 5432)}/{given.get('dbname', '')}"
        self._idle: list[Connection] = []
        self._room = threading.Semaphore(MAX_CONNECTIONS)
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
        while connection := self._take_idle():
            connection.close()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """That of this thread's open transaction, else any."""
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
        if not self._room.acquire(timeout=PATIENCE_SECONDS):
            raise psycopg.OperationalError("every connection of this process is busy")
        try:
            connection = self._held.connection = self._take_idle() or self._connect()
            try:
                yield connection
            finally:
                self._held.connection = None
                if connection.info.transaction_status == TransactionStatus.IDLE:
                    self._idle.append(connection)
                else:
                    connection.close()
        finally:
            self._room.release()

    def _take_idle(self) -> Connection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            if not _was_dropped(connection):
                return connection
            connection.close()

    def _connect(self) -> Connection:
        connection = psycopg.connect(self.conninfo, autocommit=True, row_factory=dict_row)
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
            connection.close()
            raise SettingsError(f"The database {self._name} holds only {encoding}. Create it with ENCODING 'UTF8'.")
        connection.adapters.register_loader("numeric", FloatLoader)  # a SUM, which would be a Decimal
        limit = f"'{PATIENCE_SECONDS}s'"
        connection.execute(f"SET lock_timeout = {limit}; SET idle_in_transaction_session_timeout = {limit}")
        return connection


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
    """A server speaks to an idle connection only to end it, so this costs no round trip."""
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
    """What SQLite takes and PostgreSQL does not: NUL in text, and truth as a number."""
    return [
        value.replace("\0", "\ufffd") if isinstance(value, str) else int(value) if isinstance(value, bool) else value
        for value in values
    ]
