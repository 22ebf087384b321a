"""How far what got past an error can be trusted.

No list can name every way to turn a safeguard off. So what is not known to be harmless is never a hint, which
nobody approves, and is no rule either for a command that acts outside the checkout.
"""

from typing import Literal

from afterwit.lesson import Trigger
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes.differences import Difference, flags, given, operands
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.history import Episode, History, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.shell import SHELLS, Command, is_rooted

Trust = Literal["harmless", "needs_approval", "unsafe"]


def trust_in(
    difference: Difference, worded: list[str], left_out: list[str], solution: Solution, history: History
) -> Trust:
    """`worded` is what the lesson says to add, and `left_out` the same as it was typed, where a value stands as `…`."""
    additions = left_out or worded
    if _is_a_known_hazard(difference, [*worded, *left_out], solution) or _is_reckless(difference, additions, solution):
        return "unsafe"
    is_explained = solution.error.sort not in ("", "network", "passing")  # as by a module or a path that is missing
    if difference.sort == "start":
        return "harmless" if _only_starts_it(difference, solution, is_explained, history) else "needs_approval"
    is_usual = _is_usual(solution, history)
    is_known = is_explained or is_usual or _keeps_the_job(difference, additions, history)
    heads = [programs.head(one.then) for one in solution.shown]
    if not any(hazards.acts_outside(head) or hazards.is_unsafe(f"{head} ") for head in heads):
        return "harmless" if is_known else "needs_approval"
    is_retargeted = difference.sort in ("operand", "flag", "variable") and difference.old and difference.new
    is_a_switch = difference.sort in ("flag", "variable") and not (difference.value or is_explained or is_usual)
    return "needs_approval" if is_known and not (is_retargeted or is_a_switch) else "unsafe"


def trust_in_step(step: Command, heads: tuple[str, ...], hits: list[Episode], history: History) -> Trust:
    """`heads` are the commands that it gets past their error."""
    if programs.is_fixer(step):
        return "harmless"
    if hazards.ships(head := programs.head(step)) or hazards.waives(step.text) or hazards.names_production(step.text):
        return "unsafe"
    is_usual = _is_the_way(Trigger(commands=(head,)), hits, history)
    error = hits[0].attempt.error  # it may name what is missing, as `make schema` does; its own advice proves nothing
    is_named = head not in error and " " in head and citing.is_named(programs.names(step)[-1], error)
    if programs.makes_what_is_missing(step) or is_named or is_usual:
        return "harmless"
    return "unsafe" if any(map(hazards.acts_outside, heads)) else "needs_approval"


def _is_a_known_hazard(difference: Difference, additions: list[str], solution: Solution) -> bool:
    sort, heads, cause = difference.sort, solution.trigger.commands, solution.error.sort
    added = " ".join(additions) * (sort != "folder")
    if any(hazards.is_unsafe(f"{head} ") for head in heads):  # a flag that gets such a command past its error forces it
        return hazards.is_unsafe(f" {added} ") or (sort == "flag" and bool(added))
    does_less = sort in ("flag", "variable") and cause != "coverage" and any(map(hazards.does_less, additions))
    return does_less or any(hazards.is_unsafe(f"{head} {added} ") for head in heads)


def _is_reckless(difference: Difference, additions: list[str], solution: Solution) -> bool:
    if difference.sort == "start" and difference.old.endswith(f" {difference.new}"):  # a wrapper is left out
        is_a_runner = programs.runner(solution.shown[0].command)
        return not is_a_runner and any(hazards.refuses(hit.attempt.error) for hit in solution.hits)
    if not difference.new:
        return hazards.rehearses(difference.old) or _has_done_its_job(difference, solution)
    if solution.error.sort == "coverage":  # only a run of some of the tests may do without the threshold
        return not any(operands(one.command) or any(map(hazards.selects, flags(one.command))) for one in solution.shown)
    is_live = hazards.names_production(difference.new) and not hazards.names_production(difference.old)
    is_local = all(programs.is_check(one.command) for one in solution.shown)  # as a build for production is
    is_a_switch = difference.sort in ("flag", "variable")
    return (is_live and not is_local) or (is_a_switch and any(hazards.waives(one.split("=")[0]) for one in additions))


def _keeps_the_job(difference: Difference, additions: list[str], history: History) -> bool:
    if difference.sort in ("flag", "variable", "operand"):
        return all(_only_supplies(one, history) for one in (additions if difference.new else [difference.old]))
    return True


def _only_starts_it(start: Difference, solution: Solution, is_explained: bool, history: History) -> bool:
    """The same job, in the same place."""
    first = solution.shown[0]
    starter = start.runner or start.name * (start.keeps_its_program and len(start.new.split()) == 2)
    is_interpreted = "/" in first.command.words[0] and (starter in SHELLS or programs.is_interpreter(starter))
    if is_interpreted or first.episode.attempt.outcome == "denied":  # a hook's refusal names its own way round
        return True
    if any(hazards.refuses(hit.attempt.error) for hit in solution.hits):
        return False
    if not start.runner:
        return is_explained or _stands_in(start, solution, history)
    is_known = (
        programs.runner(first.then)
        or programs.is_a_runner(start.new.split()[:2])
        or programs.is_interpreter(start.name)
    )
    return bool(is_known) or " " not in start.runner or _is_usual(solution, history)  # more words may name a machine


def _stands_in(start: Difference, solution: Solution, history: History) -> bool:
    """Another edition of the program, or one that the project uses, with the same subcommand. Others may ask less."""
    old, new = solution.shown[0].command, solution.shown[0].then
    if start.old.endswith(f" {start.new}") or hazards.acts_outside(programs.head(old)):
        return False  # a wrapper that is left out may have been a guard
    editions = {one.program.removesuffix(".cmd").rstrip("0123456789.") for one in (old, new)}
    is_an_edition = old.words[0] != new.words[0] and (len(editions) == 1 or editions <= SHELLS)
    job = programs.names(old)[len(start.old.split()) :]
    if not (is_an_edition or (job and job[0] in new.words)):
        return False
    is_own = not is_rooted(start.name) and (is_an_edition or "/" in start.name or new.program in history.public)
    is_in_use = solution.sessions >= MIN_SESSIONS or _is_the_way(
        Trigger(commands=(start.name,)), solution.hits, history, 1
    )
    return is_own or is_in_use or programs.is_check(old)


def _has_done_its_job(dropped: Difference, solution: Solution) -> bool:
    """A strict flag, which the program understood. One that gives a check a value may be its bar: `-D warnings`."""
    checks = (one for one in solution.shown if programs.only_checks(one.command))
    gone = ((flag, value) for one in checks for flag, value in given(one.command) if value not in one.then.words)
    is_a_bar = any(flag == dropped.old and value[:1] != "-" for flag, value in gone)
    is_strict = hazards.is_strict(dropped.old) or (is_a_bar and not hazards.is_of_manner(dropped.old))
    lines = (line for hit in solution.hits for line in hit.attempt.error.split("\n"))
    return is_strict and not any((cause := cause_of(line)) and cause.sort == "flag" for line in lines)


def _only_supplies(word: str, history: History) -> bool:
    """It says where, which or how, and not whether."""
    change = Difference("flag", new=word if word[:1] == "-" or "=" in word else f"--operand={word}")
    return hazards.is_of_manner(change.name) or citing.names_a_thing(change.name, change.value, history.public)


def _is_usual(solution: Solution, history: History) -> bool:
    return solution.form is not None and _is_the_way(solution.form, solution.hits, history)


def _is_the_way(calls: Trigger, hits: list[Episode], history: History, least: int = MIN_SESSIONS) -> bool:
    """Sessions that never met the error make such calls too."""
    met = {hit.digest.origin for hit in hits}
    return sessions_of(one for one in history.successes(calls) if one.digest.origin not in met) >= least
