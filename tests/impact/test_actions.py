import time

import pytest

from afterwit.errors import NotFoundError, RefusedError, UsageError
from afterwit.gate import gate
from afterwit.impact import actions, measuring, trials
from afterwit.impact.tracking import Tracker
from tests.support.lessons import counts


@pytest.fixture
def change(applied, store):
    return actions.lesson_of(store, applied.lesson()["id"])


def test_a_reworded_lesson_keeps_its_trigger_and_its_before(applied, store, change, monkeypatch):
    applied.play("." * 8)
    monkeypatch.setattr(time, "time", lambda now=applied.clock + 600: now)
    gate.apply(store, actions.reword(store, change, "- Tests run\nwith `pnpm test`."))
    applied.play("..")
    assert applied.rules.read_text("utf-8").endswith("## Lessons\n\n- Tests run with `pnpm test`.\n")
    assert counts(applied.lesson()) == [(12, 12), (0, 2)]
    assert measuring.measure(store).former[0].verdict == "working"
    assert applied.recommended() == []


def test_a_reworded_lesson_is_retired_without_its_first_words_coming_back(applied, store, change):
    reworded = gate.apply(store, actions.reword(store, change, "Tests run with `pnpm test`.")).change
    gate.apply(store, actions.retire(store, reworded))
    assert applied.rules.read_text("utf-8") == "# Shop\n\n- Prices are whole cents.\n"
    assert applied.recommended() == []
    with pytest.raises(NotFoundError):
        actions.lesson_of(store, reworded.id)


def test_a_lesson_put_on_trial_leaves_its_file(applied, store, change):
    trial = actions.put_on_trial(store, change)
    assert "pnpm" not in applied.rules.read_text("utf-8")
    assert (trials.running(store), trial.text) == ([trial], change.text)
    assert applied.lesson()["trial"] == "running"


def test_a_persons_own_words_are_left_to_them(applied, store, change):
    with pytest.raises(UsageError):
        actions.reword(store, change, " ")
    applied.rules.write_text(own := "# Shop\n\n- Run the test script with `pnpm test`.\n")
    for action in (actions.retire, actions.put_on_trial):
        with pytest.raises(RefusedError, match="reworded by hand"):
            action(store, change)
    assert applied.rules.read_text() == own


@pytest.mark.parametrize(
    ("more", "standing"),
    [
        (" Ask Bob about CI.", "reworded"),
        ("\n  Ask Bob.", "reworded"),
        ("\n  - Not in v1.", "reworded"),
        (" ⚠", "intact"),
    ],
)
def test_what_a_person_added_to_a_rule_is_never_taken_out(applied, store, change, more, standing):
    applied.rules.write_text(own := f"{applied.rules.read_text('utf-8').rstrip()}{more}\n", "utf-8")
    assert applied.lesson()["standing"] == standing
    with pytest.raises(RefusedError):
        actions.reword(store, change, "Tests run with `pnpm test`.")
    gate.apply(store, actions.make_guard(store, change, Tracker(store).sessions.history))
    assert applied.rules.read_text("utf-8") == own


def test_a_rule_is_followed_to_another_file_that_its_host_loads(applied, store, change):
    moved = applied.rules.rename(applied.project / "AGENTS.md")
    applied.rules.write_text("@AGENTS.md\n")
    applied.play("..")
    lesson = applied.lesson()
    assert (lesson["standing"], lesson["path"], counts(lesson)) == ("intact", str(moved), [(12, 12), (0, 2)])
    gate.apply(store, actions.retire(store, change))
    assert moved.read_text("utf-8") == "# Shop\n\n- Prices are whole cents.\n"


def test_a_rule_in_a_file_that_its_host_does_not_load_is_removed(applied):
    applied.rules.rename(applied.project / "AGENTS.md")
    applied.rules.write_text("# Shop\n")
    assert applied.lesson()["standing"] == "removed"
