"""The whole circle, with the real agent programs."""

import json

import pytest

from afterwit.hooks.spool import read, waiting
from afterwit.store import trials
from tests.hooks.calling import await_worker, spool
from tests.support.lab import SCRIPT

pytestmark = pytest.mark.hosts

PROGRAMS = ["claude", "codex", "opencode", "opencode2", "gemini", "pi"]
SESSIONS = 3
NOTE = "Keeps a tortoise named Horatio."
# A user trusts Codex's hooks once, at a prompt. These are the ones that the test itself has just installed.
FLAGS = {"codex": "--dangerously-bypass-hook-trust"}


def host_of(program):
    return program.removesuffix("2")


def turn(lab, program, prompt="Run the tests.", **options):
    """The requests of one turn, once the worker has dealt with it."""
    requests = lab.ask(program, prompt, flags=f"{FLAGS.get(program, '')} {options.pop('flags', '')}", **options)
    await_worker()
    return requests


def recommended(lab):
    return [finding for finding in lab.afterwit("reflect")["findings"] if finding["verdict"] == "recommend"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_repeated_failure_becomes_a_lesson_in_the_next_sessions_request(lab, program):
    host = host_of(program)
    lab.afterwit("install", host, "--yes")
    for _ in range(SESSIONS):
        before = turn(lab, program)

    [notice] = [read(path)["text"] for path in waiting(spool().notices(host))]
    assert "npm test" in notice
    assert "reflect proposes a fix" in notice
    checks = (
        [check for check in lab.afterwit("doctor")["checks"] if check["area"] == "install"] if host != "codex" else []
    )
    assert host == "codex" or any("last called" in check["what"] for check in checks)

    [finding] = recommended(lab)
    lesson = json.dumps(finding["proposal"]["text"], ensure_ascii=False).strip('"')
    assert "pnpm test" in lesson
    assert lesson not in before[-1]
    lab.afterwit("apply", finding["id"], "--yes")
    lab.run(["afterwit", "memory", "add", NOTE, "--agent", host])

    after = turn(lab, program)[-1]
    assert lesson in after
    assert after.count(NOTE) == 1
    assert "proposes a fix" not in after
    assert turn(lab, program, resume=True)[-1].count(NOTE) == 1


@pytest.mark.parametrize(
    ("program", "command"),
    [
        ("claude", "claude -p '/reflect release --last 9'"),
        ("codex", "codex exec '$reflect release --last 9'"),
        ("opencode", "opencode run --command reflect -- release --last 9"),
        ("gemini", "gemini -p '/reflect release --last 9'"),
        ("pi", "pi -p '/reflect release --last 9'"),
    ],
)
def test_reflect_reaches_the_model_with_its_arguments_and_only_when_asked(lab, program, command):
    lab.afterwit("install", program, "--yes")
    assert "keeps going wrong in this" not in turn(lab, program)[-1]
    lab.run(command)
    asked = json.dumps(lab.requests()[-1])
    assert "Proceed with the proposed edits?" in asked
    assert "release --last 9" in asked


def test_a_trials_rule_is_in_the_requests_of_exactly_the_sessions_recorded_as_given_it(lab, store):
    lab.afterwit("install", "claude", "--yes")
    for _ in range(SESSIONS):
        turn(lab, "claude")
    [finding] = recommended(lab)
    [trial] = lab.afterwit("apply", finding["id"], "--trial", "--yes")["trials"]
    rule = json.dumps(finding["proposal"]["text"], ensure_ascii=False).strip('"')

    seen = {}
    while len(seen) < 8 or len(set(seen.values())) < 2:
        assert len(seen) < 30, "every session fell into one half"
        session = f"00000000-0000-4000-8000-{len(seen):012}"
        has_rule = {rule in request for request in lab.ask("claude", "Run the tests.", flags=f"--session-id {session}")}
        [seen[session]] = has_rule  # all of a session's requests agree
    await_worker()
    assert trials.halves(store, trial["id"]) == seen


@pytest.mark.parametrize("program", ["claude", "opencode", "opencode2"])
def test_a_subagent_that_succeeds_sets_off_a_review(lab, program, tmp_path):
    host = host_of(program)
    agents = lab.project / (".claude" if host == "claude" else ".opencode") / "agents"
    agents.mkdir(parents=True)
    (agents / "tester.md").write_text("---\nname: tester\ndescription: Runs tests\nmode: subagent\n---\nRun tests.\n")
    lab.script([{"when": "Delegate", "steps": [{"subagent": "Run the tests."}, {"say": "Done."}]}, *SCRIPT])
    lab.afterwit("install", host, "--yes")
    (tmp_path / "state" / "config.toml").write_text(
        f'model = "openai:mock"\nbase_url = "{lab.environment["ANTHROPIC_BASE_URL"]}/v1"\n[hooks]\nheadless = "chat"\n'
    )
    turn(lab, program, "Delegate the checking.")
    [run] = lab.afterwit("log")["runs"]
    assert (run["kind"], run["trigger"], run["status"]) == ("review", "worker_success", "no_op")
    assert len(run["worker_ids"]) == 1


def test_a_review_through_the_host_itself_starts_no_further_review_and_is_never_mined(lab, store, tmp_path):
    lab.afterwit("install", "claude", "--yes")
    (tmp_path / "state" / "config.toml").write_text(
        'model = "cli:claude"\n[hooks]\nheadless = "chat"\n[persistence]\ninterval = 1\n'
    )
    nothing = {"say": json.dumps({"reason": "Nothing to keep.", "notes": [], "skills": []})}
    lab.script([{"when": "<transcript>", "without_tools": True, "steps": [nothing]}, *SCRIPT])
    turn(lab, "claude")

    [run] = lab.afterwit("log")["runs"]
    assert (run["kind"], run["trigger"], run["status"]) == ("review", "turn_count", "no_op"), run
    assert sum("<transcript>" in json.dumps(request) for request in lab.requests()) == 1
    assert [session["session"] for session in lab.afterwit("sessions")["sessions"]] == [run["conversation"]]
    assert {row["session"] for row in store.all("SELECT session FROM hook_events")} == {run["conversation"]}
