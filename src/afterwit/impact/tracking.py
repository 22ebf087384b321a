"""One lesson's sessions, divided into those without it and those with it, and what they show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import accumulate
from pathlib import Path, PurePath

import msgspec

from afterwit.gate import journal
from afterwit.gate.asset import Asset
from afterwit.gate.changes import Change, Lesson
from afterwit.guards.marks import Marks
from afterwit.impact import trials, verdicts
from afterwit.impact.chances import Chance, Sessions, count
from afterwit.impact.effects import Standing, Tries
from afterwit.impact.hooked import gaps
from afterwit.impact.periods import Periods
from afterwit.impact.presence import Presence
from afterwit.impact.standing import Files, is_absent
from afterwit.impact.trials import Trial
from afterwit.impact.verdicts import Verdict
from afterwit.lesson import Trigger
from afterwit.mine.records import Cost, Digest
from afterwit.session import DAY_SECONDS, Project
from afterwit.store import Store, trial_rows
from afterwit.store import digests as stored

IDLE_DAYS = 90  # a quarter of work with no use for a lesson
IN_A_ROW = 3  # sessions: two can be luck
RETURNED_SHARE = 0.75  # of the earlier rate: well above the halving that `working` allows
_INVOKED = ("skill", "command", "agent", "playbook")


@dataclass(frozen=True)
class Track:
    """In a trial, `before` is the half that went without the rule."""

    source: Change | Trial
    trigger: Trigger | None  # None if no later session can be counted
    before: list[Chance] = field(default_factory=list)
    after: list[Chance] = field(default_factory=list)
    loaded: list[Digest] = field(default_factory=list)  # every session that had the lesson, chance or not
    standing: Standing = "intact"
    ended: float | None = None  # when it was undone or replaced, or a trial was stopped or its rule written down
    path: str = ""  # the file that holds it, or that a trial's rule would go to
    unhooked: tuple[str, ...] = ()  # the hosts that do not ask its guard
    has_stood_down: bool = False

    @cached_property
    def verdict(self) -> Verdict:
        if not (self.trigger or self.before or self.after):
            return "unmeasured"
        if isinstance(self.source, Trial):
            return verdicts.randomised(count(self.before), count(self.after))
        return verdicts.despite_drift([one.is_hit for one in self.before], [one.is_hit for one in self.after])

    @property
    def has_faded(self) -> bool:
        """The counts alone would credit the lesson, but the fall did not come with it."""
        is_open = self.verdict == "too_early" and not isinstance(self.source, Trial)
        return is_open and verdicts.observed(count(self.before), count(self.after)) == "working"

    @cached_property
    def has_worked(self) -> bool:
        """Whether it is working, or was until some later hit."""
        if self.verdict == "working" or isinstance(self.source, Trial):
            return self.verdict == "working"
        earlier, later = ([chance.is_hit for chance in side] for side in (self.before, self.after))
        places, half = (at for at, is_hit in enumerate(later) if is_hit), count(self.before).rate / 2
        halved = (at for hits, at in enumerate(places) if hits <= half * at)
        return any(verdicts.despite_drift(earlier, later[:at]) == "working" for at in halved)

    @cached_property
    def lately(self) -> verdicts.Count:
        hits = [chance.is_hit for chance in self.before]
        return verdicts.Count.of(hits) if isinstance(self.source, Trial) else verdicts.lately(hits)

    @cached_property
    def relapse(self) -> list[Chance]:
        """The latest chances, if the lesson was working until them and they are much as before it."""
        before = count(self.before)
        excess = list(accumulate(one.is_hit - before.rate * RETURNED_SHARE for one in reversed(self.after)))
        if isinstance(self.source, Trial) or max(excess, default=0) <= 0:
            return []
        start = len(self.after) - 1 - excess.index(max(excess))
        earlier, latest = self.after[:start], self.after[start:]
        is_back = count(latest).hit >= IN_A_ROW and verdicts.observed(before, count(earlier)) == "working"
        return latest if is_back else []

    @cached_property
    def mended(self) -> str:
        """What always failed before the lesson, if it now works."""
        always_failed = count(self.before).hit and not any(chance.harmless for chance in self.before)
        if not (self.trigger and self.trigger.errors and always_failed):
            return ""
        latest = [chance for chance in self.after if chance.is_hit or chance.harmless][-IN_A_ROW:]
        is_mended = len(latest) == IN_A_ROW and not count(latest).hit
        return next(iter((*self.trigger.commands, *self.trigger.paths)), "") if is_mended else ""

    @property
    def idle_days(self) -> int:
        """The days of work since its last chance, if too many. A holiday is not work, so the clock is not asked."""
        if not self.trigger or not self.loaded or isinstance(self.source, Trial):
            return 0
        last_chance = self.after[-1].digest.started if self.after else self.source.time
        days = int((self.loaded[-1].started - last_chance) / DAY_SECONDS)
        return days if days >= IDLE_DAYS else 0


class Tracker:
    """Over the stored sessions and `digests`, or over `Sessions` that hold them all already."""

    def __init__(self, store: Store, digests: Iterable[Digest] | Sessions = ()) -> None:
        self._store, self._at_hand = store, digests if isinstance(digests, Sessions) else list(digests)
        self._files = Files(store)
        self._presence = Presence(store, self._files)
        self._marks, self._gaps = Marks(store.home), cache(partial(gaps, store))
        self._changes = journal.life_of_lessons(store)
        self._periods = Periods(self._changes)
        self._trials = trials.every(store)
        self._unlike_before: dict[str, set[str]] = defaultdict(set)  # by finding: sessions that some form of it helped

    def tracks(self, others: Sequence[Change] = ()) -> list[Track]:
        """Of every lesson and trial that there has been, and of `others`. A lost trial ends here."""
        changes = sorted([*(one for one in self._changes if one.lesson), *others], key=lambda change: change.time)
        written = {one.lesson.finding: one.time for one in changes if one.lesson and self._periods.end(one) is None}
        latest = {trial.lesson.finding: trial.id for trial in self._trials}
        tried = []
        for trial in self._trials:
            finding = trial.lesson.finding
            # A loser stays in view until something follows it: it ends by itself, and its verdict is news.
            is_over = not trial.lost or written.get(finding, 0) >= trial.started or latest[finding] != trial.id
            track = self._of_trial(trial, trial.ended if is_over else None)
            if trial.ended is None and track.verdict in ("no_effect", "worse"):
                track = self._of_trial(trials.stop(self._store, trial.id, lost=True), None)
            tried.append(track)
        return [*map(self._of_change, changes), *tried]

    def inherited(self, assets: Sequence[Asset]) -> list[Change]:
        """The lessons that are or were in these files, and that nobody applied here."""
        from afterwit.impact.inherited import lessons_in

        return lessons_in(self._store, assets, lambda: self.sessions.history)

    @cached_property
    def sessions(self) -> Sessions:
        """Only those not at hand are decoded: `reflect` has most of them already."""
        if isinstance(self._at_hand, Sessions):
            return self._at_hand
        at_hand = {(digest.host, digest.session) for digest in self._at_hand}
        entries = stored.entries(self._store)
        others = [one for one in entries if (one.host, one.session) not in at_hand and not one.reading.problem]
        return Sessions([*self._at_hand, *(digest for _, digest in stored.fetch(self._store, Digest, others))])

    def _of_change(self, change: Change) -> Track:
        ended = self._periods.end(change)
        state = "removed" if ended is not None else self._files.standing(change)
        absences = self._files.absences(change, state if ended is None else None)
        if state == "removed" and not change.proposal:  # nobody here can undo a teammate's line
            ended = absences[-1]
        lesson = change.lesson or Lesson(finding="", key="", wording=change.text, projects=(change.project,))
        places = {place for place in self._places if _reaches(lesson, change.path, *place)}
        reached = [one for one in self.sessions.history.digests if (one.project, one.host) in places]
        reached = [digest for digest in reached if _runs_as(change, digest)]
        meanwhile = [digest for digest in reached if self._periods.holds(change, digest.started)]
        unasked = self._unasked(change, places)
        loaded = self._presence.having(change, meanwhile, absences)
        loaded = [one for one in loaded if not is_absent(unasked.get((one.project, one.host), []), one.started)]
        with_it, helped = {digest.origin for digest in loaded}, self._unlike_before[lesson.finding]
        without = {digest.origin for digest in reached if digest.started < change.time} - helped
        trigger, found = self._chances(lesson, change.form in _INVOKED)
        before = [chance for chance in found if chance.digest.origin in without]
        after = [_unless_used(change, chance) for chance in found if chance.digest.origin in with_it]
        path = self._files.place(change, change.files[0]) if ended is None else change.path
        unhooked = tuple(sorted({host for (_, host), times in unasked.items() if len(times) % 2}))
        has_stood_down = change.form == "guard" and self._marks.has_stood_down(change.id)
        track = Track(change, trigger, before, after, loaded, state, ended, path, unhooked, has_stood_down)
        if ended is not None and track.verdict not in ("no_effect", "worse"):
            helped |= with_it
        return track

    def _unasked(self, change: Change, places: set[tuple[Project, str]]) -> dict[tuple[Project, str], list[float]]:
        """When each of these places did not ask the guard. Empty where this machine's hooks cannot tell."""
        if change.form != "guard" or change.machine != self._store.machine:
            return {}
        found = {(project, host): self._gaps(host, project.root) for project, host in places}
        was_never_hooked = all(len(times) % 2 and times[-1] <= change.time for times in found.values())
        return {} if was_never_hooked and self._marks.stops(change.id) else found

    def _of_trial(self, trial: Trial, ended: float | None) -> Track:
        halves = trial_rows.halves(self._store, trial.id)
        taking_part = [digest for digest in self.sessions.history.digests if digest.session in halves]
        self._unlike_before[trial.lesson.finding] |= {one.origin for one in taking_part if halves[one.session]}
        # A session that began earlier and was resumed may have met the friction before it could be given the rule.
        entered = {one.origin: halves[one.session] for one in taking_part if one.started >= int(trial.started)}
        trigger, found = self._chances(trial.lesson)
        withheld, given = ([one for one in found if entered.get(one.digest.origin) is half] for half in (False, True))
        loaded = [digest for digest in taking_part if entered.get(digest.origin)]
        return Track(trial, trigger, withheld, given, loaded, ended=ended, path=trial.proposal.target)

    def _chances(self, lesson: Lesson, is_invoked: bool = False) -> tuple[Trigger | None, list[Chance]]:
        trigger, form = lesson.trigger, lesson.fix.form if lesson.fix else None
        if is_invoked and trigger and trigger.is_foreseeable and not trigger.errors:
            form = trigger  # a procedure can be escaped only where it is called for
        found = self.sessions.chances(trigger, form) if trigger else []
        if (record := stored.tally(self._store, lesson.finding)) is None:
            return trigger, found
        tally = msgspec.json.decode(record, type=dict[str, dict[str, Cost]])
        if trigger and (both := self.sessions.with_tally(trigger, found, tally)) is not None:
            return trigger, both
        return None, self.sessions.tallied(tally)

    @cached_property
    def _places(self) -> set[tuple[Project, str]]:
        return {(digest.project, digest.host) for digest in self.sessions.history.digests}


def in_force(store: Store) -> list[Track]:
    """The track of each lesson in force, and of the latest trial of each rule that is not, unless it was stopped."""
    return [track for track in Tracker(store).tracks() if track.ended is None]


def _reaches(lesson: Lesson, path: str, project: Project, host: str) -> bool:
    """A checkout keeps its lessons when its remote, and so its key, changes."""
    root = project.root
    holds_file = bool(root and path.startswith(root)) and Path(path).is_relative_to(root) and Path(root) != Path.home()
    return lesson.reaches(lesson.projects[0] if holds_file and lesson.projects else project.key, host)


def _runs_as(change: Change, digest: Digest) -> bool:
    """What is in an agent's own storage reaches that agent alone."""
    return not (change.storage and change.agent) or change.agent in (digest.host, *digest.summary.agents_used)


def _unless_used(change: Change, chance: Chance) -> Chance:
    """A procedure or request that went through the lesson's skill or command is the lesson at work."""
    trigger = change.lesson.trigger if change.lesson else None
    if change.form not in _INVOKED or (trigger and trigger.errors):
        return chance
    path, summary = PurePath(change.path), chance.digest.summary
    name = path.parent.name if path.name == "SKILL.md" else path.stem
    came_up = max(chance.tries.came_up, 1)
    is_read = change.form == "playbook" and any(path.name in one.subject for one in chance.digest.attempts)
    is_used = is_read or name in summary.skills_used + summary.agents_used
    return Chance(chance.digest, Tries(came_up, came_up)) if is_used else chance
