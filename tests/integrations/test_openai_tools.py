"""Guards round the tools of the OpenAI Agents SDK that are no functions."""

import asyncio
import json
from types import SimpleNamespace

import agents
import pytest
from openai.types import responses

from afterwit.integrations import openai_agents
from tests.support.chats import shell, turn
from tests.support.guards import LINT_FIRST, NO_FORCE, write_guards
from tests.support.lessons import FAILS, WORKS

agents.set_tracing_disabled(True)


class Scripted(agents.Model):
    def __init__(self, *items):
        self.items, self.read = list(items), ""

    async def get_response(self, system_instructions, input, *_, **__):
        self.read = json.dumps(input, default=str)
        text = responses.ResponseOutputText(text="Done.", type="output_text", annotations=[])
        done = responses.ResponseOutputMessage(
            id="m", role="assistant", status="completed", type="message", content=[text]
        )
        return agents.ModelResponse([self.items.pop(0) if self.items else done], agents.Usage(), None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


def shell_call(line):
    fields = {"id": line, "call_id": line, "status": "completed"}
    return responses.ResponseFunctionShellToolCall(type="shell_call", action={"commands": [line]}, **fields)


def local_shell_call(line):
    action = {"type": "exec", "command": line.split(), "env": {}}
    fields = {"id": line, "call_id": line, "status": "completed"}
    return responses.response_output_item.LocalShellCall(type="local_shell_call", action=action, **fields)


def patch_call(path):
    operation = {"type": "create_file", "path": path, "diff": "+x\n"}
    fields = {"id": path, "call_id": path, "status": "completed"}
    return responses.ResponseApplyPatchToolCall(type="apply_patch_call", operation=operation, **fields)


def run(chat, tool, *calls):
    model = Scripted(*calls)
    asyncio.run(openai_agents.run(chat, agents.Agent("a", model=model, tools=[tool]), "Go."))
    return model.read


@pytest.mark.parametrize(("kind", "call"), [(agents.ShellTool, shell_call), (agents.LocalShellTool, local_shell_call)])
def test_a_banned_command_is_not_executed(chat, kind, call):
    write_guards(NO_FORCE)
    ran = []
    tool = kind(executor=lambda request: ran.append(request.data.call_id) or "ok")
    assert "Never force a push." in run(chat, tool, call("git push --force"), call("git push"))
    assert ran == ["git push"]


def test_a_shells_failure_is_hinted(chat, reflector, cli):
    reflector.conversation("earlier").turn_finished(turn("Fix it.", shell(*FAILS), shell(*WORKS)))
    cli("reflect", "--sessions")
    failure = agents.ShellCommandOutput(stderr=FAILS[1], outcome=agents.ShellCallOutcome("exit", 1))
    tool = agents.ShellTool(executor=lambda _: agents.ShellResult([failure]))
    assert "`pnpm test`" in run(chat, tool, shell_call(FAILS[0]))


def test_a_patch_meets_bans_and_makes_a_check_due(chat):
    write_guards(f'{LINT_FIRST}[guards.frozen]\nreason = "It is frozen."\npaths = ["old/*"]\n')
    made = []
    editor = SimpleNamespace(create_file=lambda one: made.append(one.path), update_file=None, delete_file=None)
    read = run(chat, agents.ApplyPatchTool(editor), patch_call("old/a.py"), patch_call("a.py"))
    assert made == ["a.py"] and "It is frozen." in read and "Run ruff check." in read


def test_an_equipped_agent_is_guarded_as_a_tool(chat):
    write_guards(NO_FORCE)
    inner = Scripted(shell_call("git push --force"))
    helper = agents.Agent("helper", model=inner, tools=[agents.ShellTool(executor=lambda _: "pushed")])
    asking = responses.ResponseFunctionToolCall(
        type="function_call", call_id="c", name="ask", arguments='{"input": "Go."}'
    )
    run(chat, openai_agents.equip(chat, helper).as_tool("ask", "Asks."), asking)
    assert "Never force a push." in inner.read
