"""For LangChain: `create_agent(..., middleware=[Reflection(chat)])`. For a bare LangGraph: `tools` and `to_dicts`."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest, hook_config
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.config import get_config

from afterwit.library.conversation import Conversation

__all__ = ["Reflection", "to_dicts", "tools"]

MOST_TURNS_AT_ONCE = 1000  # a run that raises never ends its turn, and those must not pile up


@dataclass
class _Turn:
    """Gathered as the run goes, since other middleware may summarise it away before it ends."""

    system: str = ""
    messages: dict[str, BaseMessage] = field(default_factory=dict)


def tools(conversation: Conversation) -> list[BaseTool]:
    return [
        StructuredTool(
            name=one.name,
            description=one.description,
            args_schema=one.parameters,
            func=one.__call__,
            coroutine=one.acall,
        )
        for one in conversation.tools()
    ]


def to_dicts(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    """A graph's messages, for `turn_finished`. Unlike LangChain's own conversion, it keeps which tools failed."""
    return [_as_dict(message) for message in messages]


class Reflection(AgentMiddleware[Any, Any, Any]):
    """Gives the agent a conversation's context, tools, guards and hints, and reports each run as a turn.

    For an agent that serves many conversations, pass a function from the run's config to its conversation.
    """

    def __init__(self, conversation: Conversation | Callable[[Any], Conversation], *, tools: bool = True) -> None:
        super().__init__()
        self._source, self._with_tools = conversation, tools
        self._turns: OrderedDict[str, _Turn] = OrderedDict()

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        conversation = self._conversation()
        try:
            return handler(self._equipped(request, conversation, conversation.context()))
        except Exception:  # no hook follows a run that raises
            conversation.turn_finished(**self._so_far(request.state), outcome="error")
            raise

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        conversation = self._conversation()
        try:
            return await handler(self._equipped(request, conversation, await conversation.acontext()))
        except Exception:
            await conversation.aturn_finished(**self._so_far(request.state), outcome="error")
            raise

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        conversation, call = self._conversation(), request.tool_call
        if reason := conversation.before_call(call["name"], call["args"]):
            return _stopped(request, reason)
        result = handler(self._routed(request))
        if isinstance(result, ToolMessage):
            _append(result, conversation.after_call(call["name"], call["args"], *_outcome(result)))
        else:  # a command to the graph, with which a tool can also edit
            conversation.after_call(call["name"], call["args"], "")
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        conversation, call = self._conversation(), request.tool_call
        if reason := await conversation.abefore_call(call["name"], call["args"]):
            return _stopped(request, reason)
        result = await handler(self._routed(request))
        if isinstance(result, ToolMessage):
            _append(result, await conversation.aafter_call(call["name"], call["args"], *_outcome(result)))
        else:
            await conversation.aafter_call(call["name"], call["args"], "")
        return result

    def before_agent(self, state: Any, runtime: Any) -> None:
        self._turns.pop(self._conversation().key, None)
        self._seen(state)

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        if reminder := self._conversation().before_end():
            return _once_more(reminder)
        self._conversation().turn_finished(**self._finished(state))
        return None

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        if reminder := await self._conversation().abefore_end():
            return _once_more(reminder)
        await self._conversation().aturn_finished(**self._finished(state))
        return None

    def _seen(self, state: Any) -> _Turn:
        turn = self._turns.setdefault(self._conversation().key, _Turn())
        turn.messages.update((one.id, one) for one in state["messages"] if not _is_summary(one))
        if len(self._turns) > MOST_TURNS_AT_ONCE:
            self._turns.popitem(last=False)
        return turn

    def _finished(self, state: Any) -> dict[str, Any]:
        report = self._so_far(state)
        self._turns.pop(self._conversation().key, None)
        return report

    def _so_far(self, state: Any) -> dict[str, Any]:
        turn = self._seen(state)
        return {"messages": to_dicts(list(turn.messages.values())), "system": turn.system}

    def _conversation(self) -> Conversation:
        return self._source if isinstance(self._source, Conversation) else self._source(get_config())

    def _tools(self, conversation: Conversation) -> list[BaseTool]:
        return tools(conversation) if self._with_tools else []

    def _equipped(self, request: ModelRequest[Any], conversation: Conversation, context: str) -> ModelRequest[Any]:
        system = request.system_message
        if context:
            own = system.content if system else ""
            system = SystemMessage(
                (own + context).lstrip() if isinstance(own, str) else [*own, {"type": "text", "text": context}]
            )
        self._seen(request.state).system = str(system.text) if system else ""
        return request.override(system_message=system, tools=[*request.tools, *self._tools(conversation)])

    def _routed(self, request: ToolCallRequest) -> ToolCallRequest:
        """Our tools differ by conversation, so the agent was built without them."""
        self._seen(request.state)
        ours = [] if request.tool else self._tools(self._conversation())
        tool = next((one for one in ours if one.name == request.tool_call["name"]), None)
        return request.override(tool=tool) if tool else request


def _stopped(request: ToolCallRequest, reason: str) -> ToolMessage:
    return ToolMessage(reason, tool_call_id=request.tool_call["id"], name=request.tool_call["name"], status="error")


def _once_more(reminder: str) -> dict[str, Any]:
    return {"messages": [HumanMessage(reminder)], "jump_to": "model"}


def _append(result: ToolMessage, hint: str) -> None:
    if isinstance(result.content, str):
        result.content += hint
    elif hint:
        result.content.append({"type": "text", "text": hint.strip()})


def _outcome(result: ToolMessage) -> tuple[object, bool]:
    return result.content, result.status == "error"


def _as_dict(message: BaseMessage) -> dict[str, Any]:
    text = str(message.text)
    if isinstance(message, AIMessage):
        asked = (*message.tool_calls, *message.invalid_tool_calls)  # one with broken arguments gets a result too
        calls = [{"id": one["id"], "function": {"name": one["name"], "arguments": one["args"]}} for one in asked]
        return {"role": "assistant", "content": text, "tool_calls": calls}
    if isinstance(message, ToolMessage):
        return {
            "role": "tool",
            "tool_call_id": message.tool_call_id,
            "content": text,
            "is_error": message.status == "error",
        }
    is_human = isinstance(message, HumanMessage) and not _is_summary(message)
    return {"role": "user" if is_human else "system", "content": text}


def _is_summary(message: BaseMessage) -> bool:
    """It is stored as a human's message, but can hold what a tool printed."""
    return message.additional_kwargs.get("lc_source") == "summarization"
