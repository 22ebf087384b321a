"""The turns around a piece of evidence, read again from its transcript and redacted."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from afterwit.errors import AfterwitError
from afterwit.hosts.reading import find_session
from afterwit.mine.records import Evidence
from afterwit.mine.scoring import MAX_EVIDENCE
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
    """Only from where this machine read it before: an id is a transcript's own text, and never taken as a path."""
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
    """Kept in memory, since a reader goes back and forth between a finding's quotes."""
    return find_session(session_id, host, within=Path(path))


def _place(session: Session, evidence: Evidence) -> tuple[list[Message | Call], int] | None:
    """The same words can recur, so those of the same second come first; then that second alone; then any."""
    members = list(session.family())
    timed = [event for member in members for event in member.events if timestamp(event.time) == evidence.timestamp]
    found = [place.event for place in locate(replace(session, events=timed, subagents=[]), evidence.quote)]
    found = found or timed or [place.event for place in locate(session, evidence.quote)]
    places = (
        (member.events, index) for member in members for index, event in enumerate(member.events) if event is found[0]
    )
    return next(places) if found else None


def _turn(event: Message | Call, cited: bool, quote: str) -> Turn:
    focus = quote.strip("…")[:40] if cited else ""
    if isinstance(event, Message):
        return Turn(event.role, _cut(event.text, focus), cited)
    call = event.subject if event.kind == "shell" else f"{event.tool} {event.subject or event.detail}"
    return Turn("tool", _cut(call, focus), cited, event.status, _cut(event.output, focus), _cut(event.feedback, focus))


def _cut(raw: str, focus: str) -> str:
    text = redact(raw).strip().encode(errors="replace").decode()
    start = max(0, min(text.find(focus) - LONGEST_TEXT // 2, len(text) - LONGEST_TEXT))
    return f"{'…' if start else ''}{text[start : start + LONGEST_TEXT]}{'…' if text[start + LONGEST_TEXT :] else ''}"
