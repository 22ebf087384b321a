"""Finds the long sections of an instruction file that history shows few sessions to need."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.errors import RefusedError
from afterwit.impact.audit.references import Reference, lines_of
from afterwit.lesson import Trigger
from afterwit.mine.history import History
from afterwit.mine.knowledge import programs
from afterwit.text import CODE_SPAN, terms, tokens_in
from afterwit.usage.sections import (
    Passage,
    Section,
    guarded,
    heads_safeguards,
    is_the_persons,
    passages_of,
    sections_of,
    statements,
)

LONG = 600  # tokens; a shorter part saves too little to be worth another file
LONGEST_RULE = 600  # characters; a longer passage is an account, of which single sentences can stay
MAXIM = 160  # characters; a statement so short that names no code may be a rule in any words, and costs little
LEAST_SESSIONS = 6  # fewer cannot show what few need
FEW = 0.2  # of the sessions, the most that may need a part which moves
MOST_KEPT = 0.2  # of a section, the share that may be bans; with more it is a set of rules, and stays whole
MOST_KEPT_OF_CHOSEN = 0.5  # the same, of lines that someone has read and chosen
IN_ONE_FOLDER = 0.8  # of the paths that it names

# An import, a link from this folder, or a word on its own place would mean something else in another file.
_TIED = re.compile(r"(?<!\S)@[\w./~]|\]\((?![a-z]+:|/)|\b(?:this (?:file|document)|see (?:above|below))\b", re.I)


class Move(NamedTuple):
    section: Section
    kept: list[Passage]  # what may be a ban or a safety rule, which stays under its heading
    folder: str  # that it is about; with none, it is a procedure
    needed: int  # by so many sessions
    copied: Sequence[Passage] = ()  # what both stays and moves: maxims, bans in long passages, and headings over them

    @property
    def tokens(self) -> int:
        return tokens_in(self.section.text) - sum(tokens_in(one.text) for one in (*self.kept, *self.copied))


def moves(path: str, text: str, history: History) -> Iterator[Move]:
    """The sections that can move, none overlapping. `history` has the sessions that loaded the file."""
    passages, end = passages_of(text), 0
    for section in sections_of(passages) if len(history.digests) >= LEAST_SESSIONS else ():
        is_a_part = not section.is_all_of(passages)
        is_long = section.head.start >= end and tokens_in(section.text) >= LONG
        if is_long and is_a_part and not _TIED.search(section.text) and Path(path).name not in section.text:
            move = _move(section, passages, history)
            if move and all(is_the_persons(one, path, text) for one in (section.head, *section.passages)):
                end = section.passages[-1].end
                yield move


def chosen(path: str, text: str, first: int, last: int) -> Move:
    """The move of lines `first` to `last`, counted from 1. A heading alone stands for its whole section."""
    passages = passages_of(text)
    around = [one for one in sections_of(passages) if one.head.start < first <= (one.passages or [one.head])[-1].end]
    if not around:
        raise RefusedError(f"Line {first} stands under no heading, and only a part of a section can move.")
    head, inside = around[-1]
    inside = inside if first == last == head.end else [one for one in inside if first <= one.start + 1 <= last]
    if not all(is_the_persons(one, path, text) for one in (head, *inside)):
        raise RefusedError(f"“{around[-1].title}” holds lessons or another tool's text, which stay.")
    if guarding := next((one for one in around if heads_safeguards(one, passages)), None):
        raise RefusedError(f"“{guarding.title}” may head bans or safety rules, so all that is under it stays.")
    move = _without_safeguards(Section(head, inside), passages)
    if move.tokens < LONG:
        raise RefusedError(f"Without what may be bans and safety rules, that is under {LONG} tokens: too little.")
    if move.tokens < (1 - MOST_KEPT_OF_CHOSEN) * tokens_in(move.section.text):
        raise RefusedError("Most of that may be bans or safety rules, so it stays. Choose other lines.")
    return move


def _without_safeguards(section: Section, passages: list[Passage]) -> Move:
    """What stays keeps its meaning: its lead-in, its list or code, and its subheadings stay with it."""
    wholes = list(guarded(passages))
    held = {one.start for whole in wholes for one in whole}
    tied = {one.start for whole in wholes if len(whole) > 1 for one in whole}
    staying = [one for one in section.passages if one.start in held]
    stories = [one for one in staying if len(one.text) > LONGEST_RULE and one.is_prose and one.start not in tied]
    short = (one for one in statements(passages) if len(one.text) <= MAXIM and not CODE_SPAN.search(one.text))
    maxims = [one for one in short if one in section.passages and one.start not in held]
    heads = [head for head, under in sections_of(section.passages) if any(one in under for one in staying + maxims)]
    copied = [head for head in heads if head.start not in held] + [ban for one in stories for ban in one.safeguards]
    return Move(section, [one for one in staying if one not in stories], "", 0, copied + maxims)


def _move(section: Section, passages: list[Passage], history: History) -> Move | None:
    """The section's move, if few sessions need it and its heading names the folder or commands that it is about."""
    references = [one for line in lines_of(f"{section.head.text}\n{section.text}", ()) for one in line.references]
    subject = {term for term in terms(section.title) if len(term) > 2 or not term.isascii()}
    folder, commands = _folder(references, subject), _commands(references, subject)
    if not (folder or commands):
        return None
    needing = _needing(history, folder, commands, subject)
    if needing > FEW * len(history.digests) or section.head.is_a_safeguard:
        return None
    move = _without_safeguards(section, passages)._replace(folder=folder, needed=needing)
    alone = [one for one in statements(section.passages) if one.heading == section.title]
    is_whole = all(passage in alone for passage in move.kept)  # each keeps its meaning without the rest
    return move if is_whole and move.tokens >= max(LONG, (1 - MOST_KEPT) * tokens_in(section.text)) else None


def _folder(references: Sequence[Reference], subject: set[str]) -> str:
    """The widest folder that the heading names, and that holds nearly all of the section's paths."""
    paths = [one.name for one in references if one.kind == "path" and "/" in one.name and one.name[0] not in "~."]
    held: Counter[str] = Counter()
    for path in paths:
        parts = (posixpath.dirname(path) if "." in posixpath.basename(path) else path).split("/")
        held.update("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    named = [
        folder
        for folder, count in held.items()
        if count >= IN_ONE_FOLDER * len(paths) and re.fullmatch(r"[\w./-]+", folder)
        if subject.intersection(terms(posixpath.basename(folder)))
    ]
    is_spelt_out = [folder for folder in named if set(terms(folder)) <= subject]
    return max(is_spelt_out, key=len, default="") or min(named, key=len, default="")


def _commands(references: Sequence[Reference], subject: set[str]) -> set[str]:
    """The section's commands that its heading names, as `make deploy` under "Deploying"."""
    asked = (
        one for one in references if one.kind == "command" and not one.forbidden and programs.does_work(one.command)
    )
    return {head for one in asked if subject.intersection(terms(head := programs.head(one.command)))}


def _needing(history: History, folder: str, commands: set[str], subject: set[str]) -> int:
    """How many sessions worked in the folder, ran one of the commands, or spoke of the subject."""
    found = {one.digest.origin for words in commands for one in history.matching(Trigger(commands=(words,)))}
    for digest in history.digests if folder else ():
        if any(folder in attempt.subject or attempt.folder.startswith(folder) for attempt in digest.attempts):
            found.add(digest.origin)
    if len(found) <= FEW * len(history.digests):  # reading the remarks takes longer
        named = subject.intersection(terms(" ".join([posixpath.basename(folder), *commands])))
        found |= {digest.origin for digest, _ in history.heard(Trigger(said=tuple((term,) for term in named)))}
    return len(found)
