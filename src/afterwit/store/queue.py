"""Queued jobs: rows of our own on SQLite, and of Procrastinate on PostgreSQL."""

import time

from msgspec import Struct

from afterwit.store.database import Row, Store

# For the connections of a PostgreSQL worker, which are Procrastinate's.
RUNNING = "SELECT COUNT(*) FROM procrastinate_jobs WHERE status = 'doing' AND queue_name = %(queue)s"
HELD = "SELECT 1 FROM procrastinate_jobs WHERE status = 'doing' AND id = {id:d} AND attempts = {attempts:d}"
CLAIMS_LOCK = (
    "SET LOCAL idle_in_transaction_session_timeout = '10s';SELECT pg_advisory_xact_lock(hashtextextended('claims', 0))"
)
# After a burst the planner still takes the queue for empty, and would check every job against every other, then sort.
PLANNING = "SET enable_sort = off; SET jit = off"


class QueueState(Struct, frozen=True):
    """The state of one team's jobs. `workers` counts all, since each serves every team."""

    queued: int  # waiting or running
    failed: int = 0
    oldest_seconds: float = 0
    workers: int = 0


def backlog(store: Store) -> QueueState:
    if store.engine.dialect == "sqlite":
        return QueueState(**store.all("SELECT COUNT(*) AS queued FROM jobs WHERE team = ?", store.team)[0])
    query = (
        "SELECT COUNT(*) FILTER (WHERE status <> 'failed') AS queued,"
        " COUNT(*) FILTER (WHERE status = 'failed') AS failed,"
        " COALESCE(EXTRACT(EPOCH FROM now() - MIN(at) FILTER (WHERE status <> 'failed')), 0) AS oldest_seconds,"
        " (SELECT COUNT(*) FROM procrastinate_workers WHERE last_heartbeat > now() - interval '1 minute') AS workers"
        " FROM procrastinate_jobs JOIN procrastinate_events ON job_id = procrastinate_jobs.id AND type = 'deferred'"
        " WHERE starts_with(lock, ?)"
    )
    return QueueState(**store.all(query, f"{store.team}/")[0])


def add(store: Store, job: str, queue: str, owner: str, key: str, encoded: str) -> None:
    store.insert("jobs", id=job, queue=queue, owner=owner, serial_key=key, attempts=0, not_before=0, job=encoded)


def every(store: Store) -> list[Row]:
    """The jobs of all teams, oldest first."""
    return store.all("SELECT team, job FROM jobs ORDER BY seq")


def owned_by(store: Store, owner: str) -> list[Row]:
    """A runner's jobs, oldest first. One is `blocked` while an earlier job has its key."""
    return store.all(
        "SELECT id, not_before, EXISTS (SELECT 1 FROM jobs AS earlier WHERE earlier.team = jobs.team"
        " AND earlier.serial_key = jobs.serial_key AND earlier.seq < jobs.seq) AS blocked"
        " FROM jobs WHERE owner = ? ORDER BY seq",
        owner,
    )


def count_attempt(store: Store, job: str) -> Row | None:
    """Counts an attempt and returns the job, or None if it is gone or held back."""
    query = "UPDATE jobs SET attempts = attempts + 1 WHERE id = ? AND not_before <= ? RETURNING team, attempts, job"
    return store.one(query, job, time.time())


def hold_back(store: Store, job: str, seconds: float) -> None:
    store.execute("UPDATE jobs SET not_before = ? WHERE id = ?", time.time() + seconds, job)


def remove(store: Store, job: str) -> None:
    store.execute("DELETE FROM jobs WHERE id = ?", job)


def other_owners(store: Store, queue: str, owner: str) -> list[str]:
    rows = store.all("SELECT DISTINCT owner FROM jobs WHERE queue = ? AND owner <> ?", queue, owner)
    return [row["owner"] for row in rows]


def hand_over(store: Store, owner: str, heir: str) -> None:
    store.execute("UPDATE jobs SET owner = ? WHERE owner = ?", heir, owner)
