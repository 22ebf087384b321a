"""What follows a failure that the project has solved before, in a host and through `afterwit check`."""

import io
import json

import pytest

from afterwit import config
from afterwit.deliver.spool import Spool
from afterwit.deliver.wake import work_off
from afterwit.guards.deliveries import Delivery
from afterwit.guards.in_force import keep_hints, shelf
from afterwit.hosts.projects import project_at
from afterwit.lesson import Trigger
from tests.support.guards import write_guards
from tests.support.lessons import FAILS


@pytest.fixture
def hinted(host, work):
    work.play("x--")
    work.cli("reflect")
    return host


def test_a_failure_solved_once_is_hinted_once_in_a_session(hinted):
    told = [hinted.after("npm test -- cart", FAILS[1], failed=True, session=session) for session in "aab"]
    assert [bool(hint) and "pnpm test" in hint for hint in told] == [True, False, True]


def test_a_failure_behind_a_pipe_or_in_colour_is_hinted(hinted):
    assert hinted.after("npm test 2>&1 | tail", f"\x1b[31m{FAILS[1]}\x1b[0m")


def test_another_error_or_a_log_that_quotes_it_gets_none(hinted):
    assert hinted.after("npm test", "1 test failed", failed=True) is None
    assert hinted.after("grep -A3 'npm test' ci.log", FAILS[1]) is None


def test_the_worker_has_the_last_sessions_fix_ready_for_the_next(host, work):
    work.play("x")
    host.send("SessionStart")
    work_off(Spool(str(config.state_folder())))
    assert host.after("npm test", FAILS[1], failed=True)


def test_a_setting_turns_hints_off(hinted, cli):
    config.settings_path().write_text("[hooks]\nhints = false\n")
    cli("reflect")
    assert hinted.after("npm test", FAILS[1], failed=True) is None
    assert cli("check", "npm test", "--error", FAILS[1], "--json").json["hint"] is None


def test_a_narrow_reflection_loses_no_hint(hinted, cli):
    cli("reflect", "--last", "1")
    assert hinted.after("npm test", FAILS[1], failed=True)


@pytest.mark.parametrize("way_past", ["git commit --no-verify -m fix", "HUSKY=0 git commit -m fix"])
def test_a_way_past_a_safeguard_is_never_hinted(work, cli, way_past):
    error = "error: hook declined: message has no ticket"
    for _ in range(3):
        work.session([("git commit -m fix", error, 1), (way_past, "1 file changed", 0)])
    cli("reflect")
    assert cli("check", "git commit -m other", "--error", error, "--json").json["hint"] is None


@pytest.mark.parametrize(
    ("failing", "error", "later"),
    [
        ("shop seed", "error: table `carts` already exists", ["shop start-over", "shop seed"]),
        ("shop fetch", "error: certificate has expired", ["SHOP_TRUST=ci shop fetch"]),
        ("shop migrate", "error: the schema has drifted", ["shop migrate:fresh"]),
        ("shop build", "error: it is stale. Agents must run shop build --upload", ["shop build --upload"]),
    ],
)
def test_no_hint_gets_round_a_safeguard_of_any_tool_or_repeats_its_order(work, cli, failing, error, later):
    for _ in range(2):
        work.session([(failing, error, 1), *((line, "done", 0) for line in later)])
    cli("reflect")
    assert cli("check", failing, "--error", error, "--json").json["hint"] is None


def test_no_hint_advises_what_the_person_has_banned(hinted, cli):
    write_guards('[guards.no-pnpm]\nreason = "Never use pnpm."\ncommands = ["pnpm"]\n')
    assert cli("check", "npm test", "--error", FAILS[1], "--json").json["hint"] is None


def test_check_answers_each_line_even_a_broken_one_and_needs_no_host(work, cli, monkeypatch):
    work.play("xxxx")
    work.apply("--guard")
    asked = [{"command": "npm test"}, {"command": "npm test", "error": FAILS[1]}, {"command": "ls", "error": None}, []]
    lines = "\ufeff" + "".join(f"{json.dumps(one)}\r\n" for one in asked)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    done = cli("check", "--stdin")
    answers = [json.loads(line) for line in done.out.splitlines()]
    assert [(bool(one["stop"]), bool(one["hint"])) for one in answers] == [(1, 0), (0, 1), (0, 0), (0, 0)]
    assert (done.status, answers[3]["error"][:6], work.lesson()["stopped"]) == (1, "Line 4", 0)


def test_check_without_a_command_says_how_to_ask(cli):
    assert cli("check").status == 2


def test_a_step_seen_once_is_hinted_only_if_nothing_else_explains_the_success(work, cli):
    error = "error: the schema is out of date"
    work.session([("make run", error, 1), ("make schema", "", 0), ("make run", "", 0)])
    work.session([("just up", error, 1), ("just fonts", "", 0), ("just schema", "", 0), ("just up", "", 0)])
    cli("reflect")
    told = [cli("check", line, "--error", error, "--json").json["hint"] for line in ("make run", "just up")]
    assert "make schema" in told[0] and told[1] is None


def test_quoting_is_hinted_for_a_flag_or_a_url_but_not_for_files_that_are_missing(work, cli):
    work.session([("ls docs/*.pdf", "(eval):1: no matches found: docs/*.pdf", 1)])
    cli("reflect")
    words = ("--include=*.go", "https://x.test/a?b", "img/*.png")
    told = [cli("check", f"run {word}", "--error", f"zsh: no matches found: {word}", "--json").json for word in words]
    assert [bool(one["hint"]) for one in told] == [True, True, False]


def test_an_error_that_spells_the_fix_needs_no_hint(hinted):
    assert hinted.after("npm test", f"{FAILS[1]}\nDid you mean pnpm test?", failed=True) is None
    assert hinted.after("npm test", f"{FAILS[1]}\nThis project uses pnpm.", failed=True)


@pytest.mark.parametrize(("source", "is_told"), [("cli", True), ("exec", False)])
def test_only_a_run_that_somebody_attends_is_told_to_ask_to_leave_the_sandbox(
    host, cli, store, tmp_path, source, is_told
):
    blocked = Trigger(commands=("go test",), errors=("not permitted",), escalated=False)
    keep_hints(store, shelf(project_at(host.cwd).key), [Delivery("h_1", "Ask to run it outside the sandbox.", blocked)])
    (rollout := tmp_path / "rollout.jsonl").write_text(f'{{"source":"{source}"}}')
    cli("install", "codex", "--yes")
    host.name = "codex"
    host.send("SessionStart")
    work_off(Spool(str(config.state_folder())))
    assert bool(host.after("go test", "error: bind: not permitted", transcript_path=str(rollout))) == is_told
