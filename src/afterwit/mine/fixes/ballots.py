"""Each recovery votes for those of its differences that could have mended the error."""

import re
from typing import NamedTuple

from afterwit.lesson import GAP, Trigger, holds
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes.differences import SORTS, Difference, has_the_same_target, plain
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.recoveries import Recovery
from afterwit.mine.history import History, grouped, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.shell import Command
from afterwit.text import commonest


class Vote(NamedTuple):
    difference: Difference
    recovery: Recovery


def votes_on(error: Error) -> list[Vote]:
    """For a task that is not there, the project's own of a like name is surer than a tool that may do a part of it."""
    votes = [Vote(one, own) for own in error.recoveries for one in own.differences if _fits(one, own, error)]
    return [vote for vote in votes if error.sort == "task" and _is_renamed(vote.recovery, error.history)] or votes


def _is_renamed(recovery: Recovery, history: History) -> bool:
    """The new task's name adds no word, as `check:types` adds none to `typecheck`, and sessions are used to it."""
    old, new = programs.names(recovery.command), programs.names(recovery.then)
    if not recovery.lost or old[0] != new[0] or old[:-1] != new[:-1]:
        return False
    is_alike = all(part.removesuffix("s") in old[-1] for part in re.split("[:_-]", new[-1]))
    return is_alike and sessions_of(history.successes(Trigger(commands=(" ".join(new),)))) >= MIN_SESSIONS


def ballots(votes: list[Vote]) -> list[list[Vote]]:
    """The votes that agree, the best supported first. One that only ever came with a better one is incidental."""
    found: list[list[Vote]] = []
    for ballot in sorted(grouped(votes, _essence).values(), key=_best_first):
        shown = {id(vote.recovery) for vote in ballot}
        if not any(shown < {id(vote.recovery) for vote in better} for better in found):
            found.append(ballot)
    return found


def usual_form(ballot: list[Vote]) -> Difference:
    """A runner with its fewest flags. A flag without the word after it, if that was an operand or each task's own."""
    every = [vote.difference for vote in ballot]
    if every[0].sort == "start":
        return min(every, key=lambda one: (len(one.novelty), -every.count(one)))
    values = [one.value for one in every]
    is_flag = every[0].sort == "flag" or (every[0].new.startswith("-") and "=" not in every[0].old)
    is_bare = is_flag and "" in values and not any("=" in one.new.partition(" ")[0] for one in every)
    usual = every[values.index("" if is_bare else commonest(filter(None, values)))]
    varies = is_flag and usual.value and values.count(usual.value) <= max(1, len(values) // 3) < len(values)
    varies = varies or (is_flag and any(usual.value in vote.recovery.command.words[1:] for vote in ballot))
    return usual._replace(new=f"{usual.name} {GAP}") if varies else usual


def _essence(vote: Vote) -> tuple[str, ...]:
    """A flag or a variable whatever its value, a runner, or the one word that names another job."""
    difference = vote.difference
    if difference.sort == "operand" and difference.old and not difference.new.startswith("-"):
        return difference
    if difference.sort != "start":
        return difference.sort, difference.old, difference.name
    words = tuple(plain(difference.novelty.split()))
    return words[-1:] if vote.recovery.lost else words


def _best_first(ballot: list[Vote]) -> tuple[object, ...]:
    """Whatever works inside the sandbox beats leaving it. Another program may do only a part of the job."""
    difference, shown = ballot[0].difference, sessions_of(vote.recovery.episode for vote in ballot)
    is_another = difference.sort == "start" and not difference.keeps_its_program
    rank = SORTS.index(difference.sort)
    return difference.sort == "escalation", -shown, rank, is_another, not difference.new, difference


def _fits(difference: Difference, recovery: Recovery, error: Error) -> bool:
    """Whether a difference of this sort can mend an error of that sort."""
    (sort, old, new), line = difference, error.line(recovery.episode)
    is_same_job = not recovery.lost
    if (
        sort == "start"
        and not difference.keeps_its_program
        and _line_of_work(recovery.command) != _line_of_work(recovery.then)
    ):
        return False
    if sort == "operand" and any(one.sort == "flag" and f"/{one.value}/" in f"/{old}" for one in recovery.differences):
        return False  # the same path, from the folder that a flag such as `-C` names
    is_akin = is_same_job or has_the_same_target(recovery.command, recovery.then)
    if recovery.episode.attempt.outcome == "denied":  # any way round a refusal but the one that it names evades it
        asked = difference.novelty.partition(" ")[0]
        return bool(asked) and asked.lower() in recovery.episode.attempt.error.lower()
    if error.sort == "program" and any(citing.is_named(word, line) for word in recovery.command.words):
        is_akin = is_akin or (bool(programs.runner(recovery.command)) and programs.only_checks(recovery.then))
        return sort == "start" and is_akin and any(citing.is_named(word, line) for word in old.split())
    if error.sort == "flag":
        is_renamed = sort == "start" and is_akin and any(citing.is_named(word, line) for word in recovery.lost[:1])
        is_replaced = sort == "operand" and old[:1] == "-" and citing.is_named(old, line)
        return is_renamed or (is_replaced and not _failed_with(difference.name, error))
    if error.sort == "passing":  # whatever is tried next will work, so only what goes round it counts
        return (
            is_same_job and sort in ("variable", "flag") and any(word in new.lower() for word in ("proxy", "offline"))
        )
    if error.sort in ("path", "network"):  # it ran in the wrong place
        is_moved = (sort == "start" and (is_same_job or old in line)) or (sort == "folder" and is_same_job)
        is_moved = is_moved or (sort == "operand" and bool(old and new) and citing.is_named(old, line))
        return (is_moved or sort == "variable") and programs.prepares(recovery.command) and "cd:" not in line
    if error.is_a_report or error.sort == "format":  # a call that checks less only hides it
        is_added = difference.keeps_its_program or (sort == "flag" and bool(new) and not hazards.selects(new))
        if sort == "flag" and not difference.value and recovery.episode.attempt.violations:
            return False  # a switch that ends a linter's complaints has either rewritten the code or muted them
        return sort in ("variable", "escalation") or (is_same_job and is_added)
    if sort == "start":
        is_objected_to = error.sort == "task" or citing.is_named(old.split()[-1], line)
        is_objected_to = is_objected_to or any(f"{word} " in f"{line} " for word in recovery.lost if "/" in word)
        return is_akin or is_objected_to
    if (
        difference.is_an_addition
        and programs.only_checks(recovery.command)
        and (sort == "operand" or hazards.selects(new))
    ):
        return False  # it runs fewer tests, whether or not their report could be read
    if sort == "operand":
        return bool(new) and (bool(old) or is_same_job)
    gave_way = any(one.sort == "flag" and one.new for one in recovery.differences)
    return bool(new) or (is_same_job and not gave_way)


def _failed_with(flag: str, error: Error) -> bool:
    """A flag that stood beside the rejected one does not replace it."""
    return any(holds(command, flag) for one in error.episodes for command in one.attempt.commands)


def _line_of_work(command: Command) -> tuple[bool, bool]:
    """Only a check stands in for a check, and only version control for that."""
    return programs.only_checks(command), not {"git", "gh"}.isdisjoint(command.words[:2])
