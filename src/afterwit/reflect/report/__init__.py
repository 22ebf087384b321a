"""The report, in the shape that `reflect --json` prints. All its text is redacted."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from afterwit.gate.changes import Proposal
from afterwit.lesson import Fix, Replay, Trigger
from afterwit.mine.records import BetterDelivery, Evidence, Finding, Scope, Scores, Verdict

State = Literal["open", "applied", "on_trial", "retired", "dismissed"]


class Skipped(Struct, frozen=True):
    """A session that could not be loaded, or that has no messages."""

    session: str
    path: str
    reason: str


class Repo(Struct, frozen=True):
    project: str
    sessions: int


class ReportedEdit(Struct, frozen=True):
    target: str
    base_hash: str
    diff: str


class ReportedProposal(Struct, frozen=True):
    id: str
    form: str
    target: str
    text: str
    diff: str
    edits: list[ReportedEdit]
    hosts: list[str]


class Lost(Struct, frozen=True):
    """What a friction cost in the sessions read, and so the most that ending it would have saved."""

    calls: int
    tokens: int
    minutes: float


class Reported(Struct, frozen=True, kw_only=True):
    """A finding, with its proposal and without the miner's workings."""

    id: str
    kind: str
    title: str
    signature: str
    verdict: Verdict
    reason: str
    sessions: int
    occurrences: int
    scope: Scope
    projects: list[str]
    confidence: float
    impact: str
    scores: Scores
    evidence: list[Evidence]
    proposal: ReportedProposal | None
    state: State = "open"
    change: str = ""  # that applied it
    undone: str = ""  # the change that once applied it, while it is open again
    chances: int
    project_keys: list[str] = []
    lost: Lost
    hosts: list[str]
    aliases: list[str] = []
    goes_with: str = ""
    needs: str = ""
    covered_by: str = ""
    trigger: Trigger | None = None
    fix: Fix | None = None
    replay: Replay | None = None
    fix_replay: Replay | None = None
    delivery: BetterDelivery | None = None
    key: str = ""


class Report(Struct, frozen=True, kw_only=True):
    run: str
    analyzed: int
    found: int
    skipped: list[Skipped] = []
    repos: list[Repo]
    findings: list[Reported]
    focus: list[str] = []
    dismissed: int = 0  # findings left out because the user dismissed them
    backtest: str = ""  # one sentence
    notes: list[str] = []  # what the reader should know of how the report was made
    notices: list[str] = []  # about hosts and transcripts that could not be read

    def with_verdict(self, verdict: Verdict) -> list[Reported]:
        return [finding for finding in self.findings if finding.verdict == verdict]


def reported(finding: Finding, proposal: Proposal | None, roots: Mapping[str, str]) -> Reported:
    """A finding in its reported form. `roots` maps each project's key to its folder, by which people know it."""
    shared = {name: getattr(finding, name) for name in Reported.__struct_fields__ if hasattr(finding, name)}
    shared |= {"projects": [roots.get(key, key) for key in finding.projects], "project_keys": finding.projects}
    lost = Lost(finding.cost.calls, finding.cost.tokens, round(finding.cost.seconds / 60, 1))
    return Reported(**shared, proposal=reported_proposal(proposal) if proposal else None, lost=lost)


def reported_proposal(proposal: Proposal) -> ReportedProposal:
    edits = [ReportedEdit(edit.target, edit.base_hash, edit.diff) for edit in proposal.edits]
    return ReportedProposal(
        proposal.id, proposal.form, proposal.target, proposal.text, proposal.diff, edits, list(proposal.hosts)
    )
