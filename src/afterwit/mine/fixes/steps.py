"""A fix that is a step before the call: a formatter before its check, a build, a service to start."""

import dataclasses
from collections import Counter
from collections.abc import Iterator

from afterwit.lesson import GAP, Trigger
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes import proofs
from afterwit.mine.fixes.differences import plain
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import Recovery, suspects
from afterwit.mine.history import Episode, History, grouped, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.shell import Command
from afterwit.text import code, commonest

USUALLY = 0.6  # of the sessions that run a command, the share that must have needed a step for it to be a habit
TELLING_WORDS = 2  # after the program, by which two steps are the same

_Votes = list[tuple[Command, Recovery]]


def find(error: Error, history: History) -> Iterator[Solution]:
    """Of steps that as many sessions took, the nearest to the call comes first."""
    votes = [(step, one) for one in error.recoveries for step in reversed(one.steps) if _may_mend(step, one, error)]
    ballots = grouped(votes, lambda vote: _sort_of(*vote)).values()
    yield from filter(None, (_tested(ballot, error, history) for ballot in ballots))


def _may_mend(step: Command, recovery: Recovery, error: Error) -> bool:
    """Version control and another check prepare nothing. After a report, the same things must be checked again."""
    if error.sort == "format":
        return programs.is_fixer(step)
    is_idle = (step.program == "git" and "submodule" not in step.words) or programs.only_checks(step)
    is_idle = is_idle or step.joint == "|" or not {"-", "-c", "-e"}.isdisjoint(step.words)  # a filter, or a script
    is_idle = is_idle or (error.may_lack_a_setup and step.program in ("source", ".") and bool(recovery.then.sourced))
    is_narrower = error.is_a_report and any(one.sort in ("operand", "flag") for one in recovery.differences)
    return not (is_idle or is_narrower or recovery.lost or recovery.episode.attempt.outcome == "denied")


def _sort_of(step: Command, recovery: Recovery) -> tuple[str, ...]:
    """What it does that the failed command does not, whatever it was run with or on."""
    if programs.is_fixer(step):
        return ()
    names = [word for word in step.words[1:] if programs.is_a_name(word) and word not in recovery.command.words]
    return step.program, *names[:TELLING_WORDS]


def _tested(votes: _Votes, error: Error, history: History) -> Solution | None:
    shown = [recovery for _, recovery in votes]
    step = _spelt(votes)
    is_fixer = programs.is_fixer(votes[0][0]) and (error.is_a_report or error.sort in ("format", "habit"))
    # Of the checks on one line, a formatter answers the one of its own name.
    kin = [one.command for own, one in votes if is_fixer and programs.names(own) == programs.names(one.command)]
    heads = proofs.heads_of(kin or [recovery.command for recovery in shown])
    has = ("--check",) * bool(kin and all("--check" in command.words for command in kin))
    trigger = dataclasses.replace(error.trigger, commands=heads, has=has)
    hits = history.hits(trigger)
    agreement = proofs.agreement(shown, [one for one in error.recoveries if one.differences or one.steps], hits)
    if not hits or (GAP in step and not is_fixer) or agreement < proofs.AGREEMENT or _may_be_chance(shown, step, error):
        return None
    if sum(_follows(hit, step) for hit in hits) > proofs.FIX_FAILS * len(hits):
        return None
    run = code(step.removesuffix(f" {GAP}")) + " on the files that you changed" if GAP in step else code(step)
    if is_fixer or _is_usual(hits, trigger.commands, history):
        advice = f"Run {run} before {proofs.named(trigger, 'or')}, which fails otherwise."
    else:
        advice = proofs.once_it_fails(trigger, hits, f"run {run} and try again")
    return Solution(
        error=error,
        trigger=trigger,
        hits=hits,
        advice=advice * citing.may_be_written(heads, [step.removesuffix(f" {GAP}")], history.public),
        shown=shown,
        agreement=agreement,
        is_unsafe=hazards.is_unsafe(f" {step} "),
        novelty=step,
        taught=(step.removesuffix(f" {GAP}"), heads[0]),
    )


def _spelt(votes: _Votes) -> str:
    """The shortest of its usual forms. If each gave it other operands, those are left open."""
    typed = {(recovery.episode.digest.origin, " ".join(step.words)) for step, recovery in votes}
    counts, least = Counter(line for _, line in typed), min(MIN_SESSIONS, len({session for session, _ in typed}))
    if usual := [line for line, count in counts.items() if count >= max(least, max(counts.values()) / 2)]:
        return min(usual, key=lambda line: (len(line.split()), -counts[line], line))
    steps = (step for step, _ in votes)
    return commonest(
        " ".join([*(w for w in one.words if w in programs.names(one) or not plain([w])), GAP]) for one in steps
    )


def _may_be_chance(shown: list[Recovery], step: str, error: Error) -> bool:
    """Anything may have been run in between. Seen once, a step must be the only explanation."""
    first = shown[0]
    if sessions_of(one.episode for one in shown) > 1 or step in first.episode.attempt.error:
        return False
    blamed = {command.program for command in suspects(first.episode.attempt, error.line(first.episode))}
    return len(blamed) > 1 or len(first.steps) > 1 or bool(first.differences) or error.is_a_report


def _follows(hit: Episode, step: str) -> bool:
    recent = [*hit.digest.attempts[max(0, hit.at - 1) : hit.at], hit.attempt]
    return any(" ".join(command.words) == step for one in recent for command in one.commands)


def _is_usual(hits: list[Episode], heads: tuple[str, ...], history: History) -> bool:
    first = min(hit.digest.started for hit in hits)
    ran = history.on_machines_of(hits).matching(Trigger(commands=heads))
    return sessions_of(hits) >= USUALLY * sessions_of(one for one in ran if one.digest.started >= first)
