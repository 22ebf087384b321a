"""A worker's claim on a job: how it is made, and how it lapses."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from procrastinate import PsycopgConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job
from procrastinate.manager import JobManager

from afterwit.errors import AfterwitError
from afterwit.jobs.postgres.runner import QUEUE
from afterwit.store.queue import CLAIMS_LOCK, HELD, RUNNING

SETTLE_ATTEMPTS = 3  # after that the worker starts over, which frees all its jobs

log = logging.getLogger("afterwit")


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
            running = await self.connector.execute_query_one_async(RUNNING, queue=QUEUE)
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
        """Records a job's end, with retries: a job left `doing` under a live worker blocks its conversation."""
        for _ in range(SETTLE_ATTEMPTS):
            try:
                if await self.connector.execute_query_all_async(HELD.format(id=job.id, attempts=job.attempts)):
                    await record()
                return
            except ConnectorException:
                await asyncio.sleep(1)
        self._is_stuck = True

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """A lock that one worker holds at a time. It lapses if that worker freezes."""
        async with self.connector.pool.connection() as connection:
            await connection.execute(CLAIMS_LOCK)
            yield
