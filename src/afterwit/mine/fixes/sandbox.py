"""A fix for what a sandbox is known to block: a cache that can move, or else to ask to leave."""

import dataclasses
import re
from collections.abc import Iterator

from afterwit.lesson import Trigger
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes import proofs
from afterwit.mine.fixes.differences import Difference
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.history import Episode, History, grouped, sessions_of
from afterwit.mine.records import Wish
from afterwit.text import code, commonest

_CACHE = re.compile(r"aches?/([a-z][a-z-]{1,20})(?![\w.])")
_LEAVING = Difference("escalation")


def find(error: Error, history: History) -> Iterator[Solution]:
    if (cause := error.cause) and cause.sort in ("sandbox", "network"):
        moved = _moved(error, cause.says, history) if cause.can_move else None
        yield from filter(None, [moved or _left(error, cause.says, history)])


def _moved(error: Error, says: str, history: History) -> Solution | None:
    moves = [
        (one, recovery)
        for recovery in error.recoveries
        for one in recovery.differences
        if one.sort == "variable"
        and one.new
        and ("/" in one.value or one.value[:1] in ".")
        and _LEAVING not in recovery.differences
    ]
    if not (name := commonest(one.name for one, _ in moves)):
        return None
    shown = [recovery for one, recovery in moves if one.name == name]
    value = _usual_scratch(name, history) or commonest(one.value for one, _ in moves if one.name == name)
    if not citing.is_harmless(name, value, ()) or value.count("-") > 1:
        value = f"/tmp/{name.lower()}"  # not one task's name
    blocked = (command for hit in error.episodes for command in suspects(hit.attempt, error.line(hit))[-1:])
    programs = tuple(sorted({command.words[0] for command in (*blocked, *(one.command for one in shown))}))
    # A program may keep several caches, and the variable moves only the one that it was seen to.
    caches = {f"ache…/{found[1]}" if (found := _CACHE.search(error.line(one.episode))) else "ache" for one in shown}
    errors = tuple(one.replace("ache", cache) for cache in sorted(caches) for one in error.trigger.errors)
    trigger = dataclasses.replace(error.trigger, commands=programs, lacks=(f"{name}=*",), errors=errors)
    form, hits = Trigger(commands=programs, has=trigger.lacks), history.hits(trigger)
    if not (hits and proofs.holds_up(form, trigger, history)):
        return None
    return Solution(
        error=error,
        trigger=trigger,
        hits=hits,
        advice=f"Set {code(f'{name}={value}')} for your commands: {says}." * citing.is_plain(name),
        form=form,
        shown=shown,
        is_plain=True,
        is_personal=True,
        is_a_workaround=True,
        novelty=name,
        taught=(name,),
        # A cache can move for every command alike. Another variable, such as `NODE_ENV`, could break some.
        wish=Wish("shell_variable", name, value) if "CACHE" in name.upper() and "/tmp/" in value else None,
    )


def _usual_scratch(name: str, history: History) -> str:
    """The temporary folder that most calls give this variable, so that no second cache is started."""
    worked = history.successes(Trigger(has=(f"{name}=/tmp/*",)))
    settings = (one for episode in worked for command in episode.attempt.commands for one in command.variables)
    return commonest(one.partition("=")[2] for one in settings if one.startswith(f"{name}=/tmp/"))


def _left(error: Error, says: str, history: History) -> Solution | None:
    """Where nobody ever asked to leave, a program must all but always fail, or the fault may be a passing one."""
    shown = [one for one in error.recoveries if _LEAVING in one.differences]
    hits = [one for one in error.episodes if _is_confined(one) and not one.attempt.escalated]
    blocked = [(command, hit) for hit in hits for command in suspects(hit.attempt, error.line(hit))]
    if not shown:
        by_program = grouped(blocked, lambda pair: pair[0].words[0]).items()
        blocked = [
            pair
            for name, own in by_program
            if _always_fails(name, [hit for _, hit in own], error, history)
            for pair in own
        ]
    if not (heads := proofs.heads_of([one.command for one in shown] or [command for command, _ in blocked])):
        return None
    if not hits:
        return None
    trigger = dataclasses.replace(error.trigger, commands=heads, escalated=False)
    if len(history.hits(trigger)) < proofs.CERTAIN * len(hits):  # many other commands have met it too
        trigger = dataclasses.replace(trigger, commands=())
    is_certain = bool(trigger.commands) and proofs.precision(trigger, hits, history) >= proofs.CERTAIN
    is_one_program = len({head.split()[0] for head in trigger.commands}) == 1
    fails = f", which {'makes' if is_certain else 'can make'} {proofs.named(trigger)} fail" * is_one_program
    advice = f"{says[0].upper()}{says[1:]}{fails}. " + (
        "Where this would block a call, ask from the start to run it outside the sandbox, or else say what failed."
        if shown or any(attempt.escalated for hit in hits for attempt in hit.digest.attempts)
        else "When you are in it and cannot ask to leave, do without any call that this blocks, and say so."
    )
    return Solution(
        error=error,
        trigger=trigger,
        hits=hits,
        advice=advice * citing.is_plain(" ".join(heads)),
        form=Trigger(commands=heads, escalated=True) if shown and trigger.commands else None,
        shown=shown,
        is_certain=is_certain,
        is_plain=True,
        is_personal=True,
    )


def _is_confined(episode: Episode) -> bool:
    return episode.digest.headless or any(attempt.escalated for attempt in episode.digest.attempts)


def _always_fails(program: str, hits: list[Episode], error: Error, history: History) -> bool:
    calls = dataclasses.replace(error.trigger, commands=(program,), escalated=False)
    worked = [one for one in history.on_machines_of(hits).successes(calls) if _is_confined(one)]
    return sessions_of(hits) > MIN_SESSIONS and len(hits) >= proofs.CERTAIN * (len(hits) + len(worked))
