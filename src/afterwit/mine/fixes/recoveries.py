"""What one agent did to get past one error."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.attempt import Attempt
from afterwit.lesson import Trigger, holds
from afterwit.mine.fixes import differences
from afterwit.mine.fixes.differences import Change, Difference
from afterwit.mine.history import LOOKAHEAD, Episode
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import Cause, cause_of, of_sort
from afterwit.mine.output import DIAGNOSTIC, failed_test
from afterwit.shell import Command
from afterwit.text import terms

_OF_THE_CALL = ("program", "flag", "task", "sandbox")  # the causes that no edit of the code would mend
_NO_SUCH_TASK = of_sort("task")
_UNDOING = (Trigger(commands=("git restore", "git revert")), Trigger(commands=("git checkout",), has=("--",)))


class Recovery(NamedTuple):
    episode: Episode
    command: Command  # that failed
    then: Command  # that got past the error
    differences: list[Difference]
    lost: list[str]  # as in a `Change`
    steps: list[Command]  # what else was done, since the error was last seen
    detour: list[Attempt]  # from the failure up to that

    @property
    def is_retry(self) -> bool:
        """The very same command worked, with nothing done in between but to wait."""
        waited = all(one.commands and all(map(programs.is_glue, one.commands)) for one in self.detour[1:])
        is_whole = self.command.text == self.then.text and "<<" not in self.episode.attempt.subject
        return is_whole and waited and not (self.differences or self.steps)


def recoveries(episode: Episode, errors: Trigger) -> Iterator[Recovery]:
    """One for each command that may be to blame, and was got past with no edit that could have mended it."""
    line, following = errors.error_in(episode.attempt.error), [one.attempt for one in episode.following(LOOKAHEAD)]
    if not ((cause := cause_in(episode.attempt, line)) and cause.sort in _OF_THE_CALL):
        following = following[: next((at for at, one in enumerate(following) if is_an_edit(one)), None)]
    for command in suspects(episode.attempt, line):
        recovery = _recovery(episode, command, following, errors)
        if recovery and not (_may_be_the_persons_doing(recovery) or _was_taken_back(recovery)):
            yield recovery


def _may_be_the_persons_doing(recovery: Recovery) -> bool:
    """One who speaks before the call works may have logged in, or given leave for once. Unless they name the fix."""
    digest, at = recovery.episode.digest, recovery.episode.at
    said = [one.text for one in digest.remarks if at < one.position <= at + len(recovery.detour)]
    if not said or recovery.episode.attempt.thread:
        return False
    brought_in = terms(" ".join((*(one.new for one in recovery.differences), *(one.text for one in recovery.steps))))
    return set(terms(" ".join(said))).isdisjoint(set(brought_in) - set(terms(recovery.command.text)))


def _was_taken_back(recovery: Recovery) -> bool:
    after = recovery.episode.following(len(recovery.detour) + 1)[len(recovery.detour) :]
    return any(trigger.matches(one.attempt) for one in after for trigger in _UNDOING)


def cause_in(attempt: Attempt, line: str) -> Cause | None:
    """A known one. Or else, in whatever words, an error that quotes the subcommand says that it is not there."""
    cause = cause_of(line)
    if cause and cause.sort == "path" and any(_is_a_lost_script(one, line) for one in attempt.commands):
        return _NO_SUCH_TASK
    return cause or (_NO_SUCH_TASK if attempt.outcome == "failed" and _quoted_in(line, attempt) else None)


def _is_a_lost_script(command: Command, line: str) -> bool:
    return command.words[0].endswith(".sh") and command.words[0] in line


def _quoted_in(line: str, attempt: Attempt) -> list[Command]:
    """The commands whose subcommand stands in quotation marks."""
    quoted = set(re.findall(r"""["'`“‘„«]([\w:-]{2,30})["'`”’“»]""", line))
    working = (one for one in attempt.commands if quoted and programs.does_work(one))
    return [one for one in working if not quoted.isdisjoint(programs.head(one, 2).split()[1:][-1:])]


def suspects(attempt: Attempt, line: str) -> list[Command]:
    """The commands that the error names; else those that do the work."""
    commands = [command for command in _outermost(attempt) if command.words[0]]
    acting = [command for command in commands if not programs.is_glue(command)]
    signed = [command for command in commands if line.startswith(f"{command.program}: ")]
    missing = [c for c in attempt.commands if f": {c.words[0]}: " in line or line.endswith(f": {c.words[0]}")]
    unsourced = [c for c in commands if _script_sourced(c) and f": {c.words[-1]}" in line]
    refused = [c for c in commands if attempt.outcome == "denied" and f": {c.text} " in line][:1]
    named = signed or missing or refused or _quoted_in(line, attempt)
    return named or [*unsourced, *filter(programs.does_work, acting)] or acting


def is_an_edit(attempt: Attempt) -> bool:
    is_by_shell = " -i" in attempt.subject and any(
        one.program == "sed" and holds(one, "-i*") for one in attempt.commands
    )
    return (attempt.kind == "edit" or is_by_shell) and attempt.outcome == "worked"


def _recovery(episode: Episode, command: Command, following: list[Attempt], errors: Trigger) -> Recovery | None:
    """The same job, if that is done again. Failing that, the nearest thing to it, or just the steps."""
    failed, steps, others = episode.attempt, list[Command](), list[Recovery]()
    beside, detour = {one.words for one in failed.commands}, [failed]
    for later in following:
        if errors.error_in(later.error):
            steps = []
        elif "git stash" in later.subject and "git stash" not in failed.subject:
            continue  # it tries other code, to see whose fault the error is
        elif later.outcome == "worked" or _fails_otherwise(later):
            for then in _outermost(later):
                is_new = then.words not in beside
                change = _change(failed, command, later, then) if is_new or then.words == command.words else None
                if change and not then.silenced and "--help" not in then.words:
                    others.append(Recovery(episode, command, then, *change, list(steps), list(detour)))
                    if not change.lost and not (change.differences and _is_half_way(later)):
                        return others[-1]
                if is_new and programs.prepares(then):
                    steps.append(then)
        detour.append(later)
    if steps and not others:
        return Recovery(episode, command, steps[0], [], list(command.words), steps, detour[:1])
    return min(others, key=lambda one: len(one.lost))._replace(steps=steps) if others else None


def _change(failed: Attempt, old: Command, later: Attempt, new: Command) -> Change | None:
    """A look round is not the same job under another name, and nor is a fixer that of its check."""
    is_searched_for = programs.is_system_tool(new.program)  # as in `grep lint package.json`
    is_kept = failed.outcome == "denied" or (programs.names(old)[-1] in new.words[1:] and not is_searched_for)
    if script := _script_sourced(old):  # only the same script in another place stands in for it
        is_moved = _script_sourced(new) == script and old.words != new.words
        return differences.between(failed, old, later, new) if is_moved else None
    if programs.is_glue(new) or (programs.only_looks(new) != programs.only_looks(old) and not is_kept):
        return None
    if programs.is_fixer(new) and not programs.is_fixer(old) and programs.is_check(old):
        return None
    change = differences.between(failed, old, later, new)
    is_akin = (programs.is_check(old) and programs.is_check(new)) or differences.has_the_same_target(old, new)
    if change is None and is_akin:
        return Change([Difference("start", programs.head(old), programs.head(new))], list(old.words))
    return change


def _script_sourced(command: Command) -> str:
    return command.words[-1].rpartition("/")[2] if programs.sources(command) else ""


def _outermost(attempt: Attempt) -> list[Command]:
    """Without those that only supply another's argument, as in `$(git rev-parse HEAD)`."""
    return [command for command in attempt.commands if f"$({command.text}" not in attempt.subject]


def _is_half_way(attempt: Attempt) -> bool:
    """It got past the error, only to be refused for another reason. The rest of the fix may follow."""
    return bool(attempt.error) and not is_a_report(attempt) and not cause_of(attempt.first_error)


def is_a_report(attempt: Attempt) -> bool:
    """Of a test, a compiler or a linter."""
    lines = attempt.error.split("\n")
    return bool(attempt.violations) or any(DIAGNOSTIC.match(line) or failed_test(line) for line in lines)


def _fails_otherwise(attempt: Attempt) -> bool:
    """The right fix can meet a second error, such as a test that fails once it runs at all."""
    return attempt.outcome == "failed" and "\n" in attempt.error
