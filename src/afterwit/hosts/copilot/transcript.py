"""Copilot's sessions: the CLI's logs of events, and the chats of VS Code."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from afterwit.hosts.copilot import chats, events
from afterwit.hosts.copilot.dialect import DIALECT
from afterwit.hosts.parsing.checkpoints import Checkpoints
from afterwit.hosts.parsing.decoding import PEEK_BYTES, opened
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import Source

_CHAT_FOLDERS = ("chatSessions", "emptyWindowChatSessions")


def recognises(fields: Mapping[str, Any]) -> bool:
    state = fields.get("v") if fields.get("kind") == 0 else fields
    if isinstance(state, dict) and "requests" in state:
        return "sessionId" in state or "responderUsername" in state
    return fields.get("type") in ("session.start", "user.message", "assistant.message") and "data" in fields


def survey(path: Path) -> Iterator[Source]:
    with opened(path) as (file, _):
        start = file.read(PEEK_BYTES)
    is_chat = path.parent.name in _CHAT_FOLDERS or b'"responderUsername"' in start or b'"requests"' in start[:1000]
    return chats.survey(path) if is_chat else events.survey(path)


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    return chats.read(source) if source.part == chats.PART else events.read(source, checkpoints)


READER = Reader(recognises, survey, read, scripts=("hooks/*",), dialect=DIALECT)
