import json
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from skills_ref import validate

from afterwit.assets import gate
from afterwit.assets.inventory import inventory
from afterwit.errors import RefusedError
from afterwit.hosts import PROGRAMS
from afterwit.mine.records import Correction, Draft
from afterwit.reflect.placement import Placer
from tests.support.findings import finding_with, tree, write

TEXT = "Run tests with `pnpm test`."
RULE = Draft("rule", TEXT)
STEPS = {"text": '1. Tag it: "$ARGUMENTS"\n2. Push.', "name": "release", "description": 'Use when: "releasing".'}
SLIM = ".config/opencode/oh-my-opencode-slim"


@pytest.fixture
def place(store, project, home):
    """Applies a draft, and returns the text of each file that changed, by its path from the home folder."""

    def apply(draft, *hosts, checkouts=None, in_use=(), **fields):
        before = tree(home)
        placer = Placer({"shop": project} if checkouts is None else checkouts, {*hosts, *in_use})
        gate.apply(store, placer.propose(finding_with(draft, hosts, **fields)))
        return {name: content.decode() for name, content in tree(home).items() if before.get(name) != content}

    return apply


@pytest.mark.parametrize(
    ("files", "hosts", "changed"),
    [
        ([], ["claude"], ["CLAUDE.md"]),
        ([], ["codex"], ["AGENTS.md"]),
        ([], ["gemini"], ["GEMINI.md"]),
        ([], ["chat"], ["AGENTS.md"]),
        ([], ["claude", "codex"], ["AGENTS.md"]),
        (["AGENTS.md"], ["claude"], ["AGENTS.md"]),
        (["AGENTS.md"], ["claude", "gemini"], ["AGENTS.md", "GEMINI.md"]),
        (["AGENTS.md", "CLAUDE.md"], ["claude"], ["CLAUDE.md"]),
        (["AGENTS.md", "CLAUDE.md"], ["claude", "pi"], ["AGENTS.md", "CLAUDE.md"]),
        (["AGENTS.md", "AGENTS.override.md"], ["codex"], ["AGENTS.override.md"]),
        (["CLAUDE.md"], ["pi"], ["CLAUDE.md"]),
        (["CLAUDE.md"], ["opencode"], ["CLAUDE.md", "opencode.json"]),
        (["CLAUDE.md"], ["codex"], ["AGENTS.md"]),
        (["CLAUDE.md"], ["codex", "pi"], ["AGENTS.override.md", "CLAUDE.md"]),
        (["CLAUDE.local.md"], ["claude"], ["CLAUDE.md"]),
        ([".claude/CLAUDE.md"], ["claude"], [".claude/CLAUDE.md"]),
        (["../AGENTS.md"], ["claude"], ["AGENTS.md"]),
    ],
)
def test_a_rule_goes_where_its_hosts_read(place, project, files, hosts, changed):
    write(project, dict.fromkeys(files, "# Notes\n"))
    assert sorted(place(RULE, *hosts)) == [f"shop/{name}" for name in changed]


@pytest.mark.parametrize("link", [True, False])
def test_a_rule_goes_into_the_file_that_claude_md_points_to(place, project, link):
    write(project, {"AGENTS.md": "# Notes\n"})
    (project / "CLAUDE.md").symlink_to("AGENTS.md") if link else write(project, {"CLAUDE.md": "@AGENTS.md\n"})
    assert place(RULE, "claude")["shop/AGENTS.md"] == f"# Notes\n\n## Lessons\n\n- {TEXT}\n"


NAMES = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.override.md", "GEMINI.md"]
HOSTS = st.sets(st.sampled_from(list(PROGRAMS)), min_size=1).map(sorted)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.sampled_from(NAMES)), st.lists(HOSTS, min_size=1, max_size=2))
def test_rules_planned_together_reach_their_hosts_and_hide_nothing(store, tmp_path_factory, files, each_hosts):
    project = tmp_path_factory.mktemp("repo")
    write(project, dict.fromkeys(files, "# Notes\n"))
    in_use = {host for hosts in each_hosts for host in hosts}

    def loaded():
        return {(host, a.path): a.text for a in inventory(project) for host in a.hosts if host in in_use}

    before, placer = loaded(), Placer({"shop": project}, in_use)
    findings = [finding_with(Draft("rule", f"Rule {n}."), hosts, id=f"f_{n}") for n, hosts in enumerate(each_hosts)]
    for proposal in [placer.propose(finding) for finding in findings]:
        gate.apply(store, proposal)
    after = loaded()
    assert before.keys() <= after.keys()
    for finding in findings:
        assert {host for (host, _), text in after.items() if finding.draft.text in text} >= set(finding.hosts)


def test_a_rule_is_never_written_past_where_codex_stops_reading(place, project):
    write(project, {"AGENTS.md": "x" * (32 * 1024 - 20) + "\n"})
    changed = place(RULE, "codex", "claude")
    assert sorted(changed) == [".codex/AGENTS.md", "shop/.claude/rules/lessons.md"]
    assert f"- In the `shop` repo: {TEXT}" in changed[".codex/AGENTS.md"]


def test_a_longer_line_pushes_no_other_out_of_codexs_sight(place, project):
    write(project, {"AGENTS.md": "- Test.\n" + "x" * (32 * 1024 - 20) + "\n"})
    longer = Correction(str(project / "AGENTS.md"), "- Test.", f"- {TEXT}")
    with pytest.raises(RefusedError, match="a host reads only 32768"):
        place(Draft("rule", TEXT, corrections=[longer]), "claude", in_use=["codex"])


def test_a_rule_is_not_added_to_a_memory_index_of_which_only_the_start_is_loaded(place, project):
    write(project, {"MEMORY.md": "- note\n" * 200})
    assert list(place(Draft("rule", TEXT, extends=str(project / "MEMORY.md")), "claude")) == ["shop/CLAUDE.md"]


def test_a_file_renamed_since_the_proposal_is_not_made_again_to_hide_its_successor(store, project):
    write(project, {"CLAUDE.md": "# Notes\n"})
    proposal = Placer({"shop": project}, {"claude"}).propose(finding_with(RULE))
    (project / "CLAUDE.md").rename(project / "AGENTS.md")
    with pytest.raises(RefusedError, match="stop a host from loading"):
        gate.apply(store, proposal)


def test_codexs_own_limit_is_respected(place, project, home):
    write(project, {"AGENTS.md": "x" * 40_000 + "\n"})
    write(home, {".codex/config.toml": "project_doc_max_bytes = 65536"})
    assert list(place(RULE, "codex")) == ["shop/AGENTS.md"]


@pytest.mark.parametrize(
    ("host", "file"),
    [
        ("claude", ".claude/CLAUDE.md"),
        ("codex", ".codex/AGENTS.md"),
        ("opencode", ".config/opencode/AGENTS.md"),
        ("gemini", ".gemini/GEMINI.md"),
        ("pi", ".pi/agent/AGENTS.md"),
    ],
)
def test_what_is_personal_goes_to_the_users_file(place, host, file):
    assert place(Draft("rule", TEXT, personal=True), host) == {file: f"## Lessons\n\n- {TEXT}\n"}


def test_a_global_rule_goes_to_the_users_file(place):
    assert list(place(RULE, "claude", scope="global", projects=["shop", "api"])) == [".claude/CLAUDE.md"]


def test_a_cross_repo_rule_goes_to_each_repo_and_no_other(place, home, project):
    (home / "api").mkdir()
    changed = place(RULE, "codex", projects=["shop", "api"], checkouts={"shop": project, "api": home / "api"})
    assert sorted(changed) == ["api/AGENTS.md", "shop/AGENTS.md"]


def test_a_project_that_is_not_here_gets_a_rule_that_names_it(place):
    changed = place(RULE, "claude", projects=["C:\\work\\till"], checkouts={})
    assert changed == {".claude/CLAUDE.md": f"## Lessons\n\n- In the `till` repo: {TEXT}\n"}


@pytest.mark.parametrize(
    ("files", "host", "target"),
    [
        (["shop/.claude/agents/oracle.md"], "claude", "shop/.claude/agents/oracle.md"),
        ([f"{SLIM}.json"], "opencode", "shop/.opencode/oh-my-opencode-slim/oracle_append.md"),
        ([f"{SLIM}.json", f"{SLIM}/oracle_append.md"], "opencode", f"{SLIM}/oracle_append.md"),
        (["shop/.codex/agents/oracle.toml"], "codex", "shop/AGENTS.md"),
    ],
)
def test_a_rule_for_one_agent_goes_in_its_prompt(place, home, files, host, target):
    write(home, dict.fromkeys(files, '{"preset": "a"}\n'))
    changed = place(Draft("rule", TEXT, agent="oracle"), host)
    assert list(changed) == [target]
    assert ("For the `oracle` agent" in changed[target]) == ("oracle" not in target)


@pytest.mark.parametrize(
    ("hosts", "folders"),
    [
        (["claude", "opencode"], [".claude"]),
        (["opencode"], [".opencode"]),
        (["codex", "gemini", "pi"], [".agents"]),
        (["claude", "codex"], [".agents", ".claude"]),
    ],
)
def test_a_skill_is_valid_and_written_as_few_times_as_can_be(place, project, hosts, folders):
    assert sorted(place(Draft("skill", **STEPS), *hosts)) == [f"shop/{f}/skills/release/SKILL.md" for f in folders]
    assert validate(project / folders[0] / "skills" / "release") == []


def test_a_command_is_native_to_each_host(place, project):
    changed = place(Draft("command", **STEPS), *PROGRAMS)
    assert sorted(changed) == [
        "shop/.agents/skills/release/SKILL.md",
        "shop/.claude/commands/release.md",
        "shop/.gemini/commands/release.toml",
        "shop/.opencode/commands/release.md",
        "shop/.pi/prompts/release.md",
    ]
    assert tomllib.loads(changed["shop/.gemini/commands/release.toml"]) == {
        "description": STEPS["description"],
        "prompt": '1. Tag it: "{{args}}"\n2. Push.\n',
    }


def test_an_agent_is_native_to_each_host(place):
    changed = place(Draft("agent", **STEPS), "claude", "codex", "opencode")
    assert changed["shop/.claude/agents/release.md"].startswith("---\nname: release\ndescription: ")
    assert "\nmode: subagent\n" in changed["shop/.opencode/agents/release.md"]
    assert tomllib.loads(changed["shop/.codex/agents/release.toml"])["developer_instructions"] == STEPS["text"] + "\n"


def test_a_permission_is_native_to_each_host(place, project):
    write(project, {"opencode.json": '{"permission": {"bash": "ask"}}'})
    changed = place(Draft("permission", "pnpm test"), "claude", "codex", "gemini", "opencode")
    assert changed.pop(".codex/rules/afterwit.rules") == 'prefix_rule(pattern=["pnpm", "test"], decision="allow")\n'
    assert {name: json.loads(text) for name, text in changed.items()} == {
        "shop/.claude/settings.json": {"permissions": {"allow": ["Bash(pnpm test:*)"]}},
        "shop/.gemini/settings.json": {"tools": {"allowed": ["run_shell_command(pnpm test)"]}},
        "shop/opencode.json": {"permission": {"bash": {"*": "ask", "pnpm test *": "allow"}}},
    }


def test_a_permission_for_an_mcp_tool_names_that_tool_alone(place, project):
    write(project, {".codex/config.toml": '[mcp_servers.db]\ncommand = "db"\n'})
    place(Draft("permission", "mcp__db__list", personal=True), "claude", "codex", "gemini")
    allowed = {asset.hosts[0]: asset.text for asset in inventory(project) if asset.form == "permission"}
    assert allowed == dict.fromkeys(("claude", "codex", "gemini"), "allow mcp__db__list")
    assert not (project / ".claude" / "settings.json").exists()


def test_a_configuration_change_keeps_the_rest(place, project):
    write(project, {".claude/settings.json": '{"model": "a"}'})
    changed = place(Draft("config", 'env.CI = "1"'), "claude")
    assert json.loads(changed["shop/.claude/settings.json"]) == {"model": "a", "env": {"CI": "1"}}


def test_a_playbook_comes_with_the_rule_that_points_to_it(place):
    changed = place(Draft("playbook", **STEPS), "codex")
    assert changed["shop/docs/playbooks/release.md"] == STEPS["text"] + "\n"
    assert "follow `docs/playbooks/release.md`" in changed["shop/AGENTS.md"]


def test_a_correction_changes_its_line_alone(place, project):
    write(project, {"AGENTS.md": "a\r\nRun npm test\r\nb\r\n"})
    draft = Draft("rule", TEXT, corrections=[Correction(str(project / "AGENTS.md"), "Run npm test", "Run pnpm test")])
    assert place(draft, "codex") == {"shop/AGENTS.md": "a\r\nRun pnpm test\r\nb\r\n"}


def test_an_existing_asset_is_extended(place, project):
    write(project, {".claude/skills/ci/SKILL.md": "Old.\n"})
    changed = place(Draft("rule", TEXT, extends=str(project / ".claude/skills/ci/SKILL.md")), "claude")
    assert changed == {"shop/.claude/skills/ci/SKILL.md": f"Old.\n\n## Lessons\n\n- {TEXT}\n"}


@pytest.mark.parametrize(
    ("files", "draft", "host", "why"),
    [
        ({"AGENTS.md": f"- {TEXT}\n"}, RULE, "codex", "already in AGENTS.md"),
        ({".claude/commands/release.md": "Mine"}, Draft("command", **STEPS), "claude", "use or extend"),
        ({}, Draft("skill", "x", name="../../x"), "claude", "lowercase letters"),
        ({}, Draft("permission", "pnpm test"), "pi", "no setting"),
        ({}, Draft("permission", "pnpm *"), "claude", "first words"),
        ({}, Draft("config", "faster please"), "claude", "some.key"),
        ({".claude/settings.json": "{oops"}, Draft("permission", "pnpm test"), "claude", "settings.json"),
    ],
)
def test_what_has_no_place_is_refused_with_the_reason(place, project, files, draft, host, why):
    write(project, files)
    with pytest.raises(RefusedError, match=why):
        place(draft, host)


def test_a_link_out_of_the_clone_is_not_written_through(place, project, home):
    write(home, {".profile": "export A=1\n"})
    (project / "AGENTS.md").symlink_to(home / ".profile")
    with pytest.raises(RefusedError, match="is a link"):
        place(RULE, "codex")
