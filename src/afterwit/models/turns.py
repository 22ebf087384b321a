"""A session as a model's own history: turns, tool calls and results, in an order that every provider takes."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from afterwit.models.answers import find_objects
from afterwit.models.model import Message, ToolCall
from afterwit.models.transcript import Entry, entries_of, escape, fits
from afterwit.session import Session

# Many chat templates refuse a history that the user does not open, or a user's message straight after a tool's.
_NO_REQUEST = Message("user", "[No request.]")
_NO_REPLY = Message("assistant", "[No reply.]")


def history(session: Session, limit: int) -> list[Message]:
    """The messages, ready for one more from the user. There are none if they would pass `limit` characters."""
    entries = entries_of(session)
    if not entries or not fits(entries, limit):
        return []
    messages: list[Message] = []
    for number, entry in enumerate(entries):
        for message in _messages(entry, number, limit):
            _append(messages, message)
    return messages if messages[-1].role == "assistant" else [*messages, _NO_REPLY]


def _messages(entry: Entry, number: int, limit: int) -> Iterator[Message]:
    if entry.tag == "tool" and "by" not in entry.attributes:
        # Mistral's models take only ids of nine letters and digits.
        call = ToolCall(entry.attributes["name"], _arguments(entry.text), f"h{number:08}")
        yield Message("assistant", "", [call])
        yield Message("tool", f"[{entry.attributes['status']}] {entry.result}".strip(), answers=call)
    elif entry.tag in ("user", "assistant") and entry.text.strip():
        yield Message("user" if entry.tag == "user" else "assistant", entry.text)
    else:  # it keeps its tag, so as not to pass for the user's words
        yield Message("user", entry.show(limit))


def _append(messages: list[Message], message: Message) -> None:
    last = messages[-1].role if messages else None
    if last == message.role:
        message = Message(message.role, f"{messages.pop().text}\n\n{message.text}".strip(), message.calls)
    elif last is None and message.role != "user":
        messages.append(_NO_REQUEST)
    elif last == "tool" and message.role == "user":
        messages.append(_NO_REPLY)
    messages.append(message)


def _arguments(text: str) -> dict[str, Any]:
    """A call's arguments: parsed if the session kept them as JSON, and otherwise its subject as `input`."""
    with suppress(ValueError):
        if text.startswith("{") and text.endswith("}"):
            arguments = find_objects(text)[0]
            # Decoding can bring out a secret or a tag that was written in escapes.
            if escape(spelt := json.dumps(arguments, ensure_ascii=False)) == spelt:
                return arguments
    return {"input": text} if text else {}
