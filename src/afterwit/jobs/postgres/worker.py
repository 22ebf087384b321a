"""Runs queued jobs until it is told to stop, through any outage of the database."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

import msgspec
import procrastinate
from psycopg import AsyncConnection

from afterwit.config.sections import TeamSettings
from afterwit.jobs.job import MAX_ATTEMPTS, Handlers, Job
from afterwit.jobs.postgres.claims import Claims
from afterwit.jobs.postgres.runner import QUEUE, TASK
from afterwit.store import Store
from afterwit.store.fencing import Fenced
from afterwit.store.postgres import Postgres
from afterwit.store.queue import PLANNING

POLL_SECONDS = 0.5  # a new job is announced at once; one that was held back is found by looking
RECONNECT_SECONDS = 1
HEARTBEATS = 10  # within the time after which a worker is taken for dead
GRACE_SHARE = 0.75  # of that time, for running jobs to end in: a stopping worker sends no heartbeat
# 2, 4, 8, 16 and 32 seconds. The attempts beyond MAX_ATTEMPTS are for the handler to record that it gives up.
RETRY = procrastinate.RetryStrategy(max_attempts=MAX_ATTEMPTS + 3, exponential_wait=2)

log = logging.getLogger("afterwit")


class Worker:
    def __init__(
        self, store: Store, handlers: Handlers, settings: Callable[[], TeamSettings], concurrency: int
    ) -> None:
        assert isinstance(store.engine, Postgres)
        self._store, self._handlers, self._settings, self._concurrency = store, handlers, settings, concurrency
        self._conninfo = store.engine.conninfo
        self._stop: Future[None] = Future()

    def run(self) -> None:
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:  # psycopg refuses Windows's default loop
            runner.run(self._until_stopped())

    def stop(self) -> None:
        """May be called from any thread. Running jobs get a while to end, and are then handed back to the queue."""
        if not self._stop.done():
            self._stop.set_result(None)

    async def _until_stopped(self) -> None:
        working = asyncio.create_task(self._keep_working())
        await asyncio.wrap_future(self._stop)
        working.cancel()
        with suppress(asyncio.CancelledError):
            await working

    async def _keep_working(self) -> None:
        while not self._stop.done():
            try:
                await self._work()
            except Exception as error:
                log.warning("The queue cannot be reached: %s", error.__cause__ or error)
            if not self._stop.done():
                await asyncio.sleep(RECONNECT_SECONDS)

    async def _work(self) -> None:
        """Procrastinate's worker, which ends when the database goes away."""
        silence = self._settings().takeover_secs
        connector = procrastinate.PsycopgConnector(
            conninfo=self._conninfo, min_size=1, max_size=3, timeout=5, configure=_configure
        )
        app = procrastinate.App(connector=connector)
        app.job_manager = claims = Claims(connector, lambda: self._settings().max_jobs)
        app.task(name=TASK, queue=QUEUE, pass_context=True, retry=RETRY)(self._attempt)
        await asyncio.to_thread(self._store.ping)  # fails at once and says why, where a pool would wait
        async with app.open_async():
            watching = asyncio.create_task(_watch(claims, silence))
            try:
                await app.run_worker_async(
                    queues=[QUEUE],
                    concurrency=self._concurrency,
                    delete_jobs="successful",
                    fetch_job_polling_interval=POLL_SECONDS,
                    update_heartbeat_interval=silence / HEARTBEATS,
                    stalled_worker_timeout=silence,
                    shutdown_graceful_timeout=silence * GRACE_SHARE,
                    install_signal_handlers=False,
                )
            finally:
                watching.cancel()

    async def _attempt(self, context: procrastinate.JobContext, team: str, job: str) -> None:
        decoded = msgspec.json.decode(job, type=Job)
        store = self._store.acting_as(team, decoded.actor)
        store.engine = Fenced(store.engine, context.job.id, context.job.attempts)
        await _on_own_thread(partial(self._handle, store, decoded, context.job.attempts + 1))

    def _handle(self, store: Store, job: Job, attempt: int) -> None:
        fields = {"job": job.id, "kind": job.kind, "team": store.team, "attempt": attempt}
        start = time.monotonic()
        try:
            self._handlers[job.kind].attempt(store, job, attempt)
        except Exception as error:
            log.warning("A job failed: %r", error, extra={"fields": fields})
            raise
        outcome = "A job ended." if attempt <= MAX_ATTEMPTS else "A job was given up."
        log.info(outcome, extra={"fields": fields | {"seconds": round(time.monotonic() - start, 3)}})


async def _configure(connection: AsyncConnection) -> None:
    await connection.execute(PLANNING)
    await connection.commit()


async def _watch(claims: Claims, silence: float) -> None:
    while True:
        await asyncio.sleep(silence / HEARTBEATS)
        try:
            await claims.take_over(silence)
        except Exception as error:
            log.debug("Silent workers cannot be looked for just now: %s", error)


async def _on_own_thread(work: Callable[[], None]) -> None:
    """Runs `work` on a daemon thread, so that heartbeats go on and a hung model cannot block the exit."""
    done: Future[None] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            work()
        except BaseException as error:
            done.set_exception(error)
        else:
            done.set_result(None)

    threading.Thread(target=run, name="afterwit-job", daemon=True).start()
    await asyncio.wrap_future(done)
