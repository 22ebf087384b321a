"""Whether a call makes a check due before the turn ends, or passes it."""

import shlex
from collections.abc import Iterator, Sequence

from afterwit.attempt import Attempt
from afterwit.guards.matching import is_in_project, is_left_running, only_asks
from afterwit.guards.shell_edits import SOME_FILE
from afterwit.guards.spellings import spellings
from afterwit.lesson import Trigger, any_of


def is_due_after(check: Trigger, attempts: Sequence[Attempt]) -> bool | None:
    """Whether one call leaves an edit that the check has not passed. None if it has to do with neither."""
    edits = [one.time for one in attempts if _makes_due(check, one)]
    passes = [at for one in attempts for at in _passes(check, one)]
    return max(edits, default=-1) > max(passes, default=-1) if edits or passes else None


def _passes(check: Trigger, attempt: Attempt) -> Iterator[int]:
    """The places in the line where the check has run on this project and gone well, under whatever runner."""
    commands = attempt.commands if attempt.outcome == "worked" else ()
    last = max((at for at, command in enumerate(commands) if command.joint != "|"), default=0)
    for at, command in enumerate(commands):
        folder, then = attempt.folder_of(command), commands[at + 1 : at + 2]
        is_hidden = command.silenced and any(one.joint in ("||", "|") and one.program != "exit" for one in then)
        is_elsewhere = command.folder.startswith(("/", "~")) or (bool(command.folder) and folder.split("/")[0] == "..")
        alone = attempt._replace(subject=shlex.join([*command.variables, *command.words]), folder=folder)
        is_it = any(
            check.matches(one) and not all(map(only_asks, check.culprits(one))) for one, _ in spellings(alone, check)
        )
        if is_it and not (
            is_hidden or is_elsewhere or command.words[-1] == "-h" or (at >= last and is_left_running(attempt))
        ):
            yield at


def _makes_due(check: Trigger, attempt: Attempt) -> bool:
    """Whether it has edited a file that the check covers."""
    may_be_any = not check.paths or attempt.subject.endswith(SOME_FILE)
    is_covered = is_in_project(attempt.subject) and (may_be_any or any_of(check.paths)(attempt.subject))
    is_gits = attempt.subject.startswith(".git/")
    return attempt.kind == "edit" and attempt.outcome == "worked" and bool(is_covered) and not is_gits
