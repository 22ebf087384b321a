import json
import socket

import msgspec
import pytest

from afterwit.gate import journal, proposals
from afterwit.gate.changes import USER, Caller
from afterwit.mine import citing
from afterwit.mine.detectors import failing_command
from afterwit.mine.digest import VERSION
from afterwit.skills import skills, storages
from afterwit.team import offering as served
from afterwit.team import pushes
from afterwit.team.client import Client
from tests.support.friction import DEPLOY, recommended, stumble
from tests.support.postgres import everything_in
from tests.support.secrets import PLANTED
from tests.support.transcripts import START, says, shell, user, write_session

SKILL = {"description": "Use when cutting a release.", "body": "Tag it."}


@pytest.fixture
def ana(person):
    return person("ana")


@pytest.fixture
def bo(person):
    return person("bo", "https://example.com/acme/shop")


@pytest.fixture
def release(store):
    """A person's skill in the shared storage. Returns a function that changes it."""
    storages.create(store, "team", "database")

    def manage(action, **parts):
        return skills.manage(store, USER, action, "release", storage="team", **parts)

    manage("create", **SKILL)
    return manage


@pytest.mark.both_databases
def test_friction_that_each_met_once_is_found_and_its_skill_reaches_the_second_home(ana, bo, server, bearer, store):
    for one, host in ((ana, "claude"), (bo, "codex")):
        stumble(one.home, one.clone, 1, host=host)
        assert not recommended(one("reflect", "--json").json)
    assert not recommended(ana("push", "--json").json)
    report = bo("push", "--json").json
    [finding] = recommended(report)
    assert (finding["sessions"], report["repos"]) == (2, [{"project": "example.com/acme/shop", "sessions": 2}])

    assert bo("pull", "--json").json == {"changes": [], "skipped": []}
    server.post(f"/api/proposals/{finding['id']}/apply", headers=bearer("cy")).raise_for_status()
    assert [change.actor for change in journal.changes(store)] == ["cy"]
    [change] = bo("pull", "--json").json["changes"]
    [pulled] = (bo.home / ".claude/skills").glob("*/SKILL.md")
    assert "pnpm test" in pulled.read_text()
    assert [lesson["finding"] for lesson in bo("impact", "--json").json["lessons"]] == [finding["id"]]
    assert not recommended(ana("push", "--json").json)
    assert bo("undo", change["id"]).status == 0
    assert not pulled.exists()


def test_a_session_counts_once_however_often_and_by_whomever_it_is_pushed(ana, bo):
    stumble(ana.home, ana.clone, 1)
    ana("push")
    ana("push")
    assert bo("push", "--from", ana.home / ".claude", "--json").json["analyzed"] == 1


def test_a_push_in_which_a_detector_fails_adds_sessions_and_takes_nothing_away(ana, monkeypatch):
    def find(history):
        raise IndexError

    stumble(ana.home, ana.clone, 2)
    ana("push")
    find.__module__ = failing_command.__name__
    monkeypatch.setattr(failing_command, "find", find)
    write_session(ana.home, "claude", [user("Hello")], cwd=ana.clone, start=START + 99)
    pushed = ana("push", "--json")
    assert "`failing_command` detector failed" in pushed.err
    assert (pushed.json["analyzed"], len(recommended(pushed.json))) == (3, 1)


def test_a_dry_run_prints_exactly_what_a_push_sends_and_neither_holds_a_transcript(ana, store, monkeypatch):
    steps = [user("Fix the build"), shell("cat notes", "Minutes of the board"), says("A long private reply.")]
    write_session(ana.home, "claude", steps, cwd=ana.clone)
    stumble(ana.home, ana.clone, 2)
    received = []
    monkeypatch.setattr(pushes, "receive", lambda _, push: received.append(push))
    shown = ana("push", "--dry-run").out
    assert not received
    ana("push")
    assert json.loads(shown) == json.loads(msgspec.json.encode(*received))
    assert "Missing script" in shown
    assert not any(text in shown for text in ("Minutes of the board", "private reply", str(ana.home)))


def test_a_push_holds_the_persons_standing_rules_and_none_of_their_other_words(ana):
    said = ["Add pagination before my surgery", "Never use default exports. The Lisbon office closes on Friday."]
    failing = shell("make seed", "error: ana@acme.example has no role on db.corp.internal", 1)
    write_session(ana.home, "claude", [*map(user, said), failing, shell("ROLE=hunter make seed", "ok")], cwd=ana.clone)
    sent = ana("push", "--dry-run").out
    assert "Never use default exports" in sent
    assert not any(text in sent for text in ("surgery", "Lisbon", "ana@", "corp.internal", "hunter"))


def test_no_secret_is_sent_and_none_that_another_client_sends_is_stored(ana, server, bearer, store):
    for one in PLANTED:
        steps = [user(one.text), shell(f"deploy {one.text}", f"error: {one.text}", 1), user(f"No, use {one.text}")]
        write_session(ana.home, "claude", steps, cwd=ana.clone)
    push = ana("push", "--dry-run", "--json").json
    assert len(push["sessions"]) == len(PLANTED)
    assert not [one.kind for one in PLANTED if one.secret in json.dumps(push)]
    for session, one in zip(push["sessions"], PLANTED, strict=True):
        session["summary"]["goal"] = one.text
    server.post("/api/team/sessions", json=push, headers=bearer("cy")).raise_for_status()
    stored = everything_in(store)
    assert not [one.kind for one in PLANTED if one.secret in stored]


def test_many_sessions_go_in_several_requests(ana, monkeypatch):
    monkeypatch.setattr(pushes, "BATCH_BYTES", 1)
    stumble(ana.home, ana.clone, 3)
    assert ana("push", "--json").json["analyzed"] == 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"started": 1e12}, "dated in the future"), ({"session": "x" * 501}, "over 500 bytes"), ({"host": 1}, "host")],
)
def test_one_bad_session_refuses_its_whole_request(ana, server, bearer, store, change, reason):
    stumble(ana.home, ana.clone, 2)
    push = ana("push", "--dry-run", "--json").json
    push["sessions"][1] |= change
    answer = server.post("/api/team/sessions", json=push, headers=bearer("cy"))
    assert (answer.status_code, reason in answer.text, pushes.pushed(store)) == (422, True, ([], 0))


def test_another_version_of_the_miner_is_told_which_side_to_upgrade(server, bearer):
    answer = server.post("/api/team/sessions", json={"version": VERSION + 1, "sessions": []}, headers=bearer("cy"))
    assert "Upgrade the server" in answer.text


def test_a_token_pushes_and_hears_of_only_its_own_projects(ana, person):
    stumble(ana.home, ana.clone, 3)
    ana("push")
    dee = person("dee", "git@example.com:acme/bank.git", projects=["example.com/acme/bank"])
    stumble(dee.home, dee.clone, 3, DEPLOY)
    told = dee("push", "--json").out
    assert ("make deploy" in told, "npm" in told, "shop" in told) == (True, False, False)
    refused = dee("push", "--from", ana.home / ".claude")
    assert (refused.status, "does not reach the project example.com/acme/shop" in refused.err) == (1, True)


@pytest.mark.both_databases
def test_withdrawn_sessions_leave_no_quote_and_no_proposal_behind(ana, bo, cli, store):
    stumble(ana.home, ana.clone, 3)
    stumble(bo.home, bo.clone, 3, DEPLOY)
    ana("push")
    bo("push")
    assert cli("database", "prune", "--pushed-by", "ana", "--json").json == {"deleted": {"sessions": 3}}
    assert ["deploy" in one.title for one in proposals.waiting(store)] == [True]
    assert "Missing script" not in everything_in(store)


def test_a_token_pulls_the_lessons_of_its_own_projects_only(ana, person, server, bearer):
    stumble(ana.home, ana.clone, 3)
    [finding] = recommended(ana("push", "--json").json)
    server.post(f"/api/proposals/{finding['id']}/apply", headers=bearer("cy")).raise_for_status()
    for name, count in (("shop", 1), ("bank", 0)):
        assert len(person(name, projects=[f"example.com/acme/{name}"])("pull", "--json").json["changes"]) == count


def test_a_rejected_skill_is_not_proposed_again(ana, server, bearer):
    stumble(ana.home, ana.clone, 3)
    [finding] = recommended(ana("push", "--json").json)
    server.post(f"/api/proposals/{finding['id']}/reject", headers=bearer("cy")).raise_for_status()
    assert not recommended(ana("push", "--json").json)


def test_pull_follows_the_teams_skill_through_edits_and_files_to_its_end(bo, release):
    folder = bo.home / ".claude/skills/release"
    assert "+Tag it." in bo("pull", "--dry-run").out
    assert not folder.exists()
    bo("pull")
    assert "Your skills are as on" in bo("pull").out
    release("patch", old="Tag it.", new="Sign the tag.")
    release("write_file", path="references/keys.md", content="Ask for one.")
    bo("pull")
    assert "Sign the tag." in (folder / "SKILL.md").read_text()
    assert (folder / "references/keys.md").read_text().startswith("Ask for one.")
    release("delete")
    bo("pull")
    assert not folder.exists()


@pytest.mark.parametrize("was_pulled", [True, False])
def test_pull_never_overwrites_or_removes_a_persons_own_words(bo, release, was_pulled):
    own = bo.home / ".claude/skills/release/SKILL.md"
    bo("pull") if was_pulled else own.parent.mkdir(parents=True)
    own.write_text("Mine.")
    release("patch", old="Tag it.", new="Sign the tag.")
    assert "written or edited here" in bo("pull", "--json").json["skipped"][0]["reason"]
    release("delete")
    bo("pull")
    assert own.read_text() == "Mine."


def test_a_pulled_skill_is_spelt_so_that_no_host_fills_in_its_code(bo, release):
    release("edit", body="Run awk '{print $1}'.")
    bo("pull", "--host", "claude", "--host", "codex")
    endings = {path.relative_to(bo.home).parts[0]: path.read_text()[-8:] for path in bo.home.rglob("release/SKILL.md")}
    assert endings == {".claude": " \\$1}'.\n", ".agents": "t $1}'.\n"}


def test_pull_serves_the_hosts_and_the_checkout_that_it_is_given(bo, release):
    bo("pull", "--host", "codex", "--project", bo.clone)
    assert [path.relative_to(bo.clone).parts[0] for path in bo.home.rglob("release/SKILL.md")] == [".agents"]


def test_what_an_agent_wrote_reaches_nobody_until_a_person_has_released_it(bo, store):
    storages.private(store, "support")
    skills.manage(store, Caller("agent", agent="support"), "create", "refunds", **SKILL)
    assert bo("pull", "--json").json == {"changes": [], "skipped": []}
    assert "nobody has approved it" in bo("pull", "support", "--json").json["skipped"][0]["reason"]
    skills.pin(store, USER, "refunds", True)
    assert len(bo("pull", "support", "--json").json["changes"]) == 1


@pytest.mark.parametrize("way_back", ["restore", "rollback"])
def test_putting_a_skill_away_and_bringing_it_back_approves_nothing(bo, cli, store, way_back):
    storages.private(store, "support")
    skills.manage(store, Caller("agent", agent="support"), "create", "refunds", **SKILL)
    assert cli("skills", "snapshots", "--take").status == 0
    assert cli("skills", "archive", "refunds").status == 0
    assert cli("skills", way_back, *(["refunds"] if way_back == "restore" else [])).status == 0
    pulled = bo("pull", "support", "--json").json
    assert (pulled["changes"], "nobody has approved it" in pulled["skipped"][0]["reason"]) == ([], True)


@pytest.mark.parametrize(
    ("url", "exposed"),
    [("http://a.example", True), ("HTTP://a.example", True), ("https://a.example", False), ("http://localhost", False)],
)
def test_an_address_that_is_not_encrypted_is_noticed_however_it_is_spelt(monkeypatch, url, exposed):
    monkeypatch.setenv("AFTERWIT_TEAM_TOKEN", "unused")
    assert Client(url).is_exposed is exposed


@pytest.mark.parametrize(("name", "path"), [("../out", "SKILL.md"), ("ok", "../../out.md"), ("ok", "{home}/out.md")])
def test_a_server_cannot_make_pull_write_outside_a_skill(bo, monkeypatch, name, path):
    file = served.SharedFile(f"---\nname: {name}\ndescription: Use it.\n---\nText.\n".encode())
    skill = served.SharedSkill(name, {"SKILL.md": file, path.format(home=bo.home): file})
    monkeypatch.setattr(served, "shared", lambda *_: served.Shared({"team": [skill]}))
    outcome = bo("pull", "--json").json
    assert (outcome["changes"], len(outcome["skipped"]), list(bo.home.rglob("*.md"))) == ([], 1, [])


@pytest.mark.parametrize("command", ["push", "pull"])
@pytest.mark.parametrize(
    ("variable", "value", "status", "said"),
    [
        ("AFTERWIT_TEAM_URL", "", 2, "Name the team's server"),
        ("AFTERWIT_TEAM_URL", "file:///tmp", 2, "plain web address"),
        ("AFTERWIT_TEAM_URL", "http://127.0.0.1:{closed}", 1, "Cannot reach"),
        ("AFTERWIT_TEAM_TOKEN", "", 2, "Set AFTERWIT_TEAM_TOKEN"),
        ("AFTERWIT_TEAM_TOKEN", "é", 2, "a character that no token has"),
        ("AFTERWIT_TEAM_TOKEN", "wrong", 1, "unknown there, or has been revoked"),
    ],
)
def test_a_wrong_address_or_token_is_named(ana, command, variable, value, status, said):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ana.environment[variable] = value.format(closed=closed.getsockname()[1])
        outcome = ana(command)
    assert (outcome.status, said in outcome.err) == (status, True)


@pytest.mark.parametrize(
    "said",
    ["Always use tabs, because my wrist hurts.", "Always ask Marta first.", "Always log in with PASS=correcthorse."],
)
def test_a_rule_that_tells_of_a_person_or_gives_a_value_stays_at_home(ana, said):
    write_session(ana.home, "claude", [user(said), user("Always set APP_ENV=test.")], cwd=ana.clone)
    [session] = ana("push", "--dry-run", "--json").json["sessions"]
    assert [remark[0] for remark in session["remarks"]] == ["Always set APP_ENV=test"]


@pytest.mark.parametrize(
    ("error", "fixed", "private"),
    [
        ("error: user Ana Silva is locked", "CI=1 make seed", "Silva"),
        ("error: 田中太郎 not found", "CI=1 make seed", "田中"),
        ("error: always push to main", "CI=1 make seed", "push to"),
        ("error: access denied", "make seed -pS3cr3tw0rd", "S3cr3t"),
        ("error: access denied", "make seed --creds=scott/tiger", "tiger"),
        ("error: access denied", "make seed sunshine42", "sunshine"),
        ("error: access denied", "ssh bastion make seed", "bastion"),
    ],
)
def test_a_push_holds_no_name_order_or_password_from_a_failure(ana, error, fixed, private):
    for number in range(3):
        steps = [user("Seed it"), shell("make seed", error, 2), shell(fixed, "ok")]
        write_session(ana.home, "claude", steps, ana.clone, f"s{number}", START + number * 86400)
    sent = json.dumps(ana("push", "--dry-run", "--json").json, ensure_ascii=False)
    assert private not in sent and ("CI=1" in sent) == ("CI=1" in fixed)


def test_a_token_that_is_limited_to_a_folder_can_push_it(ana, server, bearer):
    stumble(ana.home, folder := ana.home / "notes", 1)
    push = ana("push", "--sessions", "--dry-run", "--json").json
    for name, allowed, status in (("cy", folder, 200), ("di", ana.home / "other", 403)):
        answer = server.post("/api/team/sessions", json=push, headers=bearer(name, projects=[str(allowed)]))
        assert answer.status_code // 100 == status // 100


@pytest.mark.parametrize("line", ["merge_all_without_review failed", "user Silva failed", "田中太郎 not found"])
def test_an_error_is_cited_without_a_name_or_a_sentence_in_one_word(line):
    assert (citing.error(line), citing.error("Permission denied")) == ("", "“Permission denied”")
