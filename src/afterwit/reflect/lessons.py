"""A lesson through all its forms: what it has done, what should come next, and each thing that a person can do."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from afterwit.errors import AfterwitError, ConflictError, NotFoundError, RefusedError
from afterwit.gate import gate, journal, proposals, undo
from afterwit.gate.asset import Asset
from afterwit.gate.changes import USER, Caller, Change, Lesson, Proposal, WriteResult
from afterwit.impact import actions, trials
from afterwit.impact.advice import Advice, advise
from afterwit.impact.chances import Sessions
from afterwit.impact.effects import Effect, Impact
from afterwit.impact.measuring import measure
from afterwit.reflect import decided
from afterwit.reflect.report import Report, Reported, reported
from afterwit.skills import keeper
from afterwit.store import Store

Action = Literal["reword", "guard", "try", "adopt", "stop", "retire", "undo", "restore", "keep"]
_IN_FORCE: tuple[Action, ...] = ("reword", "guard", "retire", "undo")
_BY_TOPIC: dict[str, Action] = {"guard": "guard", "won": "adopt"}  # any other advice is a removal
ON_TRIAL = "On trial. Half of the new sessions get the rule, from the hook that `afterwit install HOST` sets up."


class NextStep(Struct, frozen=True):
    lesson: Effect
    action: Action
    reason: str
    diff: str


class Lessons:
    """All lessons, for one request. `sessions` are the whole store's, and `assets` may hold a teammate's lessons."""

    def __init__(self, store: Store, sessions: Sessions, assets: Sequence[Asset] | None = None) -> None:
        self._store, self._sessions, self._assets = store, sessions, assets

    @cached_property
    def impact(self) -> Impact:
        return measure(self._store, self._sessions, self._assets)

    def forms(self, wanted: str) -> list[Effect]:
        """All the forms of a lesson, by the id of any. The present one comes first, and then the newest."""
        every = [*self.impact.former, *self.impact.lessons]
        if not (named := next((one for one in every if one.id == wanted), None)):
            raise NotFoundError(f"There is no lesson {wanted}. `afterwit impact` lists them.")
        same = [one for one in every if one is named or self._are_one(one, named)]
        return sorted(same, key=lambda one: (not one.ended_at, one is named and not one.ended_at, one.applied_at))[::-1]

    def record(self, effect: Effect) -> Lesson | None:
        """The stored lesson, with its trigger and fix. An inherited one has none."""
        if effect.inherited:
            return None
        return self._trial(effect).lesson if effect.trial else journal.get(self._store, effect.id).lesson

    def history(self, forms: Sequence[Effect]) -> list[Change]:
        """The changes that wrote these forms, and all that took one out or brought it back. Newest first."""
        own = {one.id: journal.get(self._store, one.id) for one in forms if not (one.trial or one.inherited)}
        for change in journal.life_of_lessons(self._store):
            if change.undoes in own or change.replaces in own:
                own[change.id] = change
        return sorted(own.values(), key=lambda change: -change.time)

    def next_steps(self) -> list[NextStep]:
        return [
            NextStep(effect, _action_of(proposal), proposal.reason, proposal.diff)
            for effect in self.impact.lessons
            if (advice := self._advice.get(effect.id)) and (proposal := advice.proposal)
        ]

    def relapses(self) -> list[Effect]:
        """The lessons whose friction has come back, and for which there is no next step."""
        stuck = {name for name, advice in self._advice.items() if not advice.proposal}
        return [effect for effect in self.impact.lessons if effect.returned and effect.id in stuck]

    def possible(self, effect: Effect) -> dict[Action, str]:
        """The actions that the lesson allows now, each with the diff that it would write."""
        if effect.inherited:
            return {}
        found: dict[Action, str] = {"stop": ""} if effect.trial == "running" else {}
        for action in ("adopt",) if effect.trial else ("restore",) if effect.ended_at else _IN_FORCE:
            with suppress(AfterwitError):
                found[action] = self._proposal(effect, action, effect.text).diff
        if "reword" in found and effect.form == "rule" and (lesson := self.record(effect)) and lesson.trigger:
            found["try"] = found.get("retire", "")
        return {action: found[action] for action in get_args(Action) if action in found}

    def act(self, effect: Effect, action: Action, text: str = "", caller: Caller = USER) -> WriteResult:
        """Takes one of the `possible` actions, or `keep`. `text` is the new wording, for `reword`."""
        if action == "keep":
            return self._keep(effect)
        if action not in self.possible(effect):
            raise ConflictError(f"`{action}` does not apply to this lesson as it is now, so nothing was done.")
        if action == "stop":
            trials.stop(self._store, effect.id)
            return WriteResult("applied", "The trial has ended. What it measured is kept.")
        if action == "try":
            actions.put_on_trial(self._store, actions.lesson_of(self._store, effect.id))
            return WriteResult("applied", ON_TRIAL)
        return gate.apply(self._store, self._proposal(effect, action, text), caller, keeper=keeper)

    def _are_one(self, first: Effect, second: Effect) -> bool:
        """A finding's lessons for different hosts stand side by side, and each has its own life."""
        if not first.finding or first.finding != second.finding:
            return False
        own, other = (set(lesson.hosts if (lesson := self.record(one)) else ()) for one in (first, second))
        return own <= other or other <= own

    def _keep(self, effect: Effect) -> WriteResult:
        if not (advice := self._advice.get(effect.id)):
            raise ConflictError("Nothing is advised for this lesson any more.")
        decided.keep(self._store, [reported(advice.finding, advice.proposal, {})])
        decided.dismiss(self._store, advice.finding.id)
        return WriteResult("unchanged", "Kept as it is. The advice returns if its evidence doubles.")

    def _proposal(self, effect: Effect, action: Action, text: str) -> Proposal:
        store = self._store
        advised = self._advice[effect.id].proposal if effect.id in self._advice else None
        if advised and _action_of(advised) == action:
            return advised
        if action == "adopt":
            return gate.preview(store, self._trial(effect).proposal, keeper=keeper)
        if action == "undo":
            return undo.proposal(store, effect.id)
        if action == "restore":
            for change in self.history([effect]):
                if effect.id in (change.undoes, change.replaces) and not change.undone_by:
                    return undo.proposal(store, change.id)
            raise RefusedError("No change took it out.")
        change = actions.lesson_of(store, effect.id)
        if action == "guard":
            return actions.make_guard(store, change, self._sessions.history)
        if action == "reword":
            return actions.reword(store, change, text)
        return actions.retire(store, change)

    def _trial(self, effect: Effect) -> trials.Trial:
        return next(trial for trial in trials.every(self._store) if trial.id == effect.id)

    @cached_property
    def _advice(self) -> dict[str, Advice]:
        """The advice that has not been dismissed, by the lesson's id."""
        decisions = decided.Decisions(self._store)
        advised = advise(self._store, self._sessions)
        return {name: advice for name, advice in advised.items() if not decisions.is_dismissed(advice.finding)}


def without_overtaken(store: Store, report: Report) -> Report:
    """The report without its advice for lessons that have since been changed in another way."""
    standing = {"", *(change.id for change in journal.lessons(store))}

    def is_overtaken(finding: Reported) -> bool:
        if finding.kind != "lesson" or finding.state != "open" or not finding.proposal:
            return False
        try:
            proposal = proposals.get(store, finding.proposal.id)
        except NotFoundError:
            return True
        return (proposal.replaces or proposal.undoes) not in standing

    return replace(report, findings=[finding for finding in report.findings if not is_overtaken(finding)])


def _action_of(advised: Proposal) -> Action:
    return _BY_TOPIC.get(advised.topic.partition(":")[0], "retire")
