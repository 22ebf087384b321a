import time

import pytest

from afterwit.errors import NotFoundError, RefusedError, UsageError
from afterwit.gate import gate
from afterwit.impact import actions, measuring, trials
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
