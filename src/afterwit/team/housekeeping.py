"""Curation and retention for every team. Every worker and server asks; they are queued once an hour."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from afterwit.config import Settings
from afterwit.jobs import Handler, Job, Runner
from afterwit.library import background
from afterwit.skills import storages
from afterwit.store import Store, new_id, schedule
from afterwit.team import retention

ASK_SECONDS = 60
PRUNE = "prune"

log = logging.getLogger("afterwit")


def handlers(settings: Callable[[], Settings]) -> dict[str, Handler]:
    """The handler of every kind of job."""

    def prune(store: Store, _: Job) -> None:
        if any((gone := retention.prune(store, settings())).values()):
            log.info("Old records are deleted.", extra={"fields": {"team": store.team, **gone}})

    return background.handlers(settings) | {PRUNE: Handler(prune)}


def queue_due(store: Store, runner: Runner) -> None:
    with store.transaction():
        if not schedule.claim(store.acting_as("", store.actor), "housekeeping", background.UPKEEP_SECONDS):
            return
        for team in schedule.teams(store):
            theirs = store.acting_as(team, "afterwit")
            # The storages that belong to no agent come last, so that an agent's own are curated in its name.
            for agent in sorted({storage.agent for storage in storages.every(theirs)}, reverse=True):
                background.queue_upkeep(theirs, runner, agent)
            runner.enqueue(theirs, Job(new_id("j"), PRUNE, PRUNE, {}))
    runner.wake()


@contextmanager
def kept_up(store: Store, runner: Runner) -> Iterator[None]:
    leaving = threading.Event()

    def ask() -> None:
        while not leaving.is_set():
            try:
                queue_due(store, runner)
            except Exception as error:
                log.warning("Housekeeping cannot be queued just now: %s", error)
            leaving.wait(ASK_SECONDS)

    thread = threading.Thread(target=ask, name="afterwit-housekeeping", daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        thread.join()
