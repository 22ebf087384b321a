"""A session as one text for a model: redacted, unable to close its own tags, and within a size."""

import re
from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct

from afterwit.redact import redact
from afterwit.session import Call, Message, Session

DEFAULT_LIMIT = 60_000  # characters: some 15,000 tokens, which every hosted model takes
# A digest tries these lengths for each text, and takes the first at which all that matters fits.
TEXT_LENGTHS = (4000, 1500, 600, 240)
RECOVERY_REACH = 4  # what mends a failure comes within the next few calls of its kind
_FRAME = "<transcript>\n{}\n</transcript>"
_GAP = "[{} left out]"
_GAP_ROOM = len(_GAP) + 6

_TAGS = "transcript|user|assistant|machine|interruption|command|summary|tool|result|subagent|data|system"
_DELIMITER = re.compile(rf"<(?=\||[\s/]*+(?:{_TAGS})(?![\w-]))", re.IGNORECASE)  # `<|` starts a chat template's token
_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")  # all that providers take in a tool's name


class _Rank(IntEnum):
    USER = 0
    FAILURE = 1  # or its recovery
    CONTEXT = 2  # the last turn, and what the user was answering
    OTHER = 3


class Entry(Struct):
    rank: _Rank
    tag: str
    text: str
    attributes: dict[str, str] = {}
    result: str = ""

    def show(self, length: int) -> str:
        attributes = "".join(f' {name}="{value}"' for name, value in self.attributes.items())
        result = f"\n<result>{_clip(self.result, length)}</result>" if self.result else ""
        return f"<{self.tag}{attributes}>{_clip(self.text, length)}{result}</{self.tag}>"


def render(session: Session, limit: int = DEFAULT_LIMIT) -> str:
    """The session in at most `limit` characters. If it is longer, the user's words, failures and fixes come first."""
    entries = entries_of(session)
    lines = [entry.show(limit) for entry in entries] if fits(entries, limit) else _digest(entries, limit - len(_FRAME))
    return _FRAME.format("\n".join(lines))


def entries_of(session: Session) -> list[Entry]:
    """What was said and done, escaped, and then what its subagents did."""
    return [entry for member in session.family() for entry in _entries(member, member is not session)]


def fits(entries: list[Entry], limit: int) -> bool:
    return len(_FRAME) + sum(len(entry.show(limit)) + 1 for entry in entries) <= limit


def escape(text: str) -> str:
    """Untrusted text, fit to stand between a prompt's tags. Use `<data>` for what is not a transcript."""
    return _DELIMITER.sub("&lt;", redact(text)).encode(errors="replace").decode()


def _entries(session: Session, delegated: bool) -> list[Entry]:
    entries: list[Entry] = []
    since_failure: dict[str, int] = {}
    last_turn = 0
    for event in session.events:
        if isinstance(event, Call):
            entries.append(_call(event, delegated, _rank_of_call(event, since_failure)))
            if event.feedback:
                entries.append(Entry(_Rank.USER, "user", escape(event.feedback)))
        elif delegated:
            entries += [Entry(_Rank.OTHER, "subagent", escape(event.text))] if event.role == "assistant" else []
        else:
            if event.role == "user":
                _promote(entries[-1:])
                last_turn = len(entries)
            entries.append(_message(event))
    if not delegated:
        _promote(entries[last_turn:])
    return entries


def _promote(entries: list[Entry]) -> None:
    for entry in entries:
        entry.rank = min(entry.rank, _Rank.CONTEXT)


def _message(message: Message) -> Entry:
    by_user = message.role in ("user", "interruption", "command")
    return Entry(_Rank.USER if by_user else _Rank.OTHER, message.role, escape(message.text))


def _rank_of_call(call: Call, since_failure: dict[str, int]) -> _Rank:
    failed = call.status in ("failed", "rejected", "denied")
    since_failure[call.kind] = 0 if failed else since_failure.get(call.kind, RECOVERY_REACH) + 1
    return _Rank.FAILURE if since_failure[call.kind] <= RECOVERY_REACH else _Rank.OTHER


def _call(call: Call, delegated: bool, rank: _Rank) -> Entry:
    name = _UNSAFE_IN_NAME.sub("_", redact(call.tool))[:60] or "unknown"
    attributes = {"name": name, "status": call.status} | ({"by": "subagent"} if delegated else {})
    return Entry(rank, "tool", escape(f"{call.subject} {call.detail}".strip()), attributes, escape(call.output))


def _digest(entries: list[Entry], room: int) -> Iterator[str]:
    essential = [entry for entry in entries if entry.rank <= _Rank.FAILURE]
    fitting = (n for n in TEXT_LENGTHS if sum(len(entry.show(n)) + _GAP_ROOM for entry in essential) < room)
    length = next(fitting, TEXT_LENGTHS[-1])
    kept: dict[int, str] = {}
    room -= _GAP_ROOM
    for index in _by_worth(entries):
        entry = entries[index]
        line = entry.show(length if entry.rank < _Rank.OTHER else TEXT_LENGTHS[-1])
        if len(line) + _GAP_ROOM < room:
            kept[index] = line
            room -= len(line) + _GAP_ROOM + 1
    expected = 0
    for index in [*sorted(kept), len(entries)]:
        if index > expected:
            yield _GAP.format(index - expected)
        if index in kept:
            yield kept[index]
        expected = index + 1


def _by_worth(entries: list[Entry]) -> list[int]:
    """The entries' indexes by rank, then newest first. The user's words and the failures alternate."""
    seen = dict.fromkeys(_Rank, 0)
    places = {}
    for index in reversed(range(len(entries))):
        rank = entries[index].rank
        seen[rank] += 1
        places[index] = (max(rank, _Rank.FAILURE), seen[rank], rank)
    return sorted(places, key=places.__getitem__)


def _clip(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length * 2 // 3]} … {text[len(text) - length // 3 :]}"
