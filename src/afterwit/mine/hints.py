"""The failures that a project has got past before, even once, each with what worked and its error does not say."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from afterwit.lesson import Fix, Trigger
from afterwit.mine import citing
from afterwit.mine.fixes import solving
from afterwit.mine.fixes.errors import errors_of
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.history import History
from afterwit.mine.knowledge.causes import CAUSES
from afterwit.mine.output import failed_test
from afterwit.mine.records import Finding


def solved(project: History, findings: Iterable[Finding] = ()) -> Iterator[tuple[Trigger, Fix]]:
    """The best supported first. A failed call gets a fix's advice if it is a hit of the trigger.

    Of the project's `findings`, those about other tools than the shell add theirs.
    """
    for cause in CAUSES:
        if cause.advice and cause.sort != "work" and project.hits(cause.trigger):
            yield Trigger(pattern=cause.only_in, errors=cause.mended or cause.errors), Fix(cause.advice)
    for solution in solving.solutions(errors_of(project), project):
        if solution.fix and not (
            solution.is_in_the_error or _is_dictated(solution) or _is_one_tasks(solution, project)
        ):
            yield from ((trigger, solution.fix) for trigger in _telling(solution))
    for finding in findings:
        if finding.fix and finding.trigger and finding.trigger.errors and finding.trigger.kind != "shell":
            yield finding.trigger, finding.fix


def _telling(solution: Solution) -> Iterator[Trigger]:
    """Any test may fail with `AssertionError`, so such a failure is known by the test that the fix got past."""
    mended = [one.episode for one in solution.shown]
    tests = [set(filter(None, map(failed_test, one.attempt.error.split("\n")))) for one in mended]
    if solution.is_certain or solution.error.cause or not any(tests) or citing.error(solution.error.line(mended[0])):
        yield solution.trigger
    elif shared := set.intersection(*tests):
        yield replace(solution.trigger, errors=tuple(sorted(shared)))


def _is_one_tasks(solution: Solution, project: History) -> bool:
    """The folder that one task needed, where the same commands mostly run in another."""
    if not (form := solution.form) or not form.folders:
        return False
    return 2 * len(project.successes(form)) <= len(project.successes(replace(form, folders=())))


def _is_dictated(solution: Solution) -> bool:
    """A hook that refuses a call often spells the one to make."""
    refused = [one for one in solution.shown if one.episode.attempt.outcome == "denied"]
    return 2 * sum(" ".join(one.then.words[:2]) in one.episode.attempt.error for one in refused) > len(refused)
