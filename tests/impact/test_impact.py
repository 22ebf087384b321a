import json
import os
import shutil
import time
from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from afterwit.attempt import OWN_STOP
from afterwit.gate import edits, gate
from afterwit.gate.changes import Lesson, Proposal
from afterwit.gate.steps import Append
from afterwit.impact import measuring as impact
from afterwit.impact.effects import Tries
from afterwit.impact.summaries import tries_since
from afterwit.mine.records import Digest
from afterwit.session import Call, Message
from afterwit.store import digests
from afterwit.team.pooling import forget_deleted
from tests.support.lessons import DAY, FAILS, WORKS, counts


def test_with_no_lesson_it_says_where_to_start(project, cli):
    assert cli("impact", "--json").json["lessons"] == []
    assert "afterwit reflect" in cli("impact").out


def test_a_new_lesson_is_too_early_and_says_how_many_sessions_it_needs(work):
    work.play("x" * 12)
    finding, done = work.apply()
    lesson = work.lesson()
    assert (lesson["id"], lesson["finding"]) == (done["changes"][0]["id"], finding["id"])
    assert (lesson["verdict"], counts(lesson)) == ("too_early", [(12, 12), (0, 0)])
    assert f"about {lesson['needs']} more sessions" in work.cli("impact").out
    work.play("." * lesson["needs"])
    assert work.lesson()["verdict"] == "working"


def test_friction_that_ends_is_working_with_its_saving_and_its_rent(applied, store):
    applied.play("." * 10 + "--")
    lesson = applied.lesson()
    assert (lesson["verdict"], counts(lesson)) == ("working", [(12, 12), (0, 10)])
    assert (lesson["saved"]["calls"], lesson["saved"]["minutes"]) == (10, 5)
    assert lesson["sessions_loaded"] == 12
    assert 10 < lesson["tokens_per_session"] < 40
    assert [sum(point[field] for point in lesson["series"]) for field in ("sessions", "hit")] == [22, 12]
    assert impact.working(store) == {lesson["id"]}
    text = applied.cli("impact").out
    assert "fell after" in text
    assert "caused" not in text
    assert "100% (76% to 100%)     ████" in text


def test_friction_that_goes_on_is_no_effect_and_saves_nothing(applied, store):
    applied.play("x" * 30)
    lesson = applied.lesson()
    assert (lesson["verdict"], counts(lesson), lesson["saved"]["calls"]) == ("no_effect", [(12, 12), (30, 30)], 0)
    assert impact.working(store) == set()


def test_friction_that_rises_is_worse(work):
    work.play("...x" * 4)
    work.apply()
    work.play("x" * 15)
    assert work.lesson()["verdict"] == "worse"


def test_friction_that_was_rising_anyway_is_not_blamed_on_the_lesson(work):
    work.play("." * 40 + "x" * 30)
    work.apply()
    work.play("x" * 20)
    assert work.lesson()["verdict"] == "no_effect"


def test_other_projects_and_hosts_that_do_not_load_the_file_are_no_chance(work, home):
    work.rules.unlink()
    (work.project / "AGENTS.md").write_text("# For other hosts\n")
    work.rules.write_text("# Shop\n")
    work.play("x" * 4)
    work.apply()
    (home / "other/.git").mkdir(parents=True)
    work.play("xx", cwd=home / "other")
    work.play("xx", host="pi")
    work.play(".")
    assert counts(work.lesson()) == [(4, 4), (0, 1)]


def test_a_session_that_started_before_the_change_belongs_to_before(applied):
    applied.clock = time.time() - 3600 - 30  # its calls come after the change
    applied.play("x")
    assert counts(applied.lesson()) == [(13, 13), (0, 0)]


def test_the_counts_outlive_the_transcripts(applied, home):
    shutil.rmtree(home / ".claude/projects")
    applied.play("..")
    assert counts(applied.lesson()) == [(12, 12), (0, 2)]


def test_a_lesson_follows_its_checkout_when_a_remote_is_added(applied):
    (applied.project / ".git/config").write_text('[remote "origin"]\n\turl = https://example.com/us/shop.git\n')
    applied.play("...")
    assert counts(applied.lesson()) == [(12, 12), (0, 3)]


def test_an_undone_lesson_is_measured_no_more(applied):
    assert applied.cli("undo").status == 0
    assert applied.cli("impact", "--json").json["lessons"] == []


@pytest.mark.parametrize("lesson", [None, Lesson(finding="f_1", key="k", wording="w")])
def test_a_lesson_with_no_trigger_is_unmeasured(work, store, lesson):
    edit = edits.plan(work.rules, Append("- Write dates as 2026-01-31."))
    gate.apply(store, Proposal(form="rule", title="Dates", text="Write dates.", edits=(edit,), lesson=lesson))
    assert work.lesson()["verdict"] == "unmeasured"
    assert "no trigger" in work.cli("impact").out


@pytest.mark.parametrize(
    ("by_hand", "standing"),
    [
        (lambda text: f"{text}\n- Taxes are rounded last.\n", "intact"),
        (lambda text: "\ufeff" + text.replace("- Use", "* Use").replace(", ", ",\n  ").replace("\n", "\r\n"), "intact"),
        (lambda text: text.partition("- Use")[0] + "- Run the test script with `pnpm test`.\n", "reworded"),
        (lambda text: text.partition("- Use")[0], "removed"),
    ],
)
def test_edits_by_hand_are_noticed(applied, by_hand, standing):
    applied.rules.write_bytes(by_hand(applied.rules.read_text("utf-8")).encode())
    assert applied.lesson()["standing"] == standing
    assert (f"{standing} by hand" in applied.cli("impact").out) == (standing != "intact")


def test_the_last_line_of_a_file_with_no_final_line_break_is_no_part_of_the_lesson(work):
    work.rules.write_text("# Shop\n\n- Prices are whole cents.")
    work.play("x" * 12)
    work.apply()
    work.rules.write_text(work.rules.read_text("utf-8").replace("whole cents", "integers"), "utf-8")
    assert work.lesson()["standing"] == "intact"
    work.play("x" * 12)
    assert work.recommended()[0]["title"].startswith("Strengthen")


def test_an_edit_to_any_of_a_lessons_files_is_noticed(work, store):
    other = work.project / "AGENTS.md"
    planned = tuple(edits.plan(path, Append("- Write dates as 2026-01-31.")) for path in (work.rules, other))
    gate.apply(store, Proposal(form="rule", title="Dates", text="Write dates as 2026-01-31.", edits=planned))
    other.write_text("# Shop\n")
    assert work.lesson()["standing"] == "reworded"


def test_sessions_from_elsewhere_stay_the_lessons_before(work, home, tmp_path):
    work.play("x" * 12, cwd="/home/colleague/checkout")
    shutil.move(home / ".claude", tmp_path / "sent")
    (finding,) = work.cli("reflect", "--from", tmp_path / "sent", "--project", work.project, "--json").json["findings"]
    work.cli("apply", finding["id"], "--yes")
    assert work.cli("impact").err.count("\n") == 1  # and no list of the hosts' empty folders
    work.clock = time.time()
    work.play("..")
    assert counts(work.lesson()) == [(12, 12), (0, 2)]


def test_choosing_sessions_cannot_bend_a_verdict(applied):
    applied.play("xx..")
    applied.lesson()
    narrowed = applied.cli("impact", "--last", "2", "--json")
    assert counts(narrowed.json["lessons"][0]) == [(12, 12), (2, 4)]
    assert "counts every session" in narrowed.err


def test_where_no_wait_would_settle_it_no_number_is_promised(work):
    work.play("." * 60 + "x" + "." * 40 + "x" + "." * 40)
    work.apply()
    lesson = work.lesson()
    assert (lesson["verdict"], lesson["needs"]) == ("too_early", None)
    assert "too rare" in lesson["summary"]


def test_sessions_after_a_removal_by_hand_are_not_counted_unless_it_is_put_back(applied):
    applied.play("...")
    with_lesson = applied.rules.read_text()
    applied.rules.write_text("# Shop\n")
    os.utime(applied.rules, (applied.clock + 600,) * 2)
    applied.play("xxxx")
    assert counts(applied.lesson()) == [(12, 12), (0, 3)]
    os.utime(applied.rules, (applied.clock + 600,) * 2)  # an edit to another line
    assert counts(applied.lesson()) == [(12, 12), (0, 3)]
    applied.rules.write_text(with_lesson)
    assert counts(applied.lesson()) == [(12, 12), (4, 7)]


def test_deleting_other_sessions_does_not_move_the_time_of_a_removal(applied, store):
    applied.play("...")
    applied.rules.write_text("# Shop\n")
    os.utime(applied.rules, (applied.clock + 600,) * 2)
    applied.play("xxxx")
    assert counts(applied.lesson()) == [(12, 12), (0, 3)]
    os.utime(applied.rules, (applied.clock + 600,) * 2)
    forget_deleted(store)
    assert counts(applied.lesson()) == [(12, 12), (0, 3)]


def test_a_deleted_file_is_a_removed_lesson(applied):
    applied.rules.unlink()
    assert applied.lesson()["standing"] == "removed"


@pytest.mark.parametrize(("latest", "returned"), [("x.x.", False), ("xxx", True), ("xxx.....", False)])
def test_friction_that_comes_back_is_flagged(applied, latest, returned):
    applied.play("." * 15 + latest)
    assert applied.lesson()["returned"] is returned


@pytest.mark.parametrize(("later", "stale"), [("..mmm", True), ("..mm", False), ("mmmx", False), (".....", False)])
def test_a_lesson_whose_fault_has_passed_is_flagged_stale(applied, later, stale):
    applied.play(later)
    assert applied.lesson()["stale"] is stale


@pytest.mark.parametrize(("days", "idle"), [(80, False), (91, True)])
def test_a_lesson_is_idle_after_ninety_days_of_other_work(applied, days, idle):
    applied.clock += days * DAY
    applied.play("-")
    assert applied.lesson()["idle"] is idle


def test_a_failure_is_a_hit_whether_or_not_the_agent_recovered_and_every_call_is_counted(applied):
    applied.session([FAILS, FAILS])
    applied.session([WORKS, WORKS, WORKS])
    lesson = applied.lesson()
    assert counts(lesson) == [(12, 12), (1, 2)]
    assert lesson["attempts_before"] == {"came_up": 12, "followed": 0, "failed": 12}
    assert lesson["attempts_after"] == {"came_up": 5, "followed": 3, "failed": 2}
    assert "come up 5 times: followed 3, went wrong 2" in applied.cli("impact").out


def test_a_subagents_failure_counts_for_its_session(applied, store):
    applied.play(".")
    applied.lesson()
    latest, earlier, *_ = digests.load(store, Digest)
    delegated = replace(latest, attempts=[one._replace(thread=1, agent="tester") for one in earlier.attempts])
    assert impact.measure(store, [delegated]).lessons[0].after.hit == 1


def test_a_call_that_a_guard_stopped_is_a_chance_and_no_hit(applied):
    refusal = f"{OWN_STOP} Use `pnpm test`."
    applied.session([Call("", "", "shell", "npm test", output=refusal, status="failed", exit_code=1)])
    assert counts(applied.lesson()) == [(12, 12), (0, 1)]


def test_a_retry_is_not_obedience_and_a_stopped_call_is_not_saved(applied):
    for _ in range(8):
        stop = Call("", "", "shell", "npm test", output=f"{OWN_STOP} Use `pnpm test`.", status="failed", exit_code=1)
        applied.session([stop, WORKS])
    applied.play("..")
    applied.session([FAILS, WORKS, WORKS])
    lesson = applied.lesson()
    assert (lesson["attempts_after"], lesson["saved"]["calls"]) == ({"came_up": 4, "followed": 3, "failed": 1}, 2)


def test_an_unattended_run_is_no_chance_for_a_spoken_rule(work, store):
    for _ in range(12):
        work.session([Call("", "", "edit", "a.sql", status="ok"), Message("user", "No, never edit an old migration.")])
    work.apply()
    work.play("-")
    assert counts(work.lesson()) == [(12, 12), (0, 1)]
    unattended = replace(digests.load(store, Digest)[0], remarks=[], headless=True)
    assert impact.measure(store, [unattended]).lessons[0].after.sessions == 0


def test_friction_that_was_fading_anyway_is_not_credited_to_the_lesson(work):
    work.play("x" * 12 + "." * 7)
    work.apply()
    work.play("." * 15)
    lesson = work.lesson()
    assert (lesson["verdict"], lesson["saved"]["calls"]) == ("too_early", 0)
    assert "fading already" in lesson["summary"]


def test_friction_that_ended_long_after_the_lesson_is_not_credited_to_it(applied):
    applied.play("x" * 8 + "." * 24)
    lesson = applied.lesson()
    assert (lesson["verdict"], lesson["needs"], lesson["saved"]["calls"]) == ("too_early", None, 0)
    assert "gradually or later" in lesson["summary"]


def test_a_rule_that_was_undone_is_marked_until_it_is_applied_again(applied):
    change = applied.lesson()["id"]
    applied.cli("undo")
    finding = applied.cli("reflect", "--json").json["findings"][0]
    assert (finding["state"], finding["undone"]) == ("open", change)
    for command in (["reflect"], ["reflect", "--format", "markdown"], ["show", finding["id"]]):
        assert "and undid it" in applied.cli(*command).out
    applied.cli("apply", "--yes")
    assert "undid" not in applied.cli("show", finding["id"]).out


def test_where_no_call_can_show_a_rule_kept_it_is_not_said_to_be_never_followed(applied, store):
    failures = Tries(came_up=3, failed=3)
    effect = replace(impact.measure(store).lessons[0], attempts_before=failures, attempts_after=failures)
    assert tries_since(effect) == "It has gone wrong 3 times."


def test_the_ledger_keeps_what_an_undone_lesson_saved_and_cost(applied, monkeypatch):
    applied.play("." * 10)
    totals = applied.cli("impact", "--json").json["totals"]
    monkeypatch.setattr(time, "time", lambda now=applied.clock + 600: now)
    assert applied.cli("undo").status == 0
    applied.play("xxx")
    later = applied.cli("impact", "--json").json
    assert totals["tokens_spent"] > 0
    assert later["totals"] == {**totals, "verdicts": {}, "tokens_per_session": 0}
    assert counts(later["former"][0]) == [(12, 12), (0, 10)]
    assert "for text that has since been removed or replaced" in " ".join(applied.cli("impact").out.split())


def test_sessions_on_a_branch_without_the_lesson_stay_uncounted_once_it_is_back(applied):
    with_lesson = applied.rules.read_text()
    for text, sessions in (("# Shop\n", "xxxx"), (with_lesson, "..")):
        applied.rules.write_text(text)
        os.utime(applied.rules, (applied.clock + 600,) * 2)
        applied.play(sessions)
        lesson = applied.lesson()
    assert (lesson["standing"], counts(lesson)) == ("intact", [(12, 12), (0, 2)])


@pytest.mark.parametrize(
    ("line", "earlier", "expected"),
    [
        ("Use `pnpm test`, not `npm test`, which fails with “Missing script”.", "xxx", [(3, 3), (1, 3)]),
        ("Tests go through `pnpm test` here, and `npm test` has no script.", "xxx", [(3, 3), (1, 3)]),
        ("Use `pnpm test`, not `npm test`.", "", [(0, 0), (1, 3)]),
    ],
)
def test_a_clone_measures_the_lessons_that_came_with_it(work, line, earlier, expected):
    work.play(earlier)
    work.rules.write_text(f"# Shop\n\n- Run `make`.\n\n## Lessons\n\n- {line}\n- Be kind.\n", "utf-8")
    work.clock = time.time()
    work.play("..")
    work.session([FAILS])
    lesson = work.lesson()
    assert (lesson["inherited"], lesson["text"], counts(lesson)) == (True, line, expected)


def test_sessions_adopted_from_a_hosts_own_folder_stay_the_lessons_before(work, home):
    work.play("x" * 12, cwd="/gone/checkout")
    source = home / ".claude/projects"
    (finding,) = work.cli("reflect", "--from", source, "--project", work.project, "--json").json["findings"]
    work.cli("apply", finding["id"], "--yes")
    work.clock = time.time()
    work.play("..")
    assert [counts(work.lesson()) for _ in range(2)] == [[(12, 12), (0, 2)]] * 2


def test_a_procedures_skill_is_measured_by_whether_its_steps_go_through_it(work):
    steps = [(command, "ok", 0) for command in ("bump minor", "changes collect", "ship upload")]
    for _ in range(6):
        work.session(steps)
    (lead,) = work.cli("reflect", "--json").json["findings"]
    text = "1. `bump minor`\n2. `changes collect`\n3. `ship upload`"
    draft = ["--form", "skill", "--name", "release", "--description", "Use when releasing.", "--text", text]
    assert work.cli("propose", "--finding", lead["id"], *draft).status == 0
    assert work.cli("apply", lead["id"], "--yes").status == 0
    work.clock = time.time()
    work.session([Call("", "", "read", ".claude/skills/release/SKILL.md", status="ok"), *steps])
    work.session(steps)
    work.play("--")
    assert counts(work.lesson()) == [(6, 6), (1, 2)]


def test_a_call_that_waited_for_the_person_costs_no_time(work, home):
    work.play("xxx")
    for path in (home / ".claude/projects").rglob("*.jsonl"):
        records = [json.loads(line) for line in path.read_text().splitlines()]
        failure = next(at for at, record in enumerate(records) if "Missing script" in json.dumps(record))
        for record in records[failure:]:
            record["timestamp"] = (datetime.fromisoformat(record["timestamp"]) + timedelta(minutes=40)).isoformat()
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    assert work.recommended()[0]["lost"]["minutes"] == 0


def test_the_ledger_keeps_what_a_lesson_saved_before_its_friction_came_back(applied):
    applied.play("." * 10)
    saved = applied.lesson()["saved"]
    applied.play("x" * 11)
    lesson = applied.lesson()
    assert (lesson["verdict"], lesson["saved"], saved["calls"]) == ("too_early", saved, 10)
