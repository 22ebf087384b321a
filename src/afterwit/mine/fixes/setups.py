"""A fix that sets up the shell for a program: a script to source, or a folder to put on PATH."""

from collections.abc import Iterator

from afterwit.lesson import Trigger
from afterwit.mine import citing
from afterwit.mine.fixes import proofs
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import Recovery
from afterwit.mine.history import History, grouped
from afterwit.mine.knowledge import programs
from afterwit.text import code, commonest


def find(error: Error, history: History) -> Iterator[Solution]:
    """It goes on the same line, since a host may start each call in a new shell."""
    same = (one for one in error.recoveries if one.then.words[0] == one.command.words[0] and _setup(one))
    for program, shown in grouped(same if error.may_lack_a_setup else (), lambda one: one.command.words[0]).items():
        trigger, setup = error.met_by((program,)), commonest(map(_setup, shown))
        form = Trigger(commands=(program,), has=("PATH=*" if setup.startswith("export") else "source=*",))
        if not ((hits := history.hits(trigger)) and proofs.holds_up(form, trigger, history)):
            continue
        is_certain = proofs.precision(trigger, hits, history) >= proofs.CERTAIN
        start = code(f"{setup} &&")
        fails = "is not on PATH" if error.sort == "program" else "fails"
        always = f"Put {start} before {code(program)}, which {fails} otherwise."
        advice = always if is_certain else proofs.once_it_fails(error, trigger, hits, f"put {start} before it")
        yield Solution(
            error=error,
            trigger=trigger,
            hits=hits,
            advice=advice * citing.is_plain(program),
            form=form,
            shown=shown,
            is_certain=is_certain,
            is_plain=error.sort == "program",
            is_personal="~" in setup or "$HOME" in setup,
            novelty=setup,
            taught=(setup.partition(" ")[2],),
        )


def _setup(recovery: Recovery) -> str:
    """What the line that worked began with. Empty if it names a place that may be private."""
    old, new = recovery.command, recovery.then
    for step in reversed(recovery.steps) if new.sourced != old.sourced else ():
        if programs.sources(step) and _is_public(path := step.words[-1].removeprefix("$PROJECT/")):
            return f"source {path}"
    for variable in set(new.variables).difference(old.variables):
        name, _, folders = variable.partition("=")
        if name == "PATH" and all(one == "$PATH" or _is_public(one) for one in folders.split(":")):
            return f'export PATH="{folders}"'
    return ""


def _is_public(path: str) -> bool:
    return citing.is_plain(path) or bool(citing.INSTALLED.fullmatch(path.replace("$HOME", "~")))
