"""What one session did about the things that instruction files name."""

from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase
from glob import escape
from itertools import takewhile
from typing import Literal, NamedTuple

from afterwit.attempt import Attempt, located
from afterwit.impact.audit.references import TO_READ, Reference, check_of
from afterwit.lesson import Trigger, holds, runs
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.mine.output import DIAGNOSTIC, FAILED_TEST
from afterwit.mine.records import Digest
from afterwit.shell import Command

Compliance = Literal["followed", "ignored", "failing"]
_LINES_FAULT = ("program", "flag", "task")  # of the causes of a failure, those that the line could mend
_LAUNCHERS = {"npx", "bunx", "uvx"}
_LAUNCHING = {("run",), ("exec",), ("-m",)}
_TEST_RUNNERS = {"pytest", "jest", "vitest", "mocha", "rspec", "phpunit", "unittest"}


class Act(NamedTuple):
    outcome: Compliance
    detail: str = ""  # the error, or what was run instead


class Conduct:
    """A session's commands, paths and skills, each with the attempt that used it."""

    def __init__(self, digest: Digest) -> None:
        self.commands: dict[str, list[tuple[Command, Attempt]]] = defaultdict(list)  # by program
        self._launched: dict[str, list[Command]] = defaultdict(list)  # by a runner: `ruff` in `uv run ruff`
        self._paths: dict[str, list[Attempt]] = defaultdict(list)
        self._skills = defaultdict(list, {name: [""] for name in digest.summary.skills_used})  # each use's error
        self._checks: dict[str, set[str]] = defaultdict(set)  # their heads, by job
        for attempt in digest.attempts:
            if attempt.outcome != "rejected":
                self._note(attempt)

    def _note(self, attempt: Attempt) -> None:
        if attempt.kind in ("read", "edit"):
            self._paths[attempt.subject].append(attempt)
        elif attempt.kind in ("skill", "agent"):
            self._skills[attempt.subject].append(attempt.error if attempt.outcome == "failed" else "")
        elif attempt.kind == "search" and attempt.outcome == "failed":  # one that finds nothing does not fail
            self._paths[located(attempt.detail, attempt.folder)].append(attempt)
        for command in attempt.commands:
            self.commands[command.program].append((command, attempt))
            start = 1 if command.program in _LAUNCHERS else 2 if command.words[1:2] in _LAUNCHING else 0
            if start and attempt.outcome == "worked" and (inner := command.words[start:]):
                self._launched[inner[0]].append(Command(inner, command.text))
            if check := check_of(command):
                self._checks[_job(command)].add(check)
            for word in command.words:
                if ("/" in word or "." in word) and " " not in word and "\n" not in word:
                    self._paths[located(word, "")].append(attempt)

    def on(self, reference: Reference, named: Collection[tuple[str, ...]]) -> Act | None:
        """What the session did about the reference, if anything. `named` are the commands that the files ask for."""
        if reference.kind == "command":
            return self._on_forbidden(reference) if reference.forbidden else self._on_command(reference, named)
        if reference.kind == "skill":
            errors = self._skills.get(reference.name, []) + [
                "" for _ in self._paths_under(f"{reference.name}/SKILL.md")
            ]
            return Act("ignored") if reference.forbidden and errors else _tried(errors)
        return self._on_path(reference)

    def _on_forbidden(self, reference: Reference) -> Act | None:
        lead, rest = _split(reference.words)
        same = [(command, attempt) for command, attempt in self._runs(lead[:2]) if command.joint != "|"]
        if reference.deed == TO_READ:
            same = [(command, attempt) for command, attempt in same if command.words[1:] and not holds(command, "-i")]
        if any(command in _trigger(command, lead, rest).culprits(attempt) for command, attempt in same):
            return Act("ignored")
        narrower = len(reference.words) > 2 and any(_starts(command, _leading(reference)) for command, _ in same)
        return Act("followed") if narrower or self._rivals(reference) else None

    def _on_command(self, reference: Reference, named: Collection[tuple[str, ...]]) -> Act | None:
        lead, flags = _split(essence(reference))
        used = [(one, attempt) for one, attempt in self._runs(lead) if _trigger(one, lead, flags).matches(attempt)]
        if act := _tried([_own_error(command, attempt) for command, attempt in used]):
            return act
        launched = self._launched.get(lead[0], ())
        if any(_starts(one, lead) and all(holds(one, flag) for flag in flags) for one in launched):
            return Act("followed")
        if reference.described:
            return None
        if reference.occasion:
            return Act("ignored", reference.occasion) if self._runs(tuple(reference.occasion.split())) else None
        rivals = set() if reference.listed else self._rivals(reference)
        is_allowed = rivals and any(check_of(Command(words, "")) in rivals for words in named)
        return Act("ignored", min(rivals)) if rivals and not is_allowed else None

    def _on_path(self, reference: Reference) -> Act | None:
        paths = self._paths_under(reference.name)
        worked = [(path, one) for path in paths for one in self._paths[path] if one.outcome == "worked"]
        if reference.forbidden:
            deeds = {_deed(attempt) for _, attempt in worked}
            return Act("ignored" if reference.deed in deeds else "followed") if deeds else None
        if any(attempt.kind in ("read", "edit") for _, attempt in worked):
            return Act("followed")
        # A wrong guess at some file in a folder says nothing of the folder, nor a bare name of its namesakes.
        itself = [
            path
            for path in paths
            if path == reference.name or ("/" in reference.name and path.endswith(reference.name))
        ]
        if any(_is_missing(path, attempt) for path in itself for attempt in self._paths[path]):
            return Act("failing", "it does not exist.")
        return Act("followed") if any("*" not in path for path, _ in worked) else None

    def _runs(self, lead: tuple[str, ...]) -> list[tuple[Command, Attempt]]:
        return [run for run in self.commands.get(Command(lead, "").program, ()) if _starts(run[0], lead)]

    def _rivals(self, reference: Reference) -> set[str]:
        """The session's other ways to run the same check."""
        own = reference.command
        return {head for head in self._checks.get(_job(own), ()) if head.partition(" ")[0] != own.program}

    def _paths_under(self, name: str) -> list[str]:
        if "*" in name:
            return [path for path in self._paths if fnmatchcase(f"/{path}/", f"*/{name}/*")]
        return [path for path in self._paths if f"/{name}/" in f"/{path}/"]


def essence(reference: Reference) -> tuple[str, ...]:
    """The words that a session must use to follow the line: `gh issue view`, of `gh issue view --json title`."""
    if reference.kind != "command" or reference.forbidden:
        return reference.words
    lead, rest = _split(reference.words)
    if reference.described:  # a line about `git reset --hard` is not about every reset
        return lead + tuple(word.partition("=")[0] for word in rest if word.startswith("--"))
    return lead + tuple(word.partition("=")[0] for word in rest[:1] if len(lead) == 1 and word.startswith("--"))


def _trigger(command: Command, lead: tuple[str, ...], rest: tuple[str, ...]) -> Trigger:
    return Trigger(commands=(_as_spelt(command, lead),), has=tuple(map(escape, rest)))


def _job(command: Command) -> str:
    """What a check does: `test`, for `make test`, `pnpm run test` and `pytest` alike."""
    last = check_of(command).rpartition(" ")[2]
    return "test" if last in _TEST_RUNNERS else last


def _split(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The program and subcommands, then the options and operands."""
    names = programs.names(Command(words, ""))[1:]
    is_name = str.isalpha if words[0] == "git" else lambda word: word[:1].isalpha()  # git's operands are examples
    lead = (words[0], *takewhile(lambda word: (word in names[:2] and words[0] != "git") or is_name(word), words[1:]))
    return lead, words[len(lead) :]


def _leading(reference: Reference) -> tuple[str, ...]:
    """Of a banned command, what its allowed forms share: `git push` of `git push origin main`, `gh pr merge` whole."""
    return _split(reference.words)[0][: 2 if reference.words[0] == "git" else 3]


def _starts(command: Command, lead: tuple[str, ...]) -> bool:
    return runs(command, _as_spelt(command, lead))


def _as_spelt(command: Command, lead: tuple[str, ...]) -> str:
    """The leading words, with the program as this command spells it, such as `./bin/pytest` for `pytest`."""
    return " ".join((command.words[0], *lead[1:]))


def _deed(attempt: Attempt) -> str:
    if any(runs(command, "git add") for command in attempt.commands):
        return "committed"
    is_read = attempt.kind == "read" or any(command.program in ("cat", "head", "tail") for command in attempt.commands)
    return "edited" if attempt.kind == "edit" else "read" if is_read else "named"


def _tried(errors: list[str]) -> Act | None:
    """`errors` has one for each try, which is empty if the try worked."""
    if not errors:
        return None
    return Act("failing", errors[0]) if all(errors) else Act("followed")


def _own_error(command: Command, attempt: Attempt) -> str:
    """The error for which the command itself is to blame, if any. A check that fails is doing its job."""
    lines = attempt.error.split("\n") if attempt.outcome == "failed" else []
    causes = {line: cause for line in lines if (cause := cause_of(line))}
    line = next((line for line, cause in causes.items() if cause.sort in _LINES_FAULT), "")
    is_work = programs.is_check(command) or any(DIAGNOSTIC.match(one) or FAILED_TEST.match(one) for one in lines)
    line = line or ("" if causes or is_work else next(iter(lines), ""))
    return line if line and command in suspects(attempt, line)[-1:] else ""


def _is_missing(path: str, attempt: Attempt) -> bool:
    lines = (line for line in attempt.error.split("\n") if attempt.kind != "shell" or path in line)
    return attempt.outcome == "failed" and any((cause := cause_of(line)) and cause.sort == "path" for line in lines)
