"""Gathers for a report. While no session has changed, no digest is fetched unless something looks into it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from afterwit.hosts.source import NO_MESSAGES
from afterwit.mine.records import Digest
from afterwit.reflect.gather.gathering import Gathered, Listing, listing_of, read_listed
from afterwit.reflect.gather.refreshing import Progress
from afterwit.reflect.gather.selection import Listed, Selection
from afterwit.reflect.report import Skipped
from afterwit.session import Project
from afterwit.store import Store, memos


class Heading(Struct, array_like=True):
    host: str
    project: Project


class Overview(Struct):
    """What a report says of the sessions themselves."""

    checksum: str  # of their digests
    sessions: list[Heading]  # newest first
    found: int
    skipped: list[Skipped]
    notices: list[str]


class Recalled(Sequence[Digest]):
    def __init__(self, overview: Overview, load: Callable[[], list[Digest]]) -> None:
        self.overview, self._load = overview, cache(load)

    @classmethod
    def of(cls, gathered: Gathered) -> "Recalled":
        checksum = memos.checksum(*gathered.digests)
        sessions = [Heading(digest.host, digest.project) for digest in gathered.digests]
        overview = Overview(checksum, sessions, gathered.found, gathered.skipped, gathered.notices)
        return cls(overview, lambda: gathered.digests)

    def __len__(self) -> int:
        return len(self._load())

    def __iter__(self) -> Iterator[Digest]:
        return iter(self._load())

    def __getitem__(self, at: Any) -> Any:
        return self._load()[at]


def recall(store: Store, selection: Selection, progress: Progress | None = None) -> Recalled:
    """The digests that `gather` gives. They can be looked into for as long as the store is open."""
    listing, name = listing_of(store, selection), f"gathered {memos.checksum(str(selection.project))}"
    if record := memos.memo(store, name, _state(listing)):
        return Recalled(msgspec.json.decode(record, type=Overview), lambda: read_listed(store, listing).digests)
    recalled = Recalled.of(read_listed(store, listing, progress))
    # What could not be loaded is tried again by the next run.
    if all(one.reason == NO_MESSAGES or one in listing.skipped for one in recalled.overview.skipped):
        memos.save_memo(store, name, _state(listing), msgspec.json.encode(recalled.overview).decode())
    return recalled


def _state(listing: Listing) -> str:
    """All that the outcome of reading depends on."""
    sessions = list(map(_state_of, listing.waiting))
    return memos.checksum(memos.edition(), repr(listing.selection), listing.skipped, listing.notices, sessions)


def _state_of(listed: Listed) -> tuple[object, ...]:
    entry = listed.stored if listed.stored and listed.is_fresh else listed.entry
    return entry.source, entry.host, entry.session, entry.reading, listed.place
