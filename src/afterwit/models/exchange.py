"""One request and its reply, translated to and from pydantic-ai."""

import json
from typing import Any

from pydantic_ai import messages as parts
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from afterwit.config.sections import ModelSettings
from afterwit.models.model import Message, Reply, Request, ToolCall
from afterwit.session import Tokens

_CUT_OFF = {
    "length": "at its limit (models.max_output_tokens), or at the end of its context",
    "content_filter": "by the provider's filter",
    "error": "by an error of the provider",
}


async def exchange(model: Model, request: Request, settings: ModelSettings) -> Reply:
    history: list[parts.ModelMessage] = [_translate(message) for message in request.messages]
    if request.system:
        history.insert(0, parts.ModelRequest([parts.SystemPromptPart(request.system)]))
    parameters = ModelRequestParameters(
        function_tools=[
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
            for tool in request.tools
        ],
        output_mode="native" if request.schema else "text",
        output_object=OutputObjectDefinition(request.schema, name="answer") if request.schema else None,
    )
    response = await model_request(
        model,
        history,
        model_settings={"max_tokens": settings.max_output_tokens, "cache": True},
        model_request_parameters=parameters,
        instrument=False,
    )
    usage = response.usage
    cached = usage.cache_read_tokens, usage.cache_write_tokens
    return Reply(
        text=response.text or "",
        calls=[ToolCall(call.tool_name, _arguments(call), call.tool_call_id) for call in response.tool_calls],
        tokens=Tokens.of_request(usage.input_tokens, usage.output_tokens, *cached),
        native=response,
        cut_off=_CUT_OFF.get(response.finish_reason or "", ""),
    )


def _translate(message: Message) -> parts.ModelMessage:
    if isinstance(message.native, parts.ModelResponse):
        return message.native
    if message.role == "assistant":
        calls = [parts.ToolCallPart(call.name, call.arguments, call.id) for call in message.calls]
        return parts.ModelResponse([parts.TextPart(message.text), *calls] if message.text else calls)
    if message.answers:
        return parts.ModelRequest([parts.ToolReturnPart(message.answers.name, message.text, message.answers.id)])
    return parts.ModelRequest([parts.UserPromptPart(message.text)])


def _arguments(call: parts.ToolCallPart) -> dict[str, Any]:
    try:
        arguments = json.loads(call.args) if isinstance(call.args, str) else call.args
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
