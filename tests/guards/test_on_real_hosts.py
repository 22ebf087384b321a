"""Guards, hints and the check before a turn ends, with the real agent programs."""

import json
import os
from pathlib import Path

import pytest

import afterwit
from afterwit import config
from afterwit.attempt import OWN_HINT, OWN_REMINDER, OWN_STOP, STOPPED
from afterwit.hosts.reading import sessions_under
from afterwit.session import Message
from tests.deliver.calling import await_worker
from tests.support.guards import write_guards
from tests.support.lab import wait_until
from tests.support.lab.settings import COMMANDS
from tests.support.lab.terminal import Terminal
from tests.support.lessons import Work

pytestmark = pytest.mark.hosts

PROGRAMS = ["claude", "codex", "opencode", "opencode2", "gemini", "pi", "copilot"]
GUARDS = """
[guards.deploy]
reason = "Ask Horatio first."
commands = ["pnpm test"]
has = ["--deploy"]

[guards.frozen]
reason = "That folder is frozen."
paths = ["frozen/*"]

[guards.lint]
reason = "Run the linter."
before_done = true
commands = ["pnpm lint"]
"""
FLAGS = {
    "claude": "--permission-mode acceptEdits",
    "codex": "--dangerously-bypass-hook-trust --sandbox workspace-write",
    "gemini": "--approval-mode auto_edit",
}
ASKS = {"claude": "requires approval", "gemini": "denied by policy"}  # the others ask only if set to, and pi never


def write(program, path):
    patch = json.dumps(f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch")
    return {
        "claude": {"tool": "Write", "args": {"file_path": str(path), "content": "x"}},
        "codex": {"tool": "exec", "args": f"text(await tools.apply_patch({patch}))"},
        "opencode": {"tool": "write", "args": {"filePath": str(path), "content": "x"}},
        "copilot": {"tool": "create", "args": {"path": str(path), "file_text": "x"}},
        "gemini": {"tool": "write_file", "args": {"file_path": str(path), "content": "x"}},
    }.get(program, {"tool": "write", "args": {"path": str(path), "content": "x"}})


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_reason_a_hint_and_a_reminder_reach_the_model_and_the_host_outlives_afterwit(lab, program):
    Work(lab.home, lab.project, None).play("x")
    write_guards(GUARDS)
    lab.afterwit("install", program.removesuffix("2"), "--yes")
    lab.afterwit("reflect")
    (lab.bin / "npm").write_text("#!/bin/sh\necho 'npm error Missing script: \"test\"' >&2\nexit 1\n")
    (lab.bin / "pnpm").write_text(f'#!/bin/sh\necho "$@" >> {lab.project}/ran\n')
    steps = [{"shell": line} for line in ("pnpm test --deploy", "npm test", "pnpm lint", "echo x > frozen/a.txt")]
    (lab.project / "frozen").mkdir()
    (lab.project / "linked").symlink_to("frozen")
    steps += [write(program, lab.project / name) for name in ("frozen/a.txt", "linked/a.txt", "b.txt")]
    lab.script(
        [
            {"when": OWN_REMINDER, "steps": [{"say": "Linted."}]},
            {"when": "Ship it", "steps": [*steps, {"say": "Done."}]},
            {"when": "Try again", "steps": [steps[0], {"say": "Done."}]},
        ]
    )
    said = "\n".join(lab.ask(program, "Ship it.", flags=FLAGS.get(program, "")))
    await_worker()
    assert f"{OWN_STOP} Ask Horatio first." in said and f"{OWN_STOP} That folder is frozen." in said
    assert f"{OWN_HINT} Use `pnpm test`" in said
    assert [(lab.project / name).exists() for name in ("frozen/a.txt", "b.txt")] == [False, True]
    ran = lab.project / "ran"
    if program in ASKS:  # a call that the hook let pass still meets the person's own prompt
        assert ASKS[program] in said and not ran.exists()
    else:
        assert ran.read_text() == "lint\n"
    assert f"{OWN_REMINDER} Run the linter." in said

    [session] = [one for one in sessions_under(lab.home) if any("deploy" in call.subject for call in one.calls())]
    assert sum(call.tool.startswith(STOPPED) for call in session.calls()) == 4
    assert not any(OWN_HINT in call.output for call in session.calls())
    assert [one.text for one in session.events if isinstance(one, Message) and one.role == "user"] == ["Ship it."]

    for path in lab.home.rglob("*"):
        if path.name in ("settings.json", "hooks.json", "afterwit.json", "afterwit.js", "afterwit.ts"):
            gone = path.read_text().replace("bin/afterwit", "bin/gone")
            path.write_text(gone.replace(str(Path(afterwit.__file__).parent), str(config.state_folder() / "gone")))
    lab.ask(program, "Try again.", flags=FLAGS.get(program, ""))
    assert "--deploy" in ran.read_text()


@pytest.mark.parametrize("program", ["codex", "opencode", "opencode2", "copilot"])
def test_a_call_that_no_guard_stops_still_needs_the_permission_that_the_person_set(lab, program):
    (lab.home / ".codex/rules").mkdir()
    (lab.home / ".codex/rules/own.rules").write_text('prefix_rule(pattern = ["pnpm", "lint"], decision = "prompt")\n')
    (lab.project / "opencode.json").write_text('{"permission": {"bash": {"pnpm lint": "ask"}}}')
    (lab.bin / "pnpm").write_text(f'#!/bin/sh\necho "$@" >> {lab.project}/ran\n')
    steps = [{"shell": line} for line in ("pnpm test --deploy", "pnpm test", "pnpm lint")]
    lab.script([{"when": "Ship it", "steps": [*steps, {"say": "Done."}]}])
    write_guards(GUARDS)
    lab.afterwit("install", program.removesuffix("2"), "--yes")
    start = "copilot --allow-tool 'shell(pnpm test)'" if program == "copilot" else COMMANDS[program][0]
    lab.run(f"{start} {FLAGS.get(program, '')}", stdin="Ship it.", check=False)
    await_worker()
    assert "Ask Horatio first." in json.dumps(lab.requests())
    assert (lab.project / "ran").read_text() == "test\n"


@pytest.mark.parametrize("program", [one for one in PROGRAMS if one != "pi"])  # which has none
def test_a_subagent_is_guarded_too_and_its_edit_makes_a_check_due(lab, program):
    folders = {"claude": lab.project / ".claude", "gemini": lab.home / ".gemini"}
    (agents := folders.get(program, lab.project / ".opencode") / "agents").mkdir(parents=True)
    mode = "" if program in folders else "mode: subagent\n"
    (agents / "tester.md").write_text(f"---\nname: tester\ndescription: Runs tests\n{mode}---\nRun tests.\n")
    wait = [{"tool": "wait_agent", "args": {"timeout_ms": 120_000}}] if program == "codex" else []
    task = {"agent_type": "general-purpose", "name": "ship", "description": "Ship", "prompt": "Ship it."}
    edit = write(program, lab.project / "b.txt")
    delegate = {"tool": "task", "args": task} if program == "copilot" else {"subagent": "Ship it."}
    lab.script(
        [
            {"when": OWN_REMINDER, "steps": [{"say": "Linted."}]},
            {"when": "Delegate", "steps": [delegate, *wait, {"say": "Done."}]},
            {"when": "Ship it", "steps": [{"shell": "pnpm test --deploy"}, edit, {"say": "Done."}]},
        ]
    )
    write_guards(GUARDS)
    lab.afterwit("install", program.removesuffix("2"), "--yes")
    said = "\n".join(lab.ask(program, "Delegate the work.", flags=FLAGS.get(program, "")))
    await_worker()
    assert "Ask Horatio first." in said and f"{OWN_REMINDER} Run the linter." in said


@pytest.mark.skipif(not os.environ.get("AFTERWIT_TEST_EVERY_HOST"), reason="slow: set AFTERWIT_TEST_EVERY_HOST=1")
def test_at_its_terminal_opencode_1_is_reminded_of_a_check(lab):
    lab.script([{"when": "Ship it", "steps": [write("opencode", lab.project / "b.txt"), {"say": "Done."}]}])
    write_guards(GUARDS)
    lab.afterwit("install", "opencode", "--yes")
    terminal = Terminal(lab, "opencode")
    terminal.await_text("1 MCP")
    terminal.enter("Ship it.")
    wait_until(lambda: OWN_REMINDER in json.dumps(lab.requests()), "the reminder reaches the model")
