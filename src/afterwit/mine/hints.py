"""The failures that a project has got past before, even once, each with what worked and its error does not say."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from afterwit.lesson import Fix, Trigger
from afterwit.mine import citing
from afterwit.mine.fixes import solving
from afterwit.mine.fixes.errors import errors_of
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import Recovery
from afterwit.mine.history import History, grouped
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import CAUSES
from afterwit.mine.output import failed_test
from afterwit.mine.records import Finding

LAST_SESSIONS = 3  # that met an error, each asked for its own fix where they agree on none
_SIGN = re.compile(r"(?<= fails )(?:on `.+?`|with “.+?”)(?=, )")  # a rule says how to know the error; a hint follows it


def solved(project: History, findings: Iterable[Finding] = ()) -> Iterator[tuple[Trigger, Fix]]:
    """The best supported first. A failed call gets a fix's advice if it is a hit of the trigger.

    Of the project's `findings`, those about other tools than the shell add theirs.
    """
    for cause in CAUSES:
        if cause.advice and cause.sort != "work" and project.hits(cause.trigger):
            yield Trigger(pattern=cause.only_in, errors=cause.mended or cause.errors), Fix(cause.advice)
    for solution in _solutions(project):
        is_fit = not solution.needs_approval and _is_news(solution) and not _may_be_another_job(solution)
        if solution.fix and is_fit and (trigger := _where_it_holds(solution, project)):
            yield trigger, replace(solution.fix, advice=_SIGN.sub("like this", solution.advice))
    for finding in findings:
        if finding.fix and finding.trigger and finding.trigger.errors and finding.trigger.kind != "shell":
            yield finding.trigger, finding.fix


def _solutions(project: History) -> list[Solution]:
    """Sessions may each have supplied a missing thing in their own way. That makes no rule, but the last is a hint."""
    errors = errors_of(project)
    found = list(solving.solutions(errors, project))
    explained = {id(hit.attempt) for solution in found if solution.shown or _is_news(solution) for hit in solution.hits}
    missing = (one for one in errors if one.sort in ("program", "task"))
    for error in (one for one in missing if id(one.episodes[-1].attempt) not in explained):
        sessions = list(grouped(error.episodes, lambda episode: episode.digest.origin).values())
        alone = (replace(error, episodes=own) for own in reversed(sessions[-LAST_SESSIONS:]) if sessions[1:])
        if last := next((one for own in alone for one in solving.solutions([own], project) if one.shown), None):
            found.append(last)
            explained.update(id(hit.attempt) for hit in last.hits)
    return found


def _is_news(solution: Solution) -> bool:
    """An error may spell the call to make, and a formatter's check is plainly mended by itself."""
    is_dictated = 2 * sum(map(_is_dictated, solution.shown)) > len(solution.shown)
    is_its_own_fixer = solution.error.sort == "format" and solution.novelty.startswith(solution.trigger.commands)
    return not (solution.is_in_the_error or is_dictated or is_its_own_fixer)


def _may_be_another_job(solution: Solution) -> bool:
    """After `make test` is not found, one session may just go on to `make lint`. `make fmt` is `make format`."""
    if solution.error.sort != "task" or solution.sessions != 1 or not solution.shown[0].lost:
        return False
    old, new = (programs.names(one) for one in (solution.shown[0].command, solution.shown[0].then))
    parts = (re.split("[:_-]", one[-1]) for one in (old, new))
    return old[0] == new[0] and not any(_abridges(*sorted(pair, key=len)) for pair in product(*parts))


def _abridges(short: str, long: str) -> bool:
    letters = iter(long)
    return all(letter in letters for letter in short)


def _is_dictated(recovery: Recovery) -> bool:
    failed, words = recovery.episode.attempt, recovery.then.words
    is_changed = bool(recovery.differences and words[1:])
    return is_changed and " ".join(words[:2] if failed.outcome == "denied" else words) in failed.error


def _where_it_holds(solution: Solution, project: History) -> Trigger | None:
    """A rule's words can hedge. A hint is given for every hit of its trigger, which must therefore be exact."""
    trigger, form, error, shown = solution.trigger, solution.form, solution.error, solution.shown
    if form and form.folders:  # one task's folder is none, where the same commands mostly run in another
        is_usual = 2 * len(project.successes(form)) > len(project.successes(replace(form, folders=())))
        return trigger if is_usual else None
    if error.sort == "network" and not trigger.commands:  # an unknown host has other causes than a sandbox
        return replace(trigger, commands=tuple(sorted({one.command.words[0] for one in shown}))) if shown else None
    tests = [set(filter(None, map(failed_test, one.episode.attempt.error.split("\n")))) for one in shown]
    if solution.is_certain or error.cause or not any(tests) or citing.error(error.line(shown[0].episode)):
        return trigger
    shared = set.intersection(*tests)  # any test may fail with `AssertionError`
    return replace(trigger, errors=tuple(sorted(shared))) if shared else None
