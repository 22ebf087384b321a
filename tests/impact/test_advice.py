import time
from copy import copy

import pytest

from afterwit.guards.marks import Marks
from afterwit.session import Call, Message
from afterwit.store import hooks
from tests.support.lessons import DAY, counts


def test_a_lesson_that_works_is_left_alone(applied):
    applied.play("." * 12)
    assert applied.recommended() == []


SPOKEN = [Call("", "", "edit", "db/001.sql", status="ok"), Message("user", "No, never edit an old migration.")]


def say(work, sessions):
    for _ in range(sessions):
        work.session([copy(step) for step in SPOKEN])


def test_an_ignored_rule_becomes_a_guard_and_if_that_fails_too_its_friction_is_a_lead(work):
    original = work.rules.read_bytes()
    work.cli("install", "claude", "--yes")
    work.play("x" * 12)
    work.apply()
    work.play("x" * 12)
    stronger, _ = work.apply()
    assert (stronger["title"][:10], stronger["proposal"]["form"]) == ("Strengthen", "guard")
    assert stronger["evidence"][0]["quote"] == 'npm error Missing script: "test"'
    assert work.rules.read_bytes() == original
    assert (work.cli("check", "npm test").status, work.lesson()["tokens_per_session"]) == (3, 0)
    retirement, _ = work.apply()  # these sessions are dated ahead, so they count against the guard too
    assert retirement["title"].startswith("Retire")
    assert (work.cli("check", "npm test").status, work.rules.read_bytes()) == (0, original)
    assert work.cli("impact", "--json").json["lessons"] == []
    (lead,) = work.cli("reflect", "--last", "all", "--json").json["findings"]
    assert (lead["verdict"], lead["state"]) == ("needs_evidence", "retired")


def test_a_rule_that_no_guard_can_keep_is_retired_and_becomes_a_lead(work):
    original = work.rules.read_bytes()
    say(work, 12)
    work.apply()
    say(work, 12)
    retirement, _ = work.apply()
    assert retirement["title"].startswith("Retire") and "No guard could keep it" in retirement["reason"]
    assert work.rules.read_bytes() == original
    (lead,) = work.cli("reflect", "--last", "all", "--json").json["findings"]
    assert (lead["verdict"], lead["state"]) == ("needs_evidence", "retired")


def test_a_lesson_that_is_worse_is_removed_and_the_removal_can_be_undone(work):
    original = work.rules.read_bytes()
    work.play("...x" * 4)
    work.apply()
    work.play("x" * 15)
    removal, done = work.apply()
    assert "rose after" in removal["reason"]
    assert work.cli("show", removal["id"], "--json").json["kind"] == "lesson"
    assert work.rules.read_bytes() == original
    assert work.recommended() == []
    assert work.cli("undo", done["changes"][0]["id"]).status == 0
    assert work.lesson()["verdict"] == "worse"


def test_a_lesson_with_no_chance_for_ninety_days_is_proposed_for_removal(applied):
    applied.clock += 100 * DAY
    applied.play("-")
    removal, _ = applied.apply()
    assert "no chance to apply for 100 days" in removal["reason"]
    assert "pnpm" not in applied.rules.read_text("utf-8")


def test_a_lesson_that_worked_is_kept_however_long_it_is_idle(applied):
    applied.play("." * 12)
    applied.clock += 100 * DAY
    applied.play("-")
    assert applied.recommended() == []


@pytest.mark.parametrize(("days", "later"), [(100, "-"), (0, "x" * 12)])
def test_a_line_that_was_put_right_is_never_put_wrong_again(work, days, later):
    work.rules.write_text("# Shop\n\n- Run the tests with `npm test`.\n")
    work.play("x" * 12)
    work.apply()
    work.clock += days * DAY
    work.play(later)
    work.recommended()
    work.cli("apply", "--yes")
    assert work.rules.read_text("utf-8") == "# Shop\n\n- Run the tests with `pnpm test`.\n"


def test_a_stale_lesson_is_proposed_for_removal(applied):
    applied.play("mmm")
    (removal,) = applied.recommended()
    assert "`npm test` worked in the last 3 sessions" in removal["reason"]


def test_what_a_person_reworded_is_reported_and_never_edited(applied):
    applied.rules.write_text("# Shop\n\n- Run the test script with `pnpm test`.\n")
    applied.play("x" * 12)
    findings = applied.cli("reflect", "--json").json["findings"]
    (found,) = [finding for finding in findings if finding["kind"] == "lesson"]
    assert str(applied.rules) not in [edit["target"] for edit in found["proposal"]["edits"]]
    assert "reworded by hand" in found["reason"]


def test_friction_that_comes_back_is_in_the_report(applied):
    applied.play("." * 20 + "xxxx")
    assert "Came back" in applied.cli("reflect").out


def test_another_projects_report_leaves_the_lesson_out(applied, home, monkeypatch):
    applied.play("x" * 12)
    (home / "other/.git").mkdir(parents=True)
    applied.play("-", cwd=home / "other")
    monkeypatch.chdir(home / "other")
    assert applied.recommended() == []


def test_a_guard_is_judged_only_by_the_sessions_that_had_the_hook(work, monkeypatch):
    work.play("x" * 12)
    work.apply("--guard")
    work.play("x" * 12)
    assert "No hook asks this guard in Claude Code" in work.cli("impact").out
    assert work.recommended() == []
    monkeypatch.setattr(time, "time", lambda now=work.clock + 600: now)
    work.cli("install", "claude", "--yes")
    work.play("..")
    lesson = work.lesson()
    assert (counts(lesson), lesson["notes"]) == ([(12, 12), (0, 2)], [])


def test_sessions_between_two_installations_do_not_count_against_a_guard(work, monkeypatch):
    work.play("x" * 12)
    work.cli("install", "claude", "--yes")
    work.apply("--guard")
    for sessions, command in (("...", "uninstall"), ("x" * 24, "install")):
        work.play(sessions)
        monkeypatch.setattr(time, "time", lambda now=work.clock + 600: now)
        work.cli(command, "claude", "--yes")
    work.play(".")
    assert counts(work.lesson()) == [(12, 12), (0, 4)]


def test_a_guard_is_measured_where_a_plugin_calls_the_hook_however_long_ago(work, store):
    work.play("x" * 12)
    work.apply("--guard")
    work.play("...")
    for days in (50, 40):
        hooks.record_event(store, f"e{days}", "claude", "s", "start", time.time() - days * DAY)
    hooks.forget_old_events(store)
    lesson = work.lesson()
    assert (counts(lesson), lesson["notes"], store.value("hook_events", "COUNT(*)")) == ([(12, 12), (0, 3)], [], 1)


def test_a_guard_that_has_stood_down_says_so_and_waits_for_no_verdict(work, store):
    work.play("x" * 12)
    work.apply("--guard")
    Marks(store.home).stand_down(work.lesson()["id"])
    text = work.cli("impact").out
    assert ("has stood down" in text, "proposes what to" in text, "more sessions" in text) == (True, True, False)
