"""How much work is queued, in whichever queue the database has."""

from msgspec import Struct

from afterwit.store import Store


class Backlog(Struct, frozen=True):
    """Of one team, but for the workers, which serve all."""

    queued: int  # waiting or running
    failed: int = 0
    oldest_seconds: float = 0
    workers: int = 0


def backlog(store: Store) -> Backlog:
    if store.engine.dialect == "sqlite":
        return Backlog(**store.all("SELECT COUNT(*) AS queued FROM jobs WHERE team = ?", store.team)[0])
    query = (
        "SELECT COUNT(*) FILTER (WHERE status <> 'failed') AS queued,"
        " COUNT(*) FILTER (WHERE status = 'failed') AS failed,"
        " COALESCE(EXTRACT(EPOCH FROM now() - MIN(at) FILTER (WHERE status <> 'failed')), 0) AS oldest_seconds,"
        " (SELECT COUNT(*) FROM procrastinate_workers WHERE last_heartbeat > now() - interval '1 minute') AS workers"
        " FROM procrastinate_jobs JOIN procrastinate_events ON job_id = procrastinate_jobs.id AND type = 'deferred'"
        " WHERE starts_with(lock, ?)"
    )
    return Backlog(**store.all(query, f"{store.team}/")[0])
