"""Holds a trigger against many attempts at once: each distinct line is parsed once, and each trigger is asked once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from afterwit import shell
from afterwit.attempt import Attempt
from afterwit.lesson import Trigger, any_of, runs
from afterwit.shell import Command

_Use = tuple[Command, list[int]]  # a command, and the places of the attempts with its line


class Matches(NamedTuple):
    """Places in the list of attempts, in order."""

    matched: list[int]  # by `Trigger.matches`
    worked: list[int]  # by `Trigger.worked`


class Index:
    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self._attempts = attempts
        self._found: dict[Trigger, Matches] = {}
        self._of_words: dict[str, list[_Use]] = {}

    def find(self, calls: Trigger) -> Matches:
        """For a trigger that is foreseeable and has no errors."""
        if calls not in self._found:
            self._found[calls] = self._search(calls)
        return self._found[calls]

    def spelling(self, words: str) -> list[int]:
        """The shell's attempts whose line spells all these words."""
        lines = self._subjects["shell"]
        found: Iterable[str] = lines
        for word in words.split(" "):
            found = [line for line in found if word in line]
        return sorted(at for line in found for at in lines[line])

    def _search(self, calls: Trigger) -> Matches:
        if calls.escalated is not None:
            either = self.find(replace(calls, escalated=None))
            return Matches(*([at for at in own if self._attempts[at].escalated == calls.escalated] for own in either))
        return self._by_command(calls) if calls.is_about_a_command else self._by_subject(calls)

    def _by_subject(self, calls: Trigger) -> Matches:
        near: list[int] = []
        for kind in [calls.kind] if calls.kind else list(self._subjects):
            places = self._subjects[kind]
            subjects = filter(any_of(calls.paths), places) if calls.paths else iter(places)
            if calls.pattern and kind == "shell":
                subjects = filter(re.compile(calls.pattern).search, subjects)
            near += (at for subject in subjects for at in places[subject])
        if calls == Trigger(calls.kind, paths=calls.paths):
            return Matches(sorted(near), sorted(at for at in near if self._attempts[at].outcome == "worked"))
        return self._one_by_one(calls, sorted(near))

    def _by_command(self, calls: Trigger) -> Matches:
        uses = [use for words in calls.commands for use in self._running(words)] if calls.commands else self._uses
        if calls.unquoted:
            uses = [use for use in uses if use[0].expanded]
        if calls.has or calls.lacks or calls.unquoted:
            uses = [use for use in uses if calls.fits_words(use[0])]
        near = sorted({at for _, places in uses for at in places})
        if calls != Trigger(commands=calls.commands, has=calls.has, lacks=calls.lacks, unquoted=calls.unquoted):
            return self._one_by_one(calls, near)
        shown = {at for command, places in uses if not command.silenced for at in places}
        return Matches(near, [at for at in near if at in shown and self._attempts[at].outcome == "worked"])

    def _one_by_one(self, calls: Trigger, near: list[int]) -> Matches:
        matched = [at for at in near if calls.matches(self._attempts[at])]
        return Matches(matched, [at for at in matched if calls.worked(self._attempts[at])])

    def _running(self, words: str) -> list[_Use]:
        """Whatever runs `git push` runs `git`."""
        if " " not in words:
            return self._of_program.get(words, [])
        if words not in self._of_words:
            start, _, last = words.rpartition(" ")
            near = (use for use in self._running(start) if last in use[0].words)
            self._of_words[words] = [use for use in near if runs(use[0], words)]
        return self._of_words[words]

    @cached_property
    def _subjects(self) -> dict[str, dict[str, list[int]]]:
        """The places by kind, then by subject."""
        found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for at, attempt in enumerate(self._attempts):
            found[attempt.kind][attempt.subject].append(at)
        return found

    @cached_property
    def _uses(self) -> list[_Use]:
        return [(one, places) for line, places in self._subjects["shell"].items() for one in shell.commands(line)]

    @cached_property
    def _of_program(self) -> dict[str, list[_Use]]:
        found = defaultdict(list)
        for use in self._uses:
            found[use[0].words[0]].append(use)
        return found
