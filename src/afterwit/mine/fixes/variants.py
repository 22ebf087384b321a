"""A fix that is another way of making the same call: a runner, a variable, a flag, an operand or a folder."""

import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from afterwit.lesson import GAP, Trigger, holds, runs
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes import proofs, replacements
from afterwit.mine.fixes.ballots import Vote, ballots, usual_form, votes_on
from afterwit.mine.fixes.differences import QUIET, Difference, flags, plain
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import Recovery, suspects
from afterwit.mine.fixes.wording import Variant, worded
from afterwit.mine.history import History, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.output import failed_test
from afterwit.shell import Command
from afterwit.text import terms

WITH_AN_IF = 3  # sessions that must show a flag or a folder to mend a command which often works without it
MANY_SUBCOMMANDS = 3  # that met one error, which is then the program's
_AT_ONCE = re.compile(r"(?i)parallel|thread|worker|band|serial|fork|[ =]?[01]$")


def find(error: Error, history: History) -> Iterator[Solution]:
    votes = votes_on(error)
    yield from filter(None, (_tested(ballot, votes, error, history) for ballot in ballots(votes)))


def _tested(ballot: list[Vote], votes: list[Vote], error: Error, history: History) -> Solution | None:
    """None if history says that the difference is not the cause."""
    shown, difference = [vote.recovery for vote in ballot], usual_form(ballot)
    if (
        (difference.sort == "flag" or (difference.new[:1] == "-" and "=" not in difference.old))
        and difference.value
        and not citing.may_be_written([], [difference.new], history.public)
    ):
        difference = difference._replace(new=f"{difference.name} {GAP}")
    if _is_outdated(ballot, votes) or _is_only_a_part(difference, shown):
        return None
    additions = _additions(difference, shown)
    variants = [
        one for head in _heads(ballot, error) if (one := _variant(head, difference, additions, ballot, history))
    ]
    variants = [one for one in variants if any(_spells(one.fixed, recovery.then) for recovery in shown)]
    trigger, form = _forms(difference, variants, error)
    if not (variants and (hits := history.hits(trigger))):
        return None
    trigger = replace(trigger, lacks=trigger.lacks + _alternatives(shown, votes))
    certain = proofs.narrowed(trigger, hits, history)
    if certain and any(not any(holds(one.then, mark) for one in shown) for mark in {*certain.has} - {*trigger.has}):
        return None  # what tells its failures from the rest was left out each time, and that is what mended it
    solution = Solution(
        error=error,
        trigger=certain or trigger,
        hits=hits,
        advice="",
        form=form,
        shown=shown,
        agreement=proofs.agreement(shown, [vote.recovery for vote in votes], hits),
        is_certain=bool(certain),
    )
    is_proved = _is_the_cause(difference, solution) and proofs.holds_up(form, solution.trigger, history)
    return worded(solution, difference, additions, variants, history) if is_proved else None


def _is_outdated(ballot: list[Vote], votes: list[Vote]) -> bool:
    """The latest sessions have put another word in the same place, as when a device or a version has moved on."""
    (sort, old, _), last = ballot[0].difference, max(vote.recovery.episode.time for vote in ballot)
    rivals = (by.episode for one, by in votes if (one.sort, one.old) == (sort, old) and by.episode.time > last)
    return sort == "operand" and bool(old) and sessions_of(rivals) >= MIN_SESSIONS


def _is_only_a_part(difference: Difference, shown: Sequence[Recovery]) -> bool:
    """Whether each recovery also dropped one same flag, or set one same variable. Then this alone has never worked."""
    if difference.sort == "start":
        others = [{one.name for one in own.differences if one.sort == "variable" and one.new} for own in shown]
    else:
        others = [set(flags(one.command)) - {*flags(one.then), *QUIET, difference.old} for one in shown]
    return difference.sort in ("start", "flag", "folder") and bool(difference.new and set.intersection(*others))


def _heads(ballot: list[Vote], error: Error) -> tuple[str, ...]:
    """A program that is the wrong one, or lacks a variable, is so for all the subcommands that met the error."""
    commands, line = [vote.recovery.command for vote in ballot], error.line(ballot[0].recovery.episode)
    met = {programs.head(one, 2) for episode in error.episodes for one in suspects(episode.attempt, line)}
    is_blocked = error.episodes[0].attempt.outcome == "denied"  # a hook says which program it means
    is_general = error.sort == "program" or len(met) >= MANY_SUBCOMMANDS - is_blocked
    starts = sorted({one.old for one, _ in ballot if one.sort == "start" and not one.old.endswith(" -m")}, key=len)
    if is_general and _is_for_any_subcommand(ballot, is_blocked, error.history):
        starts = sorted({programs.head(command, 1) for command in commands})

    def widest(head: str) -> str:
        named = [name for name in head.split()[1:] if citing.is_named(name, line)]
        # An error that names only the word which was replaced holds whatever follows that word.
        is_of_that_word = named == ballot[0].difference.old.split()[-1:] and set(named) <= set(ballot[0].recovery.lost)
        wider = (one for one in starts if head.startswith(one) and (is_of_that_word if named else is_general))
        return next((one for one in starts if one.startswith(head)), next(wider, head))

    return tuple(dict.fromkeys(map(widest, proofs.heads_of(commands))))


def _is_for_any_subcommand(ballot: list[Vote], is_blocked: bool, history: History) -> bool:
    if ballot[0].difference.sort == "flag":
        return is_blocked or all(_is_always_needed(vote, history) for vote in ballot)
    return ballot[0].difference.sort == "variable"


def _is_always_needed(vote: Vote, history: History) -> bool:
    """A flag before the subcommand, as in `alembic -c db/alembic.ini heads`, without which the program never worked."""
    difference, then = vote.difference, vote.recovery.then
    subcommands = programs.names(then)[len(programs.runner(then)) + 1 :]
    if difference.sort != "flag" or not (difference.new and subcommands):
        return False
    without = Trigger(commands=(programs.head(then, 1),), lacks=(_mark(difference),))
    return _place_of(difference.new, then) < then.words.index(subcommands[0]) and not history.successes(without)


def _variant(
    head: str, difference: Difference, additions: list[str], ballot: list[Vote], history: History
) -> Variant | None:
    """The head with the fix in the place that it had in a call that worked: `npm test -- --exit`."""
    for own, recovery in sorted(ballot, key=lambda vote: (vote.difference != difference, len(vote.difference.new))):
        if own.sort == "start" and f"{head} ".startswith(f"{own.old} "):
            if all(one.lost and plain(one.command.words) == head.split() for _, one in ballot):
                return Variant(head, whole) if (whole := replacements.usual(ballot, history)) else None
            start = difference.new if plain(own.new.split()) == plain(difference.new.split()) else own.new
            return Variant(head, start + head.removeprefix(own.old))
        if own.sort != "start" and runs(recovery.then, head):
            if own.sort == "operand" and not own.old:
                return Variant(head, f"{head} {own.new}")
            if own.sort != "flag" or not own.new:
                return Variant(head, " ".join([*additions * (own.sort == "variable"), head]).strip())
            words = recovery.then.words
            at = _place_of(own.name, recovery.then)
            before, after = ([word for word in part if word in head.split()] for part in (words[:at], words[at:]))
            passed_on = ["--"] * ("--" in words[:at] and "--" not in before)
            return Variant(head, " ".join([*before, *passed_on, *additions, *after]))
    return None


def _spells(advised: str, command: Command) -> bool:
    """Whether a call had all these words, in their order. Nothing is advised that nobody has run."""
    typed = iter(re.split("[= ]", " ".join(word.removeprefix("./") for word in command.words)))
    words = re.sub(r"\w+=(?:\$\(.*\)|\S*) ", "", advised) if "=" in advised.partition(" ")[0] else advised
    return all(
        word.removeprefix("./") in typed for word in re.split("[= ]", words) if GAP not in word and "/tmp/" not in word
    )


def _forms(difference: Difference, variants: list[Variant], error: Error) -> tuple[Trigger, Trigger]:
    """The calls that lack the fix, and those that have it."""
    sort, old, new = difference
    fixed = Trigger(commands=tuple(variant.head for variant in variants))
    failing = error.met_by(fixed.commands)
    if sort == "start":
        return failing, Trigger(commands=tuple(dict.fromkeys(" ".join(plain(one.fixed.split())) for one in variants)))
    if sort == "operand" and old:
        form = "*{}*" if "=" in old and old[0] != "-" else "{}"  # a part of a list
        right = difference.name if new[0] == "-" and "=" not in old else new
        return replace(failing, has=(form.format(glob.escape(old)),)), replace(
            fixed, has=(form.format(glob.escape(right)),)
        )
    if sort == "folder":
        return replace(failing, folders=(glob.escape(old),)), replace(fixed, folders=(glob.escape(new),))
    if sort == "escalation":
        return replace(failing, escalated=False), replace(fixed, escalated=True)
    if new:
        return replace(failing, lacks=(*failing.lacks, _mark(difference))), replace(fixed, has=(_mark(difference),))
    return replace(failing, has=(glob.escape(old),)), replace(fixed, lacks=(glob.escape(old),))


def _mark(added: Difference) -> str:
    """The glob for an operand, or for a flag or a variable whatever its value."""
    return glob.escape(added.name) + "=*" * (added.sort == "variable")


def _alternatives(shown: Sequence[Recovery], votes: list[Vote]) -> tuple[str, ...]:
    """Other additions that got past the error without this fix. A call that has one proves nothing."""
    own = set(map(id, shown))
    marks = {_mark(one) for one, by in votes if one.is_an_addition and id(by) not in own}
    commands = [*(one.then for one in shown), *(vote.recovery.command for vote in votes)]
    return tuple(sorted(mark for mark in marks if not any(holds(command, mark) for command in commands)))


def _additions(difference: Difference, shown: Sequence[Recovery]) -> list[str]:
    """What the fix adds: its difference, and the others of that sort which no recovery did without."""
    always: list[str] = []
    if difference.sort in ("flag", "variable") and sessions_of(one.episode for one in shown) >= MIN_SESSIONS:
        first, *others = ([d.new for d in one.differences if d.sort == difference.sort and d.new] for one in shown)
        always = [one for one in first if all(one in own for own in others)]
    additions = always if difference.new in always else [difference.new]
    return [re.sub(r"/tmp/\S+", "…", one) for one in additions] if difference.sort == "flag" else additions


def _is_the_cause(difference: Difference, solution: Solution) -> bool:
    """Any next call differs in something. Sessions must agree on it, or the error must tie it to the failure."""
    sort, old, new = difference
    word = re.split("[= ]", old or new)[0]
    is_named = len(word) > 2 and all(word in one.attempt.error for one in solution.hits)
    is_repeated, is_same_job = solution.sessions >= MIN_SESSIONS, any(not one.lost for one in solution.shown)
    if difference.value == GAP and not difference.name.startswith("--"):
        return False  # a letter whose value always differs is another way of calling it
    if GAP in new and not (solution.is_certain or is_named):
        return False  # it would say neither when nor what
    if sort == "flag" and new and _may_hide_a_fault(new, solution):
        return False
    if solution.agreement < proofs.AGREEMENT and not (solution.is_certain and is_repeated):
        return False
    if not (solution.is_certain or proofs.explains_enough(solution.shown, solution.hits)):
        return False
    if solution.is_certain:
        is_plausible = is_same_job and sort != "operand" and (not old or sort in ("start", "folder"))
        return is_repeated or is_named or is_plausible or solution.error.sort == "task"
    # The call often works as it is, so the fix may only add to it.
    is_tied = is_named or (sort == "flag" and solution.error.may_lack_a_setup)  # as `--with` supplies a module
    if sort in ("flag", "folder") or (sort == "operand" and not old):
        return is_same_job and bool(new) and ((is_tied and not old) or solution.sessions >= WITH_AN_IF)
    return not old or (is_same_job and difference.keeps_its_program)


def _may_hide_a_fault(flag: str, solution: Solution) -> bool:
    """A test passes with a flag of which its error says nothing, as `--release` passes an overflow. So does the
    program that is being written. Only tests that get in each other's way are mended so, by running fewer at once.
    """
    errors = " ".join(hit.attempt.error for hit in solution.hits)
    is_of_the_code = all(_shows_a_fault(hit.attempt.error) for hit in solution.hits) or all(
        programs.runs_source(one.then) and "--" in one.then.words[: _place_of(flag, one.then)] for one in solution.shown
    )
    is_explained = _AT_ONCE.search(flag) or not set(terms(flag.replace("_", " "))).isdisjoint(terms(errors))
    return is_of_the_code and not solution.error.cause and not is_explained


def _shows_a_fault(error: str) -> bool:
    return "panic" in error or any(map(failed_test, error.split("\n")))


def _place_of(flag: str, command: Command) -> int:
    return [re.split("[= ]", word)[0] for word in command.words].index(re.split("[= ]", flag)[0])
