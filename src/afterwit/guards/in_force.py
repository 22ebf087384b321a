"""Collects what is in force in a project: the person's guards, and its hints as they were last renewed."""

from collections.abc import Sequence
from functools import cached_property
from itertools import starmap
from pathlib import Path

import msgspec

from afterwit.config import Settings
from afterwit.errors import AfterwitError
from afterwit.gate import journal, moves
from afterwit.gate.changes import Change
from afterwit.guards import entries
from afterwit.guards.deliveries import Deliveries, Delivery
from afterwit.guards.entries import Entry
from afterwit.store import Store, memos
from afterwit.text import fingerprint

_HINTS_FORMAT = "1"


class InForce:
    """Reads the person's guards once, for any number of projects."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._entries = entries.read(store.home / entries.OWN_FILE)

    def of(
        self, project: str | None, checkout: Path | None, host: str = "", agent: str = "", user: str = ""
    ) -> Deliveries:
        """With no project, what holds in all of them; with no host, what holds on any."""
        keys = {project, *(moves.keys_of(self._store, checkout) if checkout and self._entries else ())}
        own = {name: entry for name, entry in self._entries.items() if self._holds(name, entry, keys, host)}
        if checkout and any(entry.accepted for entry in own.values()):
            own = _still_shared(own, checkout)
        guards, checks = list[Delivery](), list[Delivery]()
        for name, entry in own.items():
            delivery = Delivery(self._changes[name].id if name in self._changes else name, entry.reason, entry.trigger)
            (checks if entry.before_done else guards).append(delivery)
        wants_hints = self._settings.for_agent(agent or host or None).hooks.hints
        shelves = [] if project is None or not wants_hints else [(project, agent, user), (project, agent), (project,)]
        hints = (hint for name in dict.fromkeys(starmap(shelf, shelves)) for hint in hints_of(self._store, name))
        return Deliveries(guards, checks, list(hints))

    def _holds(self, name: str, entry: Entry, keys: set[str | None], host: str) -> bool:
        """Whether it applies here. The journal's projects count too: they follow a checkout to another disk."""
        lesson = self._changes[name].lesson if name in self._changes else None
        is_here = not entry.projects or not keys.isdisjoint((*entry.projects, *(lesson.projects if lesson else ())))
        return is_here and (not (host and entry.hosts) or host in entry.hosts)

    @cached_property
    def _changes(self) -> dict[str, Change]:
        return {one.lesson.finding: one for one in journal.lessons(self._store) if one.lesson and one.form == "guard"}


def shelf(project: str, agent: str = "", user: str = "") -> str:
    """The name under which a project's hints are kept: those of its hosts, of one agent, or of one of its users."""
    return fingerprint(repr((project, agent, user)))


def hints_of(store: Store, name: str) -> list[Delivery]:
    return msgspec.json.decode(memos.memo(store, f"hints {name}", _HINTS_FORMAT) or "[]", type=list[Delivery])


def keep_hints(store: Store, name: str, hints: Sequence[Delivery]) -> None:
    memos.save_memo(store, f"hints {name}", _HINTS_FORMAT, msgspec.json.encode(hints).decode())


def _still_shared(own: dict[str, Entry], checkout: Path) -> dict[str, Entry]:
    """A repository can withdraw a guard. A file that is broken, as in a merge, withdraws none."""
    try:
        shared = entries.read(checkout / entries.SHARED_FILE)
    except AfterwitError:
        return own
    return {name: entry for name, entry in own.items() if not entry.accepted or entry.accepted in shared}
