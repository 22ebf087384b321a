"""Says what was measured. Only a trial may speak of cause."""

from afterwit.hosts import display_name
from afterwit.impact.chances import count
from afterwit.impact.effects import Effect
from afterwit.impact.tracking import IN_A_ROW, Track
from afterwit.impact.trials import Trial
from afterwit.impact.verdicts import Count
from afterwit.text import code, counted, listing


def summary(one: Track, needs: int | None = None) -> str:
    before, after = count(one.before), count(one.after)
    if one.verdict == "unmeasured":
        return "It has no trigger, so there is no friction to count."
    if isinstance(one.source, Trial):
        rates = f"{_share(after)} sessions with the rule met the friction, and {_share(before)} without it"
        return {
            "working": f"The rule cut the friction: {rates}.",
            "worse": f"The rule made it worse: {rates}.",
            "no_effect": f"The rule did not halve the friction: {rates}.",
            "too_early": "The trial ended before it could tell." if one.source.ended else _too_early(needs),
        }[one.verdict]
    rates = f"{_share(before)} sessions before, {_share(after)} since"
    return {
        "working": f"The friction fell after the lesson was applied: {rates}.",
        "worse": f"The friction rose after the lesson was applied: {rates}.",
        "no_effect": f"The friction did not halve after the lesson was applied: {rates}.",
        "too_early": _unsettled(one, needs),
    }[one.verdict]


def _unsettled(one: Track, needs: int | None) -> str:
    before, after = count(one.before), count(one.after)
    if one.ended is not None or one.has_stood_down or not one.trigger:
        return f"Its counts ended before they could tell: {_share(before)} sessions before, {_share(after)} since."
    if not before.hit:
        return "No earlier session that met the friction has been read."
    if needs is None and one.lately.rate < before.rate:
        return f"Perhaps it was fading already: {_share(one.lately)} sessions met it just before. A trial can tell."
    if one.has_faded:
        return "The friction fell, but gradually or later, so perhaps by itself. A trial can tell."
    return _too_early(needs)


def notes(one: Track) -> list[str]:
    is_waiting = isinstance(one.source, Trial) and not (one.source.ended or one.loaded or one.before)
    unhooked = one.unhooked if one.ended is None else ()
    hosts = listing(map(display_name, unhooked)) if unhooked else ""
    found = {
        f"No hook asks this guard in {hosts}, so sessions there are not counted. Run `afterwit install`.": unhooked,
        "Its guard has stood down: an agent insisted on the call, and the call worked.": one.has_stood_down,
        "No session has been given it yet. That takes the hook (`afterwit install HOST`) or `context()`.": is_waiting,
        "It has no trigger, so no further session is counted.": not one.trigger and one.verdict != "unmeasured",
        f"The friction was rising already: {_share(one.lately)} sessions met it just before.": (
            one.lately.rate > count(one.before).rate
        ),
        "It was reworded by hand, and still counts as the same lesson.": one.standing == "reworded",
        "It was removed by hand, or is on another branch. Sessions without it are not counted.": (
            one.standing == "removed" and one.ended is None
        ),
        f"The friction has come back: {_share(count(one.relapse))} of the latest chances met it.": one.relapse,
        f"It may be stale: {code(one.mended)} worked in the last {IN_A_ROW} sessions that tried it.": one.mended,
        f"It has had no chance to apply for {one.idle_days} days.": one.idle_days,
    }
    return [note for note, holds in found.items() if holds]


def tries_since(effect: Effect) -> str:
    """How the calls have gone since the lesson, which can be told long before there is a verdict."""
    tries = effect.attempts_after
    stopped = f"stopped {effect.stopped:,}, " if effect.stopped or effect.form == "guard" else ""
    if not (came_up := tries.came_up + effect.stopped):
        return ""
    if not (effect.shows_following or stopped):
        return f"It has gone wrong {counted(tries.failed, 'time')}."
    return (
        f"It has come up {counted(came_up, 'time')}: followed {tries.followed:,}, {stopped}went wrong {tries.failed:,}."
    )


def _too_early(needs: int | None) -> str:
    if needs is None:
        return "The friction is too rare, or fell by about half, so more sessions will hardly settle it."
    return f"It needs about {counted(needs, 'more session')} with the chance to meet the friction."


def _share(count: Count) -> str:
    return f"{count.hit} of {count.sessions}"
