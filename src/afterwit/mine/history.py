"""The sessions read, and the questions that can be put to them."""

import dataclasses
import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count, islice, repeat
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from afterwit.attempt import Attempt, Remark
from afterwit.gate.asset import Asset
from afterwit.lesson import Replay, Trigger, telling_part
from afterwit.mine.index import Index
from afterwit.mine.records import Cost, Digest
from afterwit.shell import is_rooted
from afterwit.text import terms

FEW_SESSIONS = 10
LOOKAHEAD = 15  # attempts; what works after more than these is some other work
STOPPED_ODDS = 0.001  # that so long a clean run is luck; strict, since work comes in bursts
STOPPED_AFTER = 8  # clean chances in a row, at the least
RECENT_CALLS = 128  # triggers whose matches are kept; those of `git` alone can be a tenth of all attempts
_FAILED = ("failed", "denied")

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Episode(Struct, frozen=True, gc=False):
    """An attempt in its session, so that what came before and after it can be asked."""

    digest: Digest
    at: int
    attempt: Attempt

    @property
    def time(self) -> float:
        return max(self.attempt.time, self.digest.started)  # an attempt's time is rounded, or missing

    def following(self, most: int) -> list["Episode"]:
        """The next attempts of the same agent."""
        later = enumerate(self.digest.attempts[self.at + 1 : self.at + 1 + most], self.at + 1)
        return [Episode(self.digest, at, one) for at, one in later if one.thread == self.attempt.thread]

    def earlier(self) -> Iterator[Attempt]:
        return islice(self.digest.attempts, self.at)


class Signal(NamedTuple):
    """One sight of a friction."""

    digest: Digest
    event: Attempt | Remark
    quote: str  # as the transcript has it
    cost: Cost = Cost()

    @property
    def time(self) -> float:
        return self.event.time or self.digest.started


class _Project:
    """One project's attempts, indexed once for every history that holds some of its sessions."""

    def __init__(self, digests: Sequence[Digest]) -> None:
        self.digests = digests

    @cached_property
    def episodes(self) -> list[Episode]:
        return list(chain.from_iterable(map(Episode, repeat(one), count(), one.attempts) for one in self.digests))

    @cached_property
    def index(self) -> Index:
        return Index(list(chain.from_iterable(digest.attempts for digest in self.digests)))


class _Errors:
    """Episodes by the text of their error, so that each text is searched once."""

    def __init__(self, episodes: Iterable[Episode]) -> None:
        self._episodes = [one for one in episodes if one.attempt.error]
        self._places = grouped(range(len(self._episodes)), lambda at: self._episodes[at].attempt.error)

    def showing(self, trigger: Trigger) -> list[Episode]:
        """Those with one of its errors, in order."""
        near = {text for part in map(telling_part, trigger.errors) for text in self._places if part in text}
        places = sorted(at for text in near if trigger.error_in(text) for at in self._places[text])
        return [self._episodes[at] for at in places]


@dataclasses.dataclass
class _Calls:
    """What a trigger matches, whatever its errors. A project's many errors are met by the same few commands."""

    matched: list[Episode]
    worked: list[Episode]

    @cached_property
    def errors(self) -> _Errors:
        return _Errors(self.matched)

    @cached_property
    def sessions(self) -> set[int]:
        """The `id` of each one's digest."""
        return {id(one.digest) for one in self.matched}


class History:
    """Sessions, oldest first, and the assets that exist. A fork has its source's `origin` and none of its events."""

    def __init__(self, digests: Sequence[Digest], assets: Sequence[Asset] = (), whole: "History | None" = None) -> None:
        """`whole` is a history of which these sessions are a part. What it has found out is not worked out again."""
        self.digests = digests
        self.assets = assets
        self.keeps_incidents = len(digests) <= FEW_SESSIONS  # whether what happened once is worth a mention
        self._by_project = grouped(digests, lambda digest: digest.project.key)
        self._indexed: dict[str, _Project] = {
            key: whole._indexed[key] if whole else _Project(own) for key, own in self._by_project.items()
        }
        self._ranks = {id(digest): rank for rank, digest in enumerate(digests)}
        self._hits: dict[Trigger, list[Episode]] = {}
        self._given_up: dict[str, bool] = {}
        self._recent: dict[Trigger, _Calls] = {}
        self._of_machines: dict[frozenset[tuple[str, str]], History | None] = {}
        self._of_projects: dict[frozenset[str], History] = {}

    @classmethod
    def of(cls, digests: Iterable[Digest], assets: Sequence[Asset] = ()) -> "History":
        return cls(list(_without_copies(digests)), assets)

    @property
    def projects(self) -> dict[str, "History"]:
        """Each project's own, with its assets and the user's."""
        return dict.fromkeys(self._by_project, self) if len(self._by_project) == 1 else self._apart

    def around(self, signals: Iterable[Signal]) -> "History":
        """That of the projects in which these were seen."""
        keys = frozenset(signal.digest.project.key for signal in signals)
        if len(keys) == 1:
            return self.projects[next(iter(keys))]
        if keys not in self._of_projects:
            own = [digest for digest in self.digests if digest.project.key in keys]
            self._of_projects[keys] = History(own, [a for a in self.assets if a.project in ("", *keys)], self)
        return self._of_projects[keys]

    def on_machines_of(self, seen: Iterable[Episode | Signal]) -> "History":
        """The sessions of the same people on the same hosts: what is installed or allowed differs between others."""
        machines = frozenset((one.digest.person, one.digest.host) for one in seen)
        if machines not in self._of_machines:
            own = [digest for digest in self.digests if (digest.person, digest.host) in machines]
            self._of_machines[machines] = History(own, self.assets, self) if len(own) < len(self.digests) else None
        return self._of_machines[machines] or self

    @cached_property
    def by_kind(self) -> dict[str, list[Episode]]:
        found = defaultdict(list)
        for episode in self._gathered(None):
            found[episode.attempt.kind].append(episode)
        return found

    @cached_property
    def with_errors(self) -> list[Episode]:
        return [Episode(d, at, one) for d in self.digests for at, one in enumerate(d.attempts) if one.error]

    @cached_property
    def failures(self) -> list[Episode]:
        return [episode for episode in self.with_errors if episode.attempt.outcome in _FAILED]

    @cached_property
    def paths(self) -> dict[str, float]:
        """The files and folders that are known to exist, each with when it was last read or edited."""
        found: dict[str, float] = {}
        used = (
            one for kind in ("read", "edit") for one in self.by_kind.get(kind, ()) if one.attempt.outcome == "worked"
        )
        for path, time in {one.attempt.subject: one.time for one in sorted(used, key=lambda one: one.time)}.items():
            while path.strip("/") and found.get(path, -1) < time:
                found[path], path = time, path.rpartition("/")[0]
        return found

    @cached_property
    def public(self) -> set[str]:
        """The words that anyone with the repository can read in its paths."""
        names = (digest.project.key.rpartition("/")[2] for digest in self.digests)
        paths = {*names, *(path for path in self.paths if not is_rooted(path))}
        return set(re.findall(r"[^\W_]+", " ".join(paths).lower()))

    def matching(self, trigger: Trigger) -> Sequence[Episode]:
        return self._calls(trigger).matched if trigger.is_foreseeable else self._found_by_errors(trigger)

    def hits(self, trigger: Trigger) -> list[Episode]:
        if not trigger.errors:
            return list(self.matching(trigger))
        if not trigger.commands:
            return self._found_by_errors(trigger)
        return self._calls(trigger).errors.showing(trigger)

    def successes(self, trigger: Trigger) -> Sequence[Episode]:
        """The calls of which `Trigger.worked` holds."""
        if not trigger.is_foreseeable:
            return []
        calls = self._calls(trigger)
        hidden = {id(one) for one in calls.errors.showing(trigger) if one.attempt.outcome == "worked"}
        return [one for one in calls.worked if id(one) not in hidden] if hidden else calls.worked

    def replay(self, trigger: Trigger) -> Replay:
        """As `lesson.replay` gives it."""
        matched = self.matching(trigger)
        failed = self.hits(trigger) if trigger.errors else [one for one in matched if one.attempt.outcome in _FAILED]
        return Replay(len(matched), len(failed), len(self.successes(trigger)))

    def heard(self, trigger: Trigger) -> list[tuple[Digest, Remark]]:
        """The remarks that say a spoken rule."""
        places: set[int] = set()
        for all_of in filter(None, trigger.said):
            rarest, *others = sorted((self._said.get(term, []) for term in all_of), key=len)
            places.update(place for place in rarest if all(_holds(other, place) for other in others))
        return [self._remarks[place] for place in sorted(places)]

    def chances(self, trigger: Trigger | None, form: Trigger | None = None) -> list[Digest]:
        """The sessions that could have met a friction: those that made such a call, rightly or wrongly."""
        if trigger and trigger.said and not trigger.is_foreseeable:
            return [digest for digest in self.digests if digest.remarks]
        if not trigger or not (trigger.is_foreseeable or form):
            return list(self.digests)
        tried: set[int] = set()
        for one in filter(None, (trigger, form)):
            tried |= self._calls(one).sessions if one.is_foreseeable else {id(e.digest) for e in self.matching(one)}
        return [digest for digest in self.digests if id(digest) in tried]

    def has_given_up(self, program: str) -> bool:
        """Whether a program that used to be run has not been for longer than luck explains."""
        if program not in self._given_up:
            using = self.chances(Trigger(commands=(program,)))
            later = [one for one in self.digests if using and one.started > using[-1].started and one.attempts]
            self._given_up[program] = has_ceased(len(using), len(self.digests) - len(later), len(later))
        return self._given_up[program]

    def naming(self, words: str) -> list[Episode]:
        """Those whose line spells all these words, which is told without parsing it."""
        return self._gathered(lambda index: index.spelling(words))

    def _calls(self, trigger: Trigger) -> _Calls:
        calls = dataclasses.replace(trigger, errors=(), said=())
        if not (found := self._recent.get(calls)):
            if len(self._recent) >= RECENT_CALLS:
                self._recent.clear()
            found = self._recent[calls] = _Calls(
                self._gathered(lambda index: index.find(calls).matched),
                self._gathered(lambda index: index.find(calls).worked),
            )
        return found

    def _found_by_errors(self, trigger: Trigger) -> list[Episode]:
        if trigger not in self._hits:
            self._hits[trigger] = [one for one in self._errors.showing(trigger) if trigger.matches(one.attempt)]
        return list(self._hits[trigger])

    def _gathered(self, find: Callable[[Index], list[int]] | None) -> list[Episode]:
        """The attempts of these sessions that are found in their projects' indexes, or all of them. In order."""
        found: list[Episode] = []
        for key, project in self._indexed.items():
            own: Iterable[Episode] = (
                map(project.episodes.__getitem__, find(project.index)) if find else project.episodes
            )
            is_whole = len(project.digests) == len(self._by_project[key])
            found += own if is_whole else [one for one in own if id(one.digest) in self._ranks]
        return sorted(found, key=lambda one: self._ranks[id(one.digest)]) if len(self._indexed) > 1 else found

    @cached_property
    def _apart(self) -> dict[str, "History"]:
        return {
            key: History(own, [asset for asset in self.assets if asset.project in ("", key)], self)
            for key, own in self._by_project.items()
        }

    @cached_property
    def _errors(self) -> _Errors:
        return _Errors(self.with_errors)

    @cached_property
    def _remarks(self) -> list[tuple[Digest, Remark]]:
        return [(digest, remark) for digest in self.digests for remark in digest.remarks]

    @cached_property
    def _said(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, (_, remark) in enumerate(self._remarks):
            for term in set(terms(remark.text)):
                places[term].append(place)
        return places


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def has_ceased(hits: int, earlier: int, later: int) -> bool:
    """Whether, in a random order, every hit would hardly ever come among the earlier chances."""
    is_long = later >= STOPPED_AFTER and hits <= earlier
    return is_long and math.comb(earlier, hits) / math.comb(earlier + later, hits) < STOPPED_ODDS


def sessions_of(seen: Iterable[Episode | Signal]) -> int:
    return len({one.digest.origin for one in seen})


def cost_of(attempts: Sequence[Attempt]) -> Cost:
    """Each call's own time. A wait for the person is not counted: between calls, or in one that asked them."""
    unasked = (one.seconds for one in attempts if not one.escalated and one.outcome != "rejected")
    return Cost(len(attempts), sum(one.tokens for one in attempts), round(sum(unasked), 1))


def _holds(places: list[int], place: int) -> bool:
    """`place in places`, for a list that is sorted and not empty."""
    return places[-1] >= place and places[bisect_left(places, place)] == place


def _without_copies(digests: Iterable[Digest]) -> Iterator[Digest]:
    family_of: dict[str, str] = {}
    members: dict[str, list[Digest]] = defaultdict(list)
    for digest in sorted(digests, key=lambda digest: (digest.started, digest.ended, digest.session)):
        # A copy starts as its original does; a fork, or a subagent without its parent, names the session it came from.
        names = [name for name in (digest.parent, digest.session, digest.origin) if name]
        family = next((family_of[name] for name in names if name in family_of), names[0])
        family_of.update(dict.fromkeys(names, family))
        own = _without_events_of(digest, members[family]) if members[family] else digest
        members[family].append(own)
        yield own if own.origin == family else replace(own, origin=family)


def _without_events_of(digest: Digest, kin: list[Digest]) -> Digest:
    seen = {one.id for other in kin for one in other.attempts} | {one.id for other in kin for one in other.remarks}
    seen.discard("")
    attempts = [attempt for attempt in digest.attempts if attempt.id not in seen]
    dropped = len(digest.attempts) - len(attempts)
    remarks = [one._replace(position=max(0, one.position - dropped)) for one in digest.remarks if one.id not in seen]
    return replace(digest, attempts=attempts, remarks=remarks)
