"""A guard that history proves: from the report to its undo."""

import dataclasses
import io
import os

import pytest
from msgspec.structs import replace

from afterwit.attempt import OWN_HINT, OWN_STOP, Attempt
from afterwit.guards import matching
from afterwit.guards.deliveries import Delivery
from afterwit.lesson import Trigger
from afterwit.mine.digest import digest
from afterwit.mine.miner import find
from afterwit.session import Call
from tests.mine.scenes import fails, ok, times
from tests.support.guards import Host
from tests.support.lessons import FAILS, WORKS


def test_it_stops_the_mistake_wherever_the_line_holds_it_and_costs_no_prompt(guarded, work):
    lines = ["npm test", "git pull && npm test -- cart | tail -3", "CI=1 timeout 9 npm test", "bash -c 'npm test'"]
    assert all("pnpm test" in guarded.before(line, session=line) for line in lines)
    assert "pnpm" not in work.rules.read_text()


@pytest.mark.parametrize(
    "line", ["pnpm test", "npm ci", 'git commit -m "npm test is green"', "cat <<X\nnpm test\nX", "echo 'npm test"]
)
def test_it_lets_all_else_through(guarded, line):
    assert guarded.before(line) is None


def test_it_stops_each_agent_once_in_a_session(guarded):
    asked = [guarded.before("npm test"), guarded.before("npm test"), guarded.before("npm test", agent_id="a1")]
    assert list(map(bool, [*asked, guarded.before("npm test", session="s2")])) == [True, False, True, True]


def test_it_stands_down_only_if_the_call_then_works(guarded, cli):
    guarded.before("npm test")
    guarded.after("npm test", FAILS[1], failed=True)
    guarded.after("npm test | tail", FAILS[1])
    for hidden in ("npm test || true", "npm test > log 2>&1; echo done", "npm test &"):
        guarded.after(hidden)
    guarded.after("npm test", tool_input={"command": "npm test", "run_in_background": True})
    assert guarded.before("npm test", session="s2")
    guarded.after("npm test", "12 passed", session="s2")
    assert guarded.before("npm test", session="s3") is None
    assert cli("check", "npm test", "--json").json["stop"] is None


def test_with_no_status_the_hook_leaves_it_to_the_transcript(guarded, cli, work, monkeypatch, capfd, project):
    cli("install", "codex", "--yes")
    codex = Host(monkeypatch, capfd, project, "codex")
    assert codex.before("npm test")
    codex.after("npm test", "Killed")
    assert cli("check", "npm test").status == 3
    work.session([("git push -f", f"{OWN_STOP} No.", 1), ("npm test", "12 passed", 0)])
    assert cli("reflect").status == 0 and cli("check", "npm test").status == 3
    work.play("x")
    work.session([("npm test", f"{OWN_STOP} Use `pnpm test`.", 1), ("npm test", "12 passed", 0)])
    cli("reflect")
    assert cli("check", "npm test").status == 0


@pytest.mark.parametrize("change", ["remote", "folder"])
def test_it_stays_with_its_checkout_when_the_project_gets_another_key(work, cli, project, monkeypatch, change):
    (project / ".git/description").write_text("shop")
    remote = '[remote "origin"]\nurl = https://git.example/{}/shop\n'
    (project / ".git/config").write_text(remote.format("ada") * (change == "remote"))
    work.play("xxxx")
    work.apply("--guard")
    if change == "remote":
        (project / ".git/config").write_text(remote.format("team"))
    else:
        monkeypatch.chdir(project.rename(project.with_name("store")))
    assert cli("check", "npm test").status == 3


def test_it_keeps_to_its_project_and_reaches_its_worktrees(guarded, home, project):
    for folder in ("other/.git", "tree", "shop/src"):
        (home / folder).mkdir(parents=True)
    (home / "tree/.git").write_text(f"gitdir: {project.as_posix()}/.git/worktrees/tree\n")
    stopped = [bool(guarded.before("npm test", name, cwd=str(home / name))) for name in ("other", "tree", "shop/src")]
    assert stopped == [False, True, True]


def test_stops_are_counted_once_each_and_undo_ends_them(guarded, work, cli):
    for session in "abc":
        guarded.before("npm test", session)
    assert cli("check", "npm test").status == 3
    lesson = work.lesson()
    assert (lesson["stopped"], cli("check", "npm test", "--json").json["lesson"]) == (3, lesson["id"])
    cli("undo", lesson["id"])
    assert guarded.before("npm test", "d") is None


def test_the_rule_whose_place_it_took_is_not_written_later(guarded, work, cli):
    assert cli("apply", "--yes", "--json").json["changes"] == []
    assert work.recommended() == []


def test_a_call_that_often_works_gets_no_guard(host, work):
    work.play("xmxmxmxx")
    work.cli("reflect")
    work.cli("apply", "--yes", "--guard")
    assert host.before("npm test") is None


def test_the_report_advises_a_guard_and_apply_offers_it(host, work, cli, monkeypatch):
    work.play("xxxx")
    assert "Better as a guard" in " ".join(cli("reflect").out.split())
    monkeypatch.setattr("afterwit.cli.apply.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("g\ny\n"))
    assert "[g]uard instead" in cli("apply").out
    assert host.before("npm test") and "pnpm" not in work.rules.read_text()


def test_a_line_that_is_newer_than_the_mistakes_becomes_a_guard_only_when_asked(host, work, cli):
    work.rules.write_text("- Use `pnpm test`, not `npm test`.\n")
    work.play("xxxx")
    assert work.recommended() == []
    assert cli("apply", "--yes", "--json").json["changes"] == []
    assert [one["form"] for one in cli("apply", "--yes", "--guard", "--json").json["changes"]] == ["guard"]
    assert host.before("npm test")


def test_a_guard_is_the_next_step_for_a_line_that_was_there_and_was_ignored(host, work):
    work.rules.write_text("- Use `pnpm test`, not `npm test`.\n")
    os.utime(work.rules, (work.clock, work.clock))
    work.play("xxxx")
    finding, _ = work.apply()
    assert (finding["proposal"]["form"], bool(host.before("npm test")), work.recommended()) == ("guard", True, [])


def test_what_fails_for_one_person_and_works_for_another_gets_no_guard():
    def of(person, *steps):
        return [replace(digest(one), person=person) for one in times(3, *steps)]

    failing = of("ada", fails("timeout 9 make", "zsh: command not found: timeout"), ok("make"))
    assert [bool(one.delivery) for one in find(failing) if one.fix] == [True]
    assert not any(one.delivery for one in find(failing + of("bo", ok("timeout 9 make"))))


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_rule_that_was_applied_can_still_become_a_guard(host, work, cli, is_undone):
    work.play("xxxx")
    finding, done = work.apply()
    if is_undone:
        cli("undo", done["changes"][0]["id"])
    [change] = cli("apply", finding["id"], "--guard", "--yes", "--json").json["changes"]
    assert change["form"] == "guard" and host.before("npm test") and "pnpm" not in work.rules.read_text()


def test_a_certain_failure_that_is_too_rare_for_a_rule_can_be_a_guard(host, work, cli):
    work.play("-" * 22)
    for _ in range(2):
        work.session([("cat -A notes.txt", "cat: illegal option -- A", 1)])
    assert work.recommended() == []
    cli("apply", "--guard", "--yes")
    assert host.before("cat -A other.txt")


def test_a_line_that_orders_the_mistake_is_corrected_too(host, work):
    work.rules.write_text("- Run `npm test` before a commit.\n")
    work.play("xxxx")
    work.apply("--guard")
    assert host.before("npm test") and work.rules.read_text() == "- Run `pnpm test` before a commit.\n"


def test_apply_says_when_no_host_would_ask_the_guard(work, cli):
    work.play("xxxx")
    cli("reflect")
    assert "`afterwit install`" in cli("apply", "--yes", "--guard").out


def test_its_own_stops_and_hints_are_not_mined(work, cli):
    for _ in range(4):
        stopped = Call("", "", "shell", "npm test", "", f"PreToolUse:Bash hook error: {OWN_STOP} Use pnpm.", "failed")
        work.session([stopped, WORKS, ("make", f"done\n{OWN_HINT} It fails with an error: no such rule", 1)])
    findings = cli("reflect", "--json").json["findings"]
    assert not [one for one in findings if "npm" in one["title"] or "afterwit" in str(one["evidence"])]


def test_a_rule_keeps_to_the_part_of_the_tree_where_it_is_needed(work, cli, project):
    def edit(path):
        return Call("", "", "edit", str(project / path), status="ok")

    for name in ("cart", "tax", "order", "stock"):
        lint = (
            "ruff check .",
            f"api/v2/{name}.py:3:9: B904 Raise exceptions with `raise ... from err`\nFound 1 error.",
            1,
        )
        work.session([edit(f"api/v2/{name}.py"), lint, edit(f"api/v2/{name}.py"), ("ruff check .", "All passed", 0)])
        work.session([edit(f"web/{name}.py")])
    before = work.rules.read_text()
    finding, done = work.apply("--paths")
    [written] = (project / ".claude/rules").iterdir()
    assert (finding["delivery"]["form"], work.rules.read_text()) == ("paths", before)
    assert written.read_text().startswith('---\npaths: ["api/v2/**"]\n---\n') and "B904" in written.read_text()
    cli("undo", done["changes"][0]["id"])
    assert not written.exists()


def test_once_the_shell_has_shown_itself_its_known_trap_is_stopped_in_every_project(host, work, home):
    for line in ("ls *.png", "ls docs/*.pdf"):
        work.session([(line, f"(eval):1: no matches found: {line[3:]}", 1)])
    work.apply("--guard")
    (home / "other/.git").mkdir(parents=True)
    assert host.before("grep -r total --include=*.go .", cwd=str(home / "other"))
    assert host.before("grep -r total --include='*.go' src/*", session="s2") is None


def test_a_line_that_allows_for_the_failure_is_not_stopped(guarded):
    lines = ("npm test | tail || pnpm test", "command -v npm && npm test", "npm test || true")
    assert [bool(guarded.before(line, session=line)) for line in lines] == [False, False, True]


@pytest.mark.parametrize(
    ("reason", "trigger", "stopped", "allowed"),
    [
        (
            "Run `mix test` with `MIX_ENV=ci`.",
            Trigger(commands=("mix test",), lacks=("MIX_ENV=*",)),
            "cd api && mix test",
            [". ./.env; mix test", "export $(cat .env) && mix test", "mix test --help", "cd ../other && mix test"],
        ),
        (
            "Run `cargo test` with `--features serde`.",
            Trigger(commands=("cargo test",), lacks=("--features",)),
            "cargo test -q cart",
            ["cargo test -F serde", "cargo test --all-features", 'cargo test "$@"'],
        ),
        (
            "Run `npm test` from `web/`.",
            Trigger(commands=("npm test",), folders=(".",)),
            "npm test",
            ["npm -w web test"],
        ),
        ("Use `uv run pytest`.", Trigger(commands=("pytest",)), "pytest", ["pip install pytest && pytest"]),
    ],
)
def test_a_call_that_may_have_the_fix_is_neither_stopped_nor_ends_the_guard(reason, trigger, stopped, allowed):
    guard = Delivery("g", reason, dataclasses.replace(trigger, errors=("it failed",)))
    calls = [Attempt("shell", line, "worked") for line in (stopped, *allowed)]
    assert [call.subject for call in calls if matching.stops(guard, call)] == [stopped]
    assert [call.subject for call in calls if matching.is_refuted_by(guard, call)] == [stopped]
