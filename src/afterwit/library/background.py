"""The jobs that every worker runs: reviews, and the upkeep of an agent's skills, hints and stored conversations."""

import time
from collections.abc import Callable

from afterwit.config import Settings
from afterwit.jobs import Handler, Job, Runner
from afterwit.review import job as review_job
from afterwit.review.order import JOB_KIND
from afterwit.review.record import DIED, cancel_orphans
from afterwit.session import DAY_SECONDS
from afterwit.store import Store, conversations, expiry, new_id, runs, schedule

UPKEEP_SECONDS = 3600  # between renewals of hints, and looks at whether curation is due, whose own interval is in days


def handlers(load_settings: Callable[[], Settings], own_model: object = None) -> dict[str, Handler]:
    def upkeep(store: Store, job: Job) -> None:
        from afterwit.library.upkeep import means
        from afterwit.skills.curation import curate_if_due

        _cancel_curation(store, job)
        cancel_orphans(store)
        agent, settings = job.payload["agent"], load_settings()
        retention = settings.for_agent(agent).persistence.retention_days * DAY_SECONDS
        expiry.forget_idle(store, agent, time.time() - retention)
        if settings.for_agent(agent).hooks.hints and agent in conversations.agents(store):
            from afterwit.library.learning import renew_hints

            renew_hints(store, agent)
        curate_if_due(store, settings, means(own_model), agent)

    return {JOB_KIND: review_job.handler(load_settings, own_model), "upkeep": Handler(upkeep, _cancel_curation)}


def queue_upkeep(store: Store, runner: Runner, agent: str) -> bool:
    """Of all the processes that ask within one interval, one queues it."""
    key = f"upkeep/{agent}"
    with store.transaction():
        if claimed := schedule.claim(store, key, UPKEEP_SECONDS):
            runner.enqueue(store, Job(new_id("j"), "upkeep", key, {"agent": agent}))
    return claimed


def _cancel_curation(store: Store, job: Job) -> None:
    """An agent's upkeep jobs run one at a time, so a scheduled pass that is still open has lost its process."""
    for run in runs.recent(store, agent=job.payload["agent"], kind="curate", status="running"):
        if run.trigger == "schedule":
            runs.complete(store, run, "cancelled", summary=DIED)
