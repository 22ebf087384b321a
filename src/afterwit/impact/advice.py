"""Acts on the verdicts: proposes to strengthen a lesson, to retire it, or to write down a rule that won its trial."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from afterwit.attempt import Remark
from afterwit.errors import AfterwitError
from afterwit.gate import gate, proposals
from afterwit.gate.changes import Change, Lesson, Proposal
from afterwit.impact import actions, chances, summaries
from afterwit.impact.chances import Sessions, count
from afterwit.impact.tracking import Track, Tracker
from afterwit.impact.trials import Trial
from afterwit.impact.verdicts import FALSE_ALARMS
from afterwit.mine.history import Signal
from afterwit.mine.judging import MAX_EVIDENCE, finding_id
from afterwit.mine.records import Cost, Digest, Evidence, Finding, Scores
from afterwit.session import timestamp
from afterwit.store import Store
from afterwit.text import quote

_WHY_A_GUARD = "A guard stops the call, and costs no tokens. Teammates get it only with `apply --share`."


class Advice(NamedTuple):
    finding: Finding
    proposal: Proposal | None  # None where there is only something to know


def advise(store: Store, digests: Iterable[Digest] | Sessions = (), project: str | None = None) -> dict[str, Advice]:
    """By the id of the lesson. With `project`, only for the lessons that reach it."""
    tracker, found = Tracker(store, digests), {}
    for one in tracker.tracks():
        source, lesson = one.source, one.source.lesson
        is_there = one.ended is None and one.standing != "removed"
        if lesson and is_there and (project is None or lesson.covers(project)):
            if isinstance(source, Trial):
                found[source.id] = _on_trial(store, one, source)
            else:
                found[source.id] = _on(store, one, source, lesson, tracker.sessions)
    return {name: advice for name, advice in found.items() if advice}


def _on_trial(store: Store, one: Track, trial: Trial) -> Advice | None:
    if one.verdict != "working":
        return None
    winner = replace(trial.proposal, id="", topic=f"won:{trial.id}")
    try:
        winner = gate.preview(store, winner)
    except AfterwitError as error:
        return _advice(one, trial.lesson, "Won its trial", f"{summaries.summary(one)} {error}", None)
    return _advice(one, trial.lesson, "Won its trial", summaries.summary(one), winner)


def _on(store: Store, one: Track, change: Change, lesson: Lesson, sessions: Sessions) -> Advice | None:
    notes = " ".join(summaries.notes(one))
    is_correction = actions.is_correction(change)
    is_idle = one.idle_days and one.verdict != "working" and not is_correction and change.form != "guard"
    if one.has_stood_down or one.mended or is_idle:
        removal = _if_possible(lambda: actions.retire(store, change, for_good=False))
        return _advice(one, lesson, "Retire", notes, removal)
    if one.verdict not in ("no_effect", "worse"):
        if not one.relapse:
            return None
        guard = _if_possible(lambda: actions.make_guard(store, change, sessions.history))
        return _advice(one, lesson, "Came back", f"{notes} {_WHY_A_GUARD}" if guard else notes, guard)
    reason = f"{summaries.summary(one)} {notes}".strip()
    is_ignored = one.verdict == "no_effect"
    if is_ignored and (guard := _if_possible(lambda: actions.make_guard(store, change, sessions.history))):
        return _advice(one, lesson, "Strengthen", f"{reason} {_WHY_A_GUARD}", guard)
    if is_ignored and is_correction:
        return _advice(one, lesson, "Did not help", f"{reason} An undo would bring the wrong line back.", None)
    if is_ignored and change.form == "rule":
        reason += " No guard could keep it. Retired, it becomes a lead, to be put in other words."
    return _advice(one, lesson, "Retire", reason, _if_possible(lambda: actions.retire(store, change)))


def _if_possible(action: Callable[[], Proposal]) -> Proposal | None:
    try:
        return action()
    except AfterwitError:
        return None


def _advice(one: Track, lesson: Lesson, action: str, reason: str, proposal: Proposal | None) -> Advice:
    name = actions.name_of(one.source.proposal if isinstance(one.source, Trial) else one.source)
    shown = one.before if isinstance(one.source, Trial) or not count(one.after).hit else one.after
    met = [chance for chance in reversed(shown) if chance.is_hit]
    finding = Finding(
        id=finding_id(f"{action} {one.source.id}"),
        kind="lesson",
        title=f"{action}: {name}",
        signature=name,
        key=lesson.key,
        verdict="recommend" if proposal else "needs_evidence",
        reason=reason,
        sessions=len(met),
        chances=len(shown),
        occurrences=sum(chance.tries.failed for chance in met),
        scope="global" if lesson.scope == "global" else "cross-repo" if len(lesson.projects) > 1 else "project",
        projects=list(lesson.projects),
        hosts=list(lesson.hosts),
        confidence=1 - FALSE_ALARMS if one.verdict != "too_early" else 0.7,
        impact="high" if one.verdict in ("worse", "working") else "medium",
        scores=Scores(frequency=round(count(shown).rate, 2), cost=0, risk=0, stability=1, coverage=1),
        cost=Cost() if action == "Retire" else chances.cost(met),
        evidence=[_evidence(chance.signals[0]) for chance in met if chance.signals][:MAX_EVIDENCE],
        trigger=one.trigger,
        needs="" if proposal else "a look at the lesson, in its file",
    )
    if proposal:
        proposal = proposals.identified(replace(proposal, title=finding.title, reason=reason, findings=(finding.id,)))
    return Advice(finding, proposal)


def _evidence(signal: Signal) -> Evidence:
    digest, event, said, _ = signal
    role = "user" if isinstance(event, Remark) else "tool" if said in event.error else "assistant"
    return Evidence(digest.session, role, quote(said), timestamp(signal.time))
