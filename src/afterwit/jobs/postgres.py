"""The runner on PostgreSQL: this process only queues, in Procrastinate's tables, and `afterwit worker` does the rest."""

import msgspec

from afterwit.jobs.job import Job
from afterwit.store import Store

QUEUE = "afterwit"
TASK = "afterwit.job"


class PostgresRunner:
    def enqueue(self, store: Store, job: Job) -> None:
        # The function that Procrastinate's own `defer` calls, so an agent need not import the library.
        # The job goes as text, since `jsonb` cannot hold every string that a transcript can.
        arguments = {"team": store.team, "actor": store.actor, "job": msgspec.json.encode(job).decode()}
        store.execute(
            "SELECT procrastinate_defer_jobs_v1(ARRAY[ROW(?::text, ?::text, 0, ?::text, NULL, ?::jsonb, NULL)"
            "::procrastinate_job_to_defer_v1])",
            *(QUEUE, TASK, f"{store.team}/{job.key}", msgspec.json.encode(arguments).decode()),
        )

    def wake(self) -> None:
        """The commit has told the workers."""

    def wait(self, timeout: float | None) -> bool:
        return True

    def close(self) -> None:
        """It holds nothing."""
