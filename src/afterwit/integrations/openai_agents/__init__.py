"""For the OpenAI Agents SDK: `await run(chat, agent, input)` in place of `await Runner.run(agent, input)`."""

import copy
import json
from dataclasses import replace
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    Handoff,
    ItemHelpers,
    MaxTurnsExceeded,
    RunContextWrapper,
    Runner,
    RunResult,
)
from agents.items import InputItem

from afterwit.integrations.openai_agents.tools import watched_tool
from afterwit.library.conversation import Conversation, outcome_of
from afterwit.review.tools import Tool

__all__ = ["equip", "run"]


_ORIGINAL = "afterwit_original"  # on a copy: the agent that it was made from


def equip(conversation: Conversation, agent: Agent[Any], *, tools: bool = True) -> Agent[Any]:
    """A copy of the agent, and of each that it can hand off to, with the conversation's context, tools and guards."""
    own = [_function_tool(tool) for tool in conversation.tools()] if tools else []
    copies: dict[int, tuple[Agent[Any], Agent[Any]]] = {}  # handoffs can lead back to where they began

    def equipped(given: Agent[Any]) -> Agent[Any]:
        # Callers start the next turn with `result.last_agent`, which is a copy, perhaps of another conversation.
        original: Agent[Any] = getattr(given, _ORIGINAL, given)

        async def instructions(context: RunContextWrapper[Any], _: Agent[Any]) -> str:
            return ((await original.get_system_prompt(context) or "") + await conversation.acontext()).lstrip()

        if id(original) not in copies:
            watched = [watched_tool(conversation, one) for one in original.tools]
            twin = original.clone(instructions=instructions, tools=[*watched, *own])
            setattr(twin, _ORIGINAL, original)
            copies[id(original)] = original, twin
            twin.handoffs = [equipped(one) if isinstance(one, Agent) else redirected(one) for one in original.handoffs]
        return copies[id(original)][1]

    def redirected(handoff: Handoff[Any, Any]) -> Handoff[Any, Any]:
        async def invoke(context: RunContextWrapper[Any], arguments: str) -> Agent[Any]:
            return equipped(await handoff.on_invoke_handoff(context, arguments))

        twin = copy.copy(handoff)
        twin.on_invoke_handoff = invoke
        return twin

    return equipped(agent)


async def run(
    conversation: Conversation, agent: Agent[Any], input: Any, *, tools: bool = True, **options: Any
) -> RunResult:
    """`Runner.run` on the equipped agent, reported as a turn. `options` go to `Runner.run`."""
    agent = equip(conversation, agent, tools=tools)
    try:
        result = await Runner.run(agent, input, **options)
        if not result.interruptions and (reminder := await conversation.abefore_end()):
            result = await _once_more(result, reminder, options)
    except BaseException as error:
        outcome = outcome_of(error, MaxTurnsExceeded)
        if reached := getattr(error, "run_data", None):
            items = [
                *ItemHelpers.input_to_new_input_list(reached.input),
                *(one.to_input_item() for one in reached.new_items),
            ]
            await conversation.aturn_finished(
                items, outcome, await reached.last_agent.get_system_prompt(reached.context_wrapper)
            )
        elif isinstance(input, str | list):
            await conversation.aturn_finished(ItemHelpers.input_to_new_input_list(input), outcome)
        raise
    if not result.interruptions:  # a run that waits for an approval is reported when it is resumed and ends
        await conversation.aturn_finished(
            result.to_input_list(), "ok", await result.last_agent.get_system_prompt(result.context_wrapper)
        )
    return result


async def _once_more(first: RunResult, reminder: str, options: dict[str, Any]) -> RunResult:
    """The SDK cannot reopen a run that has ended, so a second one follows. Its result stands for both."""
    message: Any = {"role": "user", "content": reminder}
    is_chained = options.get("previous_response_id") or options.get("auto_previous_response_id")
    is_remembered = is_chained or options.get("conversation_id") or options.get("session") is not None
    options = options | ({"previous_response_id": first.last_response_id} if is_chained else {})
    if config := options.get("run_config"):  # input guardrails judge what people send
        options["run_config"] = (dict if isinstance(config, dict) else replace)(config, input_guardrails=None)
    agent = first.last_agent  # our own copy
    guardrails, agent.input_guardrails = agent.input_guardrails, []
    try:
        second = await Runner.run(agent, [*([] if is_remembered else first.to_input_list()), message], **options)
    except MaxTurnsExceeded:
        return first
    finally:
        agent.input_guardrails = guardrails
    second.context_wrapper.usage.add(first.context_wrapper.usage)
    if not second.interruptions:  # otherwise it is resumed from what it holds
        second.input, second.input_guardrail_results = first.input, first.input_guardrail_results
        second.new_items = [*first.new_items, InputItem(agent, message), *second.new_items]
        second.raw_responses = [*first.raw_responses, *second.raw_responses]
    return second


def _parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return None


def _function_tool(tool: Tool) -> FunctionTool:
    async def invoke(_: object, arguments: str) -> str:
        given = _parsed(arguments)
        return await tool.acall(**given) if isinstance(given, dict) else "Refused: the arguments are no JSON object."

    return FunctionTool(tool.name, tool.description, tool.parameters, invoke, strict_json_schema=False)
