"""Whether a call is one that a guard or a check means. An agent spells one call in many ways."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

from afterwit.attempt import Attempt, located
from afterwit.guards.deliveries import Delivery
from afterwit.guards.edits import BY_SHELL
from afterwit.guards.shell_edits import SOME_FILE
from afterwit.lesson import Trigger, any_of
from afterwit.mine.knowledge import programs
from afterwit.shell import Command, is_rooted

_OF_THE_SYSTEM = re.compile(r"/(?:usr/|opt/|s?bin/)|[\w-]+\.exe$")
_SAME_PROGRAM = re.compile(r"(?<=[a-z])(?:\.cmd|3(?:\.\d+)?)$")  # `npm.cmd` is `npm`, and `pip3` is `pip`
_CLAUSE_END = re.compile(r"[.,;:!](?:\s|$)")
_NEGATION = re.compile(r"\b(?:never|not?)\b|n['’]t\b", re.I)
_STARTERS = ("sh", "bash", "zsh", "pnpm", "yarn", "bun")  # as in `bash deploy.sh` and `pnpm prisma`
_LAUNCHING = ("run", "exec", "dlx", "x")
MOST_RUNNER_WORDS = 16
_OF_MANY_TARGETS = ("make", "gradle", "gradlew", "mvn", "mvnw", "rake")
_SETTING_UP = ("export", "declare", "set")


def stops(guard: Delivery, attempt: Attempt) -> bool:
    trigger = guard.trigger
    if attempt.tool == BY_SHELL and not guard.always_holds:  # what fails with an edit tool need not fail there
        return False
    if attempt.kind != "shell":
        return trigger.matches(attempt) and (_is_in_project(attempt.subject) or any(map(is_rooted, trigger.paths)))
    if not trigger.is_about_a_command:
        return trigger.matches(attempt)
    if guard.always_holds:
        return any(_is_banned(guard, spelling, dropped) for spelling, dropped in _spellings(attempt, trigger))
    return trigger.matches(attempt) and not all(_may_work(guard, one, attempt) for one in trigger.culprits(attempt))


def is_due_after(check: Trigger, attempts: Sequence[Attempt]) -> bool | None:
    """Whether one call leaves an edit that the check has not passed. None if it has to do with neither."""
    edits = [one.time for one in attempts if _makes_due(check, one)]
    passes = [at for one in attempts for at in _passes(check, one)]
    return max(edits, default=-1) > max(passes, default=-1) if edits or passes else None


def _passes(check: Trigger, attempt: Attempt) -> Iterator[int]:
    """The places in the line where the check has run on this project and gone well, under whatever runner."""
    commands = attempt.commands if attempt.outcome == "worked" and not _is_left_running(attempt) else ()
    for at, command in enumerate(commands):
        folder, then = attempt.folder_of(command), commands[at + 1 : at + 2]
        is_hidden = command.silenced and any(one.joint in ("||", "|") and one.program != "exit" for one in then)
        is_elsewhere = bool(command.folder) and folder.split("/")[0] == ".."
        alone = attempt._replace(subject=shlex.join([*command.variables, *command.words]), folder=folder)
        is_it = any(
            check.matches(one) and not all(map(_only_asks, check.culprits(one))) for one, _ in _spellings(alone, check)
        )
        if is_it and not (is_hidden or is_elsewhere or command.words[-1] == "-h"):
            yield at


def _is_left_running(attempt: Attempt) -> bool:
    return attempt.subject.rstrip().endswith("&")


def _makes_due(check: Trigger, attempt: Attempt) -> bool:
    """Whether it has edited a file that the check covers."""
    may_be_any = not check.paths or attempt.subject.endswith(SOME_FILE)
    is_covered = _is_in_project(attempt.subject) and (may_be_any or any_of(check.paths)(attempt.subject))
    is_gits = attempt.subject.startswith(".git/")
    return attempt.kind == "edit" and attempt.outcome == "worked" and bool(is_covered) and not is_gits


def is_refuted_by(guard: Delivery, attempt: Attempt) -> bool:
    """Whether a call that it would stop has surely worked. `make > log; echo done` and `make &` show nothing."""
    if not (stops(guard, attempt) and guard.trigger.worked(attempt)) or _is_left_running(attempt):
        return False
    culprits = guard.trigger.culprits(attempt)
    later = attempt.commands[attempt.commands.index(culprits[-1]) + 1 :] if culprits else ()
    return all(command.joint != ";" for command in later)


def _is_in_project(path: str) -> bool:
    return not (is_rooted(path) or path.split("/")[0] == "..")


def _is_banned(ban: Delivery, spelling: Attempt, dropped: str) -> bool:
    """A ban on a bare `pytest` may be there to ask for `uv run pytest`, and so may one whose reason advises that."""
    trigger = ban.trigger
    is_of_an_action = bool(trigger.has) or all(" " in words or "/" in words for words in trigger.commands)
    is_the_same = not dropped or ((is_of_an_action or _OF_THE_SYSTEM.match(dropped)) and not _advises(ban, dropped))
    return bool(is_the_same) and trigger.matches(spelling) and not all(map(_only_asks, trigger.culprits(spelling)))


def _advises(ban: Delivery, runner: str) -> bool:
    """Whether its reason asks for the same command under this runner, or for the runner by itself, or names `pip3`."""
    if _SAME_PROGRAM.search(runner):
        return runner in ban.text
    commands = "|".join(map(re.escape, ban.trigger.commands))
    advised = re.compile(rf"(?<![\w./-]){re.escape(runner)}(?: (?:{commands})|[`'\"]|$)")
    return any(advised.search(clause) and not _NEGATION.search(clause) for clause in _CLAUSE_END.split(ban.text))


def _spellings(attempt: Attempt, trigger: Trigger) -> Iterator[tuple[Attempt, str]]:
    """The call as it is, and each of its commands as the trigger would spell it, with what had to go for that."""
    yield attempt, ""
    named = {words.partition(" ")[0] for words in trigger.commands}
    scripts = {located(name, ""): name for name in named if "/" in name}
    for command in attempt.commands:
        folder = attempt.folder_of(command)
        for start in _starts(command):
            program, rest = command.words[start], list(command._replace(words=command.words[start:]).arguments)
            name = scripts.get(located(program, folder), command._replace(words=(program,)).program)
            name = name if name in named else _SAME_PROGRAM.sub("", name).partition("@")[0] or name
            dropped = " ".join(command.words[:start]) or program * (name != program and "/" not in name)
            for operands in (rest, *_respelt(name, rest)):
                line = shlex.join([*command.variables, name, *operands]) + " || true" * command.silenced
                yield attempt._replace(subject=line, folder=folder), dropped


def _respelt(program: str, words: list[str]) -> list[list[str]]:
    """`make a b` makes `b` too, and `npm run test` is `npm test`."""
    if program.removeprefix("./") in _OF_MANY_TARGETS:
        return [[word, *words] for before, word in pairwise(["", *words]) if "-" not in (before[:1], word[:1])]
    short = words[words[:1] == ["run"] :]
    is_a_script = short[:1] == ["test"] or (
        program != "npm" and short[:1] != ["ci"] and any(map(programs.names_a_check, short[:1]))
    )
    return [short, ["run", *short]] if program in ("npm", "pnpm", "yarn") and is_a_script else []


def _starts(command: Command) -> Iterator[int]:
    """Where its own program may stand. In a container it acts on other things."""
    runner, words = programs.runner(command), command.words
    if "docker" not in command.program:
        for at in dict.fromkeys([words.index(programs.names(command)[len(runner)], len(runner)), *_launched(words)]):
            yield at
            if words[at + 1 : at + 2] == ("-m",) and words[at + 2 :]:
                yield at + 2
            elif words[at + 1 :] and (words[at] in _STARTERS or programs.is_interpreter(words[at])):
                yield at + 1


def _launched(words: tuple[str, ...]) -> Iterator[int]:
    """Where a runner with flags has its program: `pnpm -F api exec tsc`. A word after a flag may be that or a value."""
    for at, (before, word) in enumerate(pairwise(words[:MOST_RUNNER_WORDS]), 1):
        told = [words[0], *(one for one in words[1:at] if one in _LAUNCHING)][:2]
        if word[:1] == "-" or word in _LAUNCHING:
            continue
        if programs.is_a_runner(told):
            yield at
        if before[:1] != "-" or before == "--" or "=" in before:
            return


def _only_asks(command: Command) -> bool:
    return "--help" in command.words or command.words[1:] == ("--version",)


def _may_work(guard: Delivery, command: Command, attempt: Attempt) -> bool:
    """Whether history says nothing of this call. A line that the shell rejects fails in any case."""
    trigger, at = guard.trigger, attempt.commands.index(command)
    if trigger.unquoted:
        return False
    earlier, own = attempt.commands[:at], command.words[1:]
    fallback = next((one for one in attempt.commands[at + 1 :] if one.joint != "|"), command)
    advised = {word.strip("/") for span in guard.text.split("`")[1::2] for word in span.split()}
    advised -= {word for words in (*trigger.commands, *trigger.has) for word in words.split()}
    return (
        _only_asks(command)
        or (fallback.joint == "||" and fallback.program not in ("true", ":", "echo", "exit"))
        or any(command.words[0] in one.words[1:] and _provides(one) for one in earlier)
        or not (_is_in_project(command.folder) or _is_in_project(attempt.folder_of(command)))
        or (bool(trigger.folders) and not advised.isdisjoint(word.strip("./") for word in own))
        or any(_may_hold(glob, command, earlier, advised) for glob in trigger.lacks)
    )


def _provides(command: Command) -> bool:
    """`command -v rg && rg x` and `pip install rg && rg x` go well without `rg`."""
    return command.program in ("command", "which", "type") or not {"install", "add"}.isdisjoint(command.words)


def _may_hold(lacked: str, command: Command, earlier: tuple[Command, ...], advised: set[str]) -> bool:
    """Whether what the command seems to lack may be there after all: in a sourced file, or by another name."""
    if lacked.startswith("-"):
        flags = (word for word in command.words[1:] if word.startswith("-"))
        is_renamed = lacked[2:] and any(lacked.lstrip("-") in flag for flag in flags)
        return bool(is_renamed) or any(word in advised or word.startswith("$") for word in command.words[1:])
    name = lacked.removesuffix("=*")
    setups = (word for one in earlier if one.program in _SETTING_UP for word in one.words[1:])
    is_unknown = bool(command.sourced) or any(word.startswith(("$", "`", name)) for word in setups)
    return lacked.endswith("=*") and is_unknown
