"""Lines that contradict each other, and lines that several files repeat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec import Struct

from afterwit.gate.asset import Asset
from afterwit.gate.formats.markdown import ITEM
from afterwit.impact.audit.references import MAX_LINE, Line, check_of
from afterwit.mine.speech import cues
from afterwit.shell import Command
from afterwit.text import code, quote

MIN_WORDS = 4  # shorter lines are labels, which any two files may share
_NEGATIONS = ("never", "dont", "negations")  # roles, as in `languages.py`
_FILLERS = {"do", "must", "should", "please", "you", "the", "a"}


class Placed(NamedTuple):
    file: Asset
    line: Line


class Place(Struct, frozen=True):
    path: str
    line: int
    text: str


class Overlap(Struct, frozen=True):
    first: Place
    second: Place
    reason: str
    hosts: list[str]  # those that load both


def duplicates(lines: Sequence[Placed]) -> list[Overlap]:
    return [
        _overlap(one, other, "They say the same.")
        for one, other, agree in _same_words(lines)
        if agree and one.file is not other.file
    ]


def contradictions(lines: Sequence[Placed]) -> list[Overlap]:
    found = [
        *(_overlap(one, other, "One says the opposite.") for one, other, agree in _same_words(lines) if not agree),
        *_about_commands(lines),
    ]
    return list({frozenset((overlap.first, overlap.second)): overlap for overlap in found}.values())


def _same_words(lines: Sequence[Placed]) -> Iterator[tuple[Placed, Placed, bool]]:
    """Pairs that differ in no more than emphasis and negation, and whether they agree."""
    groups: dict[tuple[str, ...], dict[tuple[str, bool], Placed]] = defaultdict(dict)
    for placed in lines:
        if not placed.line.is_prose or placed.line.text.rstrip("* ").endswith((":", "?")):
            continue
        item = ITEM.match(placed.line.text)
        text = placed.line.text[item.end() if item else 0 : MAX_LINE].casefold()
        words = cues.read(text)[1]
        spelt = (text[word.start : word.end] for word in words if not word.has("always", *_NEGATIONS))
        rest = tuple(word for word in spelt if word not in _FILLERS)
        if len(words) >= MIN_WORDS or len(words) > len(rest) > 1 or placed.line.references:
            groups[rest].setdefault((placed.file.path, not any(word.has(*_NEGATIONS) for word in words)), placed)
    for group in groups.values():
        for (first, one), (second, other) in combinations(group.items(), 2):
            yield one, other, first[1] == second[1]


def _about_commands(lines: Sequence[Placed]) -> Iterator[Overlap]:
    asked: dict[tuple[str, ...], Placed] = {}
    forbidden: dict[tuple[str, ...], Placed] = {}
    heads: dict[str, set[str]] = defaultdict(set)  # of the commands that each file recommends
    for placed in lines:
        for reference in placed.line.references:
            if reference.kind == "command" and not placed.line.has_exception and not reference.described:
                (forbidden if reference.forbidden else asked).setdefault(reference.words, placed)
                heads[placed.file.path] |= set() if reference.forbidden else {check_of(reference.command)}
    for words, placed in forbidden.items():
        if words in asked and asked[words] is not placed:
            yield _overlap(placed, asked[words], f"One forbids {code(' '.join(words))}, and the other asks for it.")
    jobs: dict[str, dict[str, Placed]] = defaultdict(dict)
    for words, placed in asked.items():
        if check := check_of(Command(words, "")):
            jobs[check.rpartition(" ")[2]].setdefault(check, placed)
    for ways in jobs.values():
        for (first, one), (second, other) in combinations(ways.items(), 2):
            # A file that names both is offering a choice, and a project's way may differ from the user's.
            apart = first not in heads[other.file.path] and second not in heads[one.file.path]
            if apart and one.file.level == other.file.level and first.split()[0] != second.split()[0]:
                yield _overlap(one, other, f"One says {code(first)}, and the other {code(second)}.")


def _overlap(one: Placed, other: Placed, reason: str) -> Overlap:
    first, second = (Place(placed.file.path, placed.line.number, quote(placed.line.text)) for placed in (one, other))
    return Overlap(first, second, quote(reason), [host for host in one.file.hosts if host in other.file.hosts])
