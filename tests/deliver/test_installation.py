import io
import json
import shlex
import subprocess
from pathlib import Path

import pytest

from afterwit import config
from afterwit.deliver.parts import wires_for
from afterwit.hosts import PROGRAMS
from afterwit.hosts.documents import document_of
from tests.deliver.calling import payload, spooled
from tests.support.secrets import PLANTED

THEIR_HOOK = {"hooks": [{"type": "command", "command": "notify-send done"}]}
THEIR_FILES = {
    ".claude/settings.json": json.dumps({"model": "opus", "hooks": {"Stop": [THEIR_HOOK]}}, indent="\t"),
    ".claude.json": '\ufeff{"mcpServers": {"db": {"command": "dé"}}, "numStartups": 3}',
    ".codex/config.toml": '# mine\r\nmodel = "x"  # the best\r\n\r\n[mcp_servers.db]\r\ncommand = "db"\r\n',
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "theme": "dark", /* too */\n  "mcp": {},\n}\n',
    ".gemini/settings.json": '{\r\n    "ui": {"theme": "x"} // mine\r\n}',
    ".pi/agent/mcp.json": "{}",
}


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def furnish(home):
    for name, text in THEIR_FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())


def stop_hooks(home):
    return document_of(home / ".claude" / "settings.json")["hooks"]["Stop"]


def trust_codex(home):
    with (home / ".codex" / "config.toml").open("a") as file:
        for key, digest in wires_for(config.load(), "codex", None)._trust_needed():
            file.write(f"[hooks.state.'{key}']\ntrusted_hash = '{digest}'\n")


def move_afterwit(monkeypatch, path="/new place/afterwit"):
    monkeypatch.setattr("afterwit.deliver.parts._program", lambda: (path,))


def install_checks(cli):
    checks = json.loads(cli("doctor", "--json").out)["checks"]
    return {check["what"].partition(":")[0]: check for check in checks if check["area"] == "install"}


@pytest.mark.parametrize("host", PROGRAMS)
@pytest.mark.parametrize("has_settings", [False, True])
@pytest.mark.parametrize("scope", [[], ["--project"]], ids=["user", "project"])
def test_installing_twice_changes_nothing_and_uninstalling_gives_back_every_byte(
    cli, home, project, host, has_settings, scope
):
    if has_settings:
        furnish(home)
    before = tree(home)
    assert len(cli("install", host, "--yes", "--json", *scope).json["changes"]) == 1
    installed = tree(home)
    changed = {name for name in installed if installed[name] != before.get(name)}
    assert {name.startswith("shop/") for name in changed} == {bool(scope)}
    assert cli("install", host, "--yes", "--json", *scope).json["changes"] == []
    assert tree(home) == installed
    assert cli("uninstall", host, "--yes", *scope).status == 0
    assert tree(home) == before
    assert "Not installed" in cli("uninstall", host, "--yes", *scope).out


def test_other_settings_and_comments_are_kept(cli, home):
    furnish(home)
    assert cli("install", *PROGRAMS, "--yes").status == 0
    assert stop_hooks(home)[0] == THEIR_HOOK
    assert document_of(home / ".claude.json")["mcpServers"].keys() == {"db", "afterwit"}
    assert (home / ".codex/config.toml").read_bytes().startswith(THEIR_FILES[".codex/config.toml"].encode())
    assert "// mine" in (home / ".gemini/settings.json").read_text()
    assert "/* too */" in (home / ".config/opencode/opencode.jsonc").read_text()


def test_uninstalling_keeps_what_was_changed_since(cli, home):
    cli("install", "claude", "--yes")
    path = home / ".claude" / "settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"].append(THEIR_HOOK)
    path.write_text(json.dumps({**settings, "model": "opus"}))
    assert cli("uninstall", "claude", "--yes").status == 0
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [THEIR_HOOK]}, "model": "opus"}


@pytest.mark.parametrize("mishap", ["the journal is lost", "the command is edited"])
def test_uninstalling_works_when_it_cannot_be_undone(cli, home, tmp_path, monkeypatch, mishap):
    furnish(home)
    cli("install", "claude", "--yes")
    command = home / ".claude" / "commands" / "reflect.md"
    if mishap == "the journal is lost":
        monkeypatch.setenv("AFTERWIT_HOME", str(tmp_path / "new"))
    else:
        command.write_text(command.read_text().replace("smallest", "tiniest"))
    assert cli("uninstall", "claude", "--yes").status == 0
    assert stop_hooks(home) == [THEIR_HOOK]
    assert not any(b"afterwit" in content for content in tree(home).values() if content)


def test_an_entry_of_an_earlier_installation_is_replaced(cli, home):
    old = {"hooks": [{"type": "command", "command": "'/old place/bin/afterwit' hook claude"}]}
    (home / ".claude").mkdir()
    (home / ".claude" / "settings.json").write_text(json.dumps({"hooks": {"Stop": [old, THEIR_HOOK]}}))
    cli("install", "claude", "--yes")
    assert stop_hooks(home)[1:] == [THEIR_HOOK]
    assert old not in stop_hooks(home)


@pytest.mark.parametrize("theirs", ["commands/reflect.md", "skills/reflect/SKILL.md"])
def test_the_users_own_reflect_is_left_alone(cli, home, theirs):
    path = home / ".claude" / theirs
    path.parent.mkdir(parents=True)
    path.write_text("Mine, which calls afterwit.")
    assert "type /afterwit-reflect" in cli("install", "claude", "--yes").out
    assert path.read_text() == "Mine, which calls afterwit."
    assert (home / ".claude" / "commands" / "afterwit-reflect.md").is_file()


@pytest.mark.parametrize(("flags", "status"), [([], 1), (["--dry-run"], 0), (["--dry-run", "--yes"], 0)])
def test_without_consent_the_changes_are_shown_and_not_made(cli, home, flags, status):
    outcome = cli("install", "gemini", *flags)
    assert (outcome.status, tree(home)) == (status, {})
    assert "AfterAgent" in outcome.out


@pytest.mark.parametrize(("answer", "is_made"), [("y", True), ("", False), ("no", False)])
def test_at_a_terminal_it_asks(cli, home, monkeypatch, answer, is_made):
    monkeypatch.setattr("afterwit.cli.install.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    assert cli("install", "pi").status == 0
    assert bool(tree(home)) == is_made


def test_a_broken_settings_file_is_named_and_nothing_is_written(cli, home):
    (home / ".gemini").mkdir()
    (home / ".gemini" / "settings.json").write_text('{"ui": ')
    before = tree(home)
    outcome = cli("install", "claude", "gemini", "--yes")
    assert (outcome.status, tree(home)) == (1, before)
    assert str(home / ".gemini" / "settings.json") in outcome.err


@pytest.mark.parametrize("arguments", [["emacs"], [], ["claude", "--project", "nowhere"]])
def test_wrong_usage_exits_with_2(cli, arguments):
    assert cli("install", "--yes", *arguments).status == 2


def test_auto_holds_for_that_host_until_it_is_installed_without(cli):
    cli("install", "claude", "--yes", "--auto")
    assert [config.load().for_agent(host).hooks.auto for host in ("claude", "codex")] == [True, False]
    cli("install", "claude", "--yes")
    assert not config.load().for_agent("claude").hooks.auto
    cli("uninstall", "claude", "--yes")
    assert not config.settings_path().exists()


def test_a_moved_host_folder_is_followed(cli, home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    cli("install", "claude", "--yes")
    assert tree(home) == {}
    assert {".claude.json", "settings.json", "commands/reflect.md"} <= tree(tmp_path / "moved").keys()


def test_without_the_extra_the_rest_is_installed(cli, home, monkeypatch):
    monkeypatch.setattr("afterwit.deliver.parts.find_spec", lambda _: None)
    assert "'mcp' extra" in cli("install", "claude", "--yes").out
    assert stop_hooks(home)
    assert not (home / ".claude.json").exists()


@pytest.mark.parametrize(("was_registered", "status", "exit_status"), [(False, "note", 0), (True, "fault", 1)])
def test_a_missing_extra_is_a_fault_only_if_the_host_would_start_the_server(
    cli, monkeypatch, was_registered, status, exit_status
):
    if was_registered:
        cli("install", "claude", "--yes")
    monkeypatch.setattr("afterwit.deliver.parts.find_spec", lambda _: None)
    cli("install", "claude", "--yes")
    server = install_checks(cli)["claude MCP server"]
    assert (server["status"], cli("doctor").status, ".[mcp]" in server["remedy"]) == (status, exit_status, True)


class TestInAnAwkwardFolder:
    @pytest.fixture(autouse=True)
    def state(self, home, tmp_path, monkeypatch):
        monkeypatch.setenv("AFTERWIT_HOME", str(tmp_path / "Zoë's state $HOME"))

    def test_the_installed_command_works_with_no_environment(self, cli, home, no_worker):
        cli("install", "claude", "--yes")
        command = stop_hooks(home)[0]["hooks"][0]["command"]
        assert Path(shlex.split(command)[0]).is_absolute()
        subprocess.run(command, shell=True, input=payload(), env={"LC_ALL": "C"}, check=True)
        assert [event["session"] for event in spooled()] == ["s1"]


def test_a_key_beside_our_entry_is_neither_shown_nor_stored_nor_lost(cli, home):
    settings = home / ".claude.json"
    for one in PLANTED:
        settings.write_text(json.dumps({"mcpServers": {}, "note": one.text}, indent=2))
        shown = cli("install", "claude", "--dry-run").out
        assert '"note"' in shown
        assert one.secret not in shown, one.kind
    settings.write_text(text := json.dumps({"mcpServers": {}, "notes": [one.text for one in PLANTED]}))
    shown = cli("install", "claude", "--yes").out + cli("uninstall", "claude", "--yes").out
    stored = b"".join(path.read_bytes() for path in config.state_folder().glob("afterwit.db*"))
    assert [one.kind for one in PLANTED if one.secret in shown or one.secret.encode() in stored] == []
    assert settings.read_text() == text


def test_an_installation_in_the_other_scope_is_pointed_out(cli, project):
    assert "out of your commits" in cli("install", "pi", "--project", "--yes").out
    assert "`afterwit uninstall pi --project`" in cli("uninstall", "pi", "--yes").out


def test_doctor_says_which_part_is_not_live_and_how_to_mend_it(cli, home):
    assert install_checks(cli) == {}
    cli("install", "claude", "codex", "opencode", "--yes")
    assert [name for name, check in install_checks(cli).items() if check["status"] != "ok"] == ["codex hooks"]
    assert "trust" in install_checks(cli)["codex hooks"]["remedy"]

    trust_codex(home)
    (home / ".config" / "opencode" / "plugins" / "afterwit.js").unlink()
    settings = home / ".claude" / "settings.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "disableAllHooks": True}))
    faults = {name: check["remedy"] for name, check in install_checks(cli).items() if check["status"] != "ok"}
    assert faults == {
        "claude hooks": f"Remove disableAllHooks from {settings}.",
        "opencode hooks": "Run `afterwit install opencode`.",
    }


def test_hooks_that_codex_trusted_at_another_path_are_reported(cli, home, monkeypatch):
    cli("install", "codex", "--yes")
    trust_codex(home)
    assert install_checks(cli)["codex hooks"]["status"] == "ok"
    move_afterwit(monkeypatch)
    assert "trust the new hooks" in cli("install", "codex", "--yes").out
    assert install_checks(cli)["codex hooks"]["status"] == "fault"


def test_installing_again_keeps_the_users_own_keys_and_uninstalling_leaves_no_stump(cli, home, monkeypatch):
    cli("install", "gemini", "codex", "--yes")
    gemini, codex = home / ".gemini/settings.json", home / ".codex/config.toml"
    settings = document_of(gemini)
    settings["mcpServers"]["afterwit"] |= {
        "trust": True,
        "env": {"MINE": "1"} | settings["mcpServers"]["afterwit"]["env"],
    }
    [entry] = settings["hooks"]["AfterAgent"]
    entry["hooks"] = [entry["hooks"][0] | {"timeout": 5, "name": "mine"}, *THEIR_HOOK["hooks"]]
    gemini.write_text(json.dumps(settings))
    codex.write_text(codex.read_text().replace("env_vars = [", 'startup_timeout_sec = 40 # slow\nenv_vars = ["MINE", '))
    assert [name for name, check in install_checks(cli).items() if check["status"] != "ok"] == ["codex hooks"]

    move_afterwit(monkeypatch)
    assert cli("install", "gemini", "codex", "--yes").status == 0
    server, [entry] = document_of(gemini)["mcpServers"]["afterwit"], document_of(gemini)["hooks"]["AfterAgent"]
    assert (server["command"], server["trust"], server["env"]["MINE"]) == ("/new place/afterwit", True, "1")
    ours, theirs = entry["hooks"]
    assert (ours["timeout"], ours["name"], "/new place/" in ours["command"], [theirs]) == (
        5,
        "mine",
        True,
        THEIR_HOOK["hooks"],
    )
    assert 'startup_timeout_sec = 40 # slow\nenv_vars = ["MINE", ' in codex.read_text()

    assert cli("uninstall", "gemini", "codex", "--yes").status == 0
    assert document_of(gemini)["hooks"]["AfterAgent"] == [THEIR_HOOK]
    assert "afterwit" not in gemini.read_text() + codex.read_text()


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_the_hook_of_an_afterwit_that_is_gone_succeeds_in_silence(monkeypatch, home, host):
    move_afterwit(monkeypatch, str(home / "gone" / "afterwit"))
    done = subprocess.run(
        wires_for(config.load(), host, None).hook_line(), shell=True, input=b"{}", capture_output=True
    )
    assert (done.returncode, done.stdout) == (0, b"")


def test_powershell_is_told_to_call_the_quoted_path(monkeypatch):
    move_afterwit(monkeypatch, r"C:\Zoë's tools\afterwit.exe")
    monkeypatch.delenv("AFTERWIT_HOME")
    wires = wires_for(config.load(), "gemini", None)
    monkeypatch.setattr("sys.platform", "win32")
    assert wires.hook_line() == r"try { & 'C:\Zoë''s tools\afterwit.exe' hook gemini } catch {}; exit 0"
