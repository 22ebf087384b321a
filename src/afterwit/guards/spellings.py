"""An agent spells one call in many ways: under a runner, by a path, or by another name."""

import re
import shlex
from collections.abc import Iterator
from itertools import islice, pairwise

from afterwit.attempt import Attempt, located
from afterwit.lesson import Trigger
from afterwit.mine.knowledge import programs
from afterwit.shell import Command

SAME_PROGRAM = re.compile(r"(?<=[a-z])(?:\.cmd|3(?:\.\d+)?)$")  # `npm.cmd` is `npm`, and `pip3` is `pip`
_STARTERS = ("sh", "bash", "zsh", "pnpm", "yarn", "bun")  # as in `bash deploy.sh` and `pnpm prisma`
RUN = "run"
_LAUNCHING = (RUN, "exec", "dlx", "x")
MOST_WORDS = 16  # of a runner, and of targets
_OF_MANY_TARGETS = ("make", "gradle", "gradlew", "mvn", "mvnw", "rake")


def spellings(attempt: Attempt, trigger: Trigger) -> Iterator[tuple[Attempt, str]]:
    """The call as it is, and each of its commands as the trigger would spell it, with what had to go for that."""
    yield attempt, ""
    named = {words.partition(" ")[0] for words in trigger.commands}
    scripts = {located(name, ""): name for name in named if "/" in name}
    for command in attempt.commands:
        folder = attempt.folder_of(command)
        for start in _starts(command):
            program, rest = command.words[start], list(command._replace(words=command.words[start:]).arguments)
            name = scripts.get(located(program, folder), command._replace(words=(program,)).program)
            name = name if name in named else SAME_PROGRAM.sub("", name).partition("@")[0] or name
            dropped = " ".join(command.words[:start]) or program * (name != program and "/" not in name)
            others = [] if f"{name} {RUN}" in trigger.commands else _respelt(name, rest)
            for operands, gone in ((rest, ""), *others):
                line = shlex.join([*command.variables, name, *operands]) + " || true" * command.silenced
                yield attempt._replace(subject=line, folder=folder), dropped or gone


def _respelt(program: str, words: list[str]) -> list[tuple[list[str], str]]:
    """`make a b` makes `b` too, and `pnpm run dev` is `pnpm dev`. Each comes with the word that came or went."""
    if program.removeprefix("./") in _OF_MANY_TARGETS:
        targets = (word for before, word in pairwise(["", *words]) if "-" not in (before[:1], word[:1]))
        return [([target, *words], "") for target in islice(targets, MOST_WORDS)]
    short = [word for word in words if word != RUN]
    is_optional = program in ("pnpm", "yarn") or (program == "npm" and not {"test", "start"}.isdisjoint(short))
    return [(short if RUN in words else [RUN, *words], RUN)] * is_optional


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
    for at, (before, word) in enumerate(pairwise(words[:MOST_WORDS]), 1):
        told = [words[0], *(one for one in words[1:at] if one in _LAUNCHING)][:2]
        if word[:1] == "-" or word in _LAUNCHING:
            continue
        if programs.is_a_runner(told) or told in (["pnpm"], ["yarn"]):
            yield at
        if before[:1] != "-" or before == "--" or "=" in before:
            return
