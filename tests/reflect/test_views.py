"""`reflect --session`, `--new` and `--brief`."""

import subprocess

import pytest
from msgspec.structs import replace

from afterwit.mine.detectors import workflow
from afterwit.mine.digest import digest
from afterwit.mine.history import History, Signal
from afterwit.mine.miner import find
from afterwit.reflect.background import Background
from afterwit.reflect.brief import MOST_BYTES
from afterwit.reflect.brief import steps as steps_of
from afterwit.search.episodes import signals_of
from tests.mine.scenes import fails, ok, say, session
from tests.support.findings import write
from tests.support.friction import DEPLOY, recommended, stumble
from tests.support.transcripts import START, says, shell, tool, user, write_session


def test_one_session_is_looked_at_without_forgetting_the_others(cli, home, project):
    first, *_ = stumble(home, project, 4)
    [finding] = recommended(cli("reflect", "--json").json)
    report = cli("reflect", "--session", first, "--json").json
    assert (report["analyzed"], [one["sessions"] for one in report["findings"]]) == (1, [1])
    assert cli("show", finding["id"], "--json").json["sessions"] == 4
    assert cli("reflect", "--new", "--json").json["findings"] == []
    assert cli("apply", "--yes", "--json").json["changes"]
    assert "no-such-session" in cli("reflect", "--session", "no-such-session").err


def test_a_look_at_one_session_leaves_the_waiting_proposals(cli, home, project):
    first, *_ = stumble(home, project, 4)
    cli("reflect")
    cli("reflect", "--session", first)
    assert cli("apply", "--yes", "--json").json["changes"]


def test_new_has_what_appeared_or_grew(cli, home, project):
    def new():
        return [one["signature"].split()[0] for one in cli("reflect", "--new", "--json").json["findings"]]

    stumble(home, project, 3)
    assert (new(), new()) == (["npm"], [])
    stumble(home, project, 3, DEPLOY)
    assert new() == ["make"]
    stumble(home, project, 1)
    assert new() == ["npm"]


def test_the_brief_has_a_leads_episodes_and_the_line_concerned(cli, home, project):
    write(project, {"CLAUDE.md": "# Shop\n\nPublish with `tool build`.\n"})
    for number in range(3):
        steps = [
            user(f"Task {number}"),
            shell("tool build", "error: nothing was chosen", 1),
            says("It needs a target."),
        ]
        write_session(home, "claude", [*steps, shell(f"tool build --way{number}")], cwd=project, start=START + number)
    brief = cli("reflect", "--brief").out
    for part in ("## Leads", "mended by: tool build --way2", "It needs a target.", "CLAUDE.md:3: Publish with"):
        assert part in brief


def test_a_failure_of_a_few_days_is_doubted_though_a_guard_could_stop_it(cli, home, project):
    write_session(home, "claude", [user("Go."), shell("ls")], cwd=project, start=START - 30 * 86400)
    stumble(home, project, 3)
    brief = cli("reflect", "--brief").out
    assert "can be a guard" in brief and "doubt: it may be one task" in brief


def test_the_brief_lists_the_words_of_a_wish_that_is_put_differently_each_time(cli, home, project):
    stumble(home, project, 3)
    wishes = ("Triage the alerts", "Could you triage what Dependabot opened?", "Monday, so triage please")
    for number, wish in enumerate(wishes):
        write_session(home, "claude", [user(wish), shell("ls")], cwd=project, start=START + 99 + number)
    [line] = [one for one in cli("reflect", "--brief").out.split("\n") if one.startswith("Often said")]
    assert "triage" in line and "alerts" not in line


@pytest.mark.parametrize(("met_by", "who"), [("aaab", ["who: mostly one of 3 people"]), ("aabb", [])])
def test_a_lead_says_when_it_is_mostly_one_persons(met_by, who):
    met = [(person, session(fails("tool build", "error: nothing was chosen"))) for person in met_by]
    digests = [replace(digest(one), person=person) for person, one in [*met, ("c", session(ok("ls")))]]
    history, [finding] = History.of(digests), find(digests)
    assert Background(history, {}).doubts(finding, signals_of(finding.trigger, finding.evidence, history)) == who


def test_the_brief_keeps_to_its_size_in_any_script(cli, home, project):
    names = [f"tool{one}{other}" for one in "abcdefgh" for other in "abcdefgh"]
    for number in range(3):
        steps = [shell(f"{name} go", f"error: {name} cannot {'没有找到配置文件' * 12}", 1) for name in names]
        write_session(home, "claude", [user("Go."), *steps], cwd=project, start=START + number)
    brief = cli("reflect", "--brief").out
    assert MOST_BYTES / 2 < len(brief.encode()) <= MOST_BYTES and "rarer findings left out" in brief


def test_a_finding_comes_with_its_cases_its_doubts_and_what_a_skill_says_of_it(cli, home, project):
    skill = "---\nname: api\ndescription: Use for the API.\n---\n\nAsk with `tool fetch`.\n"
    write(project, {".claude/skills/api/SKILL.md": skill})
    for number in range(4):
        failure = shell(f"tool fetch {'items' if number else 'users'}/{number}", "error: nothing was found", 1)
        write_session(home, "claude", [user("Go."), failure], cwd=project, start=START + number * 3600)
    write_session(home, "claude", [user("Go."), shell("ls")], cwd=project, start=START + 30 * 86400)
    [finding] = cli("reflect", "--json").json["findings"]
    background = cli("show", finding["id"], "--json").json["background"]
    assert background[0] == "cases, by sessions: 3× “tool fetch items/…”; 1 rarer"
    assert background[1].startswith("doubt: it may be one task")
    assert background[2] == "written: .claude/skills/api/SKILL.md:6: Ask with `tool fetch`."
    assert all(line in cli("reflect", "--brief").out for line in background)
    proposed = cli("propose", "--finding", finding["id"], "--text", "Ask with `tool fetch --all`.", "--json").json
    assert proposed["notes"] == background[1:] and "`tool fetch --all` was never seen" in proposed["reason"]
    assert proposed["sessions"] == finding["sessions"]


def test_a_lint_rule_comes_with_the_line_that_words_it(cli, home, project):
    write(project, {"CLAUDE.md": "# Shop\n\n- Keep the line length below 120.\n- Keep each line true.\n"})
    for number in range(3):
        failure = shell("markdownlint a.md", "a.md:3:121 MD013/line-length Line length [Expected: 120]", 1)
        steps = [user("Go."), tool("Write", {"file_path": str(project / "a.md"), "content": "a"}), failure]
        write_session(home, "claude", steps, cwd=project, start=START + number)
    [finding] = cli("reflect", "--json").json["findings"]
    background = cli("show", finding["id"], "--json").json["background"]
    assert [line for line in background if "written" in line] == [
        "written: CLAUDE.md:3: - Keep the line length below 120."
    ]


def test_a_failing_form_comes_with_the_nearest_that_works(cli, home, project):
    for number in range(3):
        routes = [f"shop/pulls/{number}/notes", *["shop/pulls/else"] * (not number)]
        wrong = [shell(f"tool fetch {route}", "error: nothing was found", 1) for route in routes]
        write_session(home, "claude", [user("Go."), *wrong], cwd=project, start=START + number)
        right = [shell(f"tool fetch shop/pulls/notes/{number}"), shell("tool fetch users")]
        write_session(home, "claude", [user("Go."), *right], cwd=project, start=START + 10 + number)
    assert "like them, and worked: 3× “tool fetch shop/pulls/notes/…”\n" in cli("reflect", "--brief").out


def test_a_rare_finding_says_how_many_sessions_had_its_kind_of_error(cli, home, project):
    for number, flag in enumerate(["--old", "--old", "--older", "--oldest"]):
        steps = [user("Go."), shell(f"tool run {flag}", f"Error: unknown flag: {flag}", 1), shell("tool run")]
        write_session(home, "claude", steps, cwd=project, start=START + number)
    other = [user("Go."), shell("other run --old-way", "Error: unknown flag: --old-way", 1)]
    write_session(home, "claude", other, cwd=project, start=START + 9)
    assert "wider: 4 sessions had an error of this kind" in cli("reflect", "--brief").out


def test_a_proposed_rule_is_shown_in_its_place(cli, home, project):
    write(project, {"CLAUDE.md": f"# Shop\n\n{'A long story. ' * 50}\n"})
    stumble(home, project, 3)
    [finding] = recommended(cli("reflect", "--json").json)
    out = cli("propose", "--finding", finding["id"], "--text", "Test with `pnpm test`.").out
    assert "+- Test with `pnpm test`." in out and 0 < out.count("A long story.") < 10


def test_a_line_that_was_written_after_the_failures_says_so(cli, home, project):
    for day, text in (("2001-01-01", "# Shop\n"), ("2037-01-01", "# Shop\nAsk with `tool fetch`.\n")):
        write(project, {"CLAUDE.md": text})
        for words in (["init"], ["add", "."], ["commit", "-m", "Write", "--date", f"{day}T12:00:00Z"]):
            subprocess.run(
                ["git", "-c", "user.name=A", "-c", "user.email=a@b.example", *words], cwd=project, check=True
            )
    for number in range(3):
        steps = [user("Go."), shell("tool fetch", "error: nothing was found", 1)]
        write_session(home, "claude", steps, cwd=project, start=START + number)
    assert "CLAUDE.md:2 (of 2037-01-01; 0 sessions since)" in cli("reflect", "--brief").out


def test_a_detector_that_fails_is_named_each_time_and_the_others_still_report(cli, home, project, monkeypatch):
    def find(history):
        raise IndexError

    find.__module__ = workflow.__name__
    monkeypatch.setattr(workflow, "find", find)
    stumble(home, project, 3)
    for _ in range(2):
        out = cli("reflect").out
        assert "`workflow` detector failed" in out and "pnpm" in out
    assert cli("backtest", "--json").json["lessons"]


def test_a_requests_steps_hold_no_branch_of_one_session():
    digests = [digest(session(say("push it"), ok(f"git push -u origin {name}"))) for name in ("cart", "tax", "fees")]
    history = History.of(digests)
    asked = [Signal(one, one.remarks[-1], "push it") for one in history.digests]
    assert steps_of(asked, history) == ["then ran, by sessions: 3× `git push -u origin …`"]
