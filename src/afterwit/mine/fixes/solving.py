"""Asks each way of mending an error, and keeps for each failure the best that history proves."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes import addresses, blame, limits, sandbox, setups, steps, variants, wrappers
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import is_a_report
from afterwit.mine.history import History, sessions_of
from afterwit.mine.knowledge import hazards


def solutions(errors: Iterable[Error], history: History) -> Iterator[Solution]:
    """The best supported first. One failure shows several errors, and has one solution."""
    found = [*(one for error in errors for one in _solutions(error, history)), *blame.aliases(history)]
    explained: set[int] = set()
    on_the_way: set[int] = set()  # what failed while the agent was looking for a fix
    for solution in sorted(found, key=_best_first):
        hits = {id(hit.attempt) for hit in solution.hits}
        shown = {id(recovery.episode.attempt) for recovery in solution.shown} or hits
        taken = explained if solution.error.sort in ("sandbox", "network") else explained | on_the_way
        if 2 * len(hits & taken) < len(hits) and 2 * len(shown & taken) < len(shown):
            explained |= hits
            on_the_way.update(id(attempt) for recovery in solution.shown for attempt in recovery.detour)
            yield solution


def _solutions(error: Error, history: History) -> Iterator[Solution]:
    if error.sort not in ("shell", "work"):
        every = (limits, sandbox, wrappers, setups, variants, steps, addresses, blame)
        for way in (sandbox, blame) if error.sort == "sandbox" else every:
            for solution in way.find(error, history):
                said = (error.line(hit) if is_a_report(hit.attempt) else hit.attempt.error for hit in solution.hits)
                is_unsafe = solution.shown and 2 * sum(map(hazards.protects, said)) >= len(solution.hits)
                yield replace(solution, is_unsafe=True) if is_unsafe else solution


def _best_first(solution: Solution) -> tuple[object, ...]:
    """What worked in several sessions beats what is only known to fail, and that beats what worked once.

    Then the same call beats another, if it is always needed. Of one fix for several lines of an error, that for the
    line which comes least often without it.
    """
    is_told = solution.fix is not None and (solution.sessions >= MIN_SESSIONS or solution.is_plain)
    is_direct = solution.is_certain and any(not one.lost for one in solution.shown)
    met, error = sessions_of(solution.hits), solution.error
    place = solution.hits[0].attempt.error.find(error.line(solution.hits[0]))
    support = (-solution.sessions, not error.cause, met) if solution.shown else (0, -met, 0)
    return (
        not is_told,
        solution.sessions == 1,
        not solution.fix,
        error.sort != "sandbox",
        not is_direct,
        *support,
        place,
    )
