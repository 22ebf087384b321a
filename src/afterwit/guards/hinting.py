"""Works out from a project's stored sessions its hints, and which guards they refute. No report waits for this."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from afterwit.attempt import STOPPED
from afterwit.errors import RefusedError
from afterwit.gate import journal
from afterwit.gate.checks import screening
from afterwit.guards.deliveries import Delivery
from afterwit.guards.in_force import keep_hints
from afterwit.guards.marks import Marks
from afterwit.guards.matching import is_refuted_by
from afterwit.mine.records import Digest, Finding
from afterwit.store import Store, conversations, digests, memos
from afterwit.store.conversations import LIBRARY
from afterwit.text import fingerprint

if TYPE_CHECKING:
    from afterwit.mine.history import History

REFUTING_CALLS = 2  # that worked since the last failure; after only one, the miner would still advise the guard
MOST_HINTS = 200  # of a project; each is held against every command's output
MOST_SESSIONS = 300  # the latest; a fix from before these is more likely stale than useful


def renew(store: Store, project: str, findings: Iterable[Finding] = ()) -> None:
    """Store the project's hints anew, if a session has changed. `findings` add the fixes for an agent's own tools."""
    oldest_first = sorted(digests.entries(store, project=project), key=lambda entry: entry.started)
    latest = list({entry.identity: entry for entry in oldest_first}.values())[-MOST_SESSIONS:]
    name, inputs = f"hinted {project}", fingerprint(repr([(entry.identity, entry.reading.stamp) for entry in latest]))
    if memos.memo(store, name, inputs) is not None:
        return
    from afterwit.mine.hints import solved
    from afterwit.mine.history import History

    history = History.of(digest for _, digest in digests.fetch(store, Digest, latest) if not digest.abridged)
    owners = {LIBRARY + one.identity.key: one.identity.user or "" for one in conversations.stored(store)}
    users = {entry.session: owners.get(entry.source, "") for entry in latest}
    hints = (
        Delivery(f"h_{fingerprint(fix.advice)}", fix.advice, trigger, _only([users.get(one, "") for one in sessions]))
        for trigger, fix, sessions in solved(history, findings)
    )
    keep_hints(store, project, list(filter(_is_fit, dict.fromkeys(hints)))[:MOST_HINTS])
    _stand_down_refuted(store, history)
    memos.save_memo(store, name, inputs, "")
    Marks(store.home).forget_old_sessions()


def _only(users: list[str]) -> str:
    """The one user whose conversations these all are, if there is one."""
    return users[0] if len(set(users)) == 1 else ""


def _stand_down_refuted(store: Store, history: "History") -> None:
    """The hook sees a guard's call work. With `afterwit check`, or no status, only the transcripts show it."""
    for change in journal.lessons(store):
        trigger = change.lesson.trigger if change.lesson and change.form == "guard" else None
        if trigger and trigger.errors and (hits := history.hits(trigger)):
            last = max(hit.time for hit in hits)
            since = (one for one in history.on_machines_of(hits).successes(trigger) if one.time > last)
            guard = Delivery(change.id, change.text, trigger)
            refuting = [one for one in since if is_refuted_by(guard, one.attempt)]
            was_stopped = any(call.tool.startswith(STOPPED) for one in refuting for call in one.earlier())
            if was_stopped or len(refuting) >= REFUTING_CALLS:
                Marks(store.home).stand_down(change.id)


def _is_fit(hint: Delivery) -> bool:
    """Nobody approves a hint, so it is held to what an agent may write."""
    try:
        screening.check(hint.text)
    except RefusedError:
        return False
    return True
