import threading
import time

import pytest

from afterwit.jobs import MAX_ATTEMPTS, Handler, Job, local, open_runner


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(local, "RETRY_SECONDS", 0.005)


def runner_for(store, run, abandon=None, queue="q"):
    return open_runner(store, {"work": Handler(run, abandon)}, queue)


def queue(store, runner, *ids, key=None):
    with store.transaction():
        for job_id in ids:
            runner.enqueue(store, Job(job_id, "work", key or job_id, {}))


def test_a_job_commits_with_its_transaction_or_not_at_all(store):
    ran = []
    runner = runner_for(store, lambda _, job: ran.append(job.id))
    with pytest.raises(ZeroDivisionError), store.transaction():
        queue(store, runner, "lost")
        raise ZeroDivisionError
    queue(store, runner, "kept")
    assert runner.wait(60) and ran == ["kept"]


def test_jobs_with_one_key_run_one_at_a_time_in_order(store):
    steps = []

    def run(_, job):
        steps.append(job.id)
        time.sleep(0.01)
        steps.append(job.id)

    runner = runner_for(store, run)
    queue(store, runner, *"abcd", key="one conversation")
    assert runner.wait(60) and "".join(steps) == "aabbccdd"


def test_a_slow_job_does_not_hold_up_one_with_another_key(store):
    meeting, met = threading.Barrier(2, timeout=30), []
    runner = runner_for(store, lambda _, job: met.append(meeting.wait()))
    queue(store, runner, "a", "b")
    assert runner.wait(60) and sorted(met) == [0, 1]


def test_a_job_that_keeps_failing_is_abandoned_once(store):
    attempts, abandoned = [], []
    runner = runner_for(store, lambda *_: attempts.append(1) or 1 / 0, lambda _, job: abandoned.append(job.id))
    queue(store, runner, "a")
    assert runner.wait(60) and (len(attempts), abandoned) == (MAX_ATTEMPTS, ["a"])


def test_only_a_runner_of_the_same_queue_takes_a_job_over_and_only_once_its_owner_is_gone(store):
    ran = []
    owner, stranger, heir = (runner_for(store, lambda _, job: ran.append(job.id), queue=name) for name in "qxq")
    queue(store, owner, "a")
    assert heir.wait(60) and ran == []
    owner.close()
    assert stranger.wait(60) and ran == []
    assert heir.wait(60) and ran == ["a"]
