"""How often the verdicts are wrong, in seeded simulations: `python benchmarks/verdicts.py [HISTORIES]`.

Exits with 1 if a target is missed.
"""

import random
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from afterwit.impact import verdicts
from afterwit.impact.verdicts import FALSE_ALARMS, Count

LOOKS = 200
SELDOM = 10  # chances between two looks, in the rows that are slow to work out
BASE_RATES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
observed = cache(verdicts.observed.__wrapped__)  # with no limit
randomised = cache(verdicts.randomised)
History = Callable[[random.Random], Iterator[str]]


def only_falls(before: Count, after: Count) -> str:
    """Calls the same lessons working, and spares the slow tests for the other verdicts."""
    return observed(before, after) if after.rate <= before.rate / 2 else "too_early"


def naive(before: Count, after: Count) -> str:
    """What it replaces: five sessions or more, and the rate has halved."""
    return "working" if after.sessions >= 5 and after.rate <= before.rate / 2 else "too_early"


def watched(earlier: int, base: float, later: Callable[[int], float], candidates: int = 5, judge=observed) -> History:
    """The verdict at each look, for the worst of several equal candidates."""

    def history(rng: random.Random) -> Iterator[str]:
        worst = max(sum(rng.random() < base for _ in range(earlier)) for _ in range(candidates))
        hit = 0
        for look in range(1, LOOKS + 1):
            hit += rng.random() < later(look)
            yield judge(Count(earlier, worst), Count(look, hit))

    return history


def drifting(rate: Callable[[int], float], earlier: int = 30) -> History:
    """The rate moves by itself from the first earlier chance on."""

    def history(rng: random.Random) -> Iterator[str]:
        before, later = [rng.random() < rate(look) for look in range(earlier)], []
        for look in range(1, LOOKS + 1):
            later.append(rng.random() < rate(earlier + look))
            yield verdicts.despite_drift(before, later) if look % SELDOM == 0 else "too_early"

    return history


def stepping(first: float, then: float, at: int = 15) -> Callable[[int], float]:
    """The lesson comes at 30."""
    return lambda look: first if look <= at else then


def tried(withheld: Callable[[int], float], given: Callable[[int], float]) -> History:
    def history(rng: random.Random) -> Iterator[str]:
        counts = [Count(0, 0), Count(0, 0)]
        for look in range(1, LOOKS + 1):
            half = rng.random() < 0.5
            hit = rng.random() < (given if half else withheld)(look)
            counts[half] = Count(counts[half].sessions + 1, counts[half].hit + hit)
            yield randomised(*counts)

    return history


def steady(rate: float) -> Callable[[int], float]:
    return lambda look: rate


def fading(rate: float, start: int = 0) -> Callable[[int], float]:
    """Friction that halves by itself every 25 sessions."""
    return lambda look: rate * 0.5 ** (max(0, look - start) / 25)


def share(history: History, verdict: str, histories: int, within: int = LOOKS) -> float:
    """The share of histories that are ever given the verdict."""
    rng = random.Random(8)
    return sum(verdict in islice(history(rng), within) for _ in range(histories)) / histories


def main(histories: int) -> int:
    def row(label: str, verdict: str, make: Callable[[float], History]) -> float:
        shares = [share(make(rate), verdict, histories) for rate in BASE_RATES]
        print(f"{label:58}" + "".join(f"{value:7.1%}" for value in shares))
        return max(shares)

    print(f"{'Ever given the verdict in 200 looks, at a base rate of':58}" + "".join(f"{r:7.0%}" for r in BASE_RATES))
    errors = [
        row(
            f"no effect, called working ({n} earlier)",
            "working",
            lambda p, n=n: watched(n, p, steady(p), judge=only_falls),
        )
        for n in (30, 12, 6)
    ]
    errors.append(
        row(
            "no effect, a tenth as common (100 earlier)",
            "working",
            lambda p: watched(100, p / 10, steady(p / 10), judge=only_falls),
        )
    )
    errors += [
        row("no effect, called worse", "worse", lambda p: watched(30, p, steady(p))),
        row("halved, called no_effect", "no_effect", lambda p: watched(30, p, steady(p / 2))),
        row("trial, fading, useless rule called working", "working", lambda p: tried(fading(p), fading(p))),
        row("trial, steady, useless rule called working", "working", lambda p: tried(steady(p), steady(p))),
    ]
    row("no effect, called working (worst of 50)", "working", lambda p: watched(30, p, steady(p), 50, only_falls))
    row("no effect, called working (naive test)", "working", lambda p: watched(30, p, steady(p), judge=naive))
    row("fading before it, called working", "working", lambda p: drifting(fading(p)))
    row("fading from the lesson on, called working", "working", lambda p: drifting(fading(p, 30)))
    row("mended 20 chances after it, called working", "working", lambda p: drifting(stepping(p, 0, 50)))
    row("fell to a tenth before it, called working", "working", lambda p: drifting(stepping(p, p / 10)))
    row("rose tenfold before it, called worse", "worse", lambda p: drifting(stepping(p / 10, p)))
    row("no effect, called no_effect", "no_effect", lambda p: watched(30, p, steady(p)))

    print(f"\n{'From 50% to 5%':22}{'working in 20':>16}{'in 50':>8}{'in 200':>8}{'ever no_effect':>16}")
    cuts = {f"{n} earlier": watched(n, 0.5, steady(0.05)) for n in (30, 12, 6)}
    power = {}
    for label, history in {**cuts, "trial": tried(steady(0.5), steady(0.05))}.items():
        power[label], *later = (share(history, "working", histories, within) for within in (20, 50, LOOKS))
        errors.append(share(history, "no_effect", histories))
        print(f"{label:22}{power[label]:16.1%}{later[0]:8.1%}{later[1]:8.1%}{errors[-1]:16.1%}")
    return int(max(errors) > FALSE_ALARMS or power["30 earlier"] < 0.8)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 2000))
