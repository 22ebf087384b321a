"""Findings between runs: kept for `show`, `apply` and the portal, and held back once the user has acted on them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from afterwit.errors import NotFoundError, RefusedError
from afterwit.gate import journal, moves, proposals
from afterwit.gate.changes import Change, Proposal
from afterwit.gate.fate import Fate, fate_of
from afterwit.hosts import PROGRAMS
from afterwit.hosts.projects import project_at
from afterwit.impact import trials
from afterwit.impact.retired import retired
from afterwit.impact.standing import Files
from afterwit.mine.records import Digest, Finding
from afterwit.reflect.report import Report, Reported, State
from afterwit.store import Store, encoded, events
from afterwit.store import finding_rows as rows

if TYPE_CHECKING:
    from afterwit.reflect.recognising import Recogniser

# A dismissed finding returns when this many times its sessions show it.
RETURNS_AT = 2
# In place of a reason that speaks of a state which the finding has left.
_REASONS: dict[State, str] = {
    "open": "Its lesson was taken back. The next reflection weighs it anew.",
    "applied": "Its lesson is in force.",
    "on_trial": "Its rule is on trial.",
    "retired": "Its lesson was retired.",
    "dismissed": "It was dismissed.",
}


class Decisions:
    """What the user has done about findings. With `digests`, it recognises a finding whose id has changed."""

    def __init__(self, store: Store, digests: Sequence[Digest] = ()) -> None:
        self._store, self._digests, self._files = store, digests, Files(store)
        self._dismissed = rows.dismissals(store)
        self._applied: dict[str, list[Change]] = defaultdict(list)  # by finding, and by key
        for change in journal.lessons(store):
            for name in (change.lesson.finding, change.lesson.key) if change.lesson else ():
                self._applied[name].append(change)
        self._on_trial = {trial.lesson.finding: trial.lesson for trial in trials.running(store)}
        self._retired = {lesson.finding: lesson for lesson in retired(store)}
        self._earlier_ids: dict[str, list[str]] = {}

    def ids(self, finding: Finding | Reported) -> list[str]:
        """The finding's own ids, and those under which it was decided on."""
        if isinstance(finding, Finding) and finding.kind != "lesson" and finding.id not in self._earlier_ids:
            is_open = finding.id not in self._applied and any(self._decided)
            self._earlier_ids[finding.id] = self._recogniser.ids_of(finding) if is_open else []
        return list(dict.fromkeys([*_ids(finding), *self._earlier_ids.get(finding.id, ())]))

    def is_dismissed(self, finding: Finding | Reported) -> bool:
        return any(finding.sessions < RETURNS_AT * self._dismissed.get(known, 0) for known in self.ids(finding))

    def is_on_trial(self, finding: Finding | Reported) -> bool:
        return not self._on_trial.keys().isdisjoint(self.ids(finding))

    def is_retired(self, finding: Finding | Reported) -> bool:
        """Whether its lesson was retired, and history has shown no other fix since."""
        form = finding.fix.form if finding.fix else None
        fixes = (self._retired[known].fix for known in self.ids(finding) if known in self._retired)
        return any(not (form and fix and fix.form) or form.commands[:1] == fix.form.commands[:1] for fix in fixes)

    def undone(self, finding: Finding | Reported) -> str:
        """The id of its lesson's last form, if that was undone."""
        return next((self._undone[known] for known in self.ids(finding) if known in self._undone), "")

    def changes_for(self, finding: Finding) -> list[Change]:
        """The changes, still in their files, that hold the finding's lesson for all of its projects."""
        same = {one.id: one for name in (*self.ids(finding), finding.key) for one in self._applied.get(name, ())}
        return [
            change
            for change in same.values()
            if (lesson := change.lesson)
            and (lesson.scope != "project" or set(finding.projects) <= set(lesson.projects))
            and self._is_there(change)
        ]

    def _is_there(self, change: Change) -> bool:
        return self._files.standing(change) != "removed"

    @property
    def _decided(self) -> tuple[Collection[str], ...]:
        return self._dismissed, self._applied, self._on_trial, self._retired

    @cached_property
    def _undone(self) -> dict[str, str]:
        taken_back = (one for one in journal.life_of_lessons(self._store) if one.undone_by)
        return {
            one.lesson.finding: one.id for one in taken_back if one.lesson and one.lesson.finding not in self._applied
        }

    @cached_property
    def _recogniser(self) -> "Recogniser":
        from afterwit.reflect.recognising import Earlier, Recogniser

        applied = {one.lesson.finding: one.lesson for same in self._applied.values() for one in same if one.lesson}
        lessons = applied | self._on_trial | self._retired
        earlier, moved = [], moves.known_moves(self._store)
        for known in dict.fromkeys([*lessons, *self._dismissed]):
            seen = as_reported(self._store, known)
            if lesson := lessons.get(known):
                projects = lesson.projects if lesson.scope == "project" else ()
                earlier.append(Earlier(known, lesson.trigger, projects, seen.evidence if seen else ()))
            elif seen and seen.kind != "lesson":
                keys = [project_at(moved[key]).key if key in moved else key for key in seen.project_keys]
                earlier.append(Earlier(known, seen.trigger, keys, seen.evidence))
        return Recogniser(earlier, self._digests)

    def current(self, finding: Reported) -> Reported:
        """A finding that was reported earlier, in the state that it has now."""
        same = [one for one in self._applied.get(finding.id, ()) if finding.state == "applied" or _serves(one, finding)]
        same += [one for changes in self._applied.values() for one in changes if one.id == finding.change and not same]
        change = next((one.id for one in reversed(same) if self._is_there(one)), "")
        # A proposal to strengthen or retire a lesson leaves no lesson under its own finding's id.
        fate = fate_of(self._store, finding.proposal.id) if finding.proposal else Fate("expired")
        if not change and fate.change and finding.kind in ("lesson", "prompt_cost"):
            change = fate.change.id
        state: State = "open"
        if change:
            state = "applied"
        elif self.is_dismissed(finding) or fate.state == "rejected":
            state = "dismissed"
        elif self.is_on_trial(finding):
            state = "on_trial"
        elif self.is_retired(finding):
            state = "retired"
        reason = finding.reason if finding.state in ("open", state) else _REASONS[state]
        undone = self.undone(finding) if state == "open" else ""
        return replace(finding, state=state, change=change, reason=reason, undone=undone)


def keep(store: Store, findings: list[Reported]) -> None:
    records = {finding.id: encoded(finding) for finding in findings}
    rows.save(store, {alias: records[finding.id] for finding in findings for alias in finding.aliases} | records)


def keep_report(store: Store, report: Report) -> None:
    keep(store, report.findings)
    rows.save_report(store, encoded(report))


def as_reported(store: Store, finding_id: str) -> Reported | None:
    """The stored finding with this id or alias, in the state that it had when it was reported."""
    record = rows.record(store, finding_id)
    return msgspec.json.decode(record, type=Reported) if record else None


def get(store: Store, finding_id: str) -> Reported:
    """The stored finding with this id or alias, in its present state. Raises `NotFoundError`."""
    if finding := as_reported(store, finding_id):
        return Decisions(store).current(finding)
    raise NotFoundError(f"There is no finding {finding_id}. `afterwit reflect` lists them.")


def latest_report(store: Store) -> Report | None:
    """The last report, with each finding in its present state. No transcript is read."""
    if not (record := rows.latest_report(store)):
        return None
    report, decisions = msgspec.json.decode(record, type=Report), Decisions(store)
    return replace(report, findings=[decisions.current(finding) for finding in report.findings])


def dismiss(store: Store, wanted: str) -> Reported | Proposal:
    """Keep a finding away until its evidence has doubled, and reject its proposal. Either's id will do.

    Returns the finding, or the proposal if it came from none.
    """
    with store.transaction(lock="proposals"):
        if not wanted.startswith("p_"):
            return _dismiss(store, get(store, wanted))
        if fate_of(store, wanted).state == "undone":
            proposals.mark(store, wanted, "waiting")
        proposal = proposals.reject(store, wanted)
        known = [finding for finding in proposal.findings[:1] if rows.record(store, finding)]
        return _dismiss(store, get(store, known[0])) if known else proposal


def _dismiss(store: Store, finding: Reported) -> Reported:
    if finding.state == "applied":
        raise RefusedError(f"{finding.id} has been applied. `afterwit undo` takes a change back.")
    for known in _ids(finding):
        rows.dismiss(store, known, max(finding.sessions, 1))
    for proposal in proposals.waiting(store):
        if finding.id in proposal.findings:
            proposals.reject(store, proposal.id)
    events.publish(store, "finding_marked", {"id": finding.id, "dismissed": True})
    return replace(finding, state="dismissed")


def _serves(change: Change, finding: Reported) -> bool:
    """Whether the change reaches every host that the finding's proposal is for, or that a retirement left bare."""
    bare = PROGRAMS.keys() & finding.hosts if finding.state == "retired" else ()
    return not change.hosts or set(finding.proposal.hosts if finding.proposal else bare) <= set(change.hosts)


def _ids(finding: Finding | Reported) -> list[str]:
    return [finding.id, *finding.aliases]
