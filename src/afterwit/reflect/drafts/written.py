"""Holds a draft against the instruction files: it may neither repeat a line nor say the opposite of one."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from afterwit.errors import RefusedError
from afterwit.gate.asset import Asset
from afterwit.gate.formats.markdown import is_heading
from afterwit.hosts import PROGRAMS
from afterwit.mine.history import History, Signal
from afterwit.mine.records import Draft
from afterwit.mine.speech import cues, stances
from afterwit.mine.speech.sentences import Sentence, sentences
from afterwit.text import clip, terms

QUOTED = 120  # characters of the line, in a refusal


class _Line(NamedTuple):
    asset: Asset
    number: int
    text: str
    sentences: list[Sentence]

    @property
    def place(self) -> str:
        return f"{self.asset.path}:{self.number}"

    def says(self, what: str) -> str:
        return f"Line {self.number} of {PurePath(self.asset.path).name} {what}: “{clip(self.text, QUOTED)}”"


def require_consistent(draft: Draft, history: History, signals: Sequence[Signal]) -> None:
    """Refuses a rule that repeats or reverses a line of the files at its own level, project or user."""
    if draft.form != "rule" or draft.agent or (draft.extends and not _is_instructions(draft.extends, history)):
        return
    hosts = PROGRAMS.keys() & {signal.digest.host for signal in signals}
    level = "user" if draft.personal else "project"
    files = [one for one in history.assets if _is_loaded(one) and one.level == level and hosts & set(one.hosts)]
    ours = [one for _, line in stances.statements(draft.text) for one in sentences(line)]
    asked, banned = _code(draft.text)
    lines = [line for file in files for line in _lines(file, draft, set(terms(draft.text)))]
    for line in lines:
        theirs_asked, theirs_banned = _code(line.text)
        is_reversed = any(_reverses(one, other) for one in ours for other in line.sentences)
        if is_reversed or asked & theirs_banned or banned & theirs_asked:
            raise RefusedError(
                f"{line.says('says the opposite')} Put the draft in its place (`--replaces {line.place}`), "
                "or say when each holds."
            )
    projects = {signal.digest.project.key for signal in signals}
    for_all = [one for one in lines if hosts <= set(one.asset.hosts) and {one.asset.project} in ({""}, projects)]
    same = [next((line for line in for_all if any(_repeats(one, s) for s in line.sentences)), None) for one in ours]
    if same and all(same) and (first := same[0]) and not draft.corrections:
        raise RefusedError(
            f"{first.says('already says so')} Reword that line (`--replaces {first.place}`), or propose a guard."
        )


def _is_loaded(asset: Asset) -> bool:
    return asset.form == "rule" and not asset.name


def _is_instructions(path: str, history: History) -> bool:
    return any(asset.path == path and _is_loaded(asset) for asset in history.assets)


def _lines(file: Asset, draft: Draft, words: set[str]) -> Iterator[_Line]:
    """The file's lines that share a word with the draft, except those it replaces or under a heading like "Don't"."""
    replaced = {
        line
        for one in draft.corrections
        if one.path == file.path
        for line in set(one.old.split("\n")) - set(one.new.split("\n"))
    }
    raw, is_unclear = file.text.replace("\r\n", "\n").split("\n"), False
    for number, text in stances.statements(file.text):
        if is_heading(text):
            is_unclear = any(word.has("never", "dont", "negations") for word in cues.read(text)[1])
        elif not is_unclear and raw[number - 1] not in replaced and not words.isdisjoint(terms(text)):
            yield _Line(file, number, text.strip(), list(sentences(text)))


def _code(text: str) -> tuple[set[str], set[str]]:
    """The code that it asks for, and the code that it bans outright."""
    read = stances.clauses(text)
    if any(word.has("conditions") and not word.has("before") for clause in read for word in clause.words):
        return set(), set()
    asked = {span for clause in read for span, stance in clause.code if stance == "asked"}
    return asked, {span for clause in read if not clause.is_narrowed for span, how in clause.code if how == "banned"}


def _reverses(ours: Sentence, theirs: Sentence) -> bool:
    """Whether two plain orders are opposites. One with a condition, or a word more, may be an exception."""
    if any(one.mentions[0] not in one.order or "conditions" in one.roles for one in (ours, theirs)):
        return False
    flipped = {(mention.root, not mention.is_banned) for mention in theirs.order}
    return flipped == {(mention.root, mention.is_banned) for mention in ours.order}


def _repeats(ours: Sentence, theirs: Sentence) -> bool:
    """Whether two sentences have the same stems in the same order, and the same flags and numbers."""

    def exact(sentence: Sentence) -> list[str]:
        return re.findall(r"(?<![\w-])--?[\w-]+|\d+", sentence.text)

    is_same = ours.mentions == theirs.mentions and ("conditions" in ours.roles) == ("conditions" in theirs.roles)
    return is_same and exact(ours) == exact(theirs)
