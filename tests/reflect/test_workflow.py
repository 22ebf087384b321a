import io
import shutil

import pytest

from afterwit.hosts import PROGRAMS
from afterwit.reflect import decided
from afterwit.store import runs
from tests.support.findings import tree, write
from tests.support.friction import DEPLOY, NPM, recommended, stumble
from tests.support.secrets import PLANTED

NOTHING = "Nothing to change"


@pytest.fixture
def report(cli):
    return lambda *arguments: cli("reflect", *arguments, "--json").json


def repo(home, name):
    (home / name / ".git").mkdir(parents=True)
    return home / name


def test_the_json_has_the_promised_shape(report, home, project):
    ids = stumble(home, project, 3)
    found = report()
    assert (found["analyzed"], found["found"], found["skipped"]) == (3, 3, [])
    assert found["repos"] == [{"project": str(project), "sessions": 3}]
    (finding,) = recommended(found)
    assert (finding["kind"], finding["sessions"], finding["scope"]) == ("failing_command", 3, "project")
    assert finding["projects"] == [str(project)]
    assert set(finding["scores"]) == {"frequency", "cost", "risk", "stability", "coverage"}
    assert {evidence["session"] for evidence in finding["evidence"]} == set(ids)
    proposal = finding["proposal"]
    assert (proposal["form"], proposal["target"]) == ("rule", str(project / "CLAUDE.md"))
    assert "pnpm test" in proposal["text"] and proposal["text"] in proposal["diff"]
    assert proposal["edits"] == [{"target": proposal["target"], "base_hash": "", "diff": proposal["diff"]}]
    assert tree(project) == {}


@pytest.mark.parametrize("host", PROGRAMS)
def test_what_is_applied_is_not_proposed_again_until_it_is_undone(cli, report, home, project, host):
    stumble(home, project, 3, host=host)
    (finding,) = recommended(report())
    (change,) = cli("apply", "--yes", "--json").json["changes"]
    again = report()
    assert recommended(again) == []
    (applied,) = [found for found in again["findings"] if found["id"] == finding["id"]]
    assert (applied["state"], applied["change"], applied["proposal"]) == ("applied", change["id"], None)
    cli("undo", change["id"])
    assert tree(project) == {}
    assert recommended(report()) == [finding | {"undone": change["id"]}]


def test_the_same_input_gives_the_same_report_warm_or_cold(report, home, project, tmp_path):
    stumble(home, project, 3)
    stumble(home, project, 3, DEPLOY, "codex")
    cold, warm = report(), report()
    shutil.rmtree(tmp_path / "state")
    assert len(recommended(cold)) == 2
    assert cold | {"run": ""} == warm | {"run": ""} == report() | {"run": ""}


def test_a_new_session_or_an_edited_asset_changes_the_report(report, home, project):
    stumble(home, project, 3)
    report()
    stumble(home, project, 1)
    (finding,) = recommended(report())
    assert finding["sessions"] == 4
    write(project, {"CLAUDE.md": f"- {finding['proposal']['text']}\n"})
    assert [found["covered_by"] for found in report()["findings"]] == [str(project / "CLAUDE.md")]


def test_each_project_is_judged_and_edited_in_its_own_checkout(report, home, project):
    api = repo(home, "api")
    write(api, {"AGENTS.md": "# API\n"})
    stumble(home, project, 3)
    stumble(home, api, 3, DEPLOY)
    assert report()["analyzed"] == 3
    targets = {finding["proposal"]["target"] for finding in recommended(report("--sessions"))}
    assert targets == {str(project / "CLAUDE.md"), str(api / "AGENTS.md")}


def test_an_id_still_works_after_its_scope_has_widened(cli, report, home, project):
    stumble(home, project, 3)
    (narrow,) = recommended(report())
    for name in ("api", "site"):
        stumble(home, repo(home, name), 2)
    (wide,) = recommended(report("--sessions"))
    assert (wide["scope"], wide["proposal"]["target"]) == ("global", str(home / ".claude" / "CLAUDE.md"))
    assert cli("show", narrow["id"], "--json").json["id"] == wide["id"] != narrow["id"]
    assert cli("apply", narrow["id"], "--yes", "--json").json["changes"][0]["path"] == wide["proposal"]["target"]
    assert recommended(report()) == []


def test_a_checkout_that_holds_the_home_folder_is_still_a_project(report, project, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(project / ".home"))
    stumble(project / ".home", project, 3)
    (finding,) = recommended(report())
    assert finding["proposal"]["target"] == str(project / "CLAUDE.md")


def test_a_project_that_is_not_here_is_never_created(cli, home, tmp_path):
    stumble(home, tmp_path / "gone" / "till", 3)
    assert "No checkout of till is here" in cli("reflect", "--sessions").out
    assert cli("apply", "--yes").status == 0
    assert not (tmp_path / "gone").exists()
    assert "In the `till` repo: " in (home / ".claude" / "CLAUDE.md").read_text(encoding="utf-8")


def test_a_project_that_went_after_the_report_is_not_made_again(cli, report, home):
    stumble(home, api := repo(home, "api"), 3)
    report("--sessions")
    shutil.rmtree(api)
    assert cli("apply", "--yes").status == 1
    assert not api.exists()


def test_a_colleagues_sessions_are_adopted_by_the_named_project(report, home, tmp_path):
    stumble(tmp_path / "logs", "/home/ann/shop", 3)
    (home / "copy").mkdir()
    (finding,) = recommended(report("--from", tmp_path / "logs", "--project", "copy"))
    assert finding["proposal"]["target"] == str(home / "copy" / "CLAUDE.md")


@pytest.mark.parametrize(
    ("focus", "expected"),
    [(["deployment", "workflow"], [DEPLOY]), (["TESTS"], [NPM]), (["npm, make"], [NPM, DEPLOY]), (["docker"], [])],
)
def test_focus_narrows_the_report(report, home, project, focus, expected):
    stumble(home, project, 3)
    stumble(home, project, 3, DEPLOY)
    titles = " ".join(finding["title"] for finding in report(*focus)["findings"])
    assert [friction for friction in (NPM, DEPLOY) if friction[0] in titles] == expected


def test_a_dismissed_finding_stays_away_until_its_evidence_doubles(cli, report, home, project):
    stumble(home, project, 3)
    (finding,) = recommended(report())
    assert "until 6 sessions" in cli("dismiss", finding["id"]).out
    assert cli("apply", finding["id"], "--yes").status == 1
    stumble(home, project, 2)
    assert (report()["findings"], report()["dismissed"]) == ([], 1)
    stumble(home, project, 1)
    assert [found["id"] for found in recommended(report())] == [finding["id"]]


def test_dismissing_a_proposal_dismisses_its_finding(cli, report, store, home, project):
    stumble(home, project, 3)
    (finding,) = recommended(report())
    outcome = cli("dismiss", "f_unknown", finding["proposal"]["id"])
    assert (outcome.status, "no finding f_unknown" in outcome.err) == (1, True)
    assert [found.state for found in decided.latest_report(store).findings] == ["dismissed"]
    assert recommended(report()) == []


def test_a_rule_on_trial_is_not_proposed_again(cli, report, home, project):
    stumble(home, project, 3)
    report()
    assert cli("apply", "--trial", "--yes").status == 0
    assert [(found["verdict"], found["state"]) for found in report()["findings"]] == [("skip", "on_trial")]


def test_show_takes_every_kind_of_id(cli, report, home, project):
    session, *_ = stumble(home, project, 3)
    found = report()
    (finding,) = recommended(found)
    (change,) = cli("apply", "--yes", "--json").json["changes"]
    expected = {
        session: "Look at ticket",
        finding["id"]: "Missing script",
        finding["proposal"]["id"]: "+- ",
        change["id"]: "+- ",
        found["run"]: "1 change recommended from 3 sessions",
    }
    for name, words in expected.items():
        assert words in cli("show", name).out
        shown = cli("show", name, "--json").json
        assert shown.get("id", shown.get("session")) == name
    for name in ("f_0", "p_0", "c_0", "r_0", "nothing-of-the-kind"):
        outcome = cli("show", name)
        assert (outcome.status, name in outcome.err) == (1, True)


def test_the_text_has_every_fixed_phrase(cli, home, project):
    stumble(home, project, 52)
    (home / ".claude/projects/x").mkdir()
    (home / ".claude/projects/x/broken.jsonl").write_bytes(b"\x00\x01 not json\n")
    out = cli("reflect", "--sessions").out
    for phrase in (
        "Session Reflection Report\nAnalyzing 50 most recent sessions across 1 repo.",
        "52 sessions exist",
        "Repos analyzed: shop (50 sessions)",
        "50/50 sessions in shop",
        "failed 50 of 50 times; the fix worked 50 of 50",
        "\nRecommended changes\n",
        "upper",
        "1 session skipped due to load errors",
    ):
        assert phrase in out


def test_nothing_to_recommend_is_no_failure(cli, home, project):
    stumble(home, project, 1)
    outcome = cli("reflect")
    assert (outcome.status, NOTHING in outcome.out) == (0, True)
    assert "Needs a second session with the same fix." in outcome.out
    assert [(run["kind"], run["status"]) for run in cli("log", "--json").json["runs"]] == [("reflect", "no_op")]


def test_a_project_with_no_sessions_points_to_the_others(cli, home, project):
    stumble(home, repo(home, "api"), 1)
    out = cli("reflect").out
    assert ("`--sessions`" in out, NOTHING in out) == (True, False)


def test_a_small_loss_is_not_called_high_impact_however_often_it_comes(cli, home, project):
    stumble(home, project, 20)
    finding = cli("reflect", "--json").json["findings"][0]
    assert (finding["lost"]["minutes"] < 1, finding["impact"] == "high") == (True, False)


@pytest.mark.parametrize("form", ["text", "markdown", "json", "html"])
def test_no_format_passes_on_a_secret_or_an_escape(cli, home, project, form):
    planted = PLANTED[0]
    stumble(home, project, 3, (NPM[0], f"\x1b]0;x\x07{NPM[1]} \x1b[31m{planted.text}", NPM[2]))
    out = cli("reflect", "--format", form).out
    assert "npm test" in out and planted.secret not in out and "\x1b" not in out and "u001b" not in out


@pytest.mark.parametrize("arguments", [["--project", "nowhere"], ["--json", "--format", "html"], ["--last", "0"]])
def test_wrong_usage_exits_with_2(cli, arguments):
    assert cli("reflect", *arguments).status == 2


def test_a_run_that_fails_is_logged_as_an_error(cli, store, home, project):
    stumble(home, project, 1)
    assert cli("reflect", "--model", "no such model").status == 2
    assert [run.status for run in runs.recent(store)] == ["error"]


def test_a_terminal_is_offered_the_changes(cli, home, project, monkeypatch):
    stumble(home, project, 3)
    monkeypatch.setattr("afterwit.cli.reflect.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\ny\n"))
    assert "restart Claude Code" in cli("reflect").out
    assert list(tree(project)) == ["CLAUDE.md"]
