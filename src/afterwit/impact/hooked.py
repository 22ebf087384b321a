"""When a host had afterwit's hooks, without which it asks no guard."""

import math
from pathlib import Path
from typing import NamedTuple

from afterwit.gate import journal, targets
from afterwit.hosts import PROGRAMS
from afterwit.hosts.wiring import NAME, Launch, found_at, wiring
from afterwit.impact.standing import last_changed
from afterwit.store import NO_LIMIT, Store


class Span(NamedTuple):
    since: float = 0
    until: float = math.inf

    def holds(self, time: float) -> bool:
        return self.since <= time < self.until


NEVER = Span(0, 0)


def hooked(store: Store, host: str, root: str) -> Span:
    """In the project at `root`. An agent built on the library needs no hook."""
    if host not in PROGRAMS:
        return Span()
    levels = (None, Path(root)) if Path(root).is_absolute() else (None,)
    pieces = [piece for level in levels for piece in wiring(host, level, Launch((NAME,))).hooks()]
    installed = [
        (change.time, path)
        for path in {targets.real(str(piece.path)) for piece in pieces}
        for change in journal.changes(store, file=path, here=True, limit=NO_LIMIT)
        if change.action == "install"
    ]
    since = min((time for time, _ in installed), default=0)
    if any(map(found_at, pieces)):
        return Span(since)
    return Span(since, max((last_changed(path) for _, path in installed), default=0))
