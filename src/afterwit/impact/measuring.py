"""Measures each lesson: how often its friction was met before and after, and what it saves and costs."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import astuple

from afterwit.gate import journal
from afterwit.gate.asset import Asset
from afterwit.gate.changes import Change
from afterwit.guards.marks import Marks
from afterwit.impact import chances, standing, summaries, verdicts
from afterwit.impact.chances import Chance, Sessions, count
from afterwit.impact.effects import Effect, Impact, Point, Rate, Saving, Totals, Tries
from afterwit.impact.tracking import Track, Tracker, in_force
from afterwit.impact.trials import Trial
from afterwit.mine.records import Digest
from afterwit.session import timestamp
from afterwit.store import Store
from afterwit.text import tokens_in

CHART_POINTS = 12  # on each side of the change, so that the chart fits a line
CHANCES_A_POINT = 3  # at the least: a point of one session is only ever none or all
MAX_UNMEASURED = 100  # the newest changes that are searched for lessons with no trigger


def measure(store: Store, digests: Iterable[Digest] | Sessions = (), assets: Sequence[Asset] | None = None) -> Impact:
    """Oldest first, over the stored sessions and any that are given. `assets` may hold a teammate's lessons."""
    tracker = Tracker(store, digests)
    others = [*_without_lesson(store), *(() if assets is None else tracker.inherited(assets))]
    return impact_of([_effect(store, track) for track in tracker.tracks(others)])


def impact_of(effects: Sequence[Effect]) -> Impact:
    current = [effect for effect in effects if not effect.ended_at]
    totals = Totals(
        verdicts=dict(Counter(effect.verdict for effect in current)),
        saved=Saving(
            sum(effect.saved.calls for effect in effects),
            sum(effect.saved.tokens for effect in effects),
            round(sum(effect.saved.minutes for effect in effects), 1),
        ),
        tokens_per_session=sum(e.tokens_per_session for e in current if e.standing != "removed" and e.trial != "ended"),
        tokens_spent=sum(effect.tokens_spent for effect in effects),
    )
    return Impact(current, totals, [effect for effect in effects if effect.ended_at])


def working(store: Store) -> set[str]:
    """The ids of the changes whose friction has fallen."""
    return {one.source.id for one in in_force(store) if one.verdict == "working"}


def _effect(store: Store, one: Track) -> Effect:
    source, before, after = one.source, count(one.before), count(one.after)
    is_trial = isinstance(source, Trial)
    subject = source.proposal if isinstance(source, Trial) else source
    baseline = one.lately if one.lately.rate < before.rate else before
    is_open = one.verdict == "too_early" and one.trigger and one.ended is None and not one.has_faded
    needs = verdicts.sessions_needed(baseline, after, trial=is_trial) if is_open and not one.has_stood_down else None
    rent = tokens_in(source.text) if isinstance(source, Trial) else _rent(source)
    return Effect(
        id=source.id,
        finding=source.lesson.finding if source.lesson else None,
        title=subject.title,
        form=subject.form,
        path=one.path,
        text=subject.text,
        projects=source.lesson.projects if source.lesson else (),
        applied_at=timestamp(source.started if isinstance(source, Trial) else source.time),
        ended_at=None if one.ended is None else timestamp(one.ended),
        inherited=not is_trial and not source.proposal,
        trial=("ended" if source.ended else "running") if isinstance(source, Trial) else None,
        verdict=one.verdict,
        summary=summaries.summary(one, needs),
        before=Rate.of(before),
        after=Rate.of(after),
        attempts_before=_tries(one.before),
        attempts_after=_tries(one.after),
        stopped=Marks(store.home).stops(source.id) if subject.form == "guard" else 0,
        needs=needs,
        series=_points(one.before, "before") + _points(one.after, "after"),
        saved=_saved(one) if one.has_worked else Saving(),
        tokens_per_session=rent,
        tokens_spent=rent * len(one.loaded),
        sessions_loaded=len(one.loaded),
        standing=one.standing,
        returned=bool(one.relapse),
        stale=bool(one.mended) or one.has_stood_down,
        idle=bool(one.idle_days),
        notes=summaries.notes(one),
    )


def _without_lesson(store: Store) -> list[Change]:
    changes = journal.changes(store, limit=MAX_UNMEASURED)
    return [one for one in changes if not one.lesson and not one.replaces and one.action in ("apply", "create", "add")]


def _tries(chances: Sequence[Chance]) -> Tries:
    return Tries(*map(sum, zip(*(astuple(chance.tries) for chance in chances), strict=True)))


def _points(chances: Sequence[Chance], period: Literal["before", "after"]) -> list[Point]:
    points = min(CHART_POINTS, math.ceil(len(chances) / CHANCES_A_POINT))
    stretches = [chances[len(chances) * n // points : len(chances) * (n + 1) // points] for n in range(points)]
    return [
        Point(timestamp(stretch[0].digest.started), timestamp(stretch[-1].digest.started), period, *count(stretch))
        for stretch in stretches
    ]


def _saved(one: Track) -> Saving:
    """What the later chances would have cost at the earlier rate, less what they did cost, stopped calls included."""
    earlier, later = (sum((chance.stops for chance in side), chances.cost(side)) for side in (one.before, one.after))
    scale = len(one.after) / len(one.before)
    return Saving(
        max(0, round(earlier.calls * scale - later.calls)),
        max(0, round(earlier.tokens * scale - later.tokens)),
        max(0.0, round((earlier.seconds * scale - later.seconds) / 60, 1)),
    )


def _rent(change: Change) -> int:
    """The tokens that the change puts in every prompt: of a skill, command or agent, only its description."""
    added, removed = (standing.diff_lines(change.files[0], mark) for mark in "+-")
    if change.form in ("skill", "command", "agent"):
        added, removed = (
            [line for line in side if line.startswith(("name", "description"))] for side in (added, removed)
        )
    elif change.form not in ("rule", "memory"):
        return 0
    if change.replaces and change.form == "rule":  # the lesson that it took out is charged no more
        return tokens_in(change.text)
    return max(0, tokens_in("\n".join(added)) - tokens_in("\n".join(removed)))
