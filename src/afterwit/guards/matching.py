"""Whether a call is one that a guard means."""

import re

from afterwit.attempt import Attempt
from afterwit.guards.deliveries import Delivery
from afterwit.guards.edits import BY_SHELL
from afterwit.guards.shell_edits import SOME_FILE
from afterwit.guards.spellings import RUN, SAME_PROGRAM, spellings
from afterwit.shell import Command, is_rooted

_OF_THE_SYSTEM = re.compile(r"/(?:usr/|opt/|s?bin/)|[\w-]+\.exe$")
_CLAUSE_END = re.compile(r"[.,;:!](?:\s|$)")
_NEGATION = re.compile(r"\b(?:never|not?)\b|n['’]t\b", re.I)
_SETTING_UP = ("export", "declare", "set")


def stops(guard: Delivery, attempt: Attempt) -> bool:
    trigger = guard.trigger
    # What fails with an edit tool need not fail in the shell, and an unknown file need not be a banned one.
    if attempt.tool == BY_SHELL and (not guard.always_holds or attempt.subject.endswith(SOME_FILE)):
        return False
    if attempt.kind != "shell":
        return trigger.matches(attempt) and (is_in_project(attempt.subject) or any(map(is_rooted, trigger.paths)))
    if not trigger.is_about_a_command:
        return trigger.matches(attempt)
    if guard.always_holds:
        return any(_is_banned(guard, spelling, dropped) for spelling, dropped in spellings(attempt, trigger))
    return trigger.matches(attempt) and not all(_may_work(guard, one, attempt) for one in trigger.culprits(attempt))


def is_left_running(attempt: Attempt) -> bool:
    return attempt.subject.rstrip().endswith("&")


def is_refuted_by(guard: Delivery, attempt: Attempt) -> bool:
    """Whether a call that it would stop has surely worked. `make > log; echo done` and `make &` show nothing."""
    if not (stops(guard, attempt) and guard.trigger.worked(attempt)) or is_left_running(attempt):
        return False
    culprits = guard.trigger.culprits(attempt)
    later = attempt.commands[attempt.commands.index(culprits[-1]) + 1 :] if culprits else ()
    return all(command.joint != ";" for command in later)


def is_in_project(path: str) -> bool:
    return not (is_rooted(path) or path.split("/")[0] == "..")


def _is_banned(ban: Delivery, spelling: Attempt, dropped: str) -> bool:
    """A ban on a bare `pytest` may be there to ask for `uv run pytest`, and so may one whose reason advises that."""
    trigger = ban.trigger
    is_of_an_action = bool(trigger.has) or all(" " in words or "/" in words for words in trigger.commands)
    is_the_same = not dropped or ((is_of_an_action or _OF_THE_SYSTEM.match(dropped)) and not _advises(ban, dropped))
    return bool(is_the_same) and trigger.matches(spelling) and not all(map(only_asks, trigger.culprits(spelling)))


def _advises(ban: Delivery, runner: str) -> bool:
    """Whether its reason asks for the same command under this runner, or for the runner by itself, or names `pip3`."""
    if runner == RUN:  # `pnpm deploy` is not `pnpm run deploy`
        other = [
            one.replace(" run ", " ") if " run " in one else one.replace(" ", " run ", 1)
            for one in ban.trigger.commands
        ]
        return _asks_for(ban, "|".join(map(re.escape, other)))
    if SAME_PROGRAM.search(runner):
        return runner in ban.text
    commands = "|".join(map(re.escape, ban.trigger.commands))
    return _asks_for(ban, rf"{re.escape(runner)}(?: (?:{commands})|[`'\"]|$)")


def _asks_for(ban: Delivery, pattern: str) -> bool:
    advised = re.compile(rf"(?<![\w./-])(?:{pattern})")
    return any(advised.search(clause) and not _NEGATION.search(clause) for clause in _CLAUSE_END.split(ban.text))


def only_asks(command: Command) -> bool:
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
        only_asks(command)
        or (fallback.joint == "||" and fallback.program not in ("true", ":", "echo", "exit"))
        or any(command.words[0] in one.words[1:] and _provides(one) for one in earlier)
        or not (is_in_project(command.folder) or is_in_project(attempt.folder_of(command)))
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
