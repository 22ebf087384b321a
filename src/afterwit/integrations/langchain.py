"""For LangChain: `create_agent(..., middleware=[Reflection(chat)])`. For a bare LangGraph: `tools` and `to_dicts`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.config import get_config

from afterwit.library.conversation import Conversation

__all__ = ["Reflection", "to_dicts", "tools"]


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
    """Gives the agent a conversation's context and tools, and reports each run that ends as a turn.

    For an agent that serves many conversations, pass a function from the run's config to its conversation.
    """

    def __init__(self, conversation: Conversation | Callable[[Any], Conversation], *, tools: bool = True) -> None:
        super().__init__()
        self._source, self._with_tools = conversation, tools
        self._prompts: dict[str, str] = {}  # of the runs under way, by conversation: `after_agent` is not told it

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        conversation = self._conversation()
        return handler(self._equipped(request, conversation, conversation.context()))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        conversation = self._conversation()
        return await handler(self._equipped(request, conversation, await conversation.acontext()))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        return handler(self._routed(request))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return await handler(self._routed(request))

    def after_agent(self, state: Any, runtime: Any) -> None:
        conversation = self._conversation()
        conversation.turn_finished(to_dicts(state["messages"]), system=self._prompts.pop(conversation.key, None))

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        conversation = self._conversation()
        await conversation.aturn_finished(to_dicts(state["messages"]), system=self._prompts.pop(conversation.key, None))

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
        self._prompts[conversation.key] = str(system.text) if system else ""
        return request.override(system_message=system, tools=[*request.tools, *self._tools(conversation)])

    def _routed(self, request: ToolCallRequest) -> ToolCallRequest:
        """Our tools differ by conversation, so the agent was built without them."""
        ours = [] if request.tool else self._tools(self._conversation())
        tool = next((one for one in ours if one.name == request.tool_call["name"]), None)
        return request.override(tool=tool) if tool else request


def _as_dict(message: BaseMessage) -> dict[str, Any]:
    text = str(message.text)
    if isinstance(message, AIMessage):
        calls = [
            {"id": one["id"], "function": {"name": one["name"], "arguments": one["args"]}} for one in message.tool_calls
        ]
        return {"role": "assistant", "content": text, "tool_calls": calls}
    if isinstance(message, ToolMessage):
        return {
            "role": "tool",
            "tool_call_id": message.tool_call_id,
            "content": text,
            "is_error": message.status == "error",
        }
    # A summary of earlier turns is stored as a human's message, but it can hold what a tool printed.
    is_human = isinstance(message, HumanMessage) and message.additional_kwargs.get("lc_source") != "summarization"
    return {"role": "user" if is_human else "system", "content": text}
