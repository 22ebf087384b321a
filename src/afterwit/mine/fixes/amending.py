"""Holds a solution against the instructions: a line may forbid it, order the mistake, or teach it already."""

import re
from functools import partial

from afterwit import shell
from afterwit.attempt import Attempt
from afterwit.gate.asset import Asset
from afterwit.lesson import Trigger
from afterwit.mine import instructions
from afterwit.mine.detector import Candidate
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.history import History
from afterwit.mine.knowledge import programs
from afterwit.mine.records import Correction
from afterwit.text import code, listing


def beside_the_instructions(candidate: Candidate, solution: Solution, assets: list[Asset], history: History) -> None:
    program = solution.novelty.partition(" ")[0] if solution.swaps else ""
    for words in filter(None, (solution.novelty, program)):
        if instructions.unless_forbidden(candidate, assets, words).needs:
            return
    is_for_all = solution.is_certain and candidate.draft and not candidate.draft.personal
    corrections = [
        one for swap in solution.swaps if is_for_all for one in _corrections(solution, *swap, assets, history)
    ]
    added = solution.novelty if solution.is_a_workaround else ""
    # "Run `mix test` with `MIX_ENV=ci`" spells the failing command, and is right.
    corrections = [one for one in corrections if not (added and added in one.old)]
    dropped = [old for old, new in solution.swaps if not new]
    if corrections:
        instructions.put_right(candidate, corrections)
        candidate.title += f" (as told by {listing(instructions.names_of(corrections))})"
    elif ordering := _lines_ordering_the_task(solution, assets):
        candidate.reason = f"{listing(instructions.names_of(ordering))} asks for it, and a second line would clash."
        candidate.needs = "the command to put in its place"
    elif solution.taught and not any(instructions.lines_ordering(assets, flag) for flag in dropped):
        instructions.unless_said(candidate, assets, *filter(None, solution.taught))


def _lines_ordering_the_task(solution: Solution, assets: list[Asset]) -> list[Correction]:
    heads = solution.trigger.commands if solution.error.sort == "task" and solution.is_in_the_error else ()
    return [one for head in heads for one in instructions.lines_ordering(assets, head)]


def _corrections(solution: Solution, old: str, new: str, assets: list[Asset], history: History) -> list[Correction]:
    is_another_program = " " not in old and old in solution.trigger.commands and old.replace("-", " ") not in new

    def rewrite(text: str) -> str:
        for command in solution.trigger.culprits(Attempt("shell", text.strip().removeprefix("$ "))):
            if new.startswith(f"{old} -- "):  # what is passed on goes last, after the one `--`
                fixed = f"{command.text}{' --' * ('--' not in command.words)}{new.removeprefix(f'{old} --')}"
            elif not new:  # a flag is to go; a value after it might be its own
                fixed = re.sub(rf" {re.escape(old)}(?:=\S+|(?= -|$))", "", command.text, count=1)
            else:
                fixed = instructions.whole(old).sub(lambda _: new, command.text, 1)
            heads = tuple(programs.head(one, 2) for one in shell.commands(fixed))
            if is_another_program and not history.successes(Trigger(commands=heads)):  # there is no `uv install`
                continue
            if not solution.form or solution.form.matches(Attempt("shell", fixed)):  # as in the calls that worked
                text = text.replace(command.text, fixed, 1)
        return text

    def under(runner: str, text: str) -> str:
        return text if (fixed := rewrite(runner + text)) == runner + text else fixed

    found = instructions.corrected(assets, old, rewrite)
    runner = "".join(f"{word} " for one in shell.commands(new)[:1] for word in programs.runner(one))
    if runner and old.startswith(runner):  # agents put it before what a line orders
        found += instructions.corrected(assets, old.removeprefix(runner), partial(under, runner))
    if old.endswith(f" {new}"):  # a wrapper is to go, which some general line may order
        wrapper, head = old.removesuffix(f" {new}"), solution.trigger.commands[0]
        exception = f" The exception is {code(head.removeprefix(wrapper).strip())}, which fails under {code(wrapper)}."
        general = next(instructions.ordering(assets, wrapper), None)
        found += [Correction(general[0].path, general[1], general[1].rstrip() + exception)] if general else []
    return found
