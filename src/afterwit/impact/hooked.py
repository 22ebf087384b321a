"""When a host had afterwit's hooks, without which it asks no guard."""

import math
from pathlib import Path

from afterwit.gate import journal, targets
from afterwit.hosts import PROGRAMS
from afterwit.hosts.wiring import NAME, Launch, found_at, wiring
from afterwit.impact.standing import last_changed
from afterwit.store import NO_LIMIT, Store, hooks


def gaps(store: Store, host: str, root: str) -> list[float]:
    """When the hooks left the project at `root` and when they came, in turn. An agent on the library needs none."""
    if host not in PROGRAMS:
        return []
    levels = (None, Path(root)) if Path(root).is_absolute() else (None,)
    pieces = [piece for level in levels for piece in wiring(host, level, Launch((NAME,))).hooks()]
    found = {targets.real(str(piece.path)): False for piece in pieces}
    found |= {targets.real(str(piece.path)): True for piece in pieces if found_at(piece)}
    times = [0.0]
    for since, until in sorted(span for path, is_there in found.items() for span in _spans(store, path, is_there)):
        times[-1:] = [max(times[-1], until)] if since <= times[-1] else [times[-1], since, until]
    # A hook that is called and stands in none of these files is a plugin's, or the person's own.
    is_hooked = any(found.values()) or (hooks.last_event(store, host) or 0) > times[-1]
    return times[:-1] if is_hooked else times


def _spans(store: Store, path: str, is_there: bool) -> list[tuple[float, float]]:
    """From each installation in the file to its removal. One that the journal never saw has always been there."""
    changes = journal.changes(store, file=path, here=True, limit=NO_LIMIT)
    installs = [one for one in changes if one.action == "install"]
    undone = {one.undone_by for one in installs}
    ends = [one.time for one in changes if one.action == "uninstall" or one.id in undone]
    last = math.inf if is_there else last_changed(path)
    spans = [(one.time, min((end for end in ends if end > one.time), default=last)) for one in installs]
    return spans + [(max(ends, default=0), last)] * (is_there and all(until < last for _, until in spans))
