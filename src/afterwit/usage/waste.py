"""Finds the passages of instruction files that can simply go: a duplicate, or a pointer to a file that is gone."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from afterwit.hosts.documents import is_file
from afterwit.mine.history import History
from afterwit.shell import is_rooted
from afterwit.usage.loaded import Loaded
from afterwit.usage.sections import Passage, is_the_persons, passages_of, sections_of, statements

LEAST_LENGTH = 30  # characters; two files may share a shorter line by chance
WHOLE_CHECKOUT = 0.8  # of the files that the sessions used, the share that must be here for an absence to count
LATELY = 10  # sessions; a file that one of the latest used may be on another branch, or ignored by git
LABEL = 80  # characters round a pointer; more says something of its own

_BULLET = re.compile(r"^[-*+]\s+")
_POINTER = re.compile(
    r"(?:(?:also )?(?:see|read|refer to)(?: also)? )?"
    r"(?:@(?P<imported>[\w./-]+\.md)|\[[^\]]*\]\((?P<linked>[\w./-]+\.md)\)|(?<= )`?(?P<named>[\w./-]+\.md)`?)"
    r"(?:(?: for|:| [-–—]) [^`.;\[]*)?\.?",
    re.I,
)


class Waste(NamedTuple):
    file: Loaded
    passage: Passage
    other: str  # the file that says the same, or the one that is gone


def duplicates(files: Sequence[Loaded]) -> Iterator[Waste]:
    """Passages that repeat an earlier one under the same headings, in a file that the same hosts load."""
    first: dict[tuple[str, ...], list[Loaded]] = {}
    counts = Counter(_plain(passage) for file in files for passage in passages_of(file.asset.text))
    for file in sorted(files, key=lambda file: -len(file.asset.hosts)):
        passages = passages_of(file.asset.text)
        for passage in statements(passages):
            if len(text := _plain(passage)) >= LEAST_LENGTH and counts[text] > 1 and not _recurs(passage, passages):
                holders = first.setdefault((text, *_context(passage, passages)), [])
                holder = next((one for one in holders if set(file.asset.hosts) <= set(one.asset.hosts)), None)
                if holder and _can_go(passage, file):
                    yield Waste(file, passage, holder.asset.path)
                elif not holder:
                    holders.append(file)


def dead_references(file: Loaded, checkout: Path, history: History) -> Iterator[Waste]:
    """The lines that only point to a document which is nowhere in the checkout."""
    for passage in passages_of(file.asset.text):
        line = _BULLET.sub("", passage.text.strip())
        if (pointer := _POINTER.fullmatch(line)) and len(line) - len(named := pointer[pointer.lastgroup or 0]) <= LABEL:
            name = Path(named).name
            is_here = any((top / named).exists() for top in (checkout, Path(file.asset.path).parent))
            is_ones_own = is_rooted(named) or named.startswith("..") or "local" in name.casefold()
            is_in_use = any(
                name in one.subject and one.outcome == "worked"
                for digest in history.digests[-LATELY:]
                for one in digest.attempts
            )
            if (
                not (is_here or is_ones_own or is_in_use)
                and _can_go(passage, file)
                and _is_gone(name, checkout, history)
            ):
                yield Waste(file, passage, named)


def _plain(passage: Passage) -> str:
    return " ".join(_BULLET.sub("", passage.text).split())


def _recurs(passage: Passage, passages: list[Passage]) -> bool:
    """Whether it is said twice with no heading between, as a step may be that is taken twice."""
    runs = (list(run) for _, run in groupby(passages, key=lambda one: one.is_heading))
    return [*map(_plain, next(run for run in runs if passage in run))].count(_plain(passage)) > 1


def _context(passage: Passage, passages: list[Passage]) -> list[str]:
    """The passage's headings below the file's title, and the label of its list, such as "**Fast mode**"."""
    headings = [one.title for one in sections_of(passages) if one.head is not passages[0] and passage in one.passages]
    above = next((one for one in reversed(passages[: passages.index(passage)]) if not _BULLET.match(one.text)), None)
    is_a_label = above and not (above.is_heading or above.text.startswith("@") or above.text.endswith((".", "。")))
    return [*map(str.casefold, headings), above.text if above and is_a_label else ""]


def _can_go(passage: Passage, file: Loaded) -> bool:
    return is_the_persons(passage, file.asset.path, file.asset.text) and not passage.is_a_safeguard


def _is_gone(name: str, checkout: Path, history: History) -> bool:
    """Whether a whole checkout has no file of this name. One that has moved needs its line corrected instead."""
    used = [path for path in history.paths if not is_rooted(path) and "." in Path(path).name]
    if not used or sum(is_file(checkout / path) for path in used) < WHOLE_CHECKOUT * len(used):
        return False
    for _, folders, names in os.walk(checkout):
        folders[:] = [folder for folder in folders if folder not in (".git", "node_modules", ".venv")]
        if name.casefold() in map(str.casefold, names):
            return False
    return True
