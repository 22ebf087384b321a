"""Finds the words that run through short messages of many sessions, which may have nothing else in common."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from afterwit.mine.candidate import Sighting
from afterwit.mine.speech.themes import Remark, remarks_of
from afterwit.mine.speech.words import CHORES, NOT, PRACTICES, WEAK, stem

_ALL_DAY = (PRACTICES - CHORES) | {"pr", "review", "comment", "doc"}
_FILE_OR_FIELD = re.compile(r"[.:]")


class Said(Struct):
    """One message."""

    sighting: Sighting  # its first clause
    words: set[str] = set()
    remarks: list[Remark] = []

    @property
    def session(self) -> str:
        return self.sighting.digest.origin


def by_word(clauses: list[Sighting], asides: list[Sighting]) -> dict[str, list[Said]]:
    messages: dict[tuple[str, str], Said] = {}

    def message_of(sighting: Sighting) -> Said:
        return messages.setdefault((sighting.digest.origin, sighting.signal.event), Said(sighting))

    for remark in remarks_of(clauses):
        message = message_of(remark.sighting)
        message.remarks.append(remark)
        message.words.update(words_of(remark.terms))
    for aside in asides:
        message_of(aside).words.update(words_of(aside.fact("words").split()))
    uses = defaultdict(list)
    for message in messages.values():
        for word in message.words:
            uses[word].append(message)
    return uses


def words_of(terms: Iterable[str]) -> set[str]:
    return {word for word in map(word_of, terms) if word not in WEAK and word not in _ALL_DAY and len(word) > 1}


@lru_cache(maxsize=8192)
def word_of(term: str) -> str:
    """`!db/schema.rb` and "schema" are one word, as are "stand-up" and "standup"."""
    name = term.lstrip(NOT).rpartition("/")[2].replace("-", "")
    return name if name == term.lstrip(NOT) and name.isalpha() else stem(_FILE_OR_FIELD.split(name)[0])


def sessions_with(messages: Iterable[Said]) -> int:
    return len({message.session for message in messages})
