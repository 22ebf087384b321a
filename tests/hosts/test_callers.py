"""Copilot and Cursor also run Claude Code's hooks, and each wants its own answers."""

import json

import pytest

from afterwit.hosts import PROGRAMS
from afterwit.hosts.hook import hook_for

COMMAND = {"session_id": "s", "tool_input": {"command": "npm test"}}
CLAUDE = COMMAND | {"hook_event_name": "PreToolUse", "tool_name": "Bash", "transcript_path": "/.claude/s.jsonl"}
COPILOT = COMMAND | {"hook_event_name": "PreToolUse", "tool_name": "Bash", "timestamp": "2026-06-01T09:00:00Z"}
VS_CODE = COPILOT | {"tool_name": "run_in_terminal", "transcript_path": "/GitHub.copilot-chat/transcripts/s.jsonl"}
CURSOR = COMMAND | {
    "hook_event_name": "preToolUse",
    "tool_name": "Shell",
    "cursor_version": "3",
    "workspace_roots": ["/a"],
}
CALLERS = [("copilot", COPILOT), ("copilot", VS_CODE), ("cursor", CURSOR)]


@pytest.mark.parametrize(("host", "payload"), [("claude", CLAUDE), ("claude", CLAUDE | {"timestamp": 1}), *CALLERS])
def test_the_real_caller_is_told(host, payload):
    hook = hook_for("claude", payload)
    assert (hook.host, hook.event(payload).calls) == (host, [("shell", "npm test", "")])


@pytest.mark.parametrize(
    ("host", "result", "status"),
    [
        ("copilot", {"tool_result": {"text_result_for_llm": "Oh\n<shellId: 0 completed with exit code 10>"}}, "failed"),
        ("copilot", {"tool_result": {"text_result_for_llm": "Oh\n<shellId: 0 completed with exit code 0>"}}, "ok"),
        ("copilot", {"tool_response": "Oh"}, "unknown"),
        ("cursor", {"tool_output": '{"output": "Oh", "exitCode": 1}'}, "failed"),
        ("cursor", {"error_message": "Oh", "failure_type": "error"}, "failed"),
    ],
)
def test_a_result_is_read_in_the_hosts_own_form(host, result, status):
    assert PROGRAMS[host].hook.result(result | {"tool_name": "Bash"}) == (status, "Oh")


def test_cursor_is_answered_in_its_own_form_and_never_with_an_allow():
    hook = PROGRAMS["cursor"].hook
    assert hook.event(CURSOR).cwd == "/a"
    assert hook.stop(CURSOR, "No.") == {"permission": "deny", "agent_message": "No.", "user_message": "No."}
    assert hook.answer(CURSOR, "A note.", "") == {"additional_context": "A note."}


def test_cursors_hooks_file_gets_a_version_and_keeps_the_users(cli, home):
    path = home / ".cursor/hooks.json"
    cli("install", "cursor", "--yes")
    installed = json.loads(path.read_text())
    assert installed["version"] == 1 and "hook cursor" in installed["hooks"]["preToolUse"][0]["command"]
    installed["hooks"]["stop"].append({"command": "mine"})
    path.write_text(json.dumps(installed))
    cli("uninstall", "cursor", "--yes")
    left = json.loads(path.read_text())
    assert (left["version"], left["hooks"]["stop"]) == (1, [{"command": "mine"}])


def test_a_bare_install_offers_the_hosts_in_use(cli, home):
    assert "No host was found" in cli("install", "--yes").err
    for folder in (".copilot", ".codex"):
        (home / folder).mkdir()
    offered = cli("install")
    assert "Found Codex and Copilot." in offered.out + offered.err and "needs --yes" in offered.err
    assert len(cli("install", "--yes", "--json").json["changes"]) == 2


def test_our_own_skill_for_another_host_does_not_take_the_name_from_cursor(cli, home):
    cli("install", "codex", "cursor", "--yes")
    assert [path.name for path in (home / ".cursor/skills").iterdir()] == ["reflect"]
