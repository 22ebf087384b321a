"""The turns around a piece of evidence, read again from its transcript and redacted."""

import re
from contextlib import suppress
from difflib import Match, SequenceMatcher
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from afterwit.errors import AfterwitError
from afterwit.hosts.reading import find_session
from afterwit.mine.judging import MAX_EVIDENCE
from afterwit.mine.records import Evidence
from afterwit.redact import redact
from afterwit.review.evidence.quotes import locate
from afterwit.session import Call, Message, Session, timestamp
from afterwit.store import Store, conversations, digests

BEFORE, AFTER = 3, 4  # turns: what led to it, and enough to see the recovery
LONGEST_TEXT = 1200  # characters, about a quarter of a screen


class Turn(Struct, frozen=True):
    role: str
    text: str
    cited: bool
    status: str = ""  # these three are a tool call's
    output: str = ""
    feedback: str = ""


class Surroundings(Struct, frozen=True):
    session: str
    turns: list[Turn]  # none when the transcript is gone


def of(store: Store, evidence: Evidence) -> Surroundings:
    session = _session(store, evidence.session)
    if not session or not (place := _place(session, evidence)):
        return Surroundings(evidence.session, [])
    events, index = place
    near = events[max(0, index - BEFORE) : index + AFTER + 1]
    return Surroundings(evidence.session, [_turn(event, event is events[index], evidence.quote) for event in near])


def _session(store: Store, session_id: str) -> Session | None:
    """The session, from where this machine last read it. Its id is untrusted, and never used as a path."""
    for entry in digests.entries(store, session=session_id):
        if entry.reading.stamp and Path(entry.source).is_absolute():
            with suppress(AfterwitError, OSError):
                return _read(
                    session_id, entry.host, entry.source, entry.reading.stamp, Path(entry.source).stat().st_mtime_ns
                )
    kept = (one.identity for one in conversations.stored(store) if one.identity.id == session_id)
    return next((conversations.session(store, identity) for identity in kept), None)


@lru_cache(maxsize=MAX_EVIDENCE)
def _read(session_id: str, host: str, path: str, *version: object) -> Session:
    """Reads a transcript, and caches it by `version`, since a reader goes back and forth between quotes."""
    return find_session(session_id, host, within=Path(path))


def _place(session: Session, evidence: Evidence) -> tuple[list[Message | Call], int] | None:
    """The events and index of a quote: a match in its own second, else the nearest, else that second's likest turn."""
    members, quote = list(session.family()), evidence.quote
    timed = [event for member in members for event in member.events if timestamp(event.time) == evidence.timestamp]
    found = [place.event for place in locate(replace(session, events=timed, subagents=[]), quote)]
    if not found:
        when = timed[0].time if timed else 0
        found = sorted((place.event for place in locate(session, quote)), key=lambda event: abs(event.time - when))
    found = found or sorted(timed, key=lambda event: -max(_shared(text, quote).size for text in _texts(event)))
    places = (
        (member.events, index) for member in members for index, event in enumerate(member.events) if event is found[0]
    )
    return next(places) if found else None


def _turn(event: Message | Call, cited: bool, quote: str) -> Turn:
    texts = [_cut(text, quote if cited else "") for text in _texts(event)]
    if isinstance(event, Message):
        return Turn(event.role, texts[0], cited)
    return Turn("tool", texts[0], cited, event.status, *texts[1:])


def _texts(event: Message | Call) -> list[str]:
    if isinstance(event, Message):
        return [event.text]
    call = event.subject if event.kind == "shell" else " ".join(filter(None, (event.tool, event.subject, event.detail)))
    return [call, event.output, event.feedback]


def _cut(raw: str, quote: str) -> str:
    text = redact(raw).strip().encode(errors="replace").decode()
    start = max(0, min(_shared(text, quote).a - LONGEST_TEXT // 2, len(text) - LONGEST_TEXT))
    return f"{'…' if start else ''}{text[start : start + LONGEST_TEXT]}{'…' if text[start + LONGEST_TEXT :] else ''}"


def _shared(text: str, quote: str) -> Match:
    """The longest passage that both hold. A quote has been cut and respaced, so it may not match whole."""
    return SequenceMatcher(None, re.sub(r"\s", " ", text), quote, autojunk=False).find_longest_match()
