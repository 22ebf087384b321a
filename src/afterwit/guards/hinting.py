"""Works out from a project's stored sessions its hints, and which guards they refute. No report waits for this."""

from typing import TYPE_CHECKING

from afterwit.attempt import STOPPED
from afterwit.errors import RefusedError
from afterwit.gate import journal
from afterwit.gate.checks import screening
from afterwit.guards.deliveries import Delivery
from afterwit.guards.in_force import keep_hints, shelf
from afterwit.guards.marks import Marks
from afterwit.guards.matching import is_refuted_by
from afterwit.hosts import PROGRAMS
from afterwit.mine.records import Digest
from afterwit.store import Store, conversations, digests, memos
from afterwit.store.conversations import LIBRARY
from afterwit.store.digests import Entry
from afterwit.text import fingerprint

if TYPE_CHECKING:
    from afterwit.mine.history import History

REFUTING_CALLS = 2  # that worked since the last failure; after only one, the miner would still advise the guard
MOST_HINTS = 200  # of a project; each is held against every command's output
MOST_SESSIONS = 300  # the latest; a fix from before these is more likely stale than useful


def renew(store: Store, *projects: str) -> None:
    """Store the hints anew where a session has changed. A conversation teaches only its own agent and user.

    Nobody approves a hint, and a fix may hold a path or a name that is one user's business.
    """
    owners = {LIBRARY + one.identity.key: one.identity for one in conversations.stored(store)}
    for project in projects:
        oldest_first = sorted(digests.entries(store, project=project), key=lambda entry: entry.started)
        shelves: dict[str, list[Entry]] = {shelf(project): []}
        for entry in {entry.identity: entry for entry in oldest_first}.values():
            if owner := owners.get(entry.source):
                shelves.setdefault(shelf(project, owner.agent, owner.user or ""), []).append(entry)
            elif not entry.source.startswith(LIBRARY):
                shelves[shelf(project)].append(entry)
        for name, own in shelves.items():
            _renew(store, project, name, own[-MOST_SESSIONS:])


def _renew(store: Store, project: str, name: str, latest: list[Entry]) -> None:
    inputs = fingerprint(repr([(entry.identity, entry.reading.stamp) for entry in latest]))
    if memos.memo(store, f"hinted {name}", inputs) is not None:
        return
    from afterwit.mine.hints import solved
    from afterwit.mine.history import History
    from afterwit.mine.miner import find

    history = History.of(digest for _, digest in digests.fetch(store, Digest, latest) if not digest.abridged)
    findings = find(one for one in history.digests if one.host not in PROGRAMS)  # they have an agent's own tools
    hints = (
        Delivery(f"h_{fingerprint(fix.advice)}", fix.advice, trigger) for trigger, fix in solved(history, findings)
    )
    keep_hints(store, name, list(filter(_is_fit, dict.fromkeys(hints)))[:MOST_HINTS])
    _stand_down_refuted(store, project, history)
    memos.save_memo(store, f"hinted {name}", inputs, "")
    Marks(store.home).forget_old_sessions()


def _stand_down_refuted(store: Store, project: str, history: "History") -> None:
    """The hook sees a guard's call work. With `afterwit check`, or no status, only the transcripts show it."""
    for change in journal.lessons(store):
        lesson = change.lesson if change.form == "guard" else None
        trigger = lesson.trigger if lesson and (lesson.scope == "global" or project in lesson.projects) else None
        if trigger and trigger.errors and (hits := history.hits(trigger)):
            last = max(hit.time for hit in hits)
            since = (one for one in history.on_machines_of(hits).successes(trigger) if one.time > last)
            guard = Delivery(change.id, change.text, trigger)
            refuting = [one for one in since if is_refuted_by(guard, one.attempt)]
            stopped = (call for one in refuting for call in one.earlier() if call.tool.startswith(STOPPED))
            has_insisted = any(trigger.matches(call._replace(kind=trigger.kind)) for call in stopped)
            if has_insisted or len(refuting) >= REFUTING_CALLS:
                Marks(store.home).stand_down(change.id)


def _is_fit(hint: Delivery) -> bool:
    """Nobody approves a hint, so it is held to what an agent may write."""
    try:
        screening.check(hint.text)
    except RefusedError:
        return False
    return True
