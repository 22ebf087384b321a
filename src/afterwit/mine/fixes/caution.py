"""How far a flag, a variable or a step that got past an error can be trusted.

No list can name every way to turn a safeguard off. So what is not known to be harmless is never a hint, which
nobody approves, and is no rule either for a command that acts outside the checkout.
"""

from typing import Literal

from afterwit.lesson import Trigger
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes.differences import Difference
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.history import Episode, History, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.shell import Command

Trust = Literal["harmless", "needs_approval", "unsafe"]


def trust_in(difference: Difference, additions: list[str], solution: Solution, history: History) -> Trust:
    if difference.sort not in ("flag", "variable"):
        return "harmless"
    if not difference.new and (hazards.rehearses(difference.old) or _has_done_its_job(difference.old, solution)):
        return "unsafe"
    if any(hazards.waives(one.partition("=")[0]) for one in additions):
        return "unsafe"
    is_explained = solution.error.sort not in ("", "network", "passing")  # as by a module or a path that is missing
    changes = additions if difference.new else [difference.old]
    is_usual = solution.form and _is_the_way(solution.form, solution.hits, history)
    if is_explained or all(_only_supplies(one, history) for one in changes) or is_usual:
        return "harmless"
    return (
        "unsafe" if any(hazards.acts_outside(programs.head(one.then)) for one in solution.shown) else "needs_approval"
    )


def trust_in_step(step: Command, hits: list[Episode], history: History) -> Trust:
    if programs.is_fixer(step):
        return "harmless"
    if hazards.ships(head := programs.head(step)) or hazards.waives(step.text):
        return "unsafe"
    is_usual = _is_the_way(Trigger(commands=(head,)), hits, history)
    is_named = bool(programs.names(step)[1:]) and citing.is_named(programs.names(step)[-1], hits[0].attempt.error)
    return "harmless" if programs.makes_what_is_missing(step) or is_named or is_usual else "needs_approval"


def _has_done_its_job(dropped: str, solution: Solution) -> bool:
    """A strict flag, which the program understood."""
    lines = (line for hit in solution.hits for line in hit.attempt.error.split("\n"))
    return hazards.is_strict(dropped) and not any((cause := cause_of(line)) and cause.sort == "flag" for line in lines)


def _only_supplies(word: str, history: History) -> bool:
    """It says where, which or how, and not whether."""
    change = Difference("flag", new=word)
    return hazards.is_of_manner(change.name) or citing.names_a_thing(change.name, change.value, history.public)


def _is_the_way(calls: Trigger, hits: list[Episode], history: History) -> bool:
    """Sessions that never met the error make such calls too."""
    met = {hit.digest.origin for hit in hits}
    return sessions_of(one for one in history.successes(calls) if one.digest.origin not in met) >= MIN_SESSIONS
