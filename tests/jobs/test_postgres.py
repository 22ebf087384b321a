import asyncio
import json
import signal
import subprocess
import sys
import threading
import time

import procrastinate
import pytest

from afterwit import Reflector
from afterwit.config.sections import TeamSettings
from afterwit.errors import AfterwitError
from afterwit.jobs import MAX_ATTEMPTS, Handler, Job, open_runner
from afterwit.jobs.postgres import worker as working
from afterwit.skills import storages
from afterwit.store import conversations, new_id, schedule
from afterwit.store.queue import backlog
from benchmarks.fleet import chaos
from tests.support.chats import CORRECTION, NOTE, configure, talk, turn
from tests.support.model_server import HANG, call
from tests.support.postgres import everything_in
from tests.support.secrets import PLANTED

pytestmark = pytest.mark.postgres
PATIENCE = 90


def eventually(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def queue(store, key="key", **payload):
    open_runner(store, {}, "").enqueue(store, Job(new_id("j"), "test", key, payload))


def drained(store):
    eventually(lambda: not backlog(store).queued)


@pytest.fixture
def start(store, monkeypatch):
    """Starts a worker on a thread."""
    monkeypatch.setattr(working, "POLL_SECONDS", 0.02)
    started = []

    def start(run, abandon=None, **settings):
        worker = working.Worker(store, {"test": Handler(run, abandon)}, lambda: TeamSettings(**settings), 4)
        started.append((worker, threading.Thread(target=worker.run)))
        started[-1][1].start()
        return worker

    yield start
    for worker, thread in started:
        worker.stop()
        thread.join()


@pytest.fixture
def spawn():
    """Starts `afterwit worker`."""
    started = []

    def spawn():
        started.append(subprocess.Popen([sys.executable, "-m", "afterwit", "worker"], stderr=subprocess.PIPE))
        return started[-1]

    yield spawn
    for process in started:
        process.kill()
        process.communicate()


def test_a_job_commits_with_its_transaction_or_not_at_all(store):
    with pytest.raises(KeyError), store.transaction():
        queue(store)
        raise KeyError
    assert backlog(store).queued == 0
    queue(store)
    assert (backlog(store).queued, backlog(store.acting_as("rivals", "bo")).queued) == (1, 0)


def test_a_turn_whose_state_cannot_be_saved_queues_nothing_and_its_review_stays_due(store, monkeypatch, model_server):
    def fail(*_):
        raise AfterwitError("The database is away.")

    reflector = Reflector("support", "openai:mock", model_server.url)
    chat = reflector.conversation("c-1")
    history, upkeep = talk(chat, 9), backlog(store).queued
    with monkeypatch.context() as outage:
        outage.setattr(conversations, "save_state", fail)
        talk(chat, 1, history)
    assert backlog(store).queued == upkeep
    talk(chat, 1, history)
    assert (backlog(store).queued, reflector.drain(0.1), model_server.requests) == (upkeep + 1, False, [])
    reflector.close(0)


def test_jobs_with_one_key_run_one_at_a_time_in_order_as_whoever_queued_them(store, start):
    steps = []

    def run(theirs, job):
        steps.append((theirs.team, theirs.actor, job.payload["n"]))
        time.sleep(0.02)
        steps.append((theirs.team, theirs.actor, job.payload["n"]))

    theirs = store.acting_as("acme", "ana")
    for n in range(6):
        queue(theirs, n=n, text="\0")
    start(run), start(run)
    drained(theirs)
    assert steps == [("acme", "ana", n // 2) for n in range(12)]


def test_the_limit_on_jobs_holds_over_all_workers_and_is_reached(store, start):
    running, most, together = set(), [], threading.Barrier(3, timeout=PATIENCE)

    def run(_, job):
        running.add(job.id)
        together.wait()
        time.sleep(0.1)
        most.append(len(running))
        running.remove(job.id)

    for n in range(9):
        queue(store, f"key-{n}")
    start(run, max_jobs=3), start(run, max_jobs=3)
    drained(store)
    assert (len(most), max(most)) == (9, 3)


def test_taking_a_job_after_a_burst_does_not_look_at_every_job(store):
    burst = "SELECT 'afterwit', 'test', md5(n::text) FROM generate_series(1, 2000) AS n"
    store.execute(f"INSERT INTO procrastinate_jobs (queue_name, task_name, lock) {burst}")
    scans = "SELECT seq_scan + idx_scan AS scans FROM pg_stat_xact_user_tables WHERE relname = 'procrastinate_jobs'"
    with store.transaction():
        store.execute(working.PLANNING)
        before = store.one(scans)["scans"]
        assert store.one("SELECT id FROM procrastinate_fetch_job_v2('{afterwit}', NULL)") == {"id": 1}
        assert store.one(scans)["scans"] - before < 20


def test_a_job_that_failed_is_held_back_and_holds_back_those_behind_it(store, start):
    tried = []
    queue(store, n=1), queue(store, n=2)
    start(lambda _, job: tried.append(job.payload["n"]) or 1 / 0)
    held = "SELECT EXTRACT(EPOCH FROM scheduled_at - at) AS wait FROM procrastinate_jobs, procrastinate_events"
    held += " WHERE attempts = 1 AND type = 'started'"
    eventually(lambda: store.one(held))
    assert (store.one(held)["wait"] >= 2, set(tried)) == (True, {1})


def test_a_job_that_always_fails_is_given_up_and_frees_its_key(store, start, monkeypatch):
    monkeypatch.setattr(working, "RETRY", procrastinate.RetryStrategy(max_attempts=working.RETRY.max_attempts))
    steps = []
    queue(store, n=0), queue(store, n=1)
    start(lambda _, job: steps.append(job.payload["n"]) or 1 / job.payload["n"], lambda *_: steps.append("given up"))
    drained(store)
    assert steps == [0] * MAX_ATTEMPTS + ["given up", 1]


def test_a_worker_that_was_taken_for_dead_writes_nothing_more(store, start):
    entered, taken_over, ends = threading.Event(), threading.Event(), []

    def run(theirs, _):
        if entered.is_set():
            taken_over.set()
            eventually(lambda: ends)
            schedule.claim(theirs, "second", 60)
            return
        entered.set()
        taken_over.wait(PATIENCE)
        try:
            schedule.claim(theirs, "first", 60)
        except AfterwitError as error:
            ends.append(str(error))
            raise

    queue(store)
    start(run, takeover_secs=3600)
    assert entered.wait(PATIENCE)
    store.execute("UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 hour'")
    start(run, takeover_secs=10)
    drained(store)
    assert (ends, store.all("SELECT name FROM schedule")) == (
        ["Another worker has taken the job over."],
        [{"name": "second"}],
    )


def test_a_worker_holds_the_key_and_on_sigterm_ends_its_review_first(store, spawn, model_server, monkeypatch):
    asked, signalled = threading.Event(), threading.Event()
    note = call("memory", action="add", text=NOTE, quote=CORRECTION)
    model_server.script(lambda _: asked.set() or (signalled.wait(PATIENCE) and note))
    configure("[persistence]\ninterval = 1\n")
    with monkeypatch.context() as only_there:
        only_there.setenv("AFTERWIT_API_KEY", "the-workers-own")
        worker = spawn()
    receipts = []
    with Reflector("support", "openai:mock", model_server.url, on_receipt=receipts.append) as reflector:
        pasted = turn("\n".join(one.text for one in PLANTED))
        reflector.conversation("c-1").turn_finished(pasted + turn(CORRECTION))
        assert asked.wait(PATIENCE)
        stored = everything_in(store)
        worker.send_signal(signal.SIGTERM)
        signalled.set()
        log = worker.communicate(timeout=PATIENCE)[1].decode()
    assert (worker.returncode, receipts, backlog(store).workers) == (0, ["Learned: Give prices in euros"], 0)
    assert model_server.requests[0].headers["authorization"] == "Bearer the-workers-own"
    assert [json.loads(line)["message"] for line in log.splitlines()][-2:] == [
        "A job ended.",
        "The worker has stopped.",
    ]
    seen = stored + log + model_server.requests[0].text
    assert not [secret for secret in ("the-workers-own", *(one.secret for one in PLANTED)) if secret in seen]


def test_a_review_whose_model_hangs_is_handed_back_on_sigterm_and_ended_by_the_next(store, spawn, model_server):
    model_server.script(HANG)
    configure("[persistence]\ninterval = 1\n[team]\ntakeover_secs = 3\n")
    worker = spawn()
    with Reflector("support", "openai:mock", model_server.url) as reflector:
        talk(reflector.conversation("c-1"), 1)
        eventually(lambda: model_server.requests)
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(PATIENCE) == 0
        assert not store.one("SELECT 1 FROM procrastinate_jobs WHERE status <> 'todo'")
        spawn()
        assert (reflector.drain(PATIENCE), [run.status for run in reflector.runs()]) == (True, ["no_op"])


def test_no_review_is_lost_or_doubled_when_workers_are_killed_and_the_database_crashes(monkeypatch):
    monkeypatch.delenv("AFTERWIT_DATABASE_URL")  # it starts a server of its own
    result = chaos.run(conversations=24, kills=3, takeover_secs=5)
    assert (result.faults, result.taken_over + result.retried > 0) == ([], True)


def test_the_kill_test_notices_what_is_missing(store):
    storages.private(store, "agent-0")
    queue(store)
    assert len(list(chaos.faults(store, 1))) == 4


def test_a_worker_runs_on_the_loop_that_psycopg_takes_whatever_the_default_is(store, monkeypatch):
    loops = []

    async def note_loop(self):
        loops.append(asyncio.get_running_loop())

    monkeypatch.setattr(asyncio.events, "new_event_loop", lambda: pytest.fail("Windows's default is another"))
    monkeypatch.setattr(working.Worker, "_until_stopped", note_loop)
    working.Worker(store, {}, TeamSettings, 1).run()
    assert isinstance(loops[0], asyncio.SelectorEventLoop)
