"""Knows a finding by what it is, since its id changes with the miner."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from afterwit.lesson import Trigger
from afterwit.mine.history import History
from afterwit.mine.records import Digest, Evidence, Finding
from afterwit.session import timestamp
from afterwit.text import terms

SAME_SHARE = 0.5  # of a finding's events: with so many in common, one lesson serves both

_Moment = tuple[str, str]  # a session, and a time in it
_Hits = dict[_Moment, set[int | str]]  # the place of each attempt, or the line of a linter's report


class Earlier(NamedTuple):
    """A finding that somebody decided on."""

    id: str
    trigger: Trigger | None
    projects: Sequence[str]  # none: it holds in all
    evidence: Sequence[Evidence] = ()


class Recogniser:
    def __init__(self, earlier: Iterable[Earlier], digests: Iterable[Digest]) -> None:
        self._history = History.of(digests)
        self._earlier = list(earlier)
        self._read = {digest.session for digest in self._history.digests}
        self._at: dict[_Moment, set[int]] = defaultdict(set)
        self._of_trigger: dict[Trigger | None, set[int]] = defaultdict(set)
        self._hits = [self._hits_of(one.trigger, one.projects) for one in self._earlier]
        for number, one in enumerate(self._earlier):
            self._of_trigger[one.trigger].add(number)
            for moment in (*self._hits[number], *map(_moment, one.evidence)):
                self._at[moment].add(number)
        self._spoken = {number for number, one in enumerate(self._earlier) if _is_spoken(one.trigger, one.evidence)}

    def ids_of(self, finding: Finding) -> list[str]:
        """The ids under which this finding was decided on earlier."""
        hits = self._hits_of(finding.trigger, finding.projects)
        near = {number for moment in (*hits, *map(_moment, finding.evidence)) for number in self._at.get(moment, ())}
        near |= self._of_trigger[finding.trigger] if finding.trigger else set()
        near |= self._spoken if _is_spoken(finding.trigger, finding.evidence) else set()
        return [self._earlier[number].id for number in sorted(near) if self._is_same(number, finding, hits)]

    def _is_same(self, number: int, finding: Finding, hits: _Hits) -> bool:
        earlier, theirs = self._earlier[number], self._hits[number]
        if earlier.projects and set(earlier.projects).isdisjoint(finding.projects):
            return False
        if finding.trigger and finding.trigger == earlier.trigger:
            return True
        ours, others = _programs(finding.trigger), _programs(earlier.trigger)
        if ours and others and ours.isdisjoint(others):
            return False  # one line may run two programs that both fail
        is_any_call = bool(theirs and earlier.trigger and not earlier.trigger.errors)
        if is_any_call and hits and not _most(moment in hits for moment in theirs):
            return False  # a lesson about making a call is not one about the few times that it fails
        is_counted = _most(bool(marks & theirs.get(moment, set())) for moment, marks in hits.items())
        if (is_counted or not hits) and _most(_shows(earlier.trigger, theirs, seen) for seen in finding.evidence):
            return True
        if earlier.trigger and not earlier.trigger.said:
            return False  # it would have counted these events, had they been its own
        still_read = [seen for seen in earlier.evidence if seen.session in self._read or seen.role == "user"]
        if _most(_shows(finding.trigger, hits, seen) for seen in still_read):
            return True
        shared = [one for one in earlier.evidence if any(_is_one(one, other) for other in finding.evidence)]
        return bool(shared) and len(shared) >= SAME_SHARE * min(len(earlier.evidence), len(finding.evidence))

    def _hits_of(self, trigger: Trigger | None, projects: Sequence[str]) -> _Hits:
        """Where the trigger hit. In a linter's report, which shows several frictions, a hit is one line."""
        found: _Hits = defaultdict(set)
        for hit in self._history.hits(trigger) if trigger and (trigger.errors or trigger.is_foreseeable) else ():
            if trigger and (not projects or hit.digest.project.key in projects):
                line = trigger.error_in(hit.attempt.error)
                is_one_of_many = len(hit.attempt.violations) > 1
                found[hit.digest.session, timestamp(hit.time)].add(line if is_one_of_many else hit.at)
        return dict(found)


def _shows(trigger: Trigger | None, hits: _Hits, seen: Evidence) -> bool:
    if trigger and seen.role == "user":
        return trigger.hears(terms(seen.quote))
    marks = hits.get(_moment(seen), ())
    return any(isinstance(mark, int) or bool(trigger and trigger.error_in(seen.quote)) for mark in marks)


def _is_one(first: Evidence, second: Evidence) -> bool:
    """Whether two quotes are one. The time is not enough: a message may hold two rules, an output two errors."""
    shorter, longer = sorted((set(terms(seen.quote)) for seen in (first, second)), key=len)
    return _moment(first) == _moment(second) and first.role == second.role and shorter <= longer


def _programs(trigger: Trigger | None) -> set[str]:
    return {words.partition(" ")[0] for words in trigger.commands} if trigger else set()


def _is_spoken(trigger: Trigger | None, evidence: Sequence[Evidence]) -> bool:
    return bool(trigger and trigger.said) or any(seen.role == "user" for seen in evidence)


def _moment(seen: Evidence) -> _Moment:
    return seen.session, seen.timestamp


def _most(answers: Iterable[bool]) -> bool:
    given = list(answers)
    return any(given) and sum(given) >= SAME_SHARE * len(given)
