"""The stored sessions, kept between requests: decoding and matching them is most of the time of a page about them."""

import threading
from functools import cached_property

from afterwit.impact.chances import Chance, Sessions
from afterwit.lesson import Trigger
from afterwit.mine.records import Digest
from afterwit.store import Store, digests


class Read:
    """The sessions as they stood at one moment."""

    def __init__(self, kept: dict[int, tuple[digests.Entry, Digest]]) -> None:
        self.kept = kept
        self.digests = [digest for _, digest in kept.values()]  # newest first, one for each session

    @cached_property
    def sessions(self) -> Sessions:
        return _Counted(self.digests)


class Decoded:
    """One team's decoded sessions, shared by all its requests."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._entries: list[digests.Entry] = []
        self._read = Read({})

    def now(self, store: Store) -> Read:
        """Only the sessions that changed are decoded again."""
        with self._turn:
            entries, kept = digests.one_for_each(digests.entries(store)), self._read.kept
            if entries != self._entries:
                changed = {one.seq: one for one in entries if one.seq not in kept or kept[one.seq][0] != one}
                found = {seq: digest for seq, (_, digest) in kept.items() if seq not in changed}
                found.update(digests.fetch(store, Digest, list(changed.values())))
                self._read = Read({one.seq: (one, found[one.seq]) for one in entries if one.seq in found})
                self._entries = entries
            return self._read


class _Counted(Sessions):
    """Holds each trigger against the sessions once."""

    def __init__(self, read: list[Digest]) -> None:
        super().__init__(read)
        self._counted: dict[tuple[Trigger, Trigger | None], list[Chance]] = {}

    def chances(self, trigger: Trigger, form: Trigger | None = None) -> list[Chance]:
        if (trigger, form) not in self._counted:
            self._counted[trigger, form] = super().chances(trigger, form)
        return self._counted[trigger, form]
