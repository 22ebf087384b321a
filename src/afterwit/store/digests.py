"""What is kept of each session: a cache while its transcript exists, and the only record afterwards.

The miner, which lies above the store, defines a digest. So the caller passes the type.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from afterwit.session import Project
from afterwit.store.database import Store, encoded, marks
from afterwit.store.memos import memo

PAGE_ROWS = 200  # fetched at a time, so that the text of all digests is never in memory at once
TALLY = "tally:"  # and a finding's id: the name of a memo
_UNNAMED_HOSTS = ("atif", "chat")  # their ids are chosen by people, and differ only within one source
_UNREADABLE = "What was kept of the session %r cannot be read, so it counts only if %r can be read again: %s."


class Stored(Protocol):
    @property
    def session(self) -> str: ...
    @property
    def host(self) -> str: ...
    @property
    def project(self) -> Project: ...
    @property
    def started(self) -> float: ...
    @property
    def ended(self) -> float: ...


D = TypeVar("D", bound=Stored)


class Reading(Struct, frozen=True, gc=False, omit_defaults=True):
    """How a digest came from its transcript."""

    stamp: str = ""  # the digest is fresh while this stays the same
    project: Project = Project()  # as its own folder showed it, before other sessions were considered
    checkout: str = ""
    damaged: int = 0
    problem: str = ""  # why there is no digest
    headless: bool = False
    checksum: int = 0  # of the digest, by which a change to it is seen without fetching it


_READING = msgspec.json.Decoder(Reading)


class Entry(Struct, gc=False):
    """A row, without its digest."""

    source: str  # a transcript's path, or a name such as `push:ACTOR`
    host: str
    session: str
    project: str
    started: float
    ended: float
    reading: Reading
    seq: int = 0

    @property
    def identity(self) -> tuple[str, str, str]:
        """A key that is the same for every copy of a session."""
        return self.host, self.session, self.source if self.host in _UNNAMED_HOSTS else ""


def save(store: Store, digest: Stored, source: str) -> None:
    entry = Entry(source, digest.host, digest.session, digest.project.key, digest.started, digest.ended, Reading())
    write(store, [(entry, encoded(digest))])


def write(store: Store, rows: Sequence[tuple[Entry, str]]) -> None:
    """Add or replace digests, given as JSON. Each entry gets the checksum of its own."""
    for entry, digest in rows:
        entry.reading = replace(entry.reading, checksum=zlib.crc32(digest.encode()))
    store.execute_many(
        "INSERT INTO digests (team, actor, machine, source, host, session, project, started, ended, reading, digest)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (team, source, host, session) DO UPDATE SET"
        " project = excluded.project, started = excluded.started, ended = excluded.ended,"
        " reading = excluded.reading, digest = excluded.digest",
        [
            (
                *(store.team, store.actor, store.machine, entry.source, entry.host, entry.session, entry.project),
                *(entry.started, entry.ended, encoded(entry.reading), digest),
            )
            for entry, digest in rows
        ],
    )


def entries(
    store: Store, *, project: str | None = None, since: float | None = None, session: str | None = None
) -> list[Entry]:
    """The rows, newest first. Of several copies of a session, the one that went on longest comes first."""
    where, values = store.where({"project = ?": project, "started >= ?": since, "session = ?": session})
    rows = store.all(
        f"SELECT source, host, session, project, started, ended, reading, seq FROM digests WHERE {where}"
        " ORDER BY started DESC, session, ended DESC, seq DESC",
        *values,
    )
    return [Entry(**{**row, "reading": _reading(row["reading"])}) for row in rows]


def projects(store: Store) -> list[str]:
    return [row["project"] for row in store.all("SELECT DISTINCT project FROM digests WHERE team = ?", store.team)]


def fetch(store: Store, shape: type[D], wanted: Sequence[Entry]) -> Iterator[tuple[int, D]]:
    """The digests of these entries by `seq`. One that cannot be decoded is left out with a warning, and kept."""
    decode = msgspec.json.Decoder(shape).decode
    for start in range(0, len(wanted), PAGE_ROWS):
        page = [entry.seq for entry in wanted[start : start + PAGE_ROWS]]
        query = f"SELECT seq, session, source, digest FROM digests WHERE team = ? AND seq IN ({marks(page)})"
        for row in store.all(query, store.team, *page):
            try:
                yield row["seq"], decode(row["digest"])
            except msgspec.DecodeError as error:
                if row["digest"]:  # a session with nothing to mine has none
                    import logging

                    logging.getLogger("afterwit").warning(_UNREADABLE, row["session"], row["source"], error)


def load(store: Store, shape: type[D]) -> list[D]:
    """Every stored session's digest, newest first."""
    first = one_for_each(entries(store))
    found = dict(fetch(store, shape, first))
    return [found[entry.seq] for entry in first if entry.seq in found]


def one_for_each(found: Iterable[Entry]) -> list[Entry]:
    """Of each session, the first copy that has a digest."""
    first: dict[tuple[str, str, str], Entry] = {}
    for entry in found:
        if not entry.reading.problem:
            first.setdefault(entry.identity, entry)
    return list(first.values())


def remove(store: Store, source: str | None = None, session: str | None = None, before: float | None = None) -> int:
    where, values = store.where({"source = ?": source, "session = ?": session, "ended < ?": before})
    return store.execute(f"DELETE FROM digests WHERE {where}", *values)


def tally(store: Store, finding: str) -> str | None:
    """What was counted for a lesson in the sessions whose digests are abridged, as JSON."""
    return memo(store, f"{TALLY}{finding}", "")


def _reading(record: str) -> Reading:
    """Decodes a `Reading`. A damaged one has no stamp, so its transcript is read again."""
    try:
        return _READING.decode(record)
    except msgspec.DecodeError:
        return Reading()
