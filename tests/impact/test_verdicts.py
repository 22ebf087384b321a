import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterwit.impact.verdicts import Count, despite_drift, observed, randomised, sessions_needed
from benchmarks.verdicts import fading, naive, share, steady, tried, watched

counts = st.integers(0, 300).flatmap(lambda sessions: st.builds(Count, st.just(sessions), st.integers(0, sessions)))


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((12, 12), (0, 0), "too_early"),
        ((0, 0), (30, 0), "too_early"),
        ((3, 3), (3, 0), "too_early"),
        ((12, 12), (2, 2), "too_early"),
        ((50, 3), (60, 0), "too_early"),
        ((12, 12), (12, 0), "working"),
        ((30, 18), (20, 1), "working"),
        ((12, 12), (7, 7), "no_effect"),
        ((12, 12), (30, 30), "no_effect"),
        ((3, 3), (900, 900), "no_effect"),
        ((100, 100), (200, 150), "no_effect"),
        ((20, 5), (20, 19), "worse"),
        ((20_000, 4000), (20_000, 1000), "working"),
    ],
)
def test_counts_before_and_after_get_their_verdict(before, after, verdict):
    assert observed(Count(*before), Count(*after)) == verdict


@pytest.mark.parametrize(
    ("withheld", "given_", "verdict"),
    [
        ((0, 0), (0, 0), "too_early"),
        ((4, 4), (4, 0), "too_early"),
        ((12, 12), (12, 0), "working"),
        ((12, 0), (12, 12), "worse"),
        ((60, 60), (60, 60), "no_effect"),
    ],
)
def test_the_halves_of_a_trial_get_their_verdict(withheld, given_, verdict):
    assert randomised(Count(*withheld), Count(*given_)) == verdict


@pytest.mark.parametrize(
    ("earlier", "after", "verdict"),
    [
        ("x.xx.x" * 3, (30, 0), "working"),
        ("xxxxxx......", (30, 0), "too_early"),
        ("x.x..x.x" + "." * 10, (200, 0), "too_early"),
        ("x..." * 6, (30, 30), "worse"),
        ("." * 30 + "xxx", (30, 30), "no_effect"),
        ("." * 30 + "x" * 10, (30, 9), "too_early"),
    ],
)
def test_a_change_that_began_before_the_lesson_is_not_its_doing(earlier, after, verdict):
    sessions, hit = after
    assert _verdict(earlier, ("x" * hit).ljust(sessions, ".")) == verdict


@pytest.mark.parametrize(
    ("earlier", "later", "verdict"),
    [
        ("x" * 6, "." * 2000, "working"),
        ("x" * 6, "x" + "." * 300, "working"),
        ("xx." * 10, ("." * 19 + "x") * 5, "working"),
        ("x." * 15, "x." * 10 + "." * 180, "too_early"),
        ("xxxx.xxx.xx.xx.x.x.x..x.x..x..", "x...x....x.....x........x" + "." * 100, "too_early"),
    ],
)
def test_only_a_fall_that_comes_with_the_lesson_is_credited_to_it(earlier, later, verdict):
    assert observed(Count.of(_hits(earlier)), Count.of(_hits(later))) == "working"
    assert _verdict(earlier, later) == verdict


def _hits(marks):
    return [mark == "x" for mark in marks]


def _verdict(earlier, later):
    return despite_drift(_hits(earlier), _hits(later))


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.8])
def test_a_lesson_with_no_effect_is_seldom_ever_called_working(rate):
    assert share(watched(30, rate, steady(rate)), "working", 100, within=60) <= 0.05


@pytest.mark.parametrize("rate", [0.3, 0.9])
def test_a_lesson_that_halves_its_friction_is_seldom_said_to_have_no_effect(rate):
    assert share(watched(30, rate, steady(rate / 2)), "no_effect", 100, within=60) <= 0.05


def test_the_simulation_catches_out_the_naive_test():
    assert share(watched(30, 0.3, steady(0.3), judge=naive), "working", 100) > 0.35


def test_a_lesson_that_cuts_half_to_a_twentieth_is_soon_called_working():
    history = watched(30, 0.5, steady(0.05))
    assert share(history, "working", 200, within=20) >= 0.8
    assert share(history, "no_effect", 200, within=60) <= 0.05


def test_a_trial_is_not_fooled_by_friction_that_fades():
    assert share(tried(fading(0.8), fading(0.8)), "working", 200) <= 0.05


def test_the_sessions_said_to_be_needed_are_just_enough():
    before = Count(6, 6)
    needed = sessions_needed(before, Count(0, 0))
    assert observed(before, Count(needed, 0)) == "working"
    assert observed(before, Count(needed - 1, 0)) == "too_early"


def test_no_number_of_sessions_is_promised_where_the_earlier_ones_are_too_few():
    assert sessions_needed(Count(50, 1), Count(10, 0)) is None


@given(counts, counts)
def test_a_verdict_never_goes_against_the_counts(before, after):
    verdict = observed(before, after)
    assert verdict == "too_early" or (verdict == "working") == (after.rate <= before.rate / 2)
    assert verdict != "worse" or after.rate > before.rate


@given(counts)
def test_an_interval_holds_its_rate(count):
    low, high = count.interval()
    assert 0 <= low <= count.rate + 1e-12 <= high + 2e-12 <= 1 + 2e-12


def test_the_interval_is_wilsons():
    assert Count(12, 12).interval() == pytest.approx((0.7575, 1), abs=1e-4)
    assert Count(30, 3).interval() == pytest.approx((0.0346, 0.2562), abs=1e-4)
