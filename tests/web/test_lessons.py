"""A lesson's whole life in the portal, from the opening page and its own."""

import re
from html import unescape

import pytest

from afterwit.store.principal import Principal
from tests.impact.test_advice import say
from tests.support.lessons import FAILS, WORKS
from tests.web import scenes


def words_of(portal, address):
    answer = portal.get(address)
    assert answer.status_code == 200, answer.text
    return " ".join(unescape(re.sub(r"<[^>]+>", "", answer.text.partition("<main")[2])).split())


def act(portal, lesson, action, **more):
    return portal.post(f"/api/lessons/{lesson}", json={"action": action, **more})


def shown(portal, lesson):
    return portal.get(f"/api/lessons/{lesson}").json()


def first_finding(portal):
    return portal.post("/api/reflect", json={"last": None}).json()["findings"][0]


@pytest.fixture
def lesson(applied):
    return applied.lesson()["id"]


@pytest.fixture
def ignored(applied, lesson, portal):
    """Its friction goes on, and the sessions are read without a reflection."""
    applied.play("x" * 12)
    portal.post("/api/sessions/read")
    return lesson


def test_the_opening_page_counts_and_shows_what_waits(portal, work, store):
    assert "Start with a reflection" in words_of(portal, "/")
    work.play("xxxx")
    finding = first_finding(portal)["id"]
    scenes.review(store, approval=True)
    page = words_of(portal, "/")
    for part in (
        "2 things need you",
        "Create skill refunds",
        "failed 4 of 4 times; the fix worked 4 of 4",
        "Proposed:",
    ):
        assert part in page
    portal.post(f"/api/proposals/{finding}/apply")
    page = words_of(portal, "/")
    assert all(part in page for part in ("1 thing needs you", "Tokens spent on lessons", "Lessons at work"))


def test_a_lead_says_what_would_finish_it_and_is_new_only_once(portal, work):
    for _ in range(4):
        work.session([("make deploy", "error: the vault is sealed", 2)])
    lead = first_finding(portal)
    assert (lead["verdict"], "New leads" in words_of(portal, "/")) == ("needs_evidence", True)
    page = words_of(portal, f"/findings/{lead['id']}")
    assert (lead["needs"] in page, f"afterwit propose --finding {lead['id']}" in page) == (True, True)
    first_finding(portal)
    assert "New leads" not in words_of(portal, "/")


def test_a_lesson_with_no_effect_shows_its_text_and_takes_its_next_step(portal, applied, ignored):
    for address in ("/impact", f"/lessons/{ignored}"):
        page = words_of(portal, address)
        assert all(part in page for part in ("No effect", "Use pnpm test", "Next step: make a guard"))
    assert "`afterwit install`" in act(portal, ignored, "guard").json()["message"]
    assert applied.cli("check", "npm test", "--json").json["stop"]
    now = shown(portal, ignored)
    assert (now["lesson"]["form"], [one["id"] for one in now["others"]]) == ("guard", [ignored])
    assert "pnpm" not in applied.rules.read_text()
    act(portal, ignored, "undo")
    assert (shown(portal, ignored)["lesson"]["id"], "pnpm" in applied.rules.read_text()) == (ignored, True)


def test_friction_that_came_back_needs_the_person_and_is_offered_a_guard(portal, applied, lesson):
    applied.play("." * 10 + "x" * 11)
    portal.post("/api/sessions/read")
    page = words_of(portal, "/")
    assert all(part in page for part in ("1 thing needs you", "has come back", "Make a guard"))
    assert act(portal, lesson, "guard").is_success
    assert "Came back" not in words_of(portal, f"/lessons/{lesson}").partition("History")[0]


def test_friction_that_came_back_and_that_no_guard_can_stop_waits_until_the_lesson_is_kept(portal, work):
    say(work, 12)
    work.apply()
    work.play("-" * 10)
    say(work, 4)
    lesson = work.lesson()["id"]
    assert all(part in words_of(portal, "/") for part in ("1 thing needs you", "Came back", "has come back"))
    assert "About 80 tokens and under 1 min." in words_of(portal, f"/lessons/{lesson}")
    act(portal, lesson, "keep")
    assert "Nothing needs you" in words_of(portal, "/")


def test_a_strengthen_card_follows_its_change_and_leaves_when_the_lesson_changes_otherwise(portal, ignored):
    card = first_finding(portal)
    assert card["title"].startswith("Strengthen")

    def states():
        return [one["state"] for one in portal.get("/api/findings").json()["findings"] if one["id"] == card["id"]]

    change = portal.post(f"/api/proposals/{card['id']}/apply").json()["change"]["id"]
    assert states() == ["applied"]
    portal.post(f"/api/changes/{change}/undo")
    assert states() == ["open"]
    act(portal, ignored, "retire")
    assert states() == []


def test_advice_that_was_turned_away_waits_no_more_and_can_be_reopened(portal, ignored):
    act(portal, ignored, "keep")
    assert "Nothing needs you" in words_of(portal, "/")
    [declined] = portal.get("/api/declined").json()["declined"]
    portal.post(f"/api/declined/{declined['id']}/reopen")
    assert "1 thing needs you" in words_of(portal, "/")


def test_after_an_undo_the_same_rule_is_not_offered_as_new(portal, ignored):
    act(portal, ignored, "undo")
    finding = first_finding(portal)
    assert "Nothing needs you" in words_of(portal, "/")
    for address in (f"/findings?verdict={finding['verdict']}", f"/findings/{finding['id']}"):
        page = portal.get(address).text
        assert ("This is not new" in page, f"/lessons/{ignored}" in page, ">Apply<" in page) == (True, True, False)


def test_a_lesson_that_is_not_in_its_file_is_not_said_to_reach_the_agent(portal, applied, lesson):
    applied.rules.write_text("# Shop\n")
    for address in ("/", "/impact", f"/lessons/{lesson}"):
        page = words_of(portal, address)
        assert ("Not in its file" in page, "The agent reads it" in page) == (True, False)


def test_the_friction_of_a_retired_lesson_is_a_lead_on_the_opening_page_until_it_is_dismissed(portal, ignored):
    act(portal, ignored, "retire")
    lead = first_finding(portal)["id"]
    assert "New leads" in words_of(portal, "/")
    assert f"/api/findings/{lead}/dismiss" in portal.get("/findings?verdict=needs_evidence").text
    portal.post(f"/api/findings/{lead}/dismiss")
    assert "New leads" not in words_of(portal, "/")


def test_the_ledger_counts_the_lessons_that_can_work_and_a_card_its_calls(portal, store, ignored):
    scenes.review(store)
    page = words_of(portal, "/impact")
    assert all(part in page for part in ("0 of 1", "It has gone wrong 12 times."))


def test_each_action_keeps_to_the_one_page_and_can_be_taken_back(portal, applied, lesson):
    first = applied.rules.read_text()
    assert list(shown(portal, lesson)["actions"]) == ["reword", "guard", "try", "retire", "undo"]
    act(portal, lesson, "reword", text="Only `pnpm test` works.", base_hash=lesson)
    assert act(portal, lesson, "retire", base_hash=lesson).status_code == 409
    assert "Only pnpm test works." in words_of(portal, f"/lessons/{lesson}")
    act(portal, lesson, "retire")
    assert ("pnpm" in applied.rules.read_text(), list(shown(portal, lesson)["actions"])) == (False, ["restore"])
    assert act(portal, lesson, "reword", text="Late.").status_code == 409
    act(portal, lesson, "restore")
    act(portal, lesson, "undo")
    assert (applied.rules.read_text(), len(shown(portal, lesson)["history"])) == (first, 5)


def test_a_lesson_is_retired_for_one_host_and_brought_back_beside_the_other_hosts(portal, work):
    (work.project / "AGENTS.md").write_text("# For other hosts\n")
    work.play("xxxx")
    lesson = work.apply()[1]["changes"][0]["id"]
    work.play("xxxx", host="pi")
    finding, _ = work.apply()
    assert (act(portal, lesson, "try").status_code, "pnpm" in work.rules.read_text()) == (422, True)
    act(portal, lesson, "retire")
    assert work.recommended() == []
    assert portal.get(f"/api/findings/{finding['id']}").json()["state"] == "retired"
    now = shown(portal, lesson)
    assert (now["lesson"]["id"], now["others"], list(now["actions"])) == (lesson, [], ["restore"])
    assert act(portal, lesson, "restore", base_hash=lesson).is_success
    assert "pnpm" in work.rules.read_text()


def test_a_guard_is_reworded_and_retired(portal, applied, lesson):
    act(portal, lesson, "guard")
    assert list(shown(portal, lesson)["actions"]) == ["reword", "retire", "undo"]
    act(portal, lesson, "reword", text='Only "pnpm" runs the tests.')
    assert 'Only "pnpm" runs the tests.' in applied.cli("check", "npm test", "--json").json["stop"]
    act(portal, lesson, "retire")
    assert applied.cli("check", "npm test", "--json").json["stop"] is None


def test_a_lesson_goes_on_trial_and_is_written_down_again(portal, applied, lesson):
    act(portal, lesson, "try")
    now = shown(portal, lesson)
    assert (now["lesson"]["trial"], list(now["actions"])) == ("running", ["adopt", "stop"])
    assert ("pnpm" in applied.rules.read_text(), "Half of" in words_of(portal, f"/lessons/{lesson}")) == (False, True)
    act(portal, lesson, "stop")
    assert shown(portal, lesson)["lesson"]["trial"] == "ended"
    assert ("Lessons at work" in words_of(portal, "/"), portal.get("/api/impact").json()["lessons"]) == (False, [])
    act(portal, lesson, "adopt")
    assert (shown(portal, lesson)["lesson"]["trial"], "pnpm" in applied.rules.read_text()) == (None, True)


def test_a_teammates_lesson_has_a_page_and_no_button(portal, work):
    work.rules.write_text("# Shop\n\n## Lessons\n\n- Never run `npm test`.\n")
    work.play("xx")
    portal.post("/api/sessions/read")
    [lesson] = portal.get("/api/impact").json()["lessons"]
    assert "Came with the repository" in words_of(portal, f"/lessons/{lesson['id']}")
    assert act(portal, lesson["id"], "retire").status_code == 409


def test_a_stored_token_reads_a_lesson_but_neither_its_episodes_nor_the_machines_files(portal, principals, ignored):
    principals["ana"] = Principal("local", "ana", "admin")
    assert "Mended by" in words_of(portal, f"/lessons/{ignored}")
    portal.headers["Authorization"] = "Bearer ana"
    assert "Mended by" not in words_of(portal, f"/lessons/{ignored}")
    assert shown(portal, ignored)["actions"] == {}
    assert {act(portal, ignored, action).status_code for action in ("undo", "try", "keep", "guard")} == {403}


def test_a_finding_shows_its_episodes_and_is_applied_in_its_advised_delivery(portal, work):
    work.play("xxxx")
    finding = first_finding(portal)["id"]
    assert "Better as a guard" in words_of(portal, "/findings")
    page = words_of(portal, f"/findings/{finding}")
    assert all(part in page for part in (f"Ran{FAILS[0]}", f"Error{FAILS[1]}", f"Mended by{WORKS[0]}"))
    change = portal.post(f"/api/findings/{finding}/redeliver").json()["change"]
    assert (change["form"], portal.get("/api/proposals").json()["proposals"]) == ("guard", [])
    assert "Apply as a guard" not in words_of(portal, f"/findings/{finding}")
    portal.post(f"/api/changes/{change['id']}/undo")
    assert portal.post(f"/api/findings/{finding}/try").is_success
    assert portal.get(f"/api/findings/{finding}").json()["state"] == "on_trial"
