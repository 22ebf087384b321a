"""What to know before judging a finding: whether a lesson would pay, and what is already written about it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from afterwit.attempt import Attempt, Remark
from afterwit.gate.asset import Asset
from afterwit.impact.audit import ages
from afterwit.mine.history import History, Signal, grouped, sessions_of
from afterwit.reflect.report import Reported, wording
from afterwit.search.episodes import of_the_same_kind
from afterwit.search.query import Query
from afterwit.session import DAY_SECONDS, timestamp
from afterwit.skills import terms
from afterwit.text import clip, counted
from afterwit.usage.loaded import name_of

LINE = 150  # characters
WRITTEN_LINES = 2  # of one finding
BURST = 3 * DAY_SECONDS  # sessions this close together are often one task
LONG_HISTORY = 5 * BURST  # in a shorter one, everything is close together
ENDED_ODDS = 0.05  # that the quiet sessions since the last event are luck
USUAL = 1 / 3  # of a request's sessions, those that must use a word for it to name the subject
ALIKE = 0.35  # of a draft's weight in terms, the share that a line must hold to be shown beside it
LONGEST_LINE = 600  # characters; a longer one tells a story, and gives no order
BETWEEN = 3  # terms
ENOUGH = 4  # sessions, from which `/reflect` gives a finding a line of its own
WIDER = 1.25  # times a finding's own sessions; a few more change no judgement
SEVERAL = 3  # people; two home folders are often one person's
MOSTLY = 0.75  # of a finding's sessions, the share that makes it one person's
SHORT_LINE = 25  # terms; a longer line holds more words by chance


class _Line(NamedTuple):
    asset: Asset
    number: int
    text: str
    terms: frozenset[str]

    def has(self, key: set[str]) -> bool:
        """Whether these terms stand together in it. A long line holds any two by chance."""
        own, reach = terms.of(self.text) if key <= self.terms else [], len(key) + BETWEEN
        return any(key <= set(own[at : at + reach]) for at in range(len(own)))


class Background:
    """Gives the `wider:`, `who:`, `doubt:` and `written:` lines that the brief, `show` and `propose` print."""

    def __init__(self, history: History, checkouts: Mapping[str, Path]) -> None:
        self._history, self._checkouts = history, checkouts
        self._ages: dict[str, dict[str, float]] = {}

    def of(self, finding: Reported, signals: Sequence[Signal]) -> list[str]:
        """The doubts about a finding, and the lines of instruction files and skills that are about its subject."""
        keys, subject = _subject(finding, signals)
        about = [line for line in self._lines if any(map(line.has, keys)) and not _corrects(finding)]
        about = [line for line in about if line.asset.path == finding.covered_by] or about
        return [*self.doubts(finding, signals), *self._written(about, subject, signals)]

    def near(self, text: str, signals: Sequence[Signal], replaced: str = "") -> list[str]:
        """The lines that hold much of a draft's wording, apart from those that it replaces."""
        subject = set(terms.of(text))
        least = ALIKE * sum(map(self._weight, subject))
        alike = [line for line in self._lines if self._score(line, subject) > least and line.text not in replaced]
        return self._written(alike, subject, signals)

    def doubts(self, finding: Reported, signals: Sequence[Signal]) -> list[str]:
        """Signs that a lesson would not pay, or pay more than it seems. None is certain: they are for the reader."""
        if sessions_of(signals) < 2:
            return []
        kin, found = of_the_same_kind(signals, self._history), []
        is_in_doubt = finding.verdict != "recommend" or finding.sessions < ENOUGH
        if is_in_doubt and sessions_of(kin) >= WIDER * finding.sessions:
            example = clip(" ".join(kin[-1].quote.split()), LINE)
            found.append(f"wider: {sessions_of(kin)} sessions had an error of this kind, as “{example}”")
        people = {digest.person for digest in self._history.around(signals).digests}
        seen = max(signals, kin, key=sessions_of)
        most = max(map(sessions_of, grouped(seen, lambda one: one.digest.person).values()))
        if (
            is_in_doubt
            and finding.kind != "lint_rule"
            and len(people) >= SEVERAL
            and most >= MOSTLY * sessions_of(seen)
        ):
            found.append(f"who: mostly one of {len(people)} people")
        return [*found, *(f"doubt: {one}" for one in self._doubts(finding, seen))]

    def _doubts(self, finding: Reported, signals: Sequence[Signal]) -> list[str]:
        hits = sessions_of(signals)
        own, trigger = self._history.around(signals).on_machines_of(signals), finding.trigger
        first, last = min(one.time for one in signals), max(one.time for one in signals)
        # A request that comes in new words is not heard, so only a failure can be seen to end.
        failures = [one.event for one in signals if isinstance(one.event, Attempt)]
        chances = own.chances(trigger, finding.fix.form if finding.fix else None) if failures else []
        quiet, found = sum(digest.started > last for digest in chances), []
        if quiet and math.comb(len(chances) - quiet, hits) < ENDED_ODDS * math.comb(len(chances), hits):
            found.append(f"it may have ended: last on {_day(last)}, and in none of the {quiet} such sessions since")
        # A call that this machine's shell or host refuses fails in the next task too.
        is_sure = finding.delivery and finding.delivery.personal
        if last - first < BURST and own.digests[-1].started - own.digests[0].started > LONG_HISTORY and not is_sure:
            found.append(f"it may be one task: all came from {_day(first)} to {_day(last)}")
        if any(one.kind in ("read", "search") for one in failures) and not (finding.covered_by or _corrects(finding)):
            found.append("it is small: a failed look at a file costs one call")
        has_a_way = finding.fix or (trigger and trigger.errors and trigger.lacks)
        if finding.verdict == "needs_evidence" and has_a_way:  # why the miner does not recommend it
            found.append(finding.reason)
        return found

    def _written(self, lines: list[_Line], subject: set[str], signals: Sequence[Signal]) -> list[str]:
        """The best few of these lines, each with its place and cut round the subject's rarest term."""
        best = sorted(lines, key=lambda line: (-self._score(line, subject), line.asset.form != "rule"))
        firsts = [same[0] for same in grouped(best, lambda line: line.text).values()]
        return [
            f"written: {name_of(line.asset, self._checkouts)}:{line.number}{self._age(line, signals)}: "
            + Query(max(sorted(line.terms & subject), key=self._weight)).excerpt(line.text, LINE)
            for line in firsts[:WRITTEN_LINES]
        ]

    def _score(self, line: _Line, subject: set[str]) -> float:
        return sum(map(self._weight, line.terms & subject)) / max(1, len(line.terms) / SHORT_LINE)

    def _weight(self, term: str) -> float:
        """Inverse document frequency: the fewer lines hold a term, the more it counts."""
        return math.log((len(self._lines) + 1) / max(1, self._counts[term]))

    def _age(self, line: _Line, signals: Sequence[Signal]) -> str:
        """The line's date and how many of the sessions came later. Empty if git dates the whole file alike."""
        if line.asset.path not in self._ages:
            self._ages[line.asset.path] = ages.written(Path(line.asset.path), ())
        times = self._ages[line.asset.path]
        if len(set(times.values())) < 2 or not (time := times.get(line.text)) or not signals:
            return ""
        return f" (of {_day(time)}; {counted(sessions_of(one for one in signals if one.time > time), 'session')} since)"

    @cached_property
    def _lines(self) -> list[_Line]:
        return [
            _Line(asset, number, text, frozenset(terms.of(text)))
            for asset in self._history.assets
            if asset.hosts and asset.form in ("rule", "skill", "command")
            for number, text in enumerate(map(str.strip, asset.text.split("\n")), 1)
            if 0 < len(text) <= LONGEST_LINE and text != f"name: {asset.name}"
        ]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(term for line in self._lines for term in line.terms)


def _day(time: float) -> str:
    return timestamp(time)[:10]


def _corrects(finding: Reported) -> bool:
    """Whether its proposal changes a line, and so has found the line that matters."""
    return bool(finding.proposal and wording.changed_lines(finding.proposal)[0])


def _subject(finding: Reported, signals: Sequence[Signal]) -> tuple[list[set[str]], set[str]]:
    """The sets of terms of which a line must hold one, and all the terms by which such lines are ranked."""
    if not (trigger := finding.trigger):
        return [], set()
    form = finding.fix.form if finding.fix else None
    names = [*trigger.paths, *trigger.has, *((*form.has, *form.paths) if form else ())]
    if finding.covered_by or not finding.replay or finding.replay.failed >= finding.replay.worked:
        names += [*trigger.commands, *(form.commands if form else ())]  # a line on a command that works is no help
    if finding.kind == "lint_rule":  # a style guide has the words of `MD013/line-length`, and seldom its code
        named = (word for one in signals[:1] for word in one.quote.split() if trigger.error_in(f" {word}"))
        names += [part for word in named for part in word.split("/")]
    keys = [key for key in (*map(set, trigger.said), *(set(terms.of(name)) for name in names)) if len(key) > 1]
    said = grouped((one for one in signals if isinstance(one.event, Remark)), lambda one: one.digest.origin).values()
    used = Counter(term for own in said for term in {term for one in own for term in terms.of(one.quote)})
    return keys, {term for term in used if used[term] > USUAL * len(said)}.union(*keys)
