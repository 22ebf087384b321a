"""What a person has said no to: dismissed findings and rejected proposals, listed and taken back."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from afterwit.errors import NotFoundError
from afterwit.gate import proposals
from afterwit.gate.changes import Proposal
from afterwit.gate.fate import as_asked
from afterwit.reflect import decided
from afterwit.reflect.decided import RETURNS_AT
from afterwit.session import timestamp
from afterwit.store import Store, encoded, events
from afterwit.store import finding_rows as rows


class Declined(msgspec.Struct, frozen=True):
    id: str
    state: Literal["dismissed", "rejected"]
    title: str
    time: str  # of the dismissal, or of the rejected proposal
    returns_at: int | None = None  # the sessions that must show a finding for it to come back by itself
    findings: tuple[str, ...] = ()  # every id that is held back
    proposals: tuple[str, ...] = ()  # those that were rejected, newest first
    storage: str = ""
    projects: tuple[str, ...] = ()


def every(store: Store) -> list[Declined]:
    """Dismissed findings and rejected proposals, newest first. A finding includes the proposals rejected with it."""
    rejected, times = proposals.rejected(store), rows.dismissed_at(store)
    found: dict[str, Declined] = {}
    for known, sessions in rows.dismissals(store).items():
        one = Declined(known, "dismissed", "A finding whose record was pruned", timestamp(times[known]))
        names: tuple[str, ...] = (known,)
        if finding := decided.as_reported(store, known):
            if finding.sessions >= RETURNS_AT * sessions:
                continue
            names = (finding.id, *finding.aliases)
            one = replace(one, id=finding.id, title=finding.title, projects=tuple(finding.project_keys))
        own = tuple(proposal.id for proposal in rejected if not set(names).isdisjoint(proposal.findings))
        found[one.id] = replace(one, returns_at=RETURNS_AT * sessions, findings=names, proposals=own)
    alone = [_rejection(proposal) for proposal in rejected if times.keys().isdisjoint(proposal.findings)]
    return sorted([*found.values(), *alone], key=lambda one: one.time, reverse=True)


def get(store: Store, wanted: str) -> Declined:
    """One of them, by the id of a finding or of a proposal."""
    if found := next((one for one in every(store) if wanted in (*one.findings, *one.proposals)), None):
        return found
    raise NotFoundError(f"{wanted} is neither dismissed nor rejected. `afterwit dismiss --list` shows what is.")


def reopen(store: Store, wanted: str) -> Declined:
    """Takes the decision back: the finding is reported again, and its newest proposal waits again."""
    with store.transaction(lock="proposals"):
        declined = get(store, wanted)
        for older in declined.proposals[1:]:
            proposals.mark(store, older, "replaced")
        for newest in declined.proposals[:1]:
            proposals.reopen(store, proposals.get(store, newest))
        for finding in declined.findings:
            rows.undismiss(store, finding)
        if declined.state == "dismissed":
            _report_again(store, declined.id)
            events.publish(store, "finding_marked", {"id": declined.id, "dismissed": False})
    return declined


def _report_again(store: Store, finding_id: str) -> None:
    """Puts it back in the latest report, if that was made while it was dismissed."""
    report = decided.latest_report(store)
    if report and rows.record(store, finding_id) and all(one.id != finding_id for one in report.findings):
        findings, dismissed = [decided.get(store, finding_id), *report.findings], max(0, report.dismissed - 1)
        rows.save_report(store, encoded(replace(report, findings=findings, dismissed=dismissed)))


def _rejection(proposal: Proposal) -> Declined:
    return Declined(
        *(proposal.id, "rejected", as_asked(proposal.title, proposal.storage), timestamp(proposal.created)),
        findings=proposal.findings,
        proposals=(proposal.id,),
        storage=proposal.storage,
        projects=(proposal.project,),
    )
