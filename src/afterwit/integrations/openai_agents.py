"""For the OpenAI Agents SDK: `await run(chat, agent, input)` in place of `await Runner.run(agent, input)`."""

import json
from typing import Any

from agents import Agent, FunctionTool, ItemHelpers, MaxTurnsExceeded, RunContextWrapper, Runner, RunResult

from afterwit.library.conversation import Conversation, outcome_of
from afterwit.review.tools import Tool

__all__ = ["equip", "run"]


def equip(conversation: Conversation, agent: Agent[Any], *, tools: bool = True) -> Agent[Any]:
    """A copy of the agent, with the conversation's context and tools."""

    async def instructions(context: RunContextWrapper[Any], _: Agent[Any]) -> str:
        return ((await agent.get_system_prompt(context) or "") + await conversation.acontext()).lstrip()

    own = conversation.tools() if tools else []
    return agent.clone(instructions=instructions, tools=[*agent.tools, *map(_function_tool, own)])


async def run(
    conversation: Conversation, agent: Agent[Any], input: Any, *, tools: bool = True, **options: Any
) -> RunResult:
    """`Runner.run` on the equipped agent, reported as a turn. `options` go to `Runner.run`."""
    agent = equip(conversation, agent, tools=tools)
    try:
        result = await Runner.run(agent, input, **options)
    except BaseException as error:
        outcome = outcome_of(error, MaxTurnsExceeded)
        if reached := getattr(error, "run_data", None):
            items = [
                *ItemHelpers.input_to_new_input_list(reached.input),
                *(one.to_input_item() for one in reached.new_items),
            ]
            await conversation.aturn_finished(items, outcome, await agent.get_system_prompt(reached.context_wrapper))
        elif isinstance(input, str | list):
            await conversation.aturn_finished(ItemHelpers.input_to_new_input_list(input), outcome)
        raise
    if not result.interruptions:  # a run that waits for an approval is reported when it is resumed and ends
        await conversation.aturn_finished(
            result.to_input_list(), "ok", await agent.get_system_prompt(result.context_wrapper)
        )
    return result


def _function_tool(tool: Tool) -> FunctionTool:
    async def invoke(_: object, arguments: str) -> str:
        try:
            given = json.loads(arguments or "{}")
        except ValueError:
            given = None
        return await tool.acall(**given) if isinstance(given, dict) else "Refused: the arguments are no JSON object."

    return FunctionTool(tool.name, tool.description, tool.parameters, invoke, strict_json_schema=False)
