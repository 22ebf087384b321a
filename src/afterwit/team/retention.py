"""Deletes what has outlived the retention settings. The journal, skills and memory are never among it."""

import time

from afterwit.config import Settings
from afterwit.session import DAY_SECONDS
from afterwit.store import Store, conversations, digests, events, expiry, runs
from afterwit.team import pooling, pushes


def prune(store: Store, settings: Settings) -> dict[str, int]:
    """Deletes the team's old records, and returns how many of each kind went."""
    now = time.time()
    agents = conversations.agents(store)
    idle_since = {agent: now - settings.for_agent(agent).persistence.retention_days * DAY_SECONDS for agent in agents}
    gone = {"conversations": sum(expiry.forget_idle(store, *idle) for idle in idle_since.items())}
    expiry.forget_failed_jobs(store)
    before = now - settings.team.retention_days * DAY_SECONDS if settings.team.retention_days else 0
    gone |= {"runs": runs.forget(store, before), "events": events.forget(store, before)}
    return gone | {"sessions": _remove_sessions(store, before=before) if before else 0}


def withdraw(store: Store, name: str) -> dict[str, int]:
    """Delete the sessions that were pushed with tokens of this name."""
    return {"sessions": _remove_sessions(store, source=pushes.SOURCE + name)}


def _remove_sessions(store: Store, source: str | None = None, before: float | None = None) -> int:
    with store.transaction():
        if count := digests.remove(store, source=source, before=before):
            pooling.forget_deleted(store)
    return count
