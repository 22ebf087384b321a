"""A fix that is a step before the call: a formatter before its check, a build, a service to start."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from afterwit import shell
from afterwit.attempt import PROJECT, Attempt, located
from afterwit.lesson import Trigger
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes import caution, proofs
from afterwit.mine.fixes.differences import Difference
from afterwit.mine.fixes.errors import MOST_EPISODES, Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import Recovery, suspects
from afterwit.mine.history import Episode, History, grouped, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.shell import Command
from afterwit.text import code, commonest

AGREEMENT = 1 / 3  # of the sessions that got past an error; one step has several spellings, as a script and by hand
USUALLY = 0.85  # of the sessions that run a command, the share that must have needed a step for it to be a habit
SPECIFIC = 0.5  # of the sessions that take a step, the share that must take it after the error, if few tried again

_Votes = list[tuple[Command, Recovery]]


def find(error: Error, history: History) -> Iterator[Solution]:
    """Of steps that as many sessions took, the nearest to the call comes first."""
    votes = [(step, one) for one in error.recoveries for step in reversed(one.steps) if _may_mend(step, one, error)]
    ballots = list(grouped(votes, lambda vote: _sort_of(vote[0])).values())
    yield from filter(None, (_tested(ballot, ballots, error, history) for ballot in ballots))


def _may_mend(step: Command, recovery: Recovery, error: Error) -> bool:
    """Version control, a filter and a script that was written on the spot prepare nothing.

    Nor does a step before a call that had to be changed as well.
    """
    if error.sort in ("format", "passing"):
        return error.sort == "format" and programs.is_fixer(step)
    if (first := cause_of(recovery.episode.attempt.first_error)) and first.sort == "passing":
        return False  # whatever its other lines say
    is_idle = step.program in ("git", "gh") and "submodule" not in step.words
    is_idle = is_idle or (error.may_lack_a_setup and programs.sources(step) and bool(recovery.then.sourced))
    is_idle = is_idle or not {"install", "add", "i"}.isdisjoint(programs.names(step)[:-1])  # a package stays installed
    is_idle = is_idle or (programs.head(step) == programs.head(recovery.command) and not programs.is_fixer(step))
    is_ad_hoc = step.joint == "|" or not {"-", "-c", "-e"}.isdisjoint(step.words)
    is_changed = not recovery.lost and any(
        one.sort == "start" or (one.is_an_addition and not _picks_tests(one, recovery)) for one in recovery.differences
    )
    is_changed = is_changed or any(one.sort == "variable" and one.new for one in recovery.differences)
    return not (is_idle or is_ad_hoc or is_changed or recovery.episode.attempt.outcome == "denied")


def _picks_tests(added: Difference, recovery: Recovery) -> bool:
    return hazards.selects(added.new) or (added.sort == "operand" and programs.only_checks(recovery.command))


def _sort_of(step: Command) -> tuple[str, ...]:
    """Its last two names, under whatever runner. All fixers are one sort."""
    return () if programs.is_fixer(step) else ("source",) if programs.sources(step) else programs.names(step)[-2:]


def _tested(votes: _Votes, ballots: list[_Votes], error: Error, history: History) -> Solution | None:
    is_fixer = programs.is_fixer(votes[0][0]) and (error.is_a_report or error.sort in ("format", "habit"))
    votes = _for_the_culprits(votes)
    shown = [recovery for _, recovery in votes]
    trigger = dataclasses.replace(error.trigger, commands=proofs.heads_of([one.command for one in shown]))
    if all("--check" in one.command.words for one in shown):
        trigger = dataclasses.replace(trigger, has=("--check",))
    hits = history.hits(trigger)
    agreement = proofs.agreement(shown, [one for one in error.recoveries if one.steps or not one.lost], hits)
    step, is_exact = _spelt(votes, history)
    if not (hits and (is_exact or is_fixer)) or agreement < AGREEMENT or not _is_the_cause(votes, step, error, history):
        return None
    has_ever_run = is_fixer or error.is_a_report or history.successes(Trigger(commands=trigger.commands))
    if not (has_ever_run and proofs.explains_enough(shown, hits)):
        return None
    if sum(_follows(hit, step) for hit in hits) > proofs.FIX_FAILS * len(hits):
        return None
    firsts = [_spelt(own, history) for own in _always_before(votes, ballots)]
    if not all(is_whole for _, is_whole in firsts):
        return None
    steps = [*(first for first, _ in firsts), step]
    run = code(" && ".join(steps)) + " on the files that you changed" * (not is_exact)
    folder = commonest(located(own.folder, "") or "." for own, _ in votes if " ".join(_typed(own)) == step)
    run += f" in {code(f'{folder}/')}" if folder.strip(".") and citing.is_plain(folder) else ""
    if source := "" if is_fixer else _source(hits, step, trigger.commands, history):
        advice = f"After you change {code(source)}, run {run} before {proofs.named(trigger, 'or')}."
    elif (is_usual := _is_usual(hits, trigger.commands, history)) or is_fixer:
        advice = f"Run {run} before {proofs.named(trigger, 'or')}{', which fails otherwise' * is_usual}."
    else:
        advice = proofs.once_it_fails(error, trigger, hits, f"run {run} and try again")
    advice += " Start it again afterwards." * bool({"stop", "down"} & set(step.split()))
    trusts = {
        caution.trust_in_step(one, trigger.commands, hits, history) for line in steps for one in shell.commands(line)
    }
    return Solution(
        error=error,
        trigger=trigger,
        hits=hits,
        advice=advice * citing.may_be_written(trigger.commands, steps, history.public),
        shown=shown,
        agreement=agreement,
        is_unsafe="unsafe" in trusts or any(hazards.is_unsafe(f" {one} ") for one in steps),
        needs_approval="needs_approval" in trusts,
        novelty=step,
        taught=(step, trigger.commands[0]),
    )


def _always_before(votes: _Votes, ballots: list[_Votes]) -> list[_Votes]:
    """The other steps that came before this one each time, in the same folder. It may not work without them."""
    earlier = [
        [_sort_of(one) for one in own.steps[: own.steps.index(step)] if one.folder == step.folder]
        for step, own in votes
    ]
    always = [sort for sort in dict.fromkeys(earlier[-1]) if all(sort in own for own in earlier)]
    is_repeated = sessions_of(own.episode for _, own in votes) >= MIN_SESSIONS
    wanted = (sort for sort in always if sort != _sort_of(votes[0][0]) and (is_repeated or sort == ("source",)))
    return [
        own for sort in wanted for own in ballots if _sort_of(own[0][0]) == sort and not programs.only_checks(own[0][0])
    ]


def _for_the_culprits(votes: _Votes) -> _Votes:
    """Of the commands on one line, the one that the most failures have; then a formatter's own check; then the last."""
    lines = Counter(head for head, _ in {(programs.head(one.command), id(one.episode)) for _, one in votes})

    def blame(vote: tuple[Command, Recovery]) -> tuple[int, bool]:
        step, recovery = vote
        return lines[programs.head(recovery.command)], programs.names(step) == programs.names(recovery.command)

    culprits = {
        id(max(reversed(own), key=blame)[1]) for own in grouped(votes, lambda vote: id(vote[1].episode)).values()
    }
    return [vote for vote in votes if id(vote[1]) in culprits]


def _spelt(votes: _Votes, history: History) -> tuple[str, bool]:
    """The shortest of its usual forms, and whether that is whole. If each had other operands, it has none."""

    def usual(lines: set[tuple[str, str]]) -> str:
        counts = Counter(line for _, line in lines if citing.may_be_written([], [line], history.public))
        least = max(min(MIN_SESSIONS, len({session for session, _ in lines})), max(counts.values(), default=0) / 2)
        often = (line for line, count in counts.items() if count >= least)
        return min(often, key=lambda line: (len(line.split()), -counts[line], line), default="")

    typed = [
        (one.episode.digest.origin, step, [w for w in _typed(step) if PROJECT not in w or w[0] != "-"])
        for step, one in votes
    ]
    if whole := usual({(session, " ".join(words).replace(f"{PROJECT}/", "")) for session, _, words in typed}):
        return whole, True
    bare = {
        (session, " ".join(w for w in words if w in programs.names(step) or w[:1] == "-"))
        for session, step, words in typed
    }
    return usual(bare) or min(bare)[1], False


def _typed(step: Command) -> list[str]:
    """With the variables that stand before it: `RAILS_ENV=test` says which database is meant."""
    return [*(one for one in step.variables if one.partition("=")[0] in step.text), *step.words]


def _is_the_cause(votes: _Votes, step: str, error: Error, history: History) -> bool:
    """The same call then worked. If it was seldom made again, the step must be one that only this error calls for."""
    shown = [recovery for _, recovery in votes]
    # After a report, a call that checks less shows nothing.
    again = [one for one in shown if not (one.lost or (error.is_a_report and one.differences))]
    is_answered = programs.is_fixer(votes[0][0]) and all(one.episode.attempt.violations for one in shown)
    sessions = sessions_of(one.episode for one in shown)
    may_prepare = not programs.only_checks(votes[0][0])  # another check is most often just the next thing done
    if may_prepare and sessions_of(one.episode for one in (shown if is_answered else again)) >= MIN_SESSIONS:
        return True
    if (
        sessions > MIN_SESSIONS
        and (may_prepare or len(again) > MIN_SESSIONS)
        and sessions_of(one.episode for step, one in votes if _passed_after(step, one)) > 1
    ):
        heads = tuple({programs.head(own) for own, _ in votes})
        return sessions >= SPECIFIC * sessions_of(history.matching(Trigger(commands=heads)))
    if sessions > 1 or not may_prepare or not again:
        return False
    first = shown[0]  # seen once, it must be named by the error, or be the only explanation
    blamed = {command.program for command in suspects(first.episode.attempt, error.line(first.episode))}
    is_alone = len(blamed) == len(first.steps) == 1 and not first.differences
    return step in first.episode.attempt.error or (is_alone and (is_answered or not error.is_a_report))


def _passed_after(step: Command, recovery: Recovery) -> bool:
    """Another check went well next, or this one did later on, with no more rights or variables than before."""
    if recovery.then.words != step.words and programs.is_check(recovery.then) and recovery.differences:
        return True
    episode, failed = recovery.episode, recovery.command
    calls = Trigger(commands=(programs.head(failed),), escalated=False)
    later = (one for one in episode.digest.attempts[episode.at + 1 :] if not one.error and calls.worked(one))
    return any(own.variables == failed.variables for one in later for own in calls.culprits(one))


def _follows(hit: Episode, step: str) -> bool:
    recent = [*hit.digest.attempts[max(0, hit.at - 1) : hit.at], hit.attempt]
    return any(" ".join(_typed(command)) == step for one in recent for command in one.commands)


def _source(hits: list[Episode], step: str, heads: tuple[str, ...], history: History) -> str:
    """The one file whose change calls for the step, such as a schema. Code and notes may only change along with it."""
    path, *others = set.intersection(*(_edited(hit.earlier()) for hit in hits[-MOST_EPISODES:])) or [""]
    if not path or others or sessions_of(hits) <= MIN_SESSIONS or not citing.is_plain(path):
        return ""
    of_code = commonest(PurePosixPath(one.attempt.subject).suffix for one in history.by_kind.get("edit", ()))
    if path.endswith((of_code, ".md")):
        return ""
    ran = history.chances(Trigger(commands=heads))
    changed = {digest.origin for digest in ran if path in _edited(digest.attempts)}
    needed = {one.digest.origin for one in (*hits, *history.naming(step))}
    did_without = {digest.origin for digest in ran} - changed - needed
    return path * (len(did_without) >= MIN_SESSIONS and len(changed & needed) >= USUALLY * len(changed))


def _edited(attempts: Iterable[Attempt]) -> set[str]:
    return {one.subject for one in attempts if one.kind == "edit" and one.outcome == "worked"}


def _is_usual(hits: list[Episode], heads: tuple[str, ...], history: History) -> bool:
    first = min(hit.digest.started for hit in hits)
    ran = history.on_machines_of(hits).matching(Trigger(commands=heads))
    return sessions_of(hits) >= USUALLY * sessions_of(one for one in ran if one.digest.started >= first)
