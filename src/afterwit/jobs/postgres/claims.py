"""A worker's claim on a job: how it is made, how it lapses, and what keeps a worker that lost it from writing.

A worker that was taken for dead may only be slow. Every takeover raises the job's `attempts`, so that number names
one claim, and each write checks it in its own transaction.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any, Literal

from procrastinate import PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job
from procrastinate.manager import JobManager

from afterwit.errors import AfterwitError
from afterwit.jobs.postgres.runner import QUEUE
from afterwit.store.database import Engine, Row, Values

SETTLE_ATTEMPTS = 3  # after that the worker starts over, which frees all its jobs
_HELD = "SELECT 1 FROM procrastinate_jobs WHERE status = 'doing' AND id = {job.id:d} AND attempts = {job.attempts:d}"

log = logging.getLogger("afterwit")


class LostClaimError(AfterwitError):
    """Another worker has the job now."""


class Fenced:
    """An engine that writes only while this worker still holds the job."""

    dialect: Literal["sqlite", "postgres"] = "postgres"

    def __init__(self, engine: Engine, job: Job) -> None:
        self._engine, self._job = engine, job
        self._is_checked = False  # for the open transaction; a job runs on one thread

    def query(self, sql: str, values: Values) -> list[Row]:
        if self._is_checked or sql.startswith("SELECT"):
            return self._engine.query(sql, values)
        with self.transaction():
            return self._engine.query(sql, values)

    def execute(self, sql: str, values: Values) -> int:
        if self._is_checked:
            return self._engine.execute(sql, values)
        with self.transaction():
            return self._engine.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None:
        with self.transaction():
            self._engine.execute_many(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        is_nested = self._is_checked
        with self._engine.transaction():
            # The row lock makes a takeover wait for this commit.
            if not is_nested and not self._engine.query(f"{_HELD.format(job=self._job)} FOR SHARE", ()):
                raise LostClaimError("Another worker has taken the job over.")
            self._is_checked = True
            try:
                yield
            finally:
                self._is_checked = is_nested

    def lock(self, name: str) -> None:
        self._engine.lock(name)

    def close(self) -> None:
        """The connections are the worker's."""


class Claims(JobManager):
    """Procrastinate's job manager, with a limit over all workers, and careful of jobs that have changed hands."""

    connector: PsycopgConnector

    def __init__(self, connector: PsycopgConnector, max_jobs: Callable[[], int]) -> None:
        super().__init__(connector)
        self._max_jobs = max_jobs
        self._is_stuck = False

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        if self._is_stuck:
            raise AfterwitError("The end of a job could not be recorded")
        if not (limit := self._max_jobs()):
            return await super().fetch_job(queues, worker_id)
        async with self._alone():
            running = await self.connector.execute_query_one_async(
                "SELECT COUNT(*) FROM procrastinate_jobs WHERE status = 'doing' AND queue_name = %(queue)s", queue=QUEUE
            )
            return await super().fetch_job(queues, worker_id) if running["count"] < limit else None

    async def finish_job(self, job: Job, *details: Any, **named: Any) -> None:
        await self._settle(job, partial(super().finish_job, job, *details, **named))

    async def retry_job(self, job: Job, *details: Any, **named: Any) -> None:
        await self._settle(job, partial(super().retry_job, job, *details, **named))

    async def take_over(self, silent_seconds: float) -> None:
        """Put the jobs of workers that have gone silent back in the queue."""
        async with self._alone():
            for job in await self.get_stalled_jobs(queue=QUEUE, seconds_since_heartbeat=silent_seconds):
                await super().retry_job(job)
                log.warning("A silent worker's job is queued again.", extra={"fields": {"queue_id": job.id}})
            await self.prune_stalled_workers(silent_seconds)

    async def _settle(self, job: Job, record: Callable[[], Awaitable[None]]) -> None:
        """Unrecorded, the job would stay `doing` under a live worker, and block its conversation."""
        for _ in range(SETTLE_ATTEMPTS):
            try:
                if await self.connector.execute_query_all_async(_HELD.format(job=job)):
                    await record()
                return
            except ConnectorException:
                await asyncio.sleep(1)
        self._is_stuck = True

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """One worker at a time. The lock of one that freezes here lapses."""
        async with self.connector.pool.connection() as connection:
            await connection.execute(
                "SET LOCAL idle_in_transaction_session_timeout = '10s';"
                "SELECT pg_advisory_xact_lock(hashtextextended('claims', 0))"
            )
            yield
