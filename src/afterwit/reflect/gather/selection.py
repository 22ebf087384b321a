"""Which sessions there are, in the hosts' places and in the store, and which of them were asked for."""

import zlib
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from afterwit import hosts
from afterwit.gate import moves
from afterwit.hosts.projects import Place, name_of, place_of, project_at, reconcile
from afterwit.hosts.source import Source
from afterwit.mine import digest as mining
from afterwit.redact import redact
from afterwit.reflect.request import DEFAULT_LAST
from afterwit.session import Project
from afterwit.store import Store, conversations, digests
from afterwit.store.conversations import LIBRARY
from afterwit.store.digests import Entry, Reading

UNATTENDED_PLACES = 10  # of the default window; they get more only where the person has no use for them


class Selection(Struct, frozen=True, kw_only=True):
    project: Path | None = None  # only the sessions of this folder's repository; it does not narrow `paths`
    last: int | None = DEFAULT_LAST  # None: all
    since: float | None = None
    hosts: tuple[str, ...] = ()
    paths: tuple[Path, ...] = ()  # read these instead of the hosts' own places
    adopt: Path | None = None  # the sessions in `paths` whose folder is not on this machine belong to this one


class Listed(Struct):
    """One session, before its digest is known."""

    entry: Entry  # the row that it should have
    place: Place
    stored: Entry | None = None  # the row that it has
    source: Source | None = None
    conversation: conversations.Identity | None = None

    @property
    def is_fresh(self) -> bool:
        """Whether the stored digest holds. A fork's does when its original is deleted, whose digest lives on."""
        if self.stored is None:
            return False
        (then, *related), (now, *left) = (entry.reading.stamp.split("|") for entry in (self.stored, self.entry))
        return then == now and (related == left or len(related) > len(left))

    @property
    def has_grown(self) -> bool:
        """Whether a session that is not fresh is stale because it changed, and not because afterwit was upgraded."""
        return self.stored is not None and self.stored.reading.stamp.startswith(_versions())

    def put_in(self, place: Place) -> None:
        """A digest's paths are spelt from its place, so the stamp goes with that."""
        self.place = place
        if self.source:
            self.entry.reading = replace(self.entry.reading, stamp=_stamp(self.source, place))


def candidates(store: Store, sources: list[Source], *, with_stored: bool) -> list[Listed]:
    """The sessions of these sources, and those that only the store still has. Newest first."""
    stored = {(entry.source, entry.host, entry.session): entry for entry in digests.entries(store)}
    located = cache(place_of)
    found = []
    for source in sources:
        key = redact(source.path), source.host, source.id
        entry, place = stored.get(key), located(source.cwd, source.root, source.remote)
        if entry and not place.is_here:  # the folder may have been here when it was read
            place = Place(entry.reading.project, entry.reading.checkout)
        headless = entry.reading.headless if entry else source.headless or bool(source.parent)
        own = Reading("", place.project, place.checkout, headless=headless)
        found.append(Listed(Entry(*key, "", source.started, source.started, own), place, entry, source))
    if with_stored:
        found += _conversations(store, stored)
        taken = {candidate.entry.identity for candidate in found}
        taken |= {(member.host, member.id, "") for source in sources for member in source.family()}
        for entry in _outliving(list(stored.values())):
            if entry.identity not in taken:
                taken.add(entry.identity)
                place = located(entry.reading.checkout) if entry.reading.checkout else Place(Project(entry.project), "")
                if entry.reading.checkout and not place.is_here:
                    place = Place(entry.reading.project, entry.reading.checkout)
                found.append(Listed(replace(entry), place, entry))
    found.sort(key=lambda candidate: (-candidate.entry.started, candidate.entry.session, candidate.entry.source))
    folded = reconcile(candidate.place for candidate in reversed(found) if candidate.place.checkout)
    moved = {old: project_at(new) for old, new in moves.known_moves(store).items()}
    for candidate in found:
        place = folded.get(candidate.place, candidate.place)
        if not place.is_here and (project := moved.get(place.project.root)):
            place = Place(project, place.checkout, True)
        candidate.put_in(place)
    return found


def chosen(found: list[Listed], selection: Selection) -> list[Listed]:
    """Those that meet every condition but `last`."""
    if selection.adopt and selection.paths:
        adoptive = project_at(selection.adopt)
        for candidate in found:
            if not candidate.place.is_here:
                candidate.put_in(Place(adoptive, candidate.place.checkout, True))
    wanted = project_at(selection.project) if selection.project and not selection.paths else None
    return [
        candidate
        for candidate in found
        if (not selection.hosts or candidate.entry.host in selection.hosts)
        and (selection.since is None or candidate.entry.started >= selection.since)
        and (wanted is None or _belongs(candidate, wanted))
    ]


def in_turn(found: list[Listed], selection: Selection) -> list[Listed]:
    """The order in which to fill the window. In the default one, unattended runs give way to the person's sessions."""
    if selection.last != DEFAULT_LAST:
        return found
    unattended = [candidate for candidate in found if candidate.entry.reading.headless]
    crowd = set(map(id, unattended[UNATTENDED_PLACES:]))
    return sorted(found, key=lambda candidate: id(candidate) in crowd)


def _belongs(candidate: Listed, wanted: Project) -> bool:
    project = candidate.place.project
    if project.key in (wanted.key, wanted.root):
        return True
    if project.root.startswith("sha256:"):
        own, there = candidate.place, Place(wanted, wanted.root, True)
        return reconcile([own, there])[own].project == wanted
    # An agent that people build names its project; it has no folder.
    return candidate.entry.host in hosts.FORMATS and project.root.lower() == name_of(wanted.root)


def _conversations(store: Store, stored: dict[tuple[str, str, str], Entry]) -> list[Listed]:
    """Users may give their conversations the same id. The first keeps it, and the others are named apart."""
    found, owners = [], {name: source for source, _, name in stored if source.startswith(LIBRARY)}
    for conversation in reversed(conversations.stored(store)):
        identity = conversation.identity
        source, name = f"{LIBRARY}{identity.key}", redact(identity.id)
        apart = f"{name}-{identity.key[:8]}"
        if apart in owners or owners.setdefault(name, source) != source:
            if stored.pop((source, "chat", name), None):
                digests.remove(store, source, name)
            name = apart
        key = source, "chat", name
        own = Reading(f"{mining.VERSION} {conversation.turns} {conversation.updated}")
        started = stored[key].started if key in stored else conversation.updated
        place = Place(Project(redact(identity.project or "")), "")
        found.append(Listed(Entry(*key, "", started, started, own), place, stored.get(key), None, identity))
    return found


def _outliving(entries: list[Entry]) -> list[Entry]:
    """What the hosts' own places once held, and what was sent here. A file that was named once is not among them."""
    roots = tuple(redact(str(root)) for host in hosts.HOSTS.values() for root in host.roots())
    return [
        entry
        for entry in entries
        if not entry.reading.problem and (entry.source.startswith(roots) or not Path(entry.source).is_absolute())
    ]


def _stamp(source: Source, place: Place) -> str:
    """All that a digest depends on, and after each `|` a session that it may repeat."""
    members = source.family()
    own = _checksum(place.checkout, place.project.root, *(f"{member.id} {member.stamp}" for member in members))
    # An original counts only by being there: what was replayed of it is past.
    related = [_checksum(original.id) for member in members for original in member.originals]
    related += [_checksum(other.id, other.stamp) for member in members for other in member.kin]
    return "|".join([f"{_versions()}{source.stamp} {own}", *related])


def _versions() -> str:
    return f"{hosts.VERSION}.{mining.VERSION} "


def _checksum(*texts: str) -> str:
    return format(zlib.crc32("\n".join(texts).encode(errors="replace")), "x")
