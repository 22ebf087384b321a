"""How a call ended, who stopped it, and what it cost."""

import json

import pytest

from afterwit.session import Tokens
from tests.hosts.transcripts.outline import edited, read_one
from tests.support.transcripts import says, shell, tool, user, write_session

REASON = "Use pnpm here."


def only_call(path):
    (call,) = read_one(path).calls()
    return call


def respelt(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path


@pytest.mark.parametrize(
    ("host", "name", "error", "status"),
    [
        ("claude", "Bash", f"PreToolUse:Bash hook error: {REASON}", "denied"),
        ("gemini", "run_shell_command", f"Tool execution blocked: {REASON}", "denied"),
        ("pi", "bash", REASON, "denied"),
        ("pi", "bash", "Command timed out after 5 seconds", "failed"),
        ("pi", "read", "No such file", "failed"),
        ("opencode", "shell", REASON, "denied"),
        ("opencode", "shell", "spawn /bin/zsh ENOENT", "failed"),
        ("opencode", "edit", "Permission denied: edit", "denied"),
        ("opencode", "shell", "This non-interactive run cannot ask the user for permission.", "denied"),
        ("opencode", "shell", "The user rejected permission to use this specific tool call.", "rejected"),
    ],
)
def test_a_hooks_or_a_rules_refusal_is_a_denial_that_keeps_its_reason(home, host, name, error, status):
    call = only_call(write_session(home, host, [tool(name, {"command": "npm test"}, error, failed=True)]))
    assert (call.status, call.output) == (status, error)


def test_a_command_that_a_hook_kept_codex_from_running_did_not_fail(home):
    blocked = f"Command blocked by PreToolUse hook: {REASON * 40} Command: npm test"
    call = only_call(write_session(home, "codex", [tool("exec_command", {"cmd": "npm test"}, blocked)]))
    assert (call.status, call.output) == ("denied", blocked)


def test_what_a_command_printed_is_taken_out_of_codexs_report_of_a_sandbox(home):
    printed = 'fatal: "a.lock": Operation not permitted\nsee above\n'
    stream = f"StreamOutput {{ text: {json.dumps(printed)}, truncated_after_lines: None }}"
    denial = f"Codex(Sandbox(Denied {{ output: Output {{ stderr: {stream}, aggregated_output: {stream} }} }}))"
    report = f"exec_command failed for `git add .`: CreateProcess {{ message: {json.dumps(denial)} }}"
    call = only_call(write_session(home, "codex", [tool("exec_command", {"cmd": "git add ."}, report)]))
    assert (call.status, call.output) == ("failed", printed)


def test_an_approval_that_codex_could_not_ask_for_is_a_denial(home):
    refusal = 'CreateProcess { message: "Rejected(\\"approval request failed\\")" }'
    path = write_session(home, "codex", [tool("exec_command", {"cmd": "rm -r y"}, refusal, failed=True)], id="s")
    item = {"type": "CommandExecution", "id": "call_s_0", "status": "failed"}
    ended = {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}
    assert only_call(edited(path, lambda *records: [*records[:3], ended, *records[3:]])).status == "denied"


@pytest.mark.parametrize(
    ("marks", "status", "escalated"),
    [
        ({"toolDenialKind": "user-rejected", "permissionDecision": {"source": "config"}}, "denied", False),
        ({"toolDenialKind": "user-rejected", "permissionDecision": {"source": "user_reject"}}, "rejected", False),
        ({"permissionDecision": {"source": "user_temporary"}}, "failed", True),
        ({"permissionDecision": {"source": "user_permanent", "reasonType": "rule"}}, "failed", False),
    ],
)
def test_claude_says_whether_the_person_decided(home, marks, status, escalated):
    path = write_session(home, "claude", [tool("Bash", {"command": "mkdir y"}, "It cannot be.", failed=True)])
    call = only_call(edited(path, lambda asked, result: [asked, result | marks]))
    assert (call.status, call.escalated) == (status, escalated)


@pytest.mark.parametrize(
    ("host", "end", "added"),
    [("gemini", "PGID: 7", "\\n\\n<hook_context>A hint.</hook_context>"), ("pi", "with code 1", "\\nA hint.")],
)
def test_what_a_hook_adds_to_a_result_does_not_hide_the_failure(home, host, end, added):
    call = only_call(respelt(write_session(home, host, [shell("npm test", "Broken", 1)]), end, end + added))
    assert (call.status, call.exit_code, call.output) == ("failed", 1, "Broken")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (says("Started."), ("unknown", "")),
        (tool("TaskOutput", {"task_id": "b1"}, "<exit_code>2</exit_code>\n<output>Oh</output>"), ("failed", "Oh")),
        (tool("TaskOutput", {"task_id": "b2"}, "<exit_code>2</exit_code>"), ("unknown", "")),
        (user("<task-notification><task-id>b1</task-id><summary>(exit code 0)</summary>"), ("ok", "")),
    ],
)
def test_a_command_in_the_background_has_no_result_until_one_comes(home, later, expected):
    steps = [shell("make", "Command running in background with ID: b1. Output is being written to: /tmp/b1"), later]
    call = next(read_one(write_session(home, "claude", steps)).calls())
    assert (call.status, call.output) == expected


@pytest.mark.parametrize(
    ("host", "name", "arguments"),
    [
        ("claude", "Edit", {"file_path": "a.go", "old_string": "\tx := 1\n  y"}),
        ("opencode", "edit", {"filePath": "a.go", "oldString": "\tx := 1\n  y"}),
        ("pi", "edit", {"path": "a.go", "edits": [{"oldText": "\tx := 1\n  y"}]}),
        ("codex", "apply_patch", {"input": "*** Begin Patch\n*** Update File: a.go\n@@\n \tx := 1\n+z\n-  y\n*** End"}),
    ],
)
def test_an_edit_keeps_the_start_of_what_it_replaces(home, host, name, arguments):
    call = only_call(write_session(home, host, [tool(name, arguments, "Done")]))
    assert (call.subject, call.detail) == ("a.go", "\tx := 1\n  y")


@pytest.mark.parametrize("host", ["claude", "codex", "opencode", "gemini", "pi", "atif", "chat"])
@pytest.mark.parametrize("name", ["read", "grep"])
def test_a_result_that_is_not_kept_still_costs_its_tokens(home, host, name):
    call = only_call(write_session(home, host, [tool(name, {"path": "a"}, '"x"\n' * 50_000)]))
    assert 50_000 <= call.tokens < 50_020
    assert len(call.output) < 2100


def test_gemini_keeps_reasoning_apart_from_output(home):
    path = respelt(write_session(home, "gemini", [says("Done.")]), '"cached": 0', '"cached": 0, "thoughts": 850')
    assert read_one(path).tokens == Tokens(1000, 40, reasoning=850)


@pytest.mark.parametrize(("total", "reasoning"), [(180, 30), (150, 0)])
def test_opencodes_total_says_whether_its_output_holds_the_reasoning(home, total, reasoning):
    message = {"role": "assistant", "tokens": {"total": total, "input": 100, "output": 50, "reasoning": 30}}
    export = {"info": {"id": "s"}, "messages": [{"info": message, "parts": [{"type": "text", "text": "Done."}]}]}
    (home / "export.json").write_text(json.dumps(export))
    assert read_one(home / "export.json").tokens == Tokens(100, 50, reasoning=reasoning)


def test_an_atif_result_may_carry_its_own_error_flag(home):
    path = write_session(home, "atif", [tool("Read", {"path": "a"}, "Too large")])
    flagged = respelt(path, '"content": "Too large"', '"content": "Too large", "extra": {"tool_result_is_error": true}')
    assert only_call(flagged).status == "failed"
