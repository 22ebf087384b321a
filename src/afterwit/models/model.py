"""What a model is asked, and what it answers."""

import json
from collections.abc import Sequence
from typing import Any, Literal, Protocol, runtime_checkable

from msgspec import Struct

from afterwit.errors import AfterwitError
from afterwit.redact import redact
from afterwit.session import Tokens

Schema = dict[str, Any]
LONGEST_ERROR = 400  # a proxy's error can be a whole web page


class ModelError(AfterwitError):
    """A model gave no usable answer. The message is one short line with no secret in it."""

    def __init__(self, message: str) -> None:
        line = " ".join(redact(message).split())
        super().__init__(line if len(line) <= LONGEST_ERROR else line[:LONGEST_ERROR] + "…")


class TransientError(ModelError):
    """The provider is busy or out of reach, so the same request may work later."""


class TooLongError(ModelError):
    """The request does not fit the model's context."""


class Definition(Struct, frozen=True):
    """A tool, as a model is told of it."""

    name: str
    description: str
    parameters: Schema


class ToolCall(Struct, frozen=True):
    name: str
    arguments: dict[str, Any] = {}  # empty if the model sent anything but a JSON object
    id: str = ""


class Message(Struct, frozen=True):
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: Sequence[ToolCall] = ()  # an assistant's
    answers: ToolCall | None = None  # the call that a tool's message is the result of
    native: object = None  # the provider's own form, which it wants back within a tool round; never stored


class Request(Struct, frozen=True):
    system: str
    messages: Sequence[Message]
    tools: Sequence[Definition] = ()
    schema: Schema | None = None  # of the JSON object to answer with; a wish, so check the answer

    def system_with_schema(self) -> str:
        """The system prompt for a model that has no other way to be told the schema."""
        if self.schema is None:
            return self.system
        return f"{self.system}\n\nAnswer with one JSON object that fits this schema:\n{json.dumps(self.schema)}".strip()


class Reply(Struct, frozen=True):
    text: str = ""
    calls: Sequence[ToolCall] = ()
    tokens: Tokens = Tokens()
    native: object = None
    cut_off: str = ""  # why the answer is not whole, if it is not

    def message(self) -> Message:
        """This reply, as history for the next request."""
        return Message("assistant", self.text, self.calls, native=self.native)


@runtime_checkable
class Model(Protocol):
    """What afterwit needs of a language model. It must be safe to share between threads."""

    @property
    def name(self) -> str: ...

    @property
    def calls_tools(self) -> bool:
        """Whether it can call tools. If not, ask it with a schema and no tools."""

    def ask(self, request: Request) -> Reply:
        """Blocks until the answer or the timeout. Raises `ModelError`."""
