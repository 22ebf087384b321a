"""The whole circle, with the real agent programs."""

import json
import os
import re
import time

import pytest

from afterwit import config
from afterwit.attempt import OWN_HINT
from afterwit.deliver.spool import read, waiting
from afterwit.hosts.reading import sessions_under
from afterwit.impact.halves import is_given
from afterwit.mcp.server import TOOLS
from afterwit.store import hooks, runs, trial_rows
from tests.deliver.calling import SKILLS, add_many_skills, await_worker, spool
from tests.support.lab import SCRIPT, wait_until
from tests.support.lab.settings import URL
from tests.support.lab.terminal import Terminal

pytestmark = pytest.mark.hosts

PROGRAMS = ["claude", "codex", "opencode", "opencode2", "gemini", "pi", "copilot"]
SESSIONS = 3
NOTE = "Keeps a tortoise named Horatio."
# A user trusts Codex's hooks once, at a prompt. These are the ones that the test itself has just installed.
FLAGS = {"codex": "--dangerously-bypass-hook-trust"}
API_MODEL = f'model = "openai:mock"\nbase_url = "{URL}/v1"'
EVERY_TURN = "[persistence]\ninterval = 1"
AS_CHAT = '[hooks]\nheadless = "chat"'
# What a user picks at the first start. It is the second choice in both.
FIRST_QUESTION = {"claude": "No, keep manual mode", "codex": "Trust all and continue"}
# On the screen once the host takes input.
READY = {
    "claude": "? for shortcuts",
    "codex": "? for shortcuts",
    "opencode": "1 MCP",
    "opencode2": "1 MCP",
    "gemini": "1 MCP server",
    "pi": "mock-model",
    "copilot": "mock-model",
}
# What each host's model does to find the tools and call one. A host may begin its turn before the server is up.
FEED = {"name": "feed"}
MCP_CALLS = {
    "claude": [
        {"tool": "ToolSearch", "args": {"query": "afterwit", "max_results": 20}},
        {"tool": "mcp__afterwit__view_skill", "args": FEED},
    ],
    "codex": [
        {
            "tool": "exec",
            "args": f"text(ALL_TOOLS.map(one => one.name)); text(await tools.mcp__afterwit__view_skill({FEED}))",
        }
    ],
    "opencode": [{"tool": "afterwit_view_skill", "args": FEED}],
    "opencode2": [
        {
            "tool": "execute",
            "args": {"code": f"return [await tools.afterwit.view_skill({FEED}), Object.keys(tools.afterwit)]"},
        }
    ],
    "copilot": [{"tool": "afterwit-view_skill", "args": FEED}],
    "gemini": [{"tool": "mcp_afterwit_view_skill", "args": FEED}],
    "pi": [
        {
            "tool": "codemode",
            "args": {"code": f"return [await tools.mcp__afterwit__view_skill({FEED}), await api('mcp__afterwit')]"},
        }
    ],
}


def host_of(program):
    return program.removesuffix("2")


def turn(lab, program, prompt="Run the tests.", **options):
    """The requests of one turn, once the worker has dealt with it."""
    requests = lab.ask(program, prompt, flags=f"{FLAGS.get(program, '')} {options.pop('flags', '')}", **options)
    await_worker()
    return requests


def as_json(text):
    return json.dumps(text, ensure_ascii=False).strip('"')


def recommended(lab):
    return [finding for finding in lab.afterwit("reflect")["findings"] if finding["verdict"] == "recommend"]


def configure(*parts):
    config.settings_path().write_text("\n".join(parts))


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_repeated_failure_becomes_a_lesson_in_the_next_sessions_request(lab, store, program):
    host = host_of(program)
    lab.afterwit("install", host, "--yes")
    configure(API_MODEL, EVERY_TURN)
    for _ in range(SESSIONS):
        before = turn(lab, program)

    announced = hooks.announced(store)
    [notice] = [read(path)["text"] for path in waiting(spool().notices(host))]
    assert "`npm" in notice
    assert "reflect proposes a fix" in notice
    assert lab.afterwit("log")["runs"] == [], "a headless run counts as cron, and is not reviewed"

    [finding] = recommended(lab)
    lesson = as_json(finding["proposal"]["text"])
    assert "pnpm" in lesson and finding["id"] in announced
    assert lesson not in before[0]
    lab.afterwit("apply", finding["id"], "--yes")
    add_many_skills(host)
    lab.run(["afterwit", "memory", "add", NOTE, "--agent", host])

    after = turn(lab, program)[-1]
    assert lesson in after
    assert after.count(NOTE) == 1
    assert all(f"- {name}" in after for name in SKILLS)
    assert "proposes a fix" not in after
    assert turn(lab, program, resume=True)[-1].count(NOTE) == 1

    lab.afterwit("uninstall", host, "--yes")
    assert [check for check in lab.afterwit("doctor")["checks"] if check["area"] == "install"] == []


@pytest.mark.parametrize(
    ("program", "command"),
    [
        ("claude", "claude -p '/reflect release --last 9'"),
        ("codex", "codex exec '$reflect release --last 9'"),
        ("opencode", "opencode run --command reflect 'release --last 9'"),
        ("gemini", "gemini -p '/reflect release --last 9'"),
        ("pi", "pi -p '/reflect release --last 9'"),
    ],
    ids=lambda value: value.split()[0],
)
def test_reflect_reaches_the_model_with_its_arguments_and_only_when_asked(lab, program, command):
    lab.afterwit("install", program, "--yes")
    assert "keeps going wrong in this" not in turn(lab, program, "Hello.")[-1]
    lab.run(command)
    asked = json.dumps(lab.requests()[-1])
    assert "Proceed with the proposed edits?" in asked
    assert "release --last 9" in asked


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_installation_for_one_project_works_there_alone_and_once_beside_the_users(lab, store, program):
    host, elsewhere = host_of(program), lab.home / "elsewhere"
    lab.trust_project()
    lab.run(["git", "init", "-q", elsewhere])
    lab.run(["afterwit", "memory", "add", NOTE, "--agent", host])
    lab.afterwit("install", host, "--project", "--yes")
    assert NOTE in turn(lab, program, "Hello.")[-1]
    assert NOTE not in turn(lab, program, "Hello.", cwd=elsewhere)[-1]
    lab.afterwit("install", host, "--yes")
    before = len(store.all("SELECT id FROM hook_events"))
    assert turn(lab, program, "Hello.")[-1].count(NOTE) == 1
    assert len(store.all("SELECT id FROM hook_events")) == before + 2, "a start and a turn, each once"


@pytest.mark.skipif(not os.environ.get("AFTERWIT_TEST_EVERY_HOST"), reason="slow: set AFTERWIT_TEST_EVERY_HOST=1")
@pytest.mark.parametrize("program", PROGRAMS)
def test_at_a_terminal_a_turn_is_reviewed_a_notice_reaches_only_the_user_and_reflect_starts(lab, store, program):
    host = host_of(program)
    lab.trust_project()
    lab.afterwit("install", host, "--yes")
    configure(API_MODEL, EVERY_TURN)
    terminal = Terminal(lab, "copilot --allow-all-tools" if program == "copilot" else program)
    if program in FIRST_QUESTION:
        terminal.await_text(FIRST_QUESTION[program])
        terminal.press("Down", "Enter")
    terminal.await_text(READY[program])
    terminal.enter("Run the tests.")
    [run] = wait_until(lambda: runs.recent(store, kind="review"), "the turn is reviewed")
    assert run.trigger in ("turn_count", "turn_work")
    await_worker()
    assert lab.afterwit("doctor")["ok"]

    notice = {"root": str(lab.project), "text": "afterwit: Horatio", "about": "", "time": time.time()}
    spool().put(spool().notices(host), notice)
    terminal.enter("Say something.")
    if program == "copilot":  # which shows nothing that a hook says
        wait_until(lambda: "Say something." in json.dumps(lab.requests()), "the prompt reaches the model")
    else:
        terminal.await_text(notice["text"])
    terminal.enter(f"{'$' if program == 'codex' else '/'}reflect release")
    wait_until(lambda: "Proceed with the proposed edits?" in json.dumps(lab.requests()), "/reflect reaches the model")
    assert "Horatio" not in json.dumps(lab.requests())


def test_reflect_may_read_and_propose_from_the_current_conversation_but_not_apply_or_send(lab):
    wish, rule = (
        "Keep this as a rule: changelog entries go under Unreleased.",
        "Put changelog entries under Unreleased.",
    )
    afterwit = lab.run("command -v afterwit").stdout.strip()
    allowed = ["reflect", "reflect --sessions -- release", f'propose --text "{rule}" --quote "{wish}" --asked']
    commands = [*allowed, f"reflect --model openai:mock --base-url {URL}/v1", "apply --yes"]
    steps = [*({"shell": f"{afterwit} {command}"} for command in commands), {"say": "Proceed?"}]
    lab.script([{"when": "The user has asked you to reflect", "steps": steps}])
    lab.afterwit("install", "claude", "--yes")
    turn(lab, "claude", wish)
    results = turn(lab, "claude", "/reflect", resume=True)[-1]
    assert results.count("Session Reflection Report") == 2
    assert results.count("requires approval") == 2
    assert [path.name for path in lab.project.iterdir()] == [".git"]

    lab.afterwit("apply", re.findall(r"afterwit apply ([fp]_[0-9a-f]+)", results)[0], "--yes")
    assert rule in turn(lab, "claude", "Hello.")[-1]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_host_lists_and_calls_the_mcp_tools(lab, program):
    host = host_of(program)
    lab.afterwit("install", host, "--yes")
    lab.run(["afterwit", "skills", "new", "feed", "--description", NOTE, "--body", "Give it kale.", "--agent", host])
    *first, last = MCP_CALLS[program]
    lab.script([{"when": "Feed", "steps": [*first, {**last, "until": "Give it kale."}]}])
    flags = {"claude": "--allowedTools mcp__afterwit", "gemini": "--allowed-tools 'mcp_afterwit_*'"}
    request = turn(lab, program, "Feed the pet.", flags=flags.get(program, ""))[-1]
    assert "Give it kale." in request
    assert all(name in request for name in TOOLS)


def test_a_trials_rule_is_in_the_requests_of_exactly_the_sessions_recorded_as_given_it(lab, store):
    lab.afterwit("install", "claude", "--yes")
    for _ in range(SESSIONS):
        turn(lab, "claude")
    [finding] = recommended(lab)
    [trial] = lab.afterwit("apply", finding["id"], "--trial", "--yes")["trials"]
    rule = as_json(finding["proposal"]["text"])

    # The scripted model ignores the rule, so a run of sessions that were all given it would end the trial as lost.
    seen, ids = {}, (f"00000000-0000-4000-8000-{number:012}" for number in range(1000))
    while len(seen) < 8 or len(set(seen.values())) < 2:
        assert len(seen) < 30, "every session fell into one half"
        session = next(one for one in ids if is_given(trial["id"], one) == len(seen) % 2)
        requests = lab.ask("claude", "Run the tests.", flags=f"--session-id {session}")
        has_rule = {rule in one.replace(f"{OWN_HINT} {rule}", "") for one in requests}  # a hint follows the failure
        [seen[session]] = has_rule  # all of a session's requests agree
    await_worker()
    assert trial_rows.halves(store, trial["id"]) == seen


@pytest.mark.parametrize("program", ["claude", "codex", "opencode", "opencode2"])
def test_a_subagent_has_the_notes_and_its_success_sets_off_a_review(lab, program):
    host = host_of(program)
    agents = lab.project / (".claude" if host == "claude" else ".opencode") / "agents"
    agents.mkdir(parents=True)
    (agents / "tester.md").write_text("---\nname: tester\ndescription: Runs tests\nmode: subagent\n---\nRun tests.\n")
    wait = [{"tool": "wait_agent", "args": {"timeout_ms": 120_000}}] if program == "codex" else []
    lab.script([{"when": "Delegate", "steps": [{"subagent": "Run the tests."}, *wait, {"say": "Done."}]}, *SCRIPT])
    lab.afterwit("install", host, "--yes")
    configure(API_MODEL, AS_CHAT)
    lab.run(["afterwit", "memory", "add", NOTE, "--agent", host])
    requests = turn(lab, program, "Delegate the checking.")
    assert next(one for one in requests if "EUNSUPPORTEDPROTOCOL" in one).count(NOTE) == 1
    [run] = lab.afterwit("log")["runs"]
    assert (run["kind"], run["trigger"], run["status"]) == ("review", "worker_success", "no_op")
    assert len(run["worker_ids"]) == 1


def test_a_review_through_the_host_itself_starts_no_further_review_and_is_never_mined(lab, store):
    lab.afterwit("install", "claude", "--yes")
    configure('model = "cli:claude"', AS_CHAT, EVERY_TURN)
    nothing = {"say": json.dumps({"reason": "Nothing to keep.", "notes": [], "skills": []})}
    lab.script([{"when": "<transcript>", "without_tools": True, "steps": [nothing]}, *SCRIPT])
    turn(lab, "claude")

    [run] = lab.afterwit("log")["runs"]
    assert (run["kind"], run["trigger"], run["status"]) == ("review", "turn_count", "no_op"), run
    assert sum("<transcript>" in json.dumps(request) for request in lab.requests()) == 1
    assert [session["session"] for session in lab.afterwit("sessions")["sessions"]] == [run["conversation"]]
    assert {row["session"] for row in store.all("SELECT session FROM hook_events")} == {run["conversation"]}


@pytest.mark.parametrize("program", ["pi"])
def test_what_another_extension_sends_is_not_taken_for_the_persons(lab, program):
    lab.afterwit("install", "pi", "--yes")
    send = 'pi.sendUserMessage("Always use tabs.", { deliverAs: "followUp" })'
    (lab.home / ".pi/agent/extensions/nag.ts").write_text(
        f'let sent = 0\nexport default (pi) => {{ pi.on("agent_start", () => {{ if (!sent++) {send} }}) }}\n'
    )
    assert "Always use tabs." in turn(lab, program, "Hello.")[-1]
    [session] = sessions_under(lab.home / ".pi/agent/sessions")
    assert [event.text for event in session.events if event.role == "user"] == ["Hello."]
