"""A solution, and the questions that test one against all of a project's attempts."""

import dataclasses
import glob
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from afterwit.lesson import Fix, Trigger, holds
from afterwit.mine import citing, templates
from afterwit.mine.fixes.differences import QUIET, flags, operands
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.recoveries import Recovery
from afterwit.mine.history import Episode, History, grouped, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.output import failed_test, is_a_heading
from afterwit.mine.records import Wish
from afterwit.shell import Command
from afterwit.text import code, listing

CERTAIN = 0.8  # of the calls that a trigger matches, the share that must fail for a rule with no "if"
FIX_FAILS = 0.15  # of a fix's uses, the share that may meet the same error again
AGREEMENT = 0.5  # of the sessions that got past an error, the share that must have done it the same way
EXPLAINED = 1 / 3  # of the sessions that met an error, the share that must show a fix with an "if"
BEYOND_LUCK = 4  # sessions that show a fix, however many others met its error
MOST_HEADS = 3  # commands named in one lesson


@dataclass(frozen=True, kw_only=True)
class Solution:
    error: Error
    trigger: Trigger
    hits: list[Episode]
    advice: str  # empty if it cannot be said safely
    form: Trigger | None = None  # of the calls that have the fix
    shown: list[Recovery] = field(default_factory=list)  # none, where to leave something out is the whole fix
    agreement: float = 1
    is_certain: bool = False  # the trigger all but always fails; otherwise the fix holds only once the error is seen
    is_plain: bool = False  # the error says what is missing or refused, so that one session's fix is no guess
    is_in_the_error: bool = False  # worth knowing before the call, but nothing new once that has failed
    is_unsafe: bool = False
    needs_approval: bool = False  # nothing shows that it is harmless, so it is no hint
    is_personal: bool = False  # it is true of a machine or a host, whoever else is known to have tried
    is_a_workaround: bool = False  # a flag or a variable, which a change to the project could make needless
    anywhere: str = ""  # the advice for a person's own file, which is read in every project
    novelty: str = ""  # the words that it brings in, which an instruction may forbid
    taught: tuple[str, ...] = ()  # the words of a line that already says it
    swaps: tuple[tuple[str, str], ...] = ()  # what to change in a line that orders the mistake
    wish: Wish | None = None

    @property
    def sessions(self) -> int:
        """How many sessions show the fix."""
        return sessions_of(recovery.episode for recovery in self.shown)

    @property
    def fix(self) -> Fix | None:
        return Fix(self.advice, self.form) if self.advice and not self.is_unsafe else None


def heads_of(commands: Sequence[Command]) -> tuple[str, ...]:
    """For each of the commonest programs, the subcommands that all its commands share, or else those few that occur."""
    found: list[str] = []
    by_program = grouped(commands, lambda command: programs.head(command, 1))
    for program, own in sorted(by_program.items(), key=lambda item: (-len(item[1]), item[0])):
        names = zip(*map(programs.names, own), strict=False)
        shared = " ".join(same[0] for same in takewhile(lambda same: len(set(same)) == 1, names))
        each = sorted({programs.head(one, 2 + (programs.names(one)[1:2] == ("run",))) for one in own})
        is_few = (
            shared == program
            and len(each) <= MOST_HEADS
            and not any(one == program or "." in one[len(program) :] for one in each)
        )
        found += each if is_few else [shared]
    return tuple(dict.fromkeys(found))[:MOST_HEADS]


def narrowed(trigger: Trigger, hits: Sequence[Episode], history: History) -> Trigger | None:
    """The widest form of the trigger that all but always fails, if any does."""
    return next((one for one in _narrowings(trigger, hits) if precision(one, hits, history) >= CERTAIN), None)


def precision(trigger: Trigger, hits: Sequence[Episode], history: History) -> float:
    """Of the calls that it matches since it first failed, on the machines that met it, the share that met the error."""
    first, own = min(hit.digest.started for hit in hits), history.on_machines_of(hits)
    failed, worked = (sum(one.time >= first for one in found) for found in (own.hits(trigger), own.successes(trigger)))
    failures = (one.attempt for one in own.matching(trigger) if one.attempt.outcome == "failed" and one.time >= first)
    otherwise = sum(not trigger.is_hit(one) and len(one.commands) < 3 for one in failures)
    return failed / max(1, failed + worked + otherwise)


def agreement(shown: Sequence[Recovery], every: Sequence[Recovery], hits: Sequence[Episode]) -> float:
    """Of the sessions that got past these failures, the share that did it in this way."""
    own = {id(hit.attempt) for hit in hits}
    agreeing = sessions_of(one.episode for one in shown)
    return agreeing / max(agreeing, sessions_of(one.episode for one in every if id(one.episode.attempt) in own))


def explains_enough(shown: Sequence[Recovery], hits: Sequence[Episode]) -> bool:
    """An error of many causes, such as a compiler's, will now and then be followed by anything."""
    sessions = sessions_of(one.episode for one in shown)
    return sessions == 1 or sessions >= min(BEYOND_LUCK, EXPLAINED * sessions_of(hits))


def holds_up(form: Trigger, trigger: Trigger, history: History) -> bool:
    """The calls that have the fix have worked more often than been refused, and have seldom met the error again."""
    unfixed, errors = {id(one.attempt) for one in history.matching(trigger)}, Trigger(errors=trigger.errors)
    fixed = [one.attempt for one in history.matching(form) if id(one.attempt) not in unfixed]
    again = sum(bool(errors.error_in(one.error)) for one in fixed)
    refused = sum(one.outcome == "denied" for one in fixed)
    return again <= FIX_FAILS * len(fixed) and len(history.successes(form)) > refused


def has_worked_since(trigger: Trigger, hits: Sequence[Episode], history: History) -> bool:
    """On the machines that met it, the failing form has gone well twice since it last failed."""
    last = max(hit.time for hit in hits)
    return sum(one.time > last for one in history.on_machines_of(hits).successes(trigger)) > 1


def named(trigger: Trigger, joint: str = "and") -> str:
    """`git add` and `git commit`, each with the words that the trigger asks for."""
    words = [word for word in map(spelt, trigger.has) if "=" not in word]
    return listing((code(" ".join([head, *words])) for head in trigger.commands), joint) or "a command"


def once_it_fails(error: Error, trigger: Trigger, hits: Sequence[Episode], then: str) -> str:
    """For a command that often works, the fix holds only when its error is seen."""
    lines = [trigger.error_in(hits[-1].attempt.error), *(one for one in constant_lines(hits) if not is_a_heading(one))]
    with_names = ((one, citing.error(one)[1:-1]) for one in hits[-1].attempt.error.split("\n"))
    lines += [one for one, name in with_names if name.isalnum() and all(name in hit.attempt.error for hit in hits)]
    tests = (name for name in map(failed_test, lines) if name and all(name in hit.attempt.error for hit in hits))
    signs = (
        *(f"on {code(name)}" for name in tests if citing.is_a_name(name)),
        *(f"with {one}" for one in map(citing.error, lines) if one and _tells(one, trigger, hits, error.history)),
    )
    return f"If {named(trigger, 'or')} fails {next(iter(signs), 'for no fault in the code')}, {then}."


def _tells(cited: str, trigger: Trigger, hits: Sequence[Episode], history: History) -> bool:
    """Whether these words tell the error from the commands' other failures, as "Failed asserting that" does not."""
    alike = history.hits(Trigger(commands=trigger.commands, errors=(cited.strip("“”"),)))
    return len(hits) > len(alike) / 2


def constant_lines(hits: Sequence[Episode]) -> list[str]:
    """Of the last failure's error lines, those whose like most of the others have too."""
    shapes = Counter(shape for hit in hits for shape in set(map(templates.masked, hit.attempt.error.split("\n"))))
    return [line for line in hits[-1].attempt.error.split("\n") if 2 * shapes[templates.masked(line)] > len(hits)]


def spelt(mark: str) -> str:
    """The word that a glob looks for: `*legacy*` gives `legacy`, and `a[?]` gives `a?`."""
    return re.sub(r"\[(.)\]", r"\1", mark.strip("*"))


def _narrowings(trigger: Trigger, hits: Sequence[Episode]) -> Iterator[Trigger]:
    """The trigger, alone and with each word that all its failures have. A flag that their errors name comes first."""
    failed = [trigger.culprits(hit.attempt) for hit in hits]
    first = failed[0][0] if sessions_of(hits) > 1 and all(failed) else Command(("",), "")
    words = (*first.variables, *(re.sub(r"/(?:\.\.\.)?$", "", one) for one in operands(first)), *flags(first))
    marks = [
        glob.escape(word) + "*" * ("/" in word)
        for word in words
        if len(word) > 1 and " " not in word and word not in QUIET
    ]
    marks = [one for one in marks if one not in trigger.has and all(any(holds(c, one) for c in own) for own in failed)]
    blamed = [one for one in marks if one.startswith("--") and all(one in hit.attempt.error for hit in hits)]
    for more in (*([one] for one in blamed), [], *([*_flag_of(one, failed), one] for one in marks)):
        yield dataclasses.replace(trigger, has=tuple(dict.fromkeys((*trigger.has, *more))))


def _flag_of(word: str, failed: list[list[Command]]) -> list[str]:
    """The flag that it always follows, as in `-p server`. Without that, it would mean something else."""
    before = {one for own in failed for command in own for one, then in pairwise(command.words) if then == word}
    return [one for one in before if len(before) == 1 and one[:1] == "-" != word[:1] and one not in QUIET]
