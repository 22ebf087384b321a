"""Reads a text against the languages' words: which language it is in, and what each of its words does there."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from afterwit.mine.knowledge.languages import LANGUAGES, Language
from afterwit.text import fold, pieces

Phrase = tuple[str, ...]

# Such a word is the subject of its sentence as well. Any other role leaves a word out of what is compared.
_TELLING = frozenset({"trouble", "consent", "checks", "skipping", "edits", "tongue", "english", "lookalikes"})
_DECISIVE = ("always", "never", "dont")  # code and names bring English words into any language, but never these
_WIDER = {"once": "passing"}
_NO_ROLES, _LOOKALIKE = frozenset[str](), {"lookalikes"}
_NO_WORDS = ("name", "verb", "example", "counter_example")
# A word inside code, a flag, a path or a compound is no cue: `--no-verify`, `use_cache`, `docs/never.md`.
_CODE = re.compile(r"`[^`]*`|(?<!\w)--?[a-z][\w-]*|(?<![a-z0-9])[a-z0-9]+(?:[_/.-][a-z0-9]+)+", re.I | re.A)


class Word(NamedTuple):
    """A word, a phrase of the language or, where words have no spaces, the run of characters between two cues."""

    start: int
    end: int
    roles: frozenset[str]  # the fields of its language that list it
    is_unspaced: bool

    @property
    def is_telling(self) -> bool:
        return not self.roles or (not self.roles.isdisjoint(_TELLING) and "small" not in self.roles)

    def has(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)


def read(text: str) -> tuple[Language, list[Word]]:
    """In the language that knows most of its words. One that no record knows has no cues, and can still be compared."""
    phrases, longest = _lexicon()
    found = list(pieces(text))
    code = {at for match in _CODE.finditer(text) if not _is_listed(match[0]) for at in range(*match.span())}
    folded = ["" if piece.start() in code else _folded(piece[0]) for piece in found]
    votes = [0] * len(LANGUAGES)
    known: dict[int, list[tuple[int, dict[int, frozenset[str]]]]] = defaultdict(list)  # by place, the longest first
    for at, first in enumerate(folded):
        for size in range(min(longest[first], len(folded) - at), 0, -1) if first in longest else ():
            if by_language := phrases.get(tuple(folded[at : at + size])):
                known[at].append((size, by_language))
                for language, roles in by_language.items():
                    votes[language] += size if roles.isdisjoint(_DECISIVE) else 2 * size
    language = votes.index(max(votes))
    words: list[Word] = []
    at = 0
    while at < len(found):
        size, roles = 1, _NO_ROLES
        for length, by_language in known.get(at, ()):
            if language in by_language:
                size, roles = length, _NO_ROLES if by_language[language] == _LOOKALIKE else by_language[language]
                break
        word = Word(found[at].start(), found[at + size - 1].end(), roles, bool(found[at][1]))
        if word.is_unspaced and not roles and words and words[-1][1:] == (word.start, _NO_ROLES, True):
            word = word._replace(start=words.pop().start)
        words.append(word)
        at += size
    return LANGUAGES[language], words


_folded = lru_cache(maxsize=50_000)(fold)


def _phrase(text: str) -> Phrase:
    return tuple(_folded(piece[0]) for piece in pieces(text))


def _is_listed(compound: str) -> bool:
    return compound[0].isalpha() and _phrase(compound) in _lexicon()[0]


@cache
def _lexicon() -> tuple[dict[Phrase, dict[int, frozenset[str]]], dict[str, int]]:
    """Each phrase's roles by the language's number, and the longest phrase that each word begins."""
    phrases: dict[Phrase, dict[int, frozenset[str]]] = defaultdict(dict)
    longest: dict[str, int] = {}
    for number, language in enumerate(LANGUAGES):
        for role, listed in vars(language).items():
            for phrase in map(_phrase, listed.split() if isinstance(listed, str) and role not in _NO_WORDS else ()):
                phrases[phrase][number] = phrases[phrase].get(number, frozenset()) | {role, _WIDER.get(role, role)}
                longest[phrase[0]] = max(len(phrase), longest.get(phrase[0], 0))
    return dict(phrases), longest
