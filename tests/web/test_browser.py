import os
import subprocess
import sys
import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from afterwit import config
from afterwit.gate import settings_file
from afterwit.reflect import reflection
from tests.support.portal import TOKEN
from tests.web import scenes

pytestmark = pytest.mark.browser


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_run_from_another_process_appears_without_a_reload(page, store, home, project):
    page.goto("/runs")
    scenes.review(store)
    page.get_by_text("Learned: Check the order first.").click()
    expect(page.get_by_text("Declared rationale")).to_be_visible()
    page.evaluate("window.stayed = true")
    subprocess.run([sys.executable, "-m", "afterwit", "reflect"], env=os.environ, check=True, capture_output=True)
    expect(page.locator(".run").first).to_contain_text("No change:")
    expect(page.get_by_text("Declared rationale")).to_be_visible()
    assert page.evaluate("window.stayed")


def test_a_finding_is_reworded_applied_and_undone(page, home, project):
    scenes.sessions_with_friction(home, project)
    rules = project / "AGENTS.md"
    before = rules.read_bytes()
    page.get_by_role("link", name="Findings").click()
    press(page, "Reflect")
    press(page, "Apply")
    expect(page.get_by_text("Applied", exact=True)).to_be_visible()
    expect(page.locator("#toast")).to_contain_text("restart Claude Code")
    assert "pnpm test" in rules.read_text()
    press(page, "Undo")
    page.get_by_role("link", name="Edit").wait_for()
    assert rules.read_bytes() == before

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Wording").fill("Only pnpm runs the tests.")
    expect(page.locator(".added").last).to_contain_text("Only pnpm runs the tests.")
    press(page, "Apply")
    expect(page.get_by_text("Applied", exact=True)).to_be_visible()
    assert "Only pnpm runs the tests." in rules.read_text()


def test_a_reflection_shows_its_progress(page, monkeypatch):
    seen, recall = threading.Event(), reflection.recall

    def slowly(store, selection, progress):
        progress(3, 8)
        seen.wait(60)
        return recall(store, selection, progress)

    monkeypatch.setattr(reflection, "recall", slowly)
    page.goto("/findings")
    press(page, "Reflect")
    try:
        expect(page.get_by_text("Read 3 of 8 sessions.")).to_be_visible()
    finally:
        seen.set()
    expect(page.get_by_text("No session was found")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_count(0)


def test_a_skill_is_checked_as_it_is_typed_and_created_by_keyboard_alone(page, cli):
    page.goto("/skills/new")
    page.get_by_label("Name").press_sequentially("Cut It")
    expect(page.get_by_role("alert")).to_contain_text("lowercase")
    page.keyboard.press("ControlOrMeta+a")
    for text in ("cut-a-release", "", "Use when releasing.", "Tag, then push."):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="cut-a-release")).to_be_visible()
    assert "Tag, then push." in cli("skills", "show", "cut-a-release").out


def leave_and_come_back(page):
    warnings = []
    page.once("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    page.get_by_role("link", name="Impact").first.click()
    expect(page.get_by_role("heading", name="Impact")).to_be_visible()
    page.go_back()
    assert warnings == ["beforeunload"]


def test_a_conflict_shows_both_sides_and_going_back_overwrites_nothing(page, portal, store):
    scenes.review(store)
    own = "/api/skills/support/refunds"
    page.goto("/skills/support/refunds/edit?file=SKILL.md")
    skill = portal.get(own).json()
    theirs, mine = (skill["content"] + line for line in ("Theirs.\n", "Mine.\n"))
    portal.put(own, json={"content": theirs, "base_hash": skill["hash"]})
    page.get_by_label("Text").fill(mine)
    press(page, "Save")
    expect(page.locator(".conflict pre")).to_have_text(["Theirs.", "Mine."])
    for width in (360, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        save, overrule = (page.get_by_role("button", name=name).bounding_box() for name in ("Save", "Replace it"))
        assert overrule["x"] > save["x"] + save["width"]
    leave_and_come_back(page)
    press(page, "Save")
    expect(page.locator(".conflict")).to_be_focused()
    expect(page.get_by_label("Text")).to_have_value(mine)
    assert portal.get(own).json()["content"] == theirs

    page.get_by_label("Text").fill(theirs + "Mine.\n")
    press(page, "Replace it with mine")
    expect(page.locator("#toast")).to_contain_text("Rewrote")
    assert portal.get(own).json()["content"] == theirs + "Mine.\n"


def test_settings_save_what_was_changed_and_nothing_else(page, portal):
    page.goto("/settings")
    page.get_by_label("Threshold for Security").fill("0.95")
    page.get_by_label("Prompt of a new criterion").fill("It is kind.")
    press(page, "Save the defaults")
    expect(page.get_by_label("Id of a new criterion")).to_be_focused()
    page.keyboard.type("tone ")
    page.get_by_label("Threshold of a new criterion").fill("0.7")
    portal.patch("/api/settings", json={"values": {"write_approval": True}})
    press(page, "Save the defaults")
    expect(page.get_by_role("alert")).to_contain_text("has changed since you opened it")
    leave_and_come_back(page)
    expect(page.get_by_text("Your changes are back")).to_be_visible()
    press(page, "Save the defaults")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    saved = config.load().defaults
    thresholds = {criterion.id: criterion.threshold for criterion in saved.refine.criteria}
    assert (saved.write_approval, thresholds["security"], thresholds["tone"]) == (True, 0.95, 0.7)


def test_wording_for_a_proposal_that_was_applied_meanwhile_is_not_lost(page, portal, store):
    proposal = scenes.review(store, approval=True).observed_actions[0]["id"]
    page.goto(f"/proposals/{proposal}")
    page.get_by_label("Wording").fill("My own words.")
    portal.post(f"/api/proposals/{proposal}/apply")
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("yours were not written")
    leave_and_come_back(page)
    expect(page.locator(".stranded")).to_contain_text("My own words.")


def test_one_click_acts_on_one_thing_and_nothing_moves_under_the_pointer(page, portal, store):
    def propose(name):
        scenes.review(store, name, approval=True, agent=name)

    def waiting():
        return [one["agent"] for one in portal.get("/api/proposals").json()["proposals"]]

    def click_thrice(button):
        button.dblclick(delay=60)
        expect(page.locator(".gap")).to_be_visible()
        page.mouse.down()
        page.mouse.up()

    propose("first")
    propose("second")
    page.goto("/approvals")
    reject = page.locator("article", has_text="skill second").get_by_role("button", name="Reject")
    reject.hover()
    place = reject.bounding_box()
    propose("third")
    expect(page.locator("article")).to_have_count(3)
    assert reject.bounding_box() == pytest.approx(place, abs=1)
    click_thrice(reject)
    page.get_by_role("link", name="Rejected and dismissed").click()
    assert waiting() == ["third", "first"]
    press(page, "Reopen")
    expect(page.get_by_text("Nothing is rejected")).to_be_visible()
    assert waiting() == ["third", "second", "first"]

    page.goto("/memory?agent=first")
    for note in ("One.", "Two."):
        page.get_by_label("A new note").fill(note)
        press(page, "Add")
        expect(page.get_by_label("A new note")).to_have_value("")
    click_thrice(page.get_by_role("button", name="Forget").first)
    page.reload()
    expect(page.locator("li.setting span")).to_have_text(["Two."])


def test_a_proposal_arrives_and_is_approved(page, store, cli):
    page.goto("/approvals")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    scenes.review(store, approval=True)
    expect(page.get_by_role("link", name="Approvals 1")).to_be_visible()
    expect(page.locator(".diff")).to_contain_text("+Check the order first.")
    press(page, "Approve")
    expect(page.get_by_role("link", name="Approvals", exact=True)).to_be_visible()
    assert "Check the order first." in cli("skills", "show", "refunds").out


def test_a_threshold_is_changed_for_one_agent_and_reset(page):
    path = config.settings_path()
    path.write_text("# Mine\n[refine]\nenabled = true  # since May\n")
    page.goto("/settings?agent=qa")
    page.get_by_label("Threshold for Security").fill("0.95")
    page.get_by_role("checkbox", name="Maintainability").uncheck()
    press(page, "Save for qa")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    settings = config.load()
    thresholds = {criterion.id: criterion.threshold for criterion in settings.agents["qa"].refine.criteria}
    assert (thresholds["security"], len(thresholds), len(settings.defaults.refine.criteria)) == (0.95, 7, 8)
    assert path.read_text().startswith("# Mine\n[refine]\nenabled = true  # since May\n")
    assert settings_file.read(settings)[0]["agents"]["qa"]["refine"].keys() == {"criteria"}

    press(page, "Reset refine.criteria to the default")
    expect(page.get_by_label("Threshold for Security")).to_have_value("0.85")


def test_a_storage_is_created_and_attached(page):
    page.goto("/settings?agent=qa")
    page.get_by_label("Name of a new storage").fill("runbooks")
    press(page, "Create")
    page.get_by_role("checkbox", name="runbooks").check()
    press(page, "Save for qa")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert config.load().agents["qa"].storages == ("runbooks",)


def test_search_narrows_the_skills_as_it_is_typed(page, store):
    scenes.review(store)
    scenes.review(store, "invoices", "Send them monthly.")
    page.goto("/skills")
    page.get_by_role("searchbox").press_sequentially("monthly")
    expect(page.locator(".entry b")).to_have_text(["invoices"])
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_typed_words_are_back_when_a_lesson_is_opened_by_its_new_address(page, portal, applied):
    lesson = applied.lesson()["id"]
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/lessons/{lesson}")
    page.get_by_label("Wording").fill("Mine: use `pnpm test`.")
    portal.post(f"/api/lessons/{lesson}", json={"action": "reword", "text": "Theirs: use `pnpm test`."})
    page.goto(f"/lessons/{applied.lesson()['id']}")
    expect(page.locator(".conflict pre")).to_have_text(["Theirs: use `pnpm test`.", "Mine: use `pnpm test`."])


def test_a_lesson_is_reworded_from_two_tabs_and_takes_its_next_step_on_the_opening_page(page, portal, applied):
    lesson = applied.lesson()["id"]
    page.goto(f"/lessons/{lesson}")
    page.get_by_label("Wording").fill("Mine: use `pnpm test`.")
    portal.post(f"/api/lessons/{lesson}", json={"action": "reword", "text": "Theirs: use `pnpm test`."})
    press(page, "Reword")
    expect(page.locator(".conflict pre")).to_have_text(["Theirs: use `pnpm test`.", "Mine: use `pnpm test`."])
    assert "Mine" not in applied.rules.read_text()
    press(page, "Replace it with mine")
    expect(page.locator(".wording")).to_contain_text("Mine:")
    assert ("Mine" in applied.rules.read_text(), "Theirs" in applied.rules.read_text()) == (True, False)

    applied.play("x" * 12)
    page.get_by_role("link", name="Now").click()
    press(page, "Reflect")
    expect(page.get_by_text("1 thing needs you.")).to_be_visible()
    assert Axe().run(page).violations_count == 0
    press(page, "Make a guard")
    expect(page.locator("#toast")).to_contain_text("It is a guard now")
    assert "pnpm" not in applied.rules.read_text()


def test_markup_in_a_transcript_or_a_skill_shows_as_text(chromium, portal, store, home, project):
    addresses = scenes.everything(portal, store, home, project, scenes.MARKUP)
    # Without the policy, so that escaping alone is what is tested.
    with chromium.new_context(base_url=str(portal.base_url), bypass_csp=True) as context:
        page = context.new_page()
        page.goto(f"/?token={TOKEN}")
        for address in addresses:
            assert page.goto(address).ok
            assert not page.evaluate("window.injected || document.querySelector('main img, main script')"), address
        page.goto(next(address for address in addresses if address.startswith("/findings/")))
        page.get_by_text("The turns around it").first.click()
        expect(page.locator(".turn").first).to_contain_text(scenes.MARKUP)
        expect(page.locator(".turn.cited")).to_contain_text("npm test")
        assert not page.evaluate("window.injected")


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 360)])
def test_every_page_fits_its_width_loads_nothing_foreign_and_passes_axe(
    page, portal, store, home, project, theme, width
):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    for address in [*scenes.everything(portal, store, home, project), "/nowhere"]:
        page.goto(address)
        violations = Axe().run(page).response["violations"]
        assert [(address, found["id"], found["nodes"][0]["html"]) for found in violations] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
    assert all(address.startswith(str(portal.base_url)) for address in requested)


def test_the_html_report_is_styled_and_stands_alone(page, cli, home, project):
    page.goto("about:blank")  # or the page would fetch the new run
    scenes.sessions_with_friction(home, project, error=f'npm error Missing script: "test" {scenes.MARKUP}')
    file = home / "report.html"
    file.write_text(cli("reflect", "--format", "html").out, encoding="ascii")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator(".added").last).to_contain_text("pnpm test")
    expect(page.locator(".added").last).to_have_css("display", "block")
    assert (requested, page.locator("img, script").count()) == ([file.as_uri()], 0)
    assert Axe().run(page).violations_count == 0
