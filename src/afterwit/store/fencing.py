"""Keeps a worker that has lost its job from writing.

A worker that was taken for dead may only be slow. Every takeover raises the job's `attempts`, so that number names
one claim, and each write checks it in its own transaction.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

from afterwit.errors import AfterwitError
from afterwit.store.database import Engine, Row, Values
from afterwit.store.queue import HELD


class LostClaimError(AfterwitError):
    """Another worker has the job now."""


class Fenced:
    """An engine that writes only while this worker still holds the job."""

    dialect: Literal["sqlite", "postgres"] = "postgres"

    def __init__(self, engine: Engine, job: int | None, attempts: int) -> None:
        self._engine, self._held = engine, HELD.format(id=job, attempts=attempts)
        self._is_checked = False  # for the open transaction; a job runs on one thread

    def query(self, sql: str, values: Values) -> list[Row]:
        with nullcontext() if self._is_checked or sql.startswith("SELECT") else self.transaction():
            return self._engine.query(sql, values)

    def execute(self, sql: str, values: Values) -> int:
        with nullcontext() if self._is_checked else self.transaction():
            return self._engine.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None:
        with self.transaction():
            self._engine.execute_many(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        is_nested = self._is_checked
        with self._engine.transaction():
            # The row lock makes a takeover wait for this commit.
            if not is_nested and not self._engine.query(f"{self._held} FOR SHARE", ()):
                raise LostClaimError("Another worker has taken the job over.")
            self._is_checked = True
            try:
                yield
            finally:
                self._is_checked = is_nested

    def lock(self, name: str) -> None:
        self._engine.lock(name)

    def close(self) -> None:
        """Does nothing: the connections belong to the worker."""
