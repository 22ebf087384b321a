"""The hook's slower path, for the few calls that pass the sieve."""

import json
import os
import signal
from pathlib import Path

from afterwit.attempt import Attempt, Respeller
from afterwit.guards.deliveries import Deliveries, Delivery
from afterwit.guards.edits import Edits
from afterwit.guards.marks import Marks
from afterwit.guards.watch import Watch, ended, plain
from afterwit.hosts.hook import Event
from afterwit.lesson import Trigger

PATIENCE_SECONDS = 3  # a guard's pattern on a huge file; the signal ends the hook, and the call goes ahead
UNKNOWN_FOLDER = "/"


def told(lessons: bytes, home: str, event: Event, checkout: str) -> str:
    """What the agent is to be told at this event, if anything."""
    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.alarm(PATIENCE_SECONDS)
    deliveries = _decoded(lessons)
    if event.unattended:  # nobody could let a call out of the sandbox
        deliveries = deliveries._replace(hints=[one for one in deliveries.hints if one.trigger.escalated is None])
    watch = Watch(deliveries, Marks(home), event.session, event.subagent)
    if event.kind not in ("call", "result"):
        return watch.before_the_end(event.is_first_ending)
    respeller = Respeller([checkout])
    attempts = [attempt for call in event.calls for attempt in _attempts(call, event, respeller)]
    if event.kind == "call":
        return watch.before(attempts, event.call)
    output = plain(event.output, respeller)
    return watch.after([ended(attempt, event.status, output) for attempt in attempts], event.status != "unknown")


def _attempts(call: tuple[str, str, str], event: Event, respeller: Respeller) -> list[Attempt]:
    kind, subject, new_text = call
    start = Path(os.path.realpath(Path(event.cwd, os.path.expanduser(event.folder or ""))))  # noqa: PTH111
    edits = Edits(start, respeller.path(str(start)), respeller)
    if kind == "edit":
        return edits.of_file(subject, new_text, event.tool, event.is_whole_file)
    folder = UNKNOWN_FOLDER if event.folder is None else edits.inside
    return edits.with_line(subject, Attempt(kind, respeller.portable(subject), folder=folder, tool=event.tool))


def _decoded(lessons: bytes) -> Deliveries:
    lists = json.loads(lessons, object_hook=lambda fields: {name: _frozen(one) for name, one in fields.items()})
    return Deliveries(*([Delivery(name, text, Trigger(**fields)) for name, text, fields in own] for own in lists))


def _frozen(value: object) -> object:
    """With tuples for lists: a trigger's fields are keys of caches."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
