"""Checks what an agent wrote with its own tools, once the turn that it wrote in has arrived.

Such a write cites no quote, and is saved at once. If it then proves to repeat a tool and not the person, it is taken
back, and waits for approval.
"""

import logging
import re
from collections.abc import Iterable

from msgspec.structs import replace

from afterwit.errors import NotFoundError, RefusedError
from afterwit.gate import edits, journal, proposals, reverting, targets, undo
from afterwit.gate.changes import Change, Proposal, subject_of
from afterwit.review import doubts
from afterwit.review.evidence import support
from afterwit.review.evidence.rules import is_ours, is_said
from afterwit.session import Call, Session
from afterwit.skills import keeper, memory
from afterwit.store import Store

LATEST = 50  # of an agent's writes; no turn makes more
_CHANGE = re.compile(r"\bc_[0-9a-f]{6,}")

log = logging.getLogger("afterwit")


def since(store: Store, agent: str, moment: float) -> set[str]:
    """The ids of the changes that the agent made by itself after that moment, in any conversation."""
    latest = journal.changes(store, agent=agent, run="", standing=True, limit=LATEST)
    return {one.id for one in latest if one.time > moment and one.origin == "agent" and not one.approved}


def made_in(session: Session) -> set[str]:
    """The changes that a host's session made through MCP, found by their ids in the tools' results."""
    calls = (call for member in session.family() for call in member.calls())
    return {change for call in calls if is_ours(call) for change in _CHANGE.findall(call.output)}


def check(store: Store, session: Session, written: Iterable[str], user: str = "") -> None:
    if not any(is_ours(call) for member in session.family() for call in member.calls()):
        return  # the program wrote them, and not its model
    changes = sorted((journal.get(store, one) for one in written), key=lambda change: change.time)
    held: list[tuple[Change, str]] = []
    for change in (one for one in changes if not one.undone_by):
        inherited = (doubt for earlier, doubt in held if set(earlier.skills) & set(change.skills))
        if doubt := _doubt(session, change, user) or next(inherited, ""):
            held.append((change, doubt))
    for change, doubt in reversed(held):
        try:
            _hold_back(store, change, doubt)
        except (RefusedError, NotFoundError) as refusal:
            log.warning("%s, but %s could not be taken back: %s", doubt, change.id, refusal)


def _before(session: Session, change: Change) -> Session:
    """The session up to the write: what a tool printed afterwards cannot have suggested it."""
    places = (at for at, event in enumerate(session.events) if isinstance(event, Call) and change.id in event.output)
    return replace(session, events=session.events[: next(places, None)])


def _doubt(session: Session, change: Change, user: str) -> str:
    added, removed = (doubts.lines_of(change.diff, sign) for sign in "+-")
    if support.is_borrowed(_before(session, change), added or removed, removed if added else ""):
        return "It repeats what a tool printed, and the user did not say it"
    said = "\n".join(event.text for event in session.events if is_said(event))
    return doubts.on_own_affairs(said, added) if user and change.skills else ""


def _hold_back(store: Store, change: Change, doubt: str) -> None:
    undo.undo(store, change.id, keeper=keeper, reason=f"{doubt}.")
    if change.form == "memory":
        memory.withdraw_sharing(store, change)
    again = (
        edits.planned(file.target, targets.read(store, file.target), reverting.steps_of(store, file)).edit
        for file in change.files
    )
    proposal = Proposal(**subject_of(change), edits=tuple(again))
    proposals.save(store, replace(proposal, reason=f"{doubt}.", topic=f"held {change.id}"))
