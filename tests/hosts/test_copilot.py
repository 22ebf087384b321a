"""What is peculiar to Copilot's sessions, in its CLI and in VS Code."""

import json

import pytest

from afterwit.attempt import OWN_STOP
from afterwit.hosts import discovery
from afterwit.session import Tokens
from tests.deliver.calling import await_worker
from tests.hosts.transcripts.outline import outline, read_one
from tests.support.friction import recommended
from tests.support.transcripts import EDITORS, START, write_lines


def event(kind, agent=None, /, **data):
    return {"type": kind, "data": data, "agentId": agent}


def ran(id, result, name="bash", agent=None, **arguments):
    result = {"success": True, "result": {"content": result}} if isinstance(result, str) else result
    return [
        event("tool.execution_start", agent, toolCallId=id, toolName=name, arguments=arguments),
        event("tool.execution_complete", agent, toolCallId=id, **result),
    ]


def logged(home, *events):
    return read_one(write_lines(home / "events.jsonl", [event("session.start", sessionId="s"), *events]))


def test_only_what_has_no_source_was_typed(home):
    session = logged(
        home,
        event("system.message", content="A terminal assistant. You are running in non-interactive mode."),
        event("user.message", content="Fix it.", transformedContent="<now>9</now> Fix it."),
        event("user.message", content="Steps of a skill.", source="skill-ship"),
        event("user.message", content="Go on.", isAutopilotContinuation=True),
        event("hook.end", hookType="agentStop", output={"decision": "block", "reason": "Use tabs."}),
        event("user.message", content="Use tabs.", delivery="queued"),
        event("user.message", content="/ship minor"),
        event("abort", reason="user_initiated"),
    )
    assert outline(session) == [
        "user: Fix it.",
        "machine: Steps of a skill.",
        "machine: Go on.",
        "machine: Use tabs.",
        "command: /ship minor",
        "interruption:",
    ]
    assert session.headless


def test_results_are_told_apart_and_a_subagents_are_its_own(home):
    hinted = 'Oh\n<shellId: 0 completed with exit code 1>\n\nTool "bash" succeeded. Additional guidance from hooks:\nx'
    refused = {"success": False, "error": {"message": "Denied by preToolUse hook: No.", "code": "denied"}}
    asked, answered = ran("3", refused, command="rm a")
    said_no = {"kind": "denied-interactively-by-user", "feedback": "Keep it."}
    session = logged(
        home,
        event("user.message", content="Go."),
        *ran("1", hinted, command="npm test"),
        *ran("2", refused, command="npm ci"),
        *[asked, event("permission.completed", toolCallId="3", result=said_no), answered],
        *ran("4", "<command started in background with shellId: s1>", command="make"),
        *ran("5", "No rule\n<shellId: s1 completed with exit code 2>", "read_bash", shellId="s1"),
        event("subagent.started", "a", agentName="scout"),
        *ran("6", "<exited with exit code 0>", agent="a", command="ls"),
    )
    assert outline(session)[1:] == [
        "shell `npm test` failed 1: Oh",
        "shell `npm ci` denied: Denied by preToolUse hook: No.",
        "shell `rm a` rejected: Keep it.",
        "shell `make` failed 2: No rule",
        "other `` ok: No rule",
        "scout > shell `ls` ok 0:",
    ]


@pytest.mark.parametrize("second", [(300, 20), (400, 30)], ids=["since the resume", "since the start"])
def test_input_tokens_come_from_the_shutdowns_however_those_count(home, second):
    def stretch(written, sent, total):
        usage = {"inputTokens": sent, "outputTokens": total}
        return [
            event("assistant.message", content="Done.", outputTokens=written),
            event("session.shutdown", modelMetrics={"m": {"usage": usage}}),
        ]

    assert logged(home, *stretch(10, 100, 10), *stretch(20, *second)).tokens == Tokens(400, 30)


def terminal(id, command, confirmed=1, **data):
    specific = {"kind": "terminal", "commandLine": {"original": command}, **data}
    part = {"kind": "toolInvocationSerialized", "toolCallId": id, "toolId": "run_in_terminal"}
    return part | {"isConfirmed": {"type": confirmed}, "toolSpecificData": specific}


@pytest.mark.parametrize("form", ["changes", "document"])
def test_a_chat_in_vs_code_is_read_with_its_folder_and_its_results(home, form):
    printed = {"text": "\x1b[31mNo rule\x1b[0m\r\n"}
    response = [
        {"kind": "thinking", "value": "PRIVATE"},
        {"value": "Trying "},
        {"value": "it."},
        terminal("1", "make", 4, terminalCommandState={"exitCode": 2}, terminalCommandOutput=printed),
        terminal("2", "rm a", 5),
        terminal("3", "ls"),
        {"kind": "toolInvocationSerialized", "toolCallId": "4", "toolId": "copilot_replaceString", "resultError": "No"},
    ]
    edit = {"id": "4__vscode-1", "name": "replace_string_in_file", "arguments": '{"filePath": "a.go"}'}
    result = {"metadata": {"toolCallRounds": [{"toolCalls": [edit]}], "promptTokens": 9, "outputTokens": 2}}
    request = {"requestId": "r", "timestamp": START * 1000, "message": {"text": "Fix it."}, "response": []}
    state = {"version": 3, "creationDate": int(START * 1000), "sessionId": "s", "requests": []}
    folder = home / EDITORS / "Code/User/workspaceStorage/1a"
    write_lines(folder / "workspace.json", [{"folder": "file:///c%3A/my%20shop"}])
    write_lines(folder / "chatSessions/unused.jsonl", [{"kind": 0, "v": state}])
    changes = [
        {"kind": 0, "v": state},
        {"kind": 2, "k": ["requests"], "v": [request]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": [*response[:3], terminal("1", "make")]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": response[3:], "i": 3},
        {"kind": 1, "k": ["requests", 0, "result"], "v": result},
    ]
    if form == "changes":
        write_lines(folder / "chatSessions/s.jsonl", changes)
    else:
        whole = state | {"requests": [request | {"response": response, "result": result}]}
        (folder / "chatSessions/s.json").write_text(json.dumps(whole, indent=2))
    assert [(source.id, source.cwd) for source in discovery.of_host("copilot")] == [("s", "c:/my shop")]
    session = read_one(folder)
    assert outline(session) == [
        "user: Fix it.",
        "assistant: Trying it.",
        "shell `make` failed 2: No rule",
        "shell `rm a` rejected:",
        "shell `ls` unknown:",
        "edit `a.go` failed: No",
    ]
    assert (session.started, session.tokens, next(session.calls()).escalated) == (START, Tokens(9, 2), True)


@pytest.mark.hosts
def test_on_the_real_cli_a_repeated_failure_becomes_a_rule_and_then_a_guard_that_stops_it(lab):
    def turn():
        requests = lab.ask("copilot", "Run the tests.")
        await_worker()
        return requests

    lab.afterwit("install", "copilot", "--yes")
    before = turn()
    turn(), turn()
    (finding,) = recommended(lab.afterwit("reflect"))
    lesson = json.dumps(finding["proposal"]["text"], ensure_ascii=False).strip('"')
    assert "pnpm" in lesson and lesson not in before[0]
    lab.afterwit("apply", finding["id"], "--yes")
    assert lesson in turn()[0]

    lab.afterwit("undo")
    (finding,) = recommended(lab.afterwit("reflect"))
    lab.afterwit("apply", finding["id"], "--guard", "--yes")
    (lab.bin / "npm").write_text(f"#!/bin/sh\ntouch {lab.home}/ran\n")
    last = turn()[-1]
    assert OWN_STOP in last and "12 passed" in last and not (lab.home / "ran").exists()
    assert [lesson["stopped"] for lesson in lab.afterwit("impact")["lessons"] if lesson["stopped"]] == [1]


def test_a_fork_in_vs_code_leaves_what_it_copied_to_its_original(home):
    def request(text, time, ended):
        return {"message": {"text": text}, "timestamp": time, "modelState": {"value": 1, "completedAt": ended}}

    now = int(START * 1000)
    requests = [request("One.", now, now), request("Two.", now + 1, now + 1), request("Own.", now + 2, now + 900)]
    path = write_lines(home / "fork.json", [{"sessionId": "f", "creationDate": now, "requests": requests}])
    assert (outline(read_one(path)), read_one(path).inherited) == (["user: Own."], 2)


def test_on_a_remote_machine_vs_code_may_keep_only_the_transcript_for_its_hooks(home):
    storage = home / ".vscode-server/data/User/workspaceStorage/9f"
    write_lines(storage / "workspace.json", [{"folder": "vscode-remote://ssh-remote%2Bbox/work/shop"}])
    events = [event("session.start", sessionId="s"), event("user.message", content="Go.")]
    write_lines(storage / "GitHub.copilot-chat/transcripts/s.jsonl", events)
    assert [(source.id, source.cwd) for source in discovery.of_host("copilot")] == [("s", "/work/shop")]
