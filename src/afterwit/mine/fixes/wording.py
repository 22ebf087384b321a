"""Says a variant that history has proved in one sentence, if it can be said safely."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from afterwit.lesson import GAP
from afterwit.mine import citing
from afterwit.mine.fixes import caution, proofs
from afterwit.mine.fixes.differences import Difference
from afterwit.mine.fixes.proofs import Solution, named
from afterwit.mine.history import History
from afterwit.mine.knowledge import programs
from afterwit.shell import Command
from afterwit.text import code, listing


class Variant(NamedTuple):
    head: str  # that fails
    fixed: str  # the same with what the fix adds to it


def worded(
    solution: Solution, difference: Difference, additions: list[str], variants: list[Variant], history: History
) -> Solution:
    (sort, old, new), trigger, cause = difference, solution.trigger, solution.error.sort
    marks = [re.sub("=.*", "=", word) for word in map(proofs.spelt, trigger.has) if word != old]
    is_renumbered = sort == "operand" and citing.is_renumbered(old, new)
    changed = ([], []) if is_renumbered else ([old], additions)
    is_fit = citing.may_be_written([*trigger.commands, *marks, *changed[0]], changed[1], history.public)
    other_half = ""
    if sort != "operand" and (swap := _swap_beside(solution)):
        is_fit = is_fit and citing.may_be_written([swap.old], [swap.new], history.public)
        other_half = f" Give it {code(swap.new)}, not {code(swap.old)}."
    moves = {next((one.new for one in own.differences if one.sort == "folder"), "") for own in solution.shown}
    if sort == "operand" and "/" in old and any(moves):  # the new path is right only from there
        is_fit = is_fit and len(moves) == 1 and citing.is_plain(max(moves))
        other_half = f" Run it from {_place(max(moves))}."
    words = [mark for mark in marks if "=" not in mark]
    fixed = listing(dict.fromkeys(code(" ".join([one.fixed, *words])) for one in variants), "or")
    added = " ".join(additions)
    # Where the place of an addition matters, the whole command is shown.
    is_simple = sort == "variable" or all(one.fixed == f"{one.head} {added}" for one in variants)
    say = _for_a_partial_run if cause == "coverage" else _always if solution.is_certain else _once_it_has_failed
    anywhere = (
        f"In a project that uses {code(difference.name)}, run {fixed}: {named(trigger)} alone "
        f"{'is not on PATH' if cause == 'program' else 'can fail'} on this machine."
    )
    left_out = [
        one.new for own in solution.shown for one in own.differences if GAP in new and one.name == difference.name
    ]
    swaps = ((old, new),) if sort in ("operand", "flag") and old else tuple(map(_smallest, variants))
    whole = _with_flags(old, new, solution) if sort == "operand" and old else ("", "")
    swaps = (whole,) if whole[0].partition(" ")[0] != whole[1].partition(" ")[0] else swaps
    trust = caution.trust_in(difference, additions, left_out, solution, history)
    return replace(
        solution,
        advice=is_fit * (say(solution, difference, code(added) if is_simple else "", fixed) + other_half),
        is_plain=cause == "program" and bool(difference.runner),
        is_unsafe=trust == "unsafe",
        needs_approval=trust == "needs_approval",
        is_personal=sort == "escalation" or programs.is_system_tool(solution.shown[0].command.program),
        is_a_workaround=sort in ("variable", "flag") or difference.is_an_addition,
        anywhere=anywhere if difference.runner and is_fit else "",
        novelty=difference.novelty,
        taught={
            "start": (variants[0].fixed, old),
            "variable": (variants[0].head, difference.name) if new else (),
            "flag": (variants[0].head, old or new, *marks),
            "folder": (variants[0].head.partition(" ")[0], f"{new}/"),
        }.get(sort, ()),
        swaps=() if cause == "coverage" or GAP in new or other_half else swaps,  # the whole suite keeps its threshold
    )


def _swap_beside(solution: Solution) -> Difference | None:
    """An operand that the error objects to, and that every recovery changed in the same way as well."""
    first, *others = solution.shown
    line = solution.error.line(first.episode)
    swaps = (one for one in first.differences if one.sort == "operand" and one.new and one.old[:1] not in "-")
    always = (one for one in swaps if citing.is_named(one.old, line) and all(one in by.differences for by in others))
    return next(always, None) if others else None


def _always(solution: Solution, difference: Difference, added: str, fixed: str) -> str:
    (sort, old, new), trigger, cause = difference, solution.trigger, solution.error.sort
    what = named(replace(trigger, has=tuple(one for one in trigger.has if proofs.spelt(one) != old)))
    if sort == "operand" and old and cause == "flag":
        instead = f"{code(new)} worked in its place" if GAP in new else f"use {code(new)}"  # with another value
        return f"{what} has no {code(old)}: {instead}."
    if sort == "operand" and old:
        old, new = _with_flags(old, new, solution)
        return f"With {what}, use {code(new)}, not {code(old)}, which fails here."
    if sort == "folder":
        return f"Run {what} from {_place(new)}, not from {_place(old)}."
    if sort == "escalation":
        return f"Ask to run {what} outside the sandbox from the start: it fails inside."
    if not new:
        return f"Run {what} without {code(old)}, which makes it fail here."
    if added and (variables := [code(mark.partition("=")[0]) for mark in trigger.has if "=" in mark]):
        cited = citing.error(solution.error.line(solution.hits[0]))
        why = f": otherwise it fails with {cited}" * bool(cited)
        return f"When you set {listing(variables)}, run {what} with {added}{why}."
    if added:
        return f"Run {what} with {added}: it fails without."
    is_missing = citing.is_named(trigger.commands[0].partition(" ")[0], solution.error.line(solution.hits[0]))
    fails = "is not on PATH" if cause == "program" and is_missing else "fails here"
    is_blocked = solution.hits[0].attempt.outcome == "denied"
    return f"Use {fixed}, not {named(trigger, 'or')}, which {'a hook blocks' if is_blocked else fails}."


def _with_flags(old: str, new: str, solution: Solution) -> tuple[str, str]:
    """Each value with the flag that it always follows, which may have changed too."""
    before = {(_flag_before(old, one.command), _flag_before(new, one.then)) for one in solution.shown}
    ours, theirs = before.pop()
    return (f"{ours} {old}", f"{theirs} {new}") if ours and theirs and not before else (old, new)


def _flag_before(word: str, command: Command) -> str:
    return next((one for one, then in pairwise(command.words) if then == word and one[:1] == "-" != word[:1]), "")


def _once_it_has_failed(solution: Solution, difference: Difference, added: str, fixed: str) -> str:
    ways = {"escalation": "ask to run it outside the sandbox", "folder": f"run it from {_place(difference.new)}"}
    then = ways.get(difference.sort, f"run it with {added}" if added else f"use {fixed}")
    return proofs.once_it_fails(solution.error, solution.trigger, solution.hits, then)


def _for_a_partial_run(solution: Solution, difference: Difference, added: str, fixed: str) -> str:
    how = f"give {code(solution.trigger.commands[0].split()[-1])} {added}" if added else f"use {fixed}"
    return f"When you run only some tests, {how}: the coverage threshold fails any partial run."


def _smallest(variant: Variant) -> tuple[str, str]:
    """Only the last word, if no other changes: a line may have flags between the others."""
    (start, _, old), (same, _, new) = variant.head.rpartition(" "), variant.fixed.rpartition(" ")
    return (old, new) if start and start == same else variant


def _place(folder: str) -> str:
    return "the repository's root" if folder == "." else code(f"{folder}/")
