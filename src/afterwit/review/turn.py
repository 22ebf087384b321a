"""Finds what is new in a caller's list of messages, however the caller has trimmed or compacted it."""

import hashlib
from collections.abc import Sequence
from functools import cache
from itertools import chain, islice
from typing import Any

import msgspec

from afterwit.attempt import OWN_REMINDER
from afterwit.errors import UsageError

Raw = dict[str, Any]
System = str | Sequence[Any] | None
_SHAPES = "OpenAI (Chat or Responses) or Anthropic message dicts"
MOST_TURNS_BACK = 50  # to look for the last reported turn, in a list whose start was cut


class Mark(msgspec.Struct, frozen=True, array_like=True):
    """Where the last reported turn stood in the caller's list, and how to know it again if it has moved."""

    start: int
    length: int
    fingerprint: str


class Turn(msgspec.Struct, frozen=True):
    unseen: list[Raw]  # this turn, and any before it that was never reported
    iterations: int
    system: str  # if the list starts with one
    mark: Mark


def system_text(system: object) -> str:
    """A system prompt is a text, or blocks of text."""
    if isinstance(system, list | tuple) and all(isinstance(block, dict) for block in system):
        return "\n".join(str(block.get("text", "")) for block in system)
    if system is not None and not isinstance(system, str):
        raise UsageError(f"`system` must be a string or a list of text blocks, not {type(system).__name__}.")
    return system or ""


def read(messages: Sequence[object], previous: Mark | None) -> Turn:
    """Only the end of the list is looked at, so a turn costs the same however long the conversation has grown."""
    if not isinstance(messages, Sequence) or isinstance(messages, str | bytes):
        raise UsageError(f"`messages` must be a list of {_SHAPES}, not {type(messages).__name__}.")
    end = len(messages)
    plain = cache(lambda index: _plain(messages[index], index))

    def span(start: int, stop: int) -> list[Raw]:
        return [plain(index) for index in range(start, min(stop, end))]

    humans = (index for index in reversed(range(end)) if _is_human(plain(index)))
    start = next(humans, 0)
    known = 0
    if previous:
        places = chain((previous.start, start), islice(humans, MOST_TURNS_BACK))
        found = (at for at in places if _fingerprint(span(at, at + previous.length)) == previous.fingerprint)
        # In a history that was rewritten, what stands before this turn is stored already, or is a summary of that.
        known = next((at + previous.length for at in found), start)
    # A report that adds nothing is taken as the same turn run again, not as a turn with no work in it.
    work = span(start if known == end else max(start, known), end)
    mark = Mark(start, end - start, _fingerprint(span(start, end)))
    return Turn(span(known, end), _iterations(work), _system(span(0, 1)), mark)


def _plain(message: object, index: int) -> Raw:
    try:
        raw = msgspec.to_builtins(message, enc_hook=_dump)
    except (TypeError, RecursionError):
        raw = None
    if not isinstance(raw, dict) or not isinstance(raw.get("role") or raw.get("type"), str):
        raise UsageError(f"messages[{index}] has no `role` or `type`. Pass {_SHAPES}.")
    if "parts" in raw or raw.get("type") in ("human", "ai"):  # these would be stored as empty turns
        raise UsageError(f"messages[{index}] is Google's or LangChain's. Pass {_SHAPES}, or use an adapter.")
    return raw


def _dump(value: Any) -> object:
    """Callers put the objects that an SDK returned straight into their history."""
    return value.model_dump(exclude_none=True) if hasattr(value, "model_dump") else str(value)


def _fingerprint(raw: list[Raw]) -> str:
    return hashlib.sha256(repr(raw).encode()).hexdigest()[:16]


def _blocks(message: Raw) -> list[Raw]:
    content = message.get("content")
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def _is_human(message: Raw) -> bool:
    blocks = _blocks(message)
    if message.get("role") != "user" or any(block.get("type") == "tool_result" for block in blocks):
        return False
    return not str(blocks[0].get("text") if blocks else message.get("content")).startswith(OWN_REMINDER)


def _iterations(raw: list[Raw]) -> int:
    """Answers of the model that called tools. Calls made side by side are one."""
    count, side_by_side = 0, False
    for message in raw:
        is_call = str(message.get("type")).endswith("_call")
        if is_call:
            count += not side_by_side
        elif message.get("role") == "assistant":
            uses_tool = any(str(block.get("type")).endswith("tool_use") for block in _blocks(message))
            count += bool(uses_tool or message.get("tool_calls") or message.get("function_call"))
        side_by_side = is_call
    return count


def _system(raw: list[Raw]) -> str:
    if not raw or raw[0].get("role") not in ("system", "developer"):
        return ""
    content = raw[0].get("content")
    return system_text(content if isinstance(content, str) else _blocks(raw[0]))
