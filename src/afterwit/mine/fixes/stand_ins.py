"""What agents ran in the place of a program or a flag that is not there."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from afterwit.attempt import Attempt
from afterwit.lesson import Trigger
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes.differences import flags, operands
from afterwit.mine.history import Episode, History, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.shell import Command
from afterwit.text import commonest

NEXT_CALLS = 3  # after more, the agent may have turned to something else


def for_calls(trigger: Trigger, hits: Sequence[Episode], history: History) -> str:
    """`od -c`, where `sed -n 1p a | cat -A` failed and `sed -n 1p a | od -c` then worked. Empty if nothing did."""
    shown = {(hit.digest.origin, next(_stand_ins(trigger, hit), "")) for hit in hits}
    found = [one for _, one in shown if one and _is_sound(one, trigger, history)]
    # Any next call has some other flag or script. So where several sessions met the error, two must agree.
    is_a_part = (trigger.has or " " in trigger.commands[0]) and not programs.is_system_tool(trigger.commands[0])
    least = min(MIN_SESSIONS, sessions_of(hits)) if is_a_part else 1
    return commonest(one for one in found if found.count(one) >= least)


def _is_sound(stand_in: str, trigger: Trigger, history: History) -> bool:
    """It can be said safely, and has never met the same error."""
    command = Command(tuple(stand_in.split()), stand_in)
    head, added = programs.head(command), flags(command)
    is_safe = not hazards.is_unsafe(f" {stand_in} ") and not any(map(hazards.does_less, added))
    met = history.hits(Trigger(commands=(head,), has=tuple(added), errors=trigger.errors))
    # A flag that stood beside the rejected one is no stand-in for it.
    fails_too = any(not trigger.matches(one.attempt) or (added and head in trigger.commands) for one in met)
    return is_safe and not fails_too and citing.may_be_written(trigger.commands, [stand_in], history.public)


def _stand_ins(trigger: Trigger, hit: Episode) -> Iterator[str]:
    failed = hit.attempt
    # What stood in for `python -m pytest` is no `python`.
    for old in (one for one in trigger.culprits(failed)[:1] if trigger.has or "-m" not in programs.names(one)):
        for later in (one.attempt for one in hit.following(NEXT_CALLS)):
            if later.outcome == "worked" and not later.error and not trigger.matches(later):
                for new in (
                    one for one in later.commands if _takes_its_place(failed, old, later, one, bool(trigger.has))
                ):
                    added = [flag for flag in flags(new) if new.program != old.program or flag not in flags(old)]
                    is_vague = not added and (bool(trigger.has) or programs.head(new) == programs.head(old))
                    yield "" if is_vague or _needs_a_value(new, added, old) else _spelt(new, added)


def _needs_a_value(new: Command, added: list[str], old: Command) -> bool:
    """`pytest -k` is nothing without its filter. What follows `grep -rn` is only the thing looked for."""
    last = new.words[new.words.index(programs.names(new)[-1]) :]
    valued = (flag for flag, word in pairwise(last) if word[:1] != "-" and word not in old.words)
    attached = (word.partition("=")[0] for word in last if "=" in word)
    return not programs.is_system_tool(new.program) and not set(added).isdisjoint((*valued, *attached))


def _spelt(command: Command, added: list[str]) -> str:
    """All up to its last name, which a flag and its value may precede, and then the flags that are new."""
    start = command.words[: command.words.index(programs.names(command)[-1]) + 1]
    return " ".join([*start, *(flag for flag in added if flag not in flags(command._replace(words=start)))])


def _takes_its_place(failed: Attempt, old: Command, later: Attempt, new: Command, is_of_a_flag: bool) -> bool:
    """It stands between the same commands of a pipe, or is given the same thing, or is another check."""
    if any(one.words == new.words for one in failed.commands) or programs.only_looks(old) != programs.only_looks(new):
        return False
    if programs.head(old) == programs.head(new):
        return set(operands(old)[-1:]) <= set(new.words) and (old.joint == "|") == (new.joint == "|")
    if new.silenced or (is_of_a_flag and not programs.is_system_tool(old.program)):
        return False
    if old.joint == "|":
        return new.joint == "|" and _neighbours(failed, old) == _neighbours(later, new)
    if programs.is_glue(old) or programs.is_glue(new):
        return False
    return (programs.is_check(old) and programs.is_check(new)) or not set(operands(old)).isdisjoint(new.words)


def _neighbours(attempt: Attempt, command: Command) -> list[str]:
    at = attempt.commands.index(command)
    return [one.program for one in (attempt.commands[at - 1], *attempt.commands[at + 1 : at + 2])]
