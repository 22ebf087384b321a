"""Leaves out what a fork, a copy or a subagent repeats of another session, so that it counts once."""

import re

from msgspec import Struct

from afterwit.hosts.parsing.recorder import Recorder
from afterwit.session import Call, Message

TELLING_CHARS = 200  # of a text; copies may have been cut to different lengths
UNIQUE_CHARS = 12  # of an id; some model servers give ids such as `call_1` again in every session
_UNIQUE_REPLY = re.compile(rf"[\w-]{{{UNIQUE_CHARS},}}")  # a server's id; a reader joins times or counts with slashes


class Imprint(Struct, frozen=True):
    """Enough of a session to know its parts again."""

    session: str
    order: list[int]
    events: set[int]
    replies: set[str]
    subagents: set[str]
    times: list[float]


def imprint_of(recorder: Recorder) -> Imprint:
    session = recorder.session
    return Imprint(
        session.id,
        list(map(_wording, session.events)) if recorder.is_untimed else [],
        {_identity(event) for event in session.events if event.time or isinstance(event, Call)},
        set(recorder.usage),
        {subagent.id for subagent in session.subagents},
        [event.time for event in session.events],
    )


def disinherit(recorder: Recorder, earlier: Imprint) -> bool:
    """Whether it is a fork of the earlier session, or repeated any of it."""
    session = recorder.session
    replayed = replayed_of(recorder, earlier)
    own = [event for event in session.events[replayed:] if _identity(event) not in earlier.events]
    if len(own) == len(session.events) and not session.forked_from:
        for reply in filter(_UNIQUE_REPLY.fullmatch, earlier.replies & recorder.usage.keys()):
            del recorder.usage[reply]  # written again under a new time
        return False
    recorder.is_untimed &= not replayed  # what is left is its own, however like an older original's words
    session.inherited += len(session.events) - len(own)
    session.events = own
    session.subagents = [subagent for subagent in session.subagents if subagent.id not in earlier.subagents]
    recorder.usage = {reply: tokens for reply, tokens in recorder.usage.items() if reply not in earlier.replies}
    return True


def replayed_of(recorder: Recorder, earlier: Imprint) -> int:
    """How many of the first events repeat the earlier session, in its order, where no times show that."""
    order, replayed = iter(earlier.order), 0
    for count, event in enumerate(recorder.session.events if recorder.is_untimed else (), 1):
        if isinstance(event, Message) and event.role in ("machine", "summary") and not recorder.session.parent:
            continue
        if _wording(event) not in order:  # consumes `order`
            break
        replayed = count
    return replayed


def _wording(event: Message | Call) -> int:
    return hash(event.id if isinstance(event, Call) else event.text[:TELLING_CHARS])


def _identity(event: Message | Call) -> int:
    if isinstance(event, Message):
        return hash((_wording(event), event.time))
    return hash(event.id if len(event.id) >= UNIQUE_CHARS else (event.id, event.subject, event.time))
