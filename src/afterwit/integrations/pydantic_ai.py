"""For pydantic-ai: `agent.run(prompt, capabilities=[Reflection(chat)])`."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

from pydantic_ai import (
    AgentRunResult,
    CallToolsNode,
    DeferredToolRequests,
    FunctionToolset,
    RunContext,
    Tool,
    ToolFailed,
    UsageLimitExceeded,
)
from pydantic_ai import messages as parts
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailedError, ToolRetryError
from pydantic_graph import End

from afterwit.library.conversation import Conversation, outcome_of

__all__ = ["Reflection"]

REQUESTS_FOR_A_CHECK = 2  # one to run it, and one to answer


@dataclass
class Reflection(AbstractCapability[Any]):
    """Gives a run the conversation's context, tools, guards and hints, and reports the run as a turn."""

    conversation: Conversation
    _: KW_ONLY
    tools: bool = True
    _history: list[parts.ModelMessage] = field(default_factory=list, init=False, repr=False)
    _iterations: int = field(default=0, init=False, repr=False)  # counted as they happen: history may be compacted

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return type(self)(self.conversation, tools=self.tools)

    async def before_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        self._history = ctx.messages  # the list that goes on growing; a run that fails returns none
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, response: parts.ModelResponse
    ) -> parts.ModelResponse:
        self._iterations += bool(response.tool_calls)
        return response

    def get_instructions(self) -> Callable[[], Awaitable[str]]:
        async def context() -> str:
            return (await self.conversation.acontext()).lstrip()

        return context

    def get_toolset(self) -> FunctionToolset[Any]:
        own = self.conversation.tools() if self.tools else []
        return FunctionToolset([Tool.from_schema(one.acall, one.name, one.description, one.parameters) for one in own])

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: parts.ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        asked = call.tool_name, call.args_as_dict()
        if reason := await self.conversation.abefore_call(*asked):
            raise ToolFailed(reason)
        try:
            result = await handler(args)
        except (ToolRetryError, ToolFailedError) as error:
            part = error.tool_retry if isinstance(error, ToolRetryError) else error.tool_failed
            if isinstance(part.content, str):
                part.content += await self.conversation.aafter_call(*asked, part.content, failed=True)
            raise
        can_hold_a_hint = isinstance(result, str | dict)
        hint = await self.conversation.aafter_call(*asked, result if can_hold_a_hint else "")
        if not (hint and can_hold_a_hint):
            return result
        return result + hint if isinstance(result, str) else result | {"hint": hint.strip()}

    async def after_node_run(self, ctx: RunContext[Any], *, node: Any, result: Any) -> Any:
        is_ending = isinstance(node, CallToolsNode) and isinstance(result, End)  # `run_stream` ends on another node
        is_ending = is_ending and not isinstance(result.data.output, DeferredToolRequests)
        limit = ctx.usage_limits and ctx.usage_limits.request_limit
        if is_ending and (not limit or ctx.usage.requests + REQUESTS_FOR_A_CHECK <= limit):
            ctx.enqueue(*filter(None, [await self.conversation.abefore_end()]), priority="when_idle")
        return result

    async def wrap_run(
        self, ctx: RunContext[Any], *, handler: Callable[[], Awaitable[AgentRunResult[Any]]]
    ) -> AgentRunResult[Any]:
        try:
            result = await handler()
        except BaseException as error:
            await self._report(self._history, error)
            raise
        await self._report(result.all_messages(), None)
        return result

    async def _report(self, history: Sequence[parts.ModelMessage], error: BaseException | None) -> None:
        requests = [message for message in history if isinstance(message, parts.ModelRequest)]
        system = [part.content for one in requests for part in one.parts if isinstance(part, parts.SystemPromptPart)]
        system += [one.instructions for one in requests if one.instructions][-1:]
        messages = [message for one in history for message in _as_dicts(one)]
        outcome = outcome_of(error, UsageLimitExceeded)
        await self.conversation.aturn_finished(messages, outcome, "\n\n".join(system), self._iterations)


def _as_dicts(message: parts.ModelMessage) -> Iterator[dict[str, Any]]:
    if isinstance(message, parts.ModelResponse):
        calls = [
            {"id": call.tool_call_id, "function": {"name": call.tool_name, "arguments": call.args_as_json_str()}}
            for call in message.tool_calls
        ]
        yield {"role": "assistant", "content": message.text, "tool_calls": calls, "model": message.model_name}
        return
    for part in message.parts:
        if isinstance(part, parts.UserPromptPart):
            pieces = [part.content] if isinstance(part.content, str) else part.content
            yield {"role": "user", "content": "\n".join(piece for piece in pieces if isinstance(piece, str))}
        elif isinstance(part, parts.ToolReturnPart):
            result = {"role": "tool", "tool_call_id": part.tool_call_id, "content": part.model_response_str()}
            yield {**result, "is_error": part.outcome != "success"}
