"""In a real browser: a page says what is so after each click, and leaves nobody stuck."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from afterwit import config
from afterwit.hosts.projects import project_at
from afterwit.skills import storages
from afterwit.store import runs
from tests.support.secrets import PLANTED
from tests.web import scenes
from tests.web.test_browser import press
from tests.web.test_present_state import proposed_note

pytestmark = pytest.mark.browser


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def test_a_note_is_approved_in_other_words_and_its_run_says_so(page, store):
    run, _ = proposed_note(store, "Give prices in euros.")
    page.goto("/approvals?offset=20")
    follow(page, "Edit")
    page.get_by_label("Wording").fill("Give prices in Swiss francs.")
    press(page, "Apply")
    expect(page.locator("#toast")).to_have_text("Noted: Give prices in Swiss francs.")
    page.goto(f"/runs/{run}")
    for part in ("1 proposal approved", f"reworded by {store.actor}"):
        expect(page.locator("main")).to_contain_text(part)


def test_a_next_step_shows_as_applied_until_it_is_undone(page, applied):
    applied.play("x" * 12)
    page.goto("/findings")
    press(page, "Reflect")
    card = page.locator("article", has_text="Strengthen")
    card.get_by_role("button", name="Apply").click()
    expect(card.locator(".tag")).to_have_text("Applied")
    card.get_by_role("button", name="Undo").click()
    expect(card.locator(".tag")).to_have_count(0)


def test_a_reflection_keeps_its_choices_and_a_dismissal_is_taken_back(page, home, project):
    scenes.sessions_with_friction(home, project)
    page.goto("/findings")
    page.get_by_label("Sessions").select_option(label="All sessions")
    page.get_by_label("Focus").fill("test")
    press(page, "Reflect")
    press(page, "Dismiss")
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    page.reload()
    expect(page.locator("#reflect option:checked")).to_have_text(["All projects", "All sessions"])
    expect(page.get_by_label("Focus")).to_have_value("test")
    follow(page, "Dismissed")
    press(page, "Reopen")
    expect(page.get_by_text("Nothing is rejected")).to_be_visible()
    follow(page, "Findings")
    follow(page, "Evidence")
    page.get_by_text("How it was weighed").click()
    expect(page.locator(".score .muted:visible")).to_have_count(5)


def test_a_storage_and_a_note_reach_what_was_meant(page, portal, store, home, project):
    scenes.sessions_with_friction(home, project)
    portal.post("/api/reflect")
    config.settings_path().write_text("[agents.qa]\nstorages = []\n")
    page.goto("/settings")
    expect(page.get_by_text("get nothing from this one")).to_contain_text("qa")
    page.get_by_label("Name of a new storage").fill("runbooks ")
    page.locator("select[name=project]").select_option(project_at(project).key)
    press(page, "Create")
    expect(page.get_by_role("checkbox", name="runbooks")).to_be_visible()
    assert storages.get(store, "runbooks").project == project_at(project).key

    storages.private(store, "support")
    first = {"agent": "support", "scope": "agent", "action": "add", "text": "First."}
    file = Path(portal.post("/api/memory", json=first).json()["change"]["path"])
    file.write_text(f"- First.\n- {PLANTED[0].text}\n")
    page.goto("/memory?agent=support")
    page.get_by_role("button", name="Forget").last.click()
    expect(page.get_by_role("button", name="Forget")).to_have_count(1)
    assert file.read_text() == "- First.\n"


def test_a_skill_is_found_by_a_stem_and_a_cancelled_run_by_part_of_its_id(page, store):
    scenes.review(store, text="Clear the cookies.")
    scenes.review(store, "invoices", "Send them monthly.")
    runs.complete(store, runs.start(store, "review", conversation="Ticket-4711"), "cancelled")
    page.goto("/skills")
    page.get_by_role("searchbox").press_sequentially("cookie")
    expect(page.locator(".entry b")).to_have_text(["refunds"])
    page.goto("/runs")
    page.locator("select[name=status]").select_option(label="Cancelled")
    page.get_by_placeholder("Part of a conversation").press_sequentially("ticket-47")
    page.wait_for_url("**ticket-47*")
    expect(page.locator(".run b")).to_have_text(["Cancelled:"])


@pytest.mark.parametrize("width", [360, 1280])
def test_a_toast_leaves_the_button_that_takes_its_action_back_uncovered(page, home, project, width):
    scenes.sessions_with_friction(home, project)
    page.set_viewport_size({"width": width, "height": 640})
    page.goto("/findings")
    press(page, "Reflect")
    press(page, "Apply")
    expect(page.locator("#toast")).to_contain_text("Applied")
    undo = page.get_by_role("button", name="Undo")
    undo.wait_for()
    toast, button = page.locator("#toast").bounding_box(), undo.bounding_box()
    sides = (("x", "width"), ("y", "height"))
    assert any(toast[at] + toast[size] <= button[at] or button[at] + button[size] <= toast[at] for at, size in sides)
