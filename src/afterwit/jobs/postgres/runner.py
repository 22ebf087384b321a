"""The runner of a process that only queues."""

import procrastinate
from procrastinate.exceptions import ProcrastinateException
from procrastinate.manager import JobManager

from afterwit.errors import AfterwitError
from afterwit.jobs.job import Job
from afterwit.store import Store
from afterwit.store.postgres import Postgres

QUEUE = "afterwit"
TASK = "afterwit.job"


class PostgresRunner:
    def enqueue(self, store: Store, job: Job) -> None:
        assert isinstance(store.engine, Postgres)
        queued = procrastinate.jobs.Job(
            queue=QUEUE,
            task_name=TASK,
            lock=f"{store.team}/{job.key}",
            queueing_lock=None,  # with one, a job that is retried while its twin waits would block its key for ever
            # As text, since `jsonb` cannot hold every string that a transcript can.
            task_kwargs={"team": store.team, "job": job.encoded(store)},
        )
        with store.engine.connection() as connection:
            try:
                JobManager(procrastinate.SyncPsycopgConnector()).defer_job(queued, connection=connection)
            except ProcrastinateException as error:
                raise AfterwitError(f"Cannot queue the {job.kind} job {job.id}: {error.__cause__}") from error

    def wake(self) -> None:
        """Does nothing: the commit has already notified the workers."""

    def wait(self, timeout: float | None) -> bool:
        return True

    def close(self) -> None:
        """Does nothing: this runner holds no thread or connection."""
