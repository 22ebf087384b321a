"""What was decided about a finding holds for as long as it is true, whatever a later miner calls the finding."""

import dataclasses

import pytest
from msgspec.structs import replace

from afterwit.mine import judging
from afterwit.session import Call, Message
from afterwit.store import memos
from tests.support.lessons import FAILS, WORKS

OTHER = [("make docs", "make: *** No rule to make target 'docs'.  Stop.", 2), ("make html", "built", 0)]


@pytest.fixture
def change_the_miner(monkeypatch):
    """Its keys, its ids and its words are new, and so is the spelling of each trigger."""

    def judge(candidate, history, judge=judging.judge):
        trigger = candidate.trigger and dataclasses.replace(
            candidate.trigger,
            errors=tuple(error[1:] for error in candidate.trigger.errors),
            said=tuple(words[:-1] if len(words) > 2 else words for words in candidate.trigger.said),
        )
        draft = candidate.draft and replace(candidate.draft, text=f"Mind this. {candidate.draft.text}")
        return judge(replace(candidate, key=f"renamed {candidate.key}", trigger=trigger, draft=draft), history)

    def change():
        monkeypatch.setattr(judging, "judge", judge)
        monkeypatch.setattr(memos, "edition", lambda: "later")

    return change


def findings(work):
    return work.cli("reflect", "--last", "all", "--json").json["findings"]


@pytest.mark.parametrize("later", ["." * 10, "x" * 14])
def test_renaming_a_detectors_internals_changes_no_verdict(applied, change_the_miner, later):
    applied.play(later)
    measured = applied.cli("impact", "--json").json
    assert measured["lessons"][0]["verdict"] in ("working", "no_effect")
    change_the_miner()
    (found,) = [one for one in findings(applied) if one["kind"] != "lesson"]
    assert (found["id"] != measured["lessons"][0]["finding"], found["state"]) == (True, "applied")
    assert applied.cli("impact", "--json").json == measured


@pytest.mark.parametrize("decision", [["apply", "--yes"], ["apply", "--yes", "--trial"], ["dismiss"]], ids=" ".join)
@pytest.mark.parametrize("is_spoken", [False, True])
def test_a_decision_holds_under_a_later_miner_and_hides_nothing_else(work, change_the_miner, decision, is_spoken):
    def steps(rule):
        return [Call("", "", "edit", "a.sql", status="ok"), Message("user", rule)]

    for _ in range(3):
        work.session(steps("No, never edit an old migration.") if is_spoken else [FAILS, WORKS])
    (first,) = work.recommended()
    assert work.cli(*decision, first["id"]).status == 0
    for _ in range(3):
        work.session(steps("No, never hardcode the tenant.") if is_spoken else OTHER)
    change_the_miner()
    (second,) = work.recommended()
    assert ("tenant" if is_spoken else "make html") in second["proposal"]["text"]


def test_a_lesson_that_is_not_in_its_file_is_not_applied_and_can_be_applied_again(applied):
    finding = applied.lesson()["finding"]
    applied.rules.write_text("# Shop\n")
    assert applied.cli("show", finding, "--json").json["state"] == "open"
    applied.apply()
    assert applied.lesson()["standing"] == "intact"
    assert [one["state"] for one in findings(applied)] == ["applied"]


def test_a_lesson_follows_its_friction_to_a_host_that_does_not_load_it(work):
    (work.project / "AGENTS.md").write_text("# For other hosts\n")
    work.play("xxx")
    first, _ = work.apply()
    work.play("xx", host="pi")
    second, _ = work.apply()
    assert "does not load" in second["reason"]
    for file in (work.rules, work.project / "AGENTS.md"):
        assert file.read_text("utf-8").count(first["proposal"]["text"]) == 1
    assert work.recommended() == []
