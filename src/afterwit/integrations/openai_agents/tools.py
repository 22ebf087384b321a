"""Puts a conversation's guards and hints round each kind of tool that the OpenAI Agents SDK runs on this machine."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from agents import (
    ApplyPatchTool,
    FunctionTool,
    LocalShellTool,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolOutputGuardrail,
)
from agents.editor import ApplyPatchOperation, ApplyPatchResult

from afterwit.library.conversation import Conversation

_EDITS = ("create_file", "update_file", "delete_file")


def watched_tool(conversation: Conversation, tool: Any) -> Any:
    """A copy of the tool. One that its provider runs cannot be watched, and stays as it is."""
    twin = copy.copy(tool)
    if isinstance(tool, FunctionTool):
        _add_guardrails(conversation, twin)
    elif isinstance(tool, ShellTool | LocalShellTool) and tool.executor:
        twin.executor = partial(_execute, conversation, tool.executor)
    elif isinstance(tool, ApplyPatchTool):
        twin.editor = SimpleNamespace(**{name: partial(_edit, conversation, tool.editor, name) for name in _EDITS})
    else:
        return tool
    return twin


def _add_guardrails(conversation: Conversation, tool: FunctionTool) -> None:
    """Guardrails leave the tool's approval, timeout and handling of errors as they are."""

    def replacing(text: str) -> ToolGuardrailFunctionOutput:
        return ToolGuardrailFunctionOutput.reject_content(text) if text else ToolGuardrailFunctionOutput.allow()

    async def guard(data: Any) -> ToolGuardrailFunctionOutput:
        reason = await conversation.abefore_call(tool.name, data.context.tool_arguments)
        return replacing(reason and f"Error: {reason}")  # the SDK has no other way to say that a call failed

    async def hint(data: Any) -> ToolGuardrailFunctionOutput:
        result = data.output if isinstance(data.output, str | dict) else ""
        added = await conversation.aafter_call(tool.name, data.context.tool_arguments, result)
        return replacing(added and f"{result}{added}")

    tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), ToolInputGuardrail(guard)]
    tool.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), ToolOutputGuardrail(hint)]


async def _execute(conversation: Conversation, executor: Callable[[Any], Any], request: Any) -> Any:
    action = request.data.action
    arguments = {name: getattr(action, name, None) for name in ("commands", "command", "working_directory")}
    if reason := await conversation.abefore_call("shell", arguments):
        return f"Error: {reason}"
    result = await _awaited(executor(request))
    if isinstance(result, str):
        return result + await conversation.aafter_call("shell", arguments, result)
    if not (
        isinstance(result, ShellResult)
        and result.output
        and all(isinstance(one, ShellCommandOutput) for one in result.output)
    ):
        await conversation.aafter_call("shell", arguments, "")
        return result
    output = "\n".join(text for one in result.output for text in (one.stdout, one.stderr))
    has_failed = any(one.exit_code or one.status == "timeout" for one in result.output)
    result.output[-1].stderr += await conversation.aafter_call(
        "shell", arguments, {"output": output, "exit_code": int(has_failed)}
    )
    return result


async def _edit(conversation: Conversation, editor: Any, name: str, operation: ApplyPatchOperation) -> Any:
    moved = f"*** Move to: {operation.move_to}\n" if getattr(operation, "move_to", None) else ""
    arguments = {"patch": f"*** Update File: {operation.path}\n{moved}{operation.diff or ''}"}
    if reason := await conversation.abefore_call("apply_patch", arguments):
        return ApplyPatchResult("failed", reason)
    result = await _awaited(getattr(editor, name)(operation))
    await conversation.aafter_call("apply_patch", arguments, "", failed=getattr(result, "status", "") == "failed")
    return result


async def _awaited(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result
