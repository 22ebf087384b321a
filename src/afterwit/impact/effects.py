"""What was measured of each lesson. These records are the JSON of `afterwit impact`."""

from typing import Literal

from msgspec import Struct

from afterwit.impact.verdicts import Count, Verdict

Standing = Literal["intact", "reworded", "removed"]


class Rate(Struct, frozen=True):
    """Of the sessions that had the chance, how many met the friction. `low` and `high` are a 95% interval."""

    sessions: int
    hit: int
    rate: float
    low: float
    high: float

    @classmethod
    def of(cls, count: Count) -> "Rate":
        return cls(*count, *(round(value, 4) for value in (count.rate, *count.interval())))


class Tries(Struct, frozen=True, gc=False):
    """Of the calls to which a lesson applies. For a spoken rule, `failed` counts the times that it was said again."""

    came_up: int = 0
    followed: int = 0
    failed: int = 0


class Point(Struct, frozen=True):
    """A stretch of consecutive chances, for a chart."""

    start: str
    end: str
    period: Literal["before", "after"]
    sessions: int
    hit: int


class Saving(Struct, frozen=True):
    calls: int = 0
    tokens: int = 0
    minutes: float = 0


class Effect(Struct, frozen=True, kw_only=True):
    """In a trial, `before` is the half that went without the rule and `after` the half that was given it."""

    id: str  # of the change or the trial
    finding: str | None
    title: str
    form: str
    path: str
    text: str
    projects: tuple[str, ...]
    applied_at: str
    ended_at: str | None = None  # when it was undone, retired or replaced
    inherited: bool = False  # it came with the repository, and nobody applied it here
    trial: Literal["running", "ended"] | None = None
    verdict: Verdict
    summary: str  # the verdict in a sentence
    before: Rate
    after: Rate
    attempts_before: Tries = Tries()
    attempts_after: Tries = Tries()
    stopped: int = 0  # calls, by its guard
    needs: int | None = None  # with `too_early`: about how many more chances, if that can be told
    series: list[Point] = []
    saved: Saving = Saving()  # against the earlier rate; only a lesson that has worked is credited
    tokens_per_session: int = 0  # what loading it costs
    sessions_loaded: int = 0
    tokens_spent: int = 0
    standing: Standing = "intact"  # whether it is still in its file as written
    returned: bool = False  # it was working, and the friction has come back
    stale: bool = False  # what it warns against now works
    idle: bool = False  # it has had no chance to apply for a long time
    notes: list[str] = []  # the four fields above in words, and what else to know

    @property
    def shows_following(self) -> bool:
        """No call shows that a lint rule or a spoken rule was kept: only its failures are seen."""
        return any(tries.came_up > tries.failed for tries in (self.attempts_before, self.attempts_after))


class Totals(Struct, frozen=True):
    verdicts: dict[Verdict, int]
    saved: Saving
    tokens_per_session: int  # of the lessons in force
    tokens_spent: int  # on loading every lesson that there has been


class Impact(Struct, frozen=True):
    lessons: list[Effect]
    totals: Totals
    former: list[Effect] = []  # no longer in force, and still in the totals of what was saved and spent
