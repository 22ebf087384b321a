"""The failures that a project has got past before, even once, each with what worked and its error does not say."""

from collections.abc import Iterable, Iterator

from afterwit.lesson import Fix, Trigger
from afterwit.mine.fixes import solving
from afterwit.mine.fixes.errors import errors_of
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.history import History
from afterwit.mine.knowledge.causes import CAUSES
from afterwit.mine.records import Finding


def solved(project: History, findings: Iterable[Finding] = ()) -> Iterator[tuple[Trigger, Fix]]:
    """The best supported first. A failed call gets a fix's advice if it is a hit of the trigger.

    Of the project's `findings`, those about other tools than the shell add theirs.
    """
    for cause in CAUSES:
        if cause.advice and cause.sort != "work" and project.hits(cause.trigger):
            yield Trigger(pattern=cause.only_in, errors=cause.mended or cause.errors), Fix(cause.advice)
    for solution in solving.solutions(errors_of(project), project):
        if solution.fix and not (solution.is_in_the_error or _is_dictated(solution)):
            yield solution.trigger, solution.fix
    for finding in findings:
        if finding.fix and finding.trigger and finding.trigger.errors and finding.trigger.kind != "shell":
            yield finding.trigger, finding.fix


def _is_dictated(solution: Solution) -> bool:
    """A hook that refuses a call often spells the one to make."""
    refused = [one for one in solution.shown if one.episode.attempt.outcome == "denied"]
    return 2 * sum(" ".join(one.then.words[:2]) in one.episode.attempt.error for one in refused) > len(refused)
