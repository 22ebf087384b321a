"""How far a flag or a variable that got past an error can be trusted.

No list can name every switch that turns a safeguard off. So what is not known to be harmless is never a hint, which
nobody approves, and is no rule either for a command that acts outside the checkout.
"""

from typing import Literal

from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes.differences import Difference
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.history import History, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.knowledge.causes import cause_of

Trust = Literal["harmless", "needs_approval", "unsafe"]


def trust_in(difference: Difference, additions: list[str], solution: Solution, history: History) -> Trust:
    if difference.sort not in ("flag", "variable"):
        return "harmless"
    if not difference.new and (hazards.rehearses(difference.old) or _has_done_its_job(difference.old, solution)):
        return "unsafe"
    is_explained = solution.error.sort not in ("", "network", "passing")  # as by a module or a path that is missing
    changes = additions if difference.new else [difference.old]
    if is_explained or all(_only_supplies(one, history) for one in changes) or _is_the_way(solution, history):
        return "harmless"
    return (
        "unsafe" if any(hazards.acts_outside(programs.head(one.then)) for one in solution.shown) else "needs_approval"
    )


def _has_done_its_job(dropped: str, solution: Solution) -> bool:
    """A strict flag, which the program understood."""
    lines = (line for hit in solution.hits for line in hit.attempt.error.split("\n"))
    return hazards.is_strict(dropped) and not any((cause := cause_of(line)) and cause.sort == "flag" for line in lines)


def _only_supplies(word: str, history: History) -> bool:
    """It says where, which or how, and not whether."""
    change = Difference("flag", new=word)
    return hazards.is_of_manner(change.name) or citing.names_a_thing(change.name, change.value, history.public)


def _is_the_way(solution: Solution, history: History) -> bool:
    """Other sessions of the project make the call so from the start."""
    met = {hit.digest.origin for hit in solution.hits}
    others = (one for one in history.successes(solution.form) if one.digest.origin not in met) if solution.form else ()
    return sessions_of(others) >= MIN_SESSIONS
