"""From counts to a verdict that holds however often one looks, and however the finding was picked.

docs/impact.md has the reasoning, and benchmarks/verdicts.py the error rates.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

Verdict = Literal["too_early", "working", "no_effect", "worse", "unmeasured"]

FALSE_ALARMS = 0.05
_TRIAL_LIMIT = FALSE_ALARMS / 2  # a useless rule can be called working, or worse
# How many times likelier a change must make the later sessions. 20 would do for a lesson picked blindly; this stays
# near FALSE_ALARMS even where the finding was reported for being the worst of fifty.
EVIDENCE = 150
# As EVIDENCE, against a halving. Picking the worst finding only makes that harder to show, so it can be less.
_EVIDENCE_OF_NO_EFFECT = 30
# What is left of the rate after a fall, and the weight of that bet. A lesson that works mostly ends its friction.
_FALLS = ((1 / 1000, 0.8), (1 / 4, 0.2))
# The changes in the odds that a trial bets on, in equal parts: from a halving to an end of the friction.
_ODDS_RATIOS = (1 / 2, 1 / 4, 1 / 16, 1 / 128)
_HALF_LIVES = (1 / 8, 1 / 4, 1 / 2, 1, 2)  # of a friction that fades by itself, in lengths of the earlier history
_FADED = 30  # halvings; any more would round a rate to nothing
_ALWAYS = 0.95  # the highest rate that a fading friction is given, so that one clean session cannot refute it
HORIZON = 1000  # further sessions; an estimate of how many a verdict needs is of no use beyond that
SHIFT = 3.5  # the gain in log-likelihood that shows two rates; a steady rate has it about one time in ten
_Z = 1.96  # of a 95% interval


class Count(NamedTuple):
    """Of the sessions that had the chance to meet a friction, how many did."""

    sessions: int
    hit: int

    @classmethod
    def of(cls, hits: Sequence[bool]) -> "Count":
        return cls(len(hits), sum(hits))

    @property
    def rate(self) -> float:
        return self.hit / self.sessions if self.sessions else 0.0

    @property
    def missed(self) -> int:
        return self.sessions - self.hit

    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. It describes one count; verdicts never come from comparing two of them."""
        spread = _Z * math.sqrt(self.rate * self.missed + _Z**2 / 4)
        middle, whole = self.hit + _Z**2 / 2, self.sessions + _Z**2
        return max(0.0, (middle - spread) / whole), min(1.0, (middle + spread) / whole)


@lru_cache(maxsize=4096)
def observed(before: Count, after: Count) -> Verdict:
    """The verdict on the sessions before and after a change."""
    if not before.sessions or not after.sessions:
        return "too_early"
    if after.rate <= before.rate / 2:
        return "working" if _fell(before, after) else "too_early"
    unchanged, anything = _at_share(before, after, 1), _log_beta(after.hit + 1, after.missed + 1)
    if after.rate > before.rate and anything - unchanged >= math.log(EVIDENCE):
        return "worse"
    evidence = _log_sum([unchanged, anything]) - math.log(2) - _at_share(before, after, 1 / 2)
    return "no_effect" if evidence >= math.log(_EVIDENCE_OF_NO_EFFECT) else "too_early"


def lately(hits: Sequence[bool]) -> Count:
    """The chances since the rate last shifted by itself; all of them, if luck explains every shift."""
    whole, later_half = Count.of(hits), Count.of(hits[len(hits) // 2 :])
    latest, best = whole if later_half.hit else later_half, _fit(whole) + SHIFT
    for sessions, hit in enumerate(accumulate(reversed(hits)), 1):
        fit = _fit(Count(sessions, hit)) + _fit(Count(whole.sessions - sessions, whole.hit - hit))
        if fit > best:
            latest, best = Count(sessions, hit), fit
    return latest


def despite_drift(earlier: Sequence[bool], later: Sequence[bool]) -> Verdict:
    """A verdict has to hold against the rate that the friction had lately too, and a fall has to come at the change."""
    after = Count.of(later)
    both = {observed(Count.of(earlier), after), observed(lately(earlier), after)}
    if both == {"worse"} and observed(Count.of(earlier[len(earlier) // 2 :]), after) != "worse":
        return "no_effect"
    if both == {"working"} and _is_fading(earlier, later):
        return "too_early"
    return both.pop() if len(both) == 1 else "no_effect" if both == {"no_effect", "worse"} else "too_early"


def _is_fading(earlier: Sequence[bool], later: Sequence[bool]) -> bool:
    """Whether one steady decline through all the chances fits them better than a step at the change."""
    hits = [*earlier, *later]

    def fit(half_life: float) -> float:
        shape = [0.5 ** min(at / half_life / len(earlier), _FADED) for at in range(len(hits))]
        scale = sum(hits) / sum(shape)
        rates = (min(scale * part, _ALWAYS) for part in shape)
        return sum(math.log(rate if hit else 1 - rate) for hit, rate in zip(hits, rates, strict=True))

    steps = (len(earlier), len(earlier) + 1)  # another checkout may get the lesson a session late
    return max(map(fit, _HALF_LIVES)) > max(_fit(Count.of(hits[:at])) + _fit(Count.of(hits[at:])) for at in steps)


def randomised(withheld: Count, given: Count) -> Verdict:
    """The verdict on the two halves of a trial.

    If the rule does nothing, each session that met the friction is as likely to be in one half as in the other,
    whatever the rate does over time. So the test looks only at how those sessions divide.
    """
    hits = Count(withheld.hit + given.hit, given.hit)
    others = Count(hits.sessions, withheld.hit)
    if given.rate <= withheld.rate / 2:
        return "working" if _below(hits, 1 / 2) <= _TRIAL_LIMIT else "too_early"
    if given.rate > withheld.rate and _below(others, 1 / 2) <= _TRIAL_LIMIT:
        return "worse"
    # A rule that halves the friction leaves two thirds of the hits in the half that went without it.
    return "no_effect" if _below(others, 2 / 3) <= _TRIAL_LIMIT else "too_early"


@lru_cache(maxsize=4096)
def sessions_needed(before: Count, after: Count, *, trial: bool = False) -> int | None:
    """About how many more chances a verdict needs if the rates hold. None if it is beyond HORIZON."""

    def grown(count: Count, more: int, rate: float) -> Count:
        return Count(count.sessions + more, count.hit + round(more * rate))

    def decided(more: int) -> bool:
        if not trial:
            return observed(before, grown(after, more, after.rate)) != "too_early"
        rate = before.rate if before.hit else 1 / 2
        return randomised(grown(before, more // 2, rate), grown(after, more // 2, after.rate)) != "too_early"

    more = 1
    while not decided(more):
        more += 1 + more // 10
        if more > HORIZON:
            return None
    return more


def _fit(count: Count) -> float:
    """The log-likelihood at its own rate."""
    return sum(part * math.log(part / count.sessions) for part in (count.hit, count.missed) if part)


def _fell(before: Count, after: Count) -> bool:
    """A Bayes factor, which may be looked at after every session: a fall against no change, over every true rate.

    The earlier rate is taken as Beta(hit, missed + 1), a little under what was seen: it was picked for being high.
    """
    if not before.hit:
        return False
    hit, missed = before.hit, before.missed + 1
    unchanged = _log_beta(hit + after.hit, missed + after.missed) - _log_beta(hit, missed)
    fallen = [math.log(weight) + _at_rate(after, left * hit / (hit + missed)) for left, weight in _FALLS]
    return _log_sum(fallen) - unchanged >= math.log(EVIDENCE)


def _log_beta(first: int, second: int) -> float:
    return math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)


def _log_sum(logs: Sequence[float]) -> float:
    top = max(logs)
    return top + math.log(sum(math.exp(log - top) for log in logs))


def _at_share(before: Count, after: Count, share: float) -> float:
    """The log-likelihood of the later chances at this share of the earlier rate, over every value that it may have."""
    hit, missed = before.hit + 1, before.missed + 1
    middle, spread = math.log(hit / missed), math.sqrt(1 / hit + 1 / missed)
    steps = 18 * (1 + math.isqrt(after.sessions // before.sessions))  # finer where the later count is the sharper
    rates = [1 / (1 + math.exp(-middle - 6 * spread * step / steps)) for step in range(-steps, steps + 1)]
    weights = [_at_rate(Count(hit + missed, hit), rate) for rate in rates]
    both = [weight + _at_rate(after, rate * share) for rate, weight in zip(rates, weights, strict=True)]
    return _log_sum(both) - _log_sum(weights)


def _at_rate(count: Count, rate: float) -> float:
    return count.hit * math.log(rate) + count.missed * math.log1p(-rate)


def _below(count: Count, rate: float) -> float:
    """A p-value against "the true rate is `rate` or more", which may be looked at after every session.

    Its inverse is an average of likelihood ratios. By Ville's inequality that ever passes 1/p with chance at most p.
    """
    logs = [count.hit * math.log(odds) - count.sessions * math.log1p(rate * (odds - 1)) for odds in _ODDS_RATIOS]
    return math.exp(-max(_log_sum(logs) - math.log(len(logs)), 0.0))
