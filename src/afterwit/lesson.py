"""When a lesson applies and what it asks for, said in terms of attempts alone.

The miner, `propose`, the hook and impact all ask these same questions, so a lesson means the same everywhere and owes
nothing to the miner that found it. The hook uses this file: standard library only.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import translate
from functools import lru_cache

from afterwit.attempt import Attempt
from afterwit.shell import Command

GAP = "…"  # in an error's template, a part that varies


@dataclass(frozen=True)
class Trigger:
    """Every field that is set must hold. Of a field's several values any one will do, except in `has` and `lacks`."""

    kind: str = "shell"  # of call; empty for any
    tool: str = ""
    commands: tuple[str, ...] = ()  # a program and its subcommands: `git push`, `python -m pytest`
    has: tuple[str, ...] = ()  # globs for a flag, an operand or a variable: `--force`, `*/legacy*`, `GOOS=*`
    lacks: tuple[str, ...] = ()
    unquoted: tuple[str, ...] = ()  # globs for a word that the shell would expand
    folders: tuple[str, ...] = ()  # globs for where it runs, from the project's top, which is `.`
    # Globs for the subject of a call that is no command: a file, a skill's name. For a check, the files that it covers.
    paths: tuple[str, ...] = ()
    pattern: str = ""  # a regular expression, looked for in a command line or in an edit's text
    escalated: bool | None = None
    errors: tuple[str, ...] = ()  # templates; with none, the call is itself the friction
    said: tuple[tuple[str, ...], ...] = ()  # for a spoken rule: a remark holds all the terms of one of these

    @property
    def is_foreseeable(self) -> bool:
        """Whether it can be told from the call alone, before that has run."""
        return bool(self.is_about_a_command or self.tool or self.paths or self.pattern)

    @property
    def is_about_a_command(self) -> bool:
        return bool(self.commands or self.has or self.unquoted or self.folders)

    def matches(self, attempt: Attempt) -> bool:
        """Whether the lesson applies to this call, however it then went. One that is not foreseeable goes by errors."""
        if (self.kind or attempt.kind) != attempt.kind or (self.tool or attempt.tool) != attempt.tool:
            return False
        if self.escalated not in (None, attempt.escalated):
            return False
        if not self.is_foreseeable:
            return bool(self.error_in(attempt.error))
        if self.paths and not self.commands and not any_of(self.paths)(attempt.subject):
            return False
        if self.pattern and not any(re.search(self.pattern, text) for text in _texts(attempt)):
            return False
        return not self.is_about_a_command or bool(self.culprits(attempt))

    def is_hit(self, attempt: Attempt) -> bool:
        """Whether this call met the friction, whether or not the agent then recovered."""
        if self.errors:
            return bool(attempt.error and self.error_in(attempt.error)) and self.matches(attempt)
        return self.matches(attempt)

    def worked(self, attempt: Attempt) -> bool:
        """Whether it applies to this call, which is known to have gone well. `make || true` shows nothing."""
        if attempt.outcome != "worked" or not self.matches(attempt) or self.error_in(attempt.error):
            return False
        return not self.is_about_a_command or not all(command.silenced for command in self.culprits(attempt))

    def hears(self, terms: Iterable[str]) -> bool:
        """Whether a remark with these terms, as `text.terms` gives them, says the rule again."""
        heard = set(terms)
        return any(heard.issuperset(wanted) for wanted in self.said)

    def error_in(self, output: str) -> str:
        """The first line that shows one of its errors, if any does."""
        for template in self.errors if output else ():
            if line := line_showing(template, output):
                return line
        return ""

    def culprits(self, attempt: Attempt) -> list[Command]:
        """The commands of the call's line to which it applies."""
        found: list[Command] = []
        for words in self.commands:
            if words.partition(" ")[0] in attempt.subject:  # otherwise the line need not be parsed
                found += [command for command in attempt.commands if runs(command, words)]
        if not self.commands or (found and len(self.commands) > 1):
            found = [command for command in attempt.commands if not self.commands or command in found]
        if self.folders:
            found = [command for command in found if any_of(self.folders)(attempt.folder_of(command) or ".")]
        return list(filter(self.fits_words, found))

    def fits_words(self, command: Command) -> bool:
        """By `has`, `lacks` and `unquoted`."""
        for glob in self.has:
            if not holds(command, glob):
                return False
        for glob in self.lacks:
            if holds(command, glob):
                return False
        return not self.unquoted or any(map(any_of(self.unquoted), command.expanded))


@dataclass(frozen=True)
class Fix:
    advice: str  # one sentence for the agent, in afterwit's words or the person's, never a tool's
    form: Trigger | None = None  # the calls that follow it, where they can be told
    before_done: bool = False  # such a call must have passed since the last edit when a turn ends


@dataclass(frozen=True)
class Replay:
    """A trigger held against history. The calls that it matched beyond these two failed for some other reason."""

    matched: int = 0
    failed: int = 0
    worked: int = 0


def replay(trigger: Trigger, attempts: Iterable[Attempt]) -> Replay:
    matched = [attempt for attempt in attempts if trigger.matches(attempt)]
    failed = sum(trigger.is_hit(one) if trigger.errors else one.has_failed for one in matched)
    return Replay(len(matched), failed, sum(map(trigger.worked, matched)))


def _texts(attempt: Attempt) -> list[str]:
    """In which a pattern is looked for. `^` may mean the start of any line that an edit adds."""
    return [attempt.subject] if attempt.kind == "shell" else [attempt.detail, *attempt.detail.split("\n")]


def line_showing(template: str, output: str) -> str:
    """The first line that holds the template's fixed parts, in their order."""
    parts = _fixed_parts(template)
    for line in output.split("\n") if parts and parts[0] in output else ():
        position = 0
        for part in parts:
            if (position := line.find(part, position)) < 0:
                break
            position += len(part)
        else:
            return line
    return ""


def telling_part(template: str) -> str:
    """Its longest fixed part, which is quick to look for. Text that lacks it cannot show the template."""
    return max(_fixed_parts(template), key=len, default="")


def runs(command: Command, words: str) -> bool:
    """`git -C api push origin` runs `git push`; `git commit -m push` does not."""
    program, *wanted = words.split(" ")
    if command.words[0] != program:
        return False
    after_option = False
    for word in command.words[1:]:
        if not wanted:
            break
        if word == wanted[0]:
            del wanted[0]
        elif not (after_option or word.startswith("-")):
            return False
        after_option = word.startswith("-") and "=" not in word
    return not wanted


def holds(command: Command, glob: str) -> bool:
    """`--tags` is held by `--tags=slow`, and `-P` by `-oP`."""
    return any(map(_holding(glob), command.arguments + command.variables + command.sourced))


@lru_cache(maxsize=4096)
def any_of(globs: tuple[str, ...]) -> Callable[[str], object]:
    """Tells whether a text matches one of the globs."""
    return re.compile("|".join(map(translate, globs))).match


@lru_cache(maxsize=4096)
def _holding(glob: str) -> Callable[[str], object]:
    forms = [translate(glob)]
    if glob.startswith("-") and "=" not in glob:
        forms.append(f"{re.escape(glob)}=")
    if len(glob) == 2 and glob[0] == "-":
        forms.append(rf"-(?=.*{re.escape(glob[1])})[^\W\d_]{{1,3}}\Z")
    return re.compile("|".join(forms)).match


@lru_cache(maxsize=4096)
def _fixed_parts(template: str) -> list[str]:
    return [part for part in template.split(GAP) if part.strip()]
