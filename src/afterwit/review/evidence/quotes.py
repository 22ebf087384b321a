"""Finds a cited quote in a session, and says who wrote it."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from afterwit.redact import redact
from afterwit.session import Call, Message, Session

Speaker = Literal["user", "tool", "assistant", "machine"]
SHORTEST_QUOTE = 8  # characters: anything shorter is found in any transcript, unless it is a whole message

_CUT = re.compile(r"…|\.\.\.")
_TYPOGRAPHY = str.maketrans("‘’“”", "''\"\"")
_WRAPPING = " \"'`."


class Found(Struct, frozen=True):
    role: Speaker
    text: str  # the whole of what the quote was taken from, redacted
    event: Message | Call
    member: Session  # the session itself, or one of its subagents
    index: int  # in the member's events


def locate(session: Session, quote: str) -> list[Found]:
    """Every place that holds the quote, apart from white space, case and cuts. The user's words come first."""
    parts = [part for piece in _CUT.split(comparable(quote)) if (part := piece.strip(_WRAPPING))]
    if not parts:
        return []
    short = max(map(len, parts)) < SHORTEST_QUOTE
    found = []
    for member in session.family():
        for index, event in enumerate(member.events):
            for role, raw in _texts(event, member is not session):
                text = comparable(raw)
                if [text.strip(_WRAPPING)] == parts if short else holds_in_order(text, parts):
                    found.append(Found(role, redact(raw), event, member, index))
    return sorted(found, key=lambda place: place.role != "user")


def comparable(text: str) -> str:
    return " ".join(redact(text).replace("&lt;", "<").translate(_TYPOGRAPHY).casefold().split())


def arguments_of(call: Call) -> str:
    return f"{call.subject} {call.detail}".strip()


def _texts(event: Message | Call, delegated: bool) -> Iterator[tuple[Speaker, str]]:
    if isinstance(event, Call):
        yield "user", event.feedback
        yield "tool", arguments_of(event)
        yield "tool", event.output
    elif event.role == "assistant":
        yield "assistant", event.text
    else:  # what a subagent is told comes from its parent, not from a person
        is_typed = event.role in ("user", "command") and not (delegated or event.is_scripted)
        yield "user" if is_typed else "machine", event.text


def holds_in_order(text: str, parts: list[str]) -> bool:
    position = 0
    for part in parts:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return True
