"""Notices a lesson that a person has reworded or removed by hand."""

import math
import re
import time
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from afterwit.errors import AfterwitError
from afterwit.files import decode
from afterwit.gate import journal, targets
from afterwit.gate.asset import LESSONS_HEADING
from afterwit.gate.changes import Change, Written
from afterwit.gate.inventory import instruction_files
from afterwit.hosts.layout import layout
from afterwit.hosts.projects import top_of
from afterwit.impact.effects import Standing
from afterwit.redact import redact
from afterwit.store import Store
from afterwit.store.memos import memo, save_memo
from afterwit.text import CODE_SPAN, terms

# A new line that keeps this share of a lesson's longer words is the lesson, reworded. Short words are in every line.
KEPT_WORDS = 0.3
_SHORT_WORD = 3
_WORD = re.compile(r"\w+")


class Text(NamedTuple):
    hash: str
    words: str
    lines: dict[str, str]  # each as it is written, by its words
    outline: str  # the words of each line, after a space if it is indented


class Files:
    """Reads each file once, however many lessons it holds."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._texts: dict[str, Text | None] = {}
        self._loaded: dict[tuple[str, Path], list[Path]] = {}

    def standing(self, change: Change) -> Standing:
        """A lesson that is left in only some of its files counts as reworded."""
        # A guard's other files lost its rule, and an inherited lesson's hold its earlier lines.
        files = change.files[:1] if change.form == "guard" or not change.proposal else change.files
        first, *others = {self._in_file(change, file) for file in files}
        return "reworded" if others else first

    def place(self, change: Change, file: Written) -> str:
        """The file that holds its words now."""
        return self.find(change, file, self.text)[0]

    def find(self, change: Change, file: Written, read: Callable[[str], Text | None]) -> tuple[str, Standing]:
        """Where the lesson is among the texts that `read` gives. A rule that was moved is known by its very words."""
        state = self._in_text(change, file, read(file.target))
        others = self.other_places(change, file) if state == "removed" else []
        moved = next((path for path in others if self._in_text(change, file, read(path)) == "intact"), None)
        return (moved, "intact") if moved else (file.target, state)

    def other_places(self, change: Change, file: Written) -> list[str]:
        """The other files that all of a rule's hosts load."""
        if change.form != "rule" or change.storage or not (change.hosts and diff_lines(file, "+")):
            return []
        top = top_of(Path(file.target).parent)
        for host in change.hosts:
            if (host, top) not in self._loaded:
                self._loaded[host, top] = [path for at in (top, None) for path in instruction_files(layout(host, at))]
        shared = set.intersection(*({str(path) for path in self._loaded[host, top]} for host in change.hosts))
        return sorted(shared - {one.target for one in change.files})

    def absences(self, change: Change, state: Standing | None) -> list[float]:
        """When the lesson left its file and when it came back, in turn. A `state` that differs adds a time."""
        name = f"gone:{self._store.machine}:{change.id}"
        times = [time for time in map(float, (memo(self._store, name, "") or "").split()) if time < math.inf]
        if state and (state == "removed") != len(times) % 2:
            times.append(max([last_changed(change.path), *times]))
            save_memo(self._store, name, "", " ".join(map(repr, times)))
        return times

    def _in_file(self, change: Change, file: Written) -> Standing:
        is_elsewhere = change.machine != self._store.machine and not targets.in_database(file.target)
        if is_elsewhere and not Path(file.target).exists():
            return "intact"
        return self.find(change, file, self.text)[1]

    def _in_text(self, change: Change, file: Written, text: Text | None) -> Standing:
        if not text:
            return "removed" if file.after else "intact"
        if text.hash == file.after:
            return "intact"
        if change.form == "guard" and change.lesson:  # its entry has the finding's name
            return "intact" if f" {_words(change.lesson.finding)} " in text.words else "removed"
        added, removed = ([_words(line) for line in diff_lines(file, mark) if _words(line)] for mark in "+-")
        if not added:
            return "removed" if text.lines.keys() >= set(removed) else "intact"
        own = [line for line in added if line != _words(LESSONS_HEADING)] or added  # the heading is every lesson's
        is_whole_item = bool(change.replaces) or not removed  # a correction may be of one line in a longer item
        if not change.proposal:  # inherited: it takes on each new wording, and gives way to a lesson applied here
            return "intact" if own[0] in text.lines and own[0] not in self._written else "removed"
        if all(f" {line} " in text.words for line in own):
            return "intact" if change.form != "rule" or _stands_alone(own, text, is_whole_item) else "reworded"
        if change.form in ("permission", "config"):
            return "removed"
        if not file.before and change.form not in ("rule", "memory"):
            return "reworded"  # the file is the lesson, and it is still there
        wanted = _longer_words(_words(change.text) or " ".join(added))
        new_lines = text.lines.keys() - _lines_before(self._store, file) - self._written
        alike = (line for line in new_lines if _names_the_same(change.text, text.lines[line]))
        kept = max((len(wanted & _longer_words(line)) for line in alike), default=0)
        return "reworded" if kept and kept >= KEPT_WORDS * len(wanted) else "removed"

    def text(self, target: str) -> Text | None:
        if target not in self._texts:
            self._texts[target] = None
            with suppress(AfterwitError):  # no host can read it either
                if (content := targets.read(self._store, target)) is not None:
                    self._texts[target] = text_of(content)
        return self._texts[target]

    @cached_property
    def _written(self) -> set[str]:
        """Lessons share many words, and another's line is not this one reworded."""
        files = (file for change in journal.lessons(self._store) for file in change.files)
        return {_words(line) for file in files for line in diff_lines(file, "+")}


def text_of(content: bytes) -> Text:
    written = [(_words(line), line) for line in redact(decode(content)).splitlines()]
    outline = "\n".join(" " * line[:1].isspace() + words for words, line in written if words)
    return Text(targets.hash_of(content), f" {' '.join(outline.split())} ", dict(written), outline)


def _stands_alone(own: list[str], text: Text, is_whole_item: bool) -> bool:
    """Whether nobody has added to these lines, however they are wrapped. What is indented under an item is of it."""
    patterns = ["(?m)^ ?" + r"\s+".join(line.split()) + "$" for line in own]
    patterns[-1] += r"(?!\n )" if is_whole_item else ""
    return all(re.search(pattern, text.outline) for pattern in patterns)


def _names_the_same(lesson: str, line: str) -> bool:
    """Rules about different commands share their other words. So a line must name the lesson's code, or part of it."""
    wanted, named = ([set(terms(span)) for span in CODE_SPAN.findall(text) if terms(span)] for text in (lesson, line))
    said = set(terms(line))
    parts = named or [{term} for term in said]
    return not wanted or any(span <= said or any(part <= span for part in parts) for span in wanted)


def is_absent(absences: list[float], time: float) -> bool:
    return bisect_right(absences, time) % 2 == 1


def last_changed(target: str) -> float:
    """When the file last changed or, if it is gone, the nearest folder above it that is still there."""
    if targets.in_database(target):
        return time.time()
    return next(place for place in (Path(target), *Path(target).parents) if place.exists()).stat().st_mtime


def diff_lines(file: Written, mark: str) -> list[str]:
    """The lines that a change added (`+`) or took out (`-`)."""
    lines = file.diff.splitlines()[2:]
    # A last line that only gained its line break is on both sides, and is no part of the change.
    unbroken = {line[1:] for line, below in pairwise(lines) if below.startswith("\\")}
    same = {text for text in unbroken if f"+{text}" in lines and f"-{text}" in lines}
    return [line[1:] for line in lines if line.startswith(mark) and line[1:] not in same]


def _lines_before(store: Store, file: Written) -> set[str]:
    try:
        before = targets.recall(store, file.target, file.before)
    except AfterwitError:
        before = None
    return {_words(line) for line in redact(decode(before or b"")).splitlines()}


def _words(text: str) -> str:
    """Bullets, emphasis and line breaks may change without the lesson changing."""
    return " ".join(_WORD.findall(text.casefold()))


def _longer_words(words: str) -> set[str]:
    return {term for term in terms(words) if len(term) > _SHORT_WORD or not term.isascii()}
