"""Durable background work. A runner knows nothing of what its jobs do: it is given their handlers."""

from afterwit.jobs.job import MAX_ATTEMPTS, Handler, Handlers, Job, Runner
from afterwit.store import Store

__all__ = ["MAX_ATTEMPTS", "Handler", "Handlers", "Job", "Runner", "open_runner"]


def open_runner(store: Store, handlers: Handlers, queue: str) -> Runner:
    """The runner that goes with this store's database. It takes over only those orphans that were put in `queue`."""
    if store.engine.dialect == "postgres":
        from afterwit.jobs.postgres.runner import PostgresRunner

        return PostgresRunner()
    from afterwit.jobs.local import LocalRunner

    return LocalRunner(store, handlers, queue)
