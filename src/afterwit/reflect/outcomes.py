"""Decides what becomes of each finding: proposed, held back because the user has acted, or skipped."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from afterwit.errors import AfterwitError
from afterwit.gate.changes import Change, Proposal
from afterwit.hosts import PROGRAMS, display_name
from afterwit.mine.records import Draft, Finding
from afterwit.redact import redact
from afterwit.reflect.decided import Decisions
from afterwit.reflect.report import Reported, State, reported
from afterwit.text import listing

_ORDER = ("recommend", "needs_evidence", "skip")


class Assessed(NamedTuple):
    """A finding and what becomes of it. It has a proposal exactly when the verdict is `recommend`."""

    finding: Finding
    proposal: Proposal | None = None
    state: State = "open"
    change: str = ""
    undone: str = ""

    def reported(self, roots: Mapping[str, str]) -> Reported:
        shown = reported(self.finding, self.proposal, roots)
        return replace(shown, state=self.state, change=self.change, undone=self.undone)


def assessed(finding: Finding, decisions: Decisions, propose: Callable[[Finding], Proposal]) -> Assessed:
    finding = replace(finding, aliases=decisions.ids(finding)[1:])
    if changes := decisions.changes_for(finding):
        if further := _for_other_hosts(finding, changes):
            if decisions.is_retired(finding):
                return _after_retirement(finding)
            with suppress(AfterwitError):
                return Assessed(replace(further, hosts=finding.hosts), propose(further))
        change = changes[-1].id
        return _skipped(finding, f"Applied as {change}. `afterwit impact` shows whether it works.", "applied", change)
    if decisions.is_on_trial(finding):
        return _skipped(finding, "Its rule is on trial. `afterwit impact` compares the halves.", "on_trial")
    if decisions.is_retired(finding):
        return _after_retirement(finding)
    try:
        proposal = propose(finding) if finding.verdict == "recommend" else None
        return Assessed(finding, proposal, undone=decisions.undone(finding))
    except AfterwitError as refusal:
        return _skipped(finding, redact(str(refusal)))


def best_first(outcomes: list[Assessed]) -> list[Assessed]:
    """Recommendations, then leads, then the skipped, each in the order given."""
    return sorted(outcomes, key=lambda one: _ORDER.index(one.finding.verdict))


def _for_other_hosts(finding: Finding, changes: list[Change]) -> Finding | None:
    """An applied lesson as a new finding, for the hosts that meet its friction and load none of its files."""
    lessons = [change.lesson for change in changes if change.lesson]
    reached = {host for lesson in lessons for host in lesson.hosts or finding.hosts}
    hosts = [host for host in finding.hosts if host in PROGRAMS and host not in reached]
    change, lesson = changes[0], lessons[0]
    draft = finding.draft
    if change.form == "rule" and not change.storage and not (draft and draft.corrections):
        text = lesson.fix.advice if lesson.fix and lesson.fix.advice in lesson.wording else lesson.wording
        draft = Draft("rule", text.removeprefix("- "), personal=lesson.scope == "global")
    if not (hosts and draft) or change.storage:
        return None
    reason = f"It is applied as {change.id}, which {listing(map(display_name, hosts))} does not load."
    return replace(finding, verdict="recommend", reason=reason, needs="", draft=draft, hosts=hosts, covered_by="")


def _after_retirement(finding: Finding) -> Assessed:
    """A retired lesson is not proposed again, but its friction stays in the report as a lead."""
    if finding.verdict == "skip" and not finding.covered_by:
        return Assessed(replace(finding, reason=f"Its lesson was retired. {finding.reason}"), None, "retired")
    reason, needs = "Its lesson was retired, and the friction is still there.", "another lesson, or a fix at its source"
    return Assessed(replace(finding, verdict="needs_evidence", reason=reason, draft=None, needs=needs), None, "retired")


def _skipped(finding: Finding, reason: str, state: State = "open", change: str = "") -> Assessed:
    return Assessed(replace(finding, verdict="skip", reason=reason, draft=None, needs=""), None, state, change)
