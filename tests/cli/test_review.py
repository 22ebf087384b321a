import json

import pytest

from afterwit import Reflector
from tests.support.chats import CORRECTION, NOTE, turn
from tests.support.model_server import SERVER_ERROR, call
from tests.support.transcripts import says, user, write_session

RUN_FIELDS = {
    *("id", "kind", "agent", "conversation", "trigger", "worker_ids", "started_at", "ended_at", "status"),
    *("declared_rationale", "observed_actions", "summary", "affected_skills", "tokens"),
}


@pytest.fixture
def review(cli, model_server):
    model_server.script(call("memory", action="add", text=NOTE, quote=CORRECTION), "A lasting preference.")
    return lambda *arguments: cli("review", *arguments, "--model", "openai:mock", "--base-url", model_server.url)


@pytest.fixture
def transcript(home):
    path = home / "my chat.json"
    path.write_text(json.dumps(turn(CORRECTION)), encoding="utf-16")
    return path


def test_a_file_is_reviewed_and_the_run_is_in_the_log(review, cli, transcript):
    run = review("--from", transcript, "--json").json
    assert run.keys() >= RUN_FIELDS
    assert (run["status"], run["trigger"]) == ("success", "reflection")
    assert cli("log", "--json").json["runs"][0] == run


@pytest.mark.parametrize("host", ["claude", "codex", "opencode", "gemini", "pi"])
def test_with_no_session_named_it_takes_the_projects_latest(review, home, project, host):
    write_session(home, host, [user(CORRECTION), says("Understood.")], cwd=str(project))
    run = review("--json").json
    assert (run["status"], run["agent"]) == ("success", host)


def test_the_output_says_what_was_learned_and_how_to_take_it_back(review, cli, transcript):
    lines = review("--from", transcript).out.splitlines()
    assert lines[0] == "Learned: Give prices in euros"
    assert cli("undo", lines[-1].split()[-1], "--json").json["changes"]


def test_a_library_conversation_is_reviewed_for_its_own_agent_and_user(review):
    with Reflector("support") as reflector:
        reflector.conversation("c-42", user="u-9").turn_finished(turn(CORRECTION))
        assert review("c-42").status == 0
        assert NOTE in reflector.conversation("c-43", user="u-9").context()


def test_a_failing_model_exits_with_1_and_still_prints_the_run(review, transcript, model_server):
    model_server.script(then=SERVER_ERROR)
    outcome = review("--from", transcript, "--json")
    assert (outcome.status, json.loads(outcome.out)["status"]) == (1, "error")
    assert "HTTP 500" in outcome.err


def test_a_missing_model_or_session_is_named(cli, review, transcript, project):
    outcomes = [cli("review", "--from", transcript), review("no-such-session"), review(), review("--from", "gone.json")]
    assert [outcome.status for outcome in outcomes] == [2, 1, 1, 1]
    for outcome, named in zip(outcomes, ["--model", "no-such-session", "no sessions", "gone.json"], strict=True):
        assert named in outcome.err
