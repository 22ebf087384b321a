"""Reports that come from a host's transcript, or over the network."""

import msgspec
import pytest

from afterwit import config
from afterwit.jobs import open_runner
from afterwit.library.background import handlers
from afterwit.review.intake import Intake
from afterwit.session import Call, Message, Session
from afterwit.store import conversations, runs
from tests.support.chats import CORRECTION, NOTE, turn
from tests.support.model_server import call


@pytest.fixture
def runner(store):
    opened = open_runner(store, handlers(config.load), "test")
    yield opened
    opened.close()


@pytest.fixture
def intake(store, runner, model_server):
    given = {"model": "openai:mock", "base_url": model_server.url, "write_approval": True}
    settings = msgspec.convert(given, config.AgentSettings)
    return Intake(store, runner, settings, conversations.Identity("claude", "s-1", "shop"))


def session(*turns):
    return Session("s-1", "claude", events=[event for events in turns for event in events])


def host_turn(calls=0, last="assistant", overlap=False):
    made = [
        Call(str(n), "Read", "read", status="ok", time=1 + n, ended=99 if overlap else 1.5 + n) for n in range(calls)
    ]
    return [Message("user", CORRECTION), *made, Message(last, "")]


def test_a_hosts_turns_count_once_however_often_they_are_reported(intake):
    nine = [host_turn()] * 9
    assert [intake.session_grew(session(*nine[:count])) for count in (3, 3, 9, 9)] == [None] * 4
    assert intake.session_grew(session(*nine, host_turn(20, last="interruption"))) is None
    assert intake.session_grew(session(*nine, host_turn(20, last="interruption"), host_turn()))


@pytest.mark.parametrize("overlap", [False, True])
def test_calls_made_side_by_side_are_one_iteration(intake, overlap):
    assert bool(intake.session_grew(session(host_turn(10, overlap=overlap)))) != overlap


@pytest.mark.sqlite  # on PostgreSQL, a worker would run it
def test_the_job_carries_the_transcript_the_model_and_the_need_for_approval(intake, runner, store, model_server):
    model_server.script(call("memory", action="add", text=NOTE, quote=CORRECTION))
    job = intake.worker_finished("sub-1", session=session(host_turn()))
    assert runner.wait(60)
    assert [action["status"] for action in runs.get(store, job).observed_actions] == ["waiting"]
    assert conversations.stored(store) == []


def test_a_report_that_is_sent_again_counts_once(intake):
    assert [intake.turn_finished(turn("Go."), iterations=5, turn_id=name) is None for name in "aab"] == [
        True,
        True,
        False,
    ]
