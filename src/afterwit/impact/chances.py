"""The sessions that had the chance to meet a lesson's friction, and what they did with it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from afterwit.attempt import STOPPED, Attempt, located
from afterwit.impact.effects import Tries
from afterwit.impact.verdicts import Count
from afterwit.lesson import Trigger
from afterwit.mine.history import LOOKAHEAD, Episode, History, Signal, cost_of, grouped
from afterwit.mine.records import Cost, Digest
from afterwit.session import CHARACTERS_PER_TOKEN

SEEN_AGAIN = 0.75  # of a tally's hits: a trigger that finds fewer would take its own blindness for a success

OldCounts = Mapping[str, Mapping[str, Cost]]  # for each session that was a chance, what each of its hits cost


class Chance(NamedTuple):
    digest: Digest
    tries: Tries = Tries()
    cost: Cost = Cost()
    signals: Sequence[Signal] = ()  # its hits, where they can be quoted
    harmless: int = 0  # calls that the lesson warns against, and that went well
    stops: Cost = Cost()  # of the calls that a guard stopped

    @property
    def is_hit(self) -> bool:
        return self.tries.failed > 0


class Sessions:
    """Every session once, oldest first, with what its forks and copies added to it."""

    def __init__(self, digests: Iterable[Digest]) -> None:
        self._families = grouped(History.of(digests).digests, lambda digest: digest.origin)
        self.history = History([_joined(family) for family in self._families.values()])

    def chances(self, trigger: Trigger, form: Trigger | None = None) -> list[Chance]:
        """`form` is that of the calls which follow the lesson."""
        met = grouped(self.hits(trigger, form), lambda signal: signal.digest.origin)
        warned = self.history.matching(trigger) if trigger.is_foreseeable else []
        alike = form or self._alike(trigger)
        similar = self.history.matching(alike) if alike else []
        relevant = {(id(one.digest), one.at): one for one in (*warned, *similar)}
        calls = grouped(relevant.values(), lambda episode: episode.digest.origin)
        others = self._judged.intersection(calls if alike else [*calls, *self._using.get(trigger.kind, ())])
        if trigger.said:
            others = self._attended | (others.intersection(calls) if trigger.is_foreseeable else set())
        stopped = grouped((one for one in self._stopped if trigger.matches(one.attempt)), lambda one: one.digest.origin)
        following = _ids(similar if form else ())
        harmless = _ids(self.history.successes(trigger)) - following
        found = []
        for origin in met.keys() | stopped.keys() | others:
            signals, attempts = met.get(origin, []), [episode.attempt for episode in calls.get(origin, ())]
            hits = {id(signal.event) for signal in signals}
            clean = [id(attempt) for attempt in attempts if id(attempt) not in hits]
            stops = [one.digest.attempts[one.at] for one in stopped.get(origin, ())]
            fresh = _without_retries(self._whole[origin], clean, hits | set(map(id, stops)))
            followed = sum(map(following.__contains__, fresh)) if form else len(fresh)
            tries = Tries(len(hits) + len(fresh), followed, len(hits))
            lost = sum((signal.cost for signal in signals), Cost())
            went_well = sum(map(harmless.__contains__, clean))
            found.append(Chance(self._whole[origin], tries, lost, signals, went_well, cost_of(stops)))
        return _in_order(found)

    def with_tally(self, trigger: Trigger, chances: list[Chance], tally: OldCounts) -> list[Chance] | None:
        """A session keeps what was once counted in it, whatever is left of it. None if the trigger sees otherwise."""
        seen = {chance.digest.origin: chance for chance in chances}
        kept = {chance.digest.origin: chance for chance in self.tallied(tally)}
        then = {origin for origin, chance in kept.items() if chance.is_hit}
        now = {origin for origin, chance in seen.items() if chance.is_hit and origin in kept}
        # More failures are more of the truth. More remarks may be about something else.
        if len(then & now) < SEEN_AGAIN * len(then | now if trigger.said else then):
            return None
        for origin, chance in seen.items():
            if origin in then:
                tries = chance.tries if chance.is_hit and not chance.digest.abridged else kept[origin].tries
                kept[origin] = chance._replace(tries=tries, cost=kept[origin].cost)
            elif not chance.digest.abridged:
                kept[origin] = chance
        return _in_order(kept.values())

    def tallied(self, tally: OldCounts) -> list[Chance]:
        found = []
        for origin, family in self._families.items():
            if counted := [tally[digest.session] for digest in family if digest.session in tally]:
                hits = {event: lost for one in counted for event, lost in one.items()}
                found.append(Chance(self._whole[origin], Tries(len(hits), 0, len(hits)), sum(hits.values(), Cost())))
        return found

    def hits(self, trigger: Trigger, form: Trigger | None) -> list[Signal]:
        failures = self.history.hits(trigger) if trigger.is_foreseeable or trigger.errors else []
        said = self.history.heard(trigger) if trigger.said else []
        return [
            *(_failure(episode, trigger, form) for episode in failures),
            *(Signal(d, one, one.text, Cost(tokens=len(one.text) // CHARACTERS_PER_TOKEN)) for d, one in said),
        ]

    def following(self, trigger: Trigger, form: Trigger, hits: list[Signal]) -> list[Digest]:
        """The sessions that had the chance, and made a call that follows the lesson."""
        failed = {id(hit.event) for hit in hits}
        origins = {one.digest.origin for one in self.history.matching(form) if id(one.attempt) not in failed}
        return [self._whole[origin] for origin in origins & (self._attended if trigger.said else self._judged)]

    def _alike(self, trigger: Trigger) -> Trigger | None:
        """The same command however it is run, for a lesson with no known fix. None if no such call can go well."""
        wider = Trigger(trigger.kind, trigger.tool, trigger.commands, paths=trigger.paths)
        narrowed = trigger.has or trigger.lacks or trigger.unquoted or trigger.folders or trigger.pattern
        can_go_well = narrowed or trigger.escalated is not None or (trigger.errors and self.history.successes(trigger))
        return wider if wider.is_foreseeable and can_go_well else None

    @cached_property
    def _whole(self) -> dict[str, Digest]:
        return {digest.origin: digest for digest in self.history.digests}

    @cached_property
    def _stopped(self) -> list[Episode]:
        """The calls that a guard stopped, as they would have run. Each was a chance, and none a hit."""
        held = (one for one in self.history.by_kind.get("other", ()) if one.attempt.tool.startswith(STOPPED))
        return [replace(one, attempt=_as_meant(one.attempt)) for one in held]

    @cached_property
    def _attended(self) -> set[str]:
        """Only where a person speaks can they have to say a thing again."""
        return {digest.origin for digest in self.history.digests if digest.remarks}

    @cached_property
    def _judged(self) -> set[str]:
        """Some hosts keep no results, and then a session that shows no failure has not escaped one."""
        return {one.origin for one in self.history.digests if any(a.outcome != "unknown" for a in one.attempts)}

    @cached_property
    def _using(self) -> dict[str, set[str]]:
        """The sessions that made each kind of call. Under the empty kind are those that made any call."""
        found = {kind: {one.digest.origin for one in own} for kind, own in self.history.by_kind.items()}
        return {**found, "": set().union(*found.values())}


def count(chances: Sequence[Chance]) -> Count:
    return Count(len(chances), sum(chance.is_hit for chance in chances))


def cost(chances: Iterable[Chance]) -> Cost:
    return sum((chance.cost for chance in chances if chance.is_hit), Cost())


def _joined(family: list[Digest]) -> Digest:
    if len(family) == 1:
        return family[0]
    return replace(
        family[0],
        attempts=[attempt for digest in family for attempt in digest.attempts],
        remarks=[remark for digest in family for remark in digest.remarks],
        ended=max(digest.ended for digest in family),
        abridged=all(digest.abridged for digest in family),
    )


def _without_retries(digest: Digest, clean: list[int], setbacks: set[int]) -> list[int]:
    """An agent's next call after a failure or a stop ends that try, and shows no obedience. Calls go by their `id`."""
    fresh, retrying = set(clean), set()
    for attempt in digest.attempts if setbacks else ():
        if id(attempt) in setbacks:
            retrying.add(attempt.thread)
        elif id(attempt) in fresh and attempt.thread in retrying:
            retrying.remove(attempt.thread)
            fresh.remove(id(attempt))
    return list(fresh)


def _ids(episodes: Iterable[Episode]) -> set[int]:
    return {id(episode.attempt) for episode in episodes}


def _as_meant(stopped: Attempt) -> Attempt:
    kind = stopped.tool.removeprefix(STOPPED).strip()
    return stopped._replace(kind=kind, subject=stopped.subject if kind == "shell" else located(stopped.subject, ""))


def _in_order(chances: Iterable[Chance]) -> list[Chance]:
    return sorted(chances, key=lambda chance: (chance.digest.started, chance.digest.session))


def _failure(hit: Episode, trigger: Trigger, form: Trigger | None) -> Signal:
    """A hit with its cost: the failed call and, if one soon follows the lesson, the calls in between."""
    lost, detour = [hit.attempt], [hit.attempt]
    following = hit.following(LOOKAHEAD) if trigger.errors and trigger.is_foreseeable else ()
    for later in (one.attempt for one in following):
        if later.kind == "edit" or trigger.is_hit(later):
            break
        if (form or trigger).matches(later):
            lost = detour
            break
        detour.append(later)
    quote = trigger.error_in(hit.attempt.error) or hit.attempt.subject
    return Signal(hit.digest, hit.attempt, quote, cost_of(lost))
