"""The in-process runner: jobs are rows in SQLite, run by a few threads of the process that queued them."""

import logging
import threading
import time

import msgspec

from afterwit.jobs.job import MAX_ATTEMPTS, Handlers, Job
from afterwit.store import Row, Store, new_id
from afterwit.store import queue as job_rows
from afterwit.store.presence import Presence

THREADS = 4  # a model that hangs in one conversation must not hold up the others
RETRY_SECONDS = 0.5  # doubled at each attempt
ORPHAN_SECONDS = 30  # how often a busy process looks for the jobs of one that died

log = logging.getLogger("afterwit")


class LocalRunner:
    def __init__(self, store: Store, handlers: Handlers, queue: str) -> None:
        self._store, self._handlers, self._queue = store, handlers, queue
        self._name = new_id("w")
        self._presence = Presence(store.home, self._name)
        self._changed = threading.Condition()
        self._running: set[str] = set()
        self._threads = 0
        self._news = False  # a job may have been committed since a thread last looked
        self._closed = False
        self._next_adoption = 0.0

    def enqueue(self, store: Store, job: Job) -> None:
        self._come_alive()
        job_rows.add(store, job.id, self._queue, self._name, job.key, job.encoded(store))

    def wake(self) -> None:
        with self._changed:
            self._news = True
            self._changed.notify_all()
            if not self._closed and self._threads == len(self._running) < THREADS:
                self._threads += 1
                threading.Thread(target=self._work, name="afterwit-job", daemon=True).start()

    def wait(self, timeout: float | None) -> bool:
        self._next_adoption = 0
        self.wake()
        with self._changed:
            return self._changed.wait_for(lambda: not self._threads, timeout)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self._leave_if_idle()

    def _work(self) -> None:
        try:
            while row := self._next():
                try:
                    self._attempt(row)
                finally:
                    with self._changed:
                        self._running.discard(row["id"])
                        self._news = True
                        self._changed.notify_all()
        except Exception as error:
            log.warning("Background jobs are paused until the next one is queued: %s", error)
            with self._changed:
                self._retire()

    def _next(self) -> Row | None:
        """Claim a job, waiting for one that is held back. With none left, this thread retires."""
        while True:
            with self._changed:
                self._news = False
            if time.monotonic() >= self._next_adoption and not self._closed:
                self._adopt_orphans()
            rows = job_rows.owned_by(self._store, self._name)
            with self._changed:
                waiting = [row for row in rows if row["id"] not in self._running]
                if self._closed or not (waiting or self._news):
                    self._retire()
                    return None
                if ready := [row for row in waiting if not row["blocked"] and row["not_before"] <= time.time()]:
                    self._running.add(ready[0]["id"])
                    if len(ready) > 1:
                        self.wake()
                    return ready[0]
                if not self._news and not self._changed.wait(RETRY_SECONDS):
                    self._next_adoption = 0  # what holds our job back may belong to a dead process

    def _attempt(self, claimed: Row) -> None:
        # Counted before the handler runs, so that an attempt which kills the process counts too.
        if not (row := job_rows.count_attempt(self._store, claimed["id"])):
            return  # another thread dealt with it after this one had listed it
        job = msgspec.json.decode(row["job"], type=Job)
        store = self._store.acting_as(row["team"], job.actor)
        try:
            self._handlers[job.kind].attempt(store, job, row["attempts"])
        except Exception as error:
            log.warning("The %s job %s failed: %s", job.kind, job.id, error)
            if row["attempts"] <= MAX_ATTEMPTS:
                pause = RETRY_SECONDS * 2 ** (row["attempts"] - 1)
                job_rows.hold_back(self._store, job.id, pause)
                return
        job_rows.remove(self._store, job.id)

    def _adopt_orphans(self) -> None:
        self._next_adoption = time.monotonic() + ORPHAN_SECONDS
        for other in job_rows.other_owners(self._store, self._queue, self._name):
            if (owner := Presence(self._store.home, other)).claim():
                try:
                    self._come_alive()
                    job_rows.hand_over(self._store, other, self._name)
                finally:
                    owner.leave()

    def _come_alive(self) -> None:
        with self._changed:
            self._presence.claim()

    def _retire(self) -> None:
        self._threads -= 1
        self._leave_if_idle()
        self._changed.notify_all()

    def _leave_if_idle(self) -> None:
        """Gives up the presence lock once no job runs. Any earlier, another process would run that job too."""
        if self._closed and not self._threads:
            self._presence.leave()
