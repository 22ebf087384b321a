"""The tools for findings, their evidence, drafts and runs."""

from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from afterwit.errors import NotFoundError
from afterwit.gate.changes import Change, Proposal
from afterwit.mcp.tool import Access, Tool
from afterwit.mine.records import Digest, Verdict
from afterwit.reflect import decided
from afterwit.reflect.brief import brief
from afterwit.reflect.checkouts import working_folder
from afterwit.reflect.propose import Submission, propose
from afterwit.reflect.reflection import reflect
from afterwit.reflect.report import Report, Reported
from afterwit.reflect.request import DEFAULT_LAST, Request
from afterwit.reflect.show import look_up, record_of
from afterwit.store import runs

MAX_FINDINGS = 20  # a result goes into the model's context, and the best come first
MAX_RUNS = 50
Kind = Literal["finding", "proposal", "change", "run", "session"]
_KINDS: dict[type, Kind] = dict(zip((Reported, Proposal, Change, runs.Run, Digest), get_args(Kind), strict=True))


class Reflect(Struct):
    """Find what keeps going wrong in recent sessions, each with its smallest fix. Applies nothing."""

    focus: Annotated[str, Meta(description="Words that narrow it to one area of work.")] = ""
    all_projects: bool = False
    last: Annotated[int, Meta(ge=0, description="How many sessions to read; 0 for all.")] = DEFAULT_LAST
    session: Annotated[str, Meta(description="The id of the one session to look at.")] = ""
    new: Annotated[bool, Meta(description="Only what has appeared or grown.")] = False
    brief: Annotated[bool, Meta(description="As a text, with the evidence to finish each lead.")] = False


class FindingLine(Struct):
    id: str
    title: str
    verdict: Verdict
    reason: str
    sessions: int
    form: str = ""
    target: str = ""
    text: str = ""


class Reflection(Struct):
    analyzed: int
    findings: list[FindingLine]
    left_out: int
    next: str
    brief: str = ""


class Show(Struct):
    """Show a finding's episodes and diff, or a proposal, change, run or session."""

    id: str


class Shown(Struct):
    kind: Kind
    record: dict[str, Any]


class Proposed(Struct):
    id: str
    target: str
    diff: str
    next: str
    reason: str
    notes: list[str]


class Dismiss(Struct):
    """Keep a finding that is wrong away until its evidence has doubled. The user can take that back."""

    id: str


class Dismissed(Struct):
    id: str
    title: str


class ListRuns(Struct):
    """List recent reflections, reviews and curation passes, newest first."""

    kind: Literal["all", runs.Kind] = "all"
    limit: Annotated[int, Meta(ge=1, le=MAX_RUNS)] = 10


class RunLine(Struct):
    id: str
    kind: runs.Kind
    status: runs.Status
    trigger: runs.Trigger
    started_at: str
    summary: str
    affected_skills: list[str]


class Runs(Struct):
    runs: list[RunLine]


def _reflect(access: Access, call: Reflect) -> Reflection:
    report = _report(access, call)
    if report and call.brief and access.is_local:
        text = brief(access.store, report, working_folder(access.client.folder))
        return Reflection(report.analyzed, [], 0, "Check, finish or dismiss each, then ask the user.", text)
    visible = [found for found in report.findings if _sees(access, found)] if report else []
    repos = report.repos if report else []
    shown = [_line(found) for found in visible[:MAX_FINDINGS]]
    has_fixes = any(found.form for found in shown)
    step = "Ask the user, then run `afterwit apply ID... --yes` for those they accept." if has_fixes else ""
    sees = access.client.principal.sees_project
    analyzed = report.analyzed if report and sees(None) else sum(one.sessions for one in repos if sees(one.project))
    return Reflection(analyzed, shown, len(visible) - len(shown), step)


def _report(access: Access, call: Reflect) -> Report | None:
    """A client on another machine gets the team's latest report, and never this machine's transcripts."""
    focus = tuple(call.focus.split())
    if access.is_local:
        request = Request(
            focus=focus,
            all_projects=call.all_projects,
            last=call.last or None,
            project=access.client.folder,
            session=call.session,
            only_new=call.new,
        )
        return reflect(access.store, access.settings, request)
    if call.session or call.new:
        access.require_local("Reflecting on one session, or on what is new,")
    if (report := decided.latest_report(access.store)) and focus:
        named = [one for one in report.findings if any(word.casefold() in one.title.casefold() for word in focus)]
        return msgspec.structs.replace(report, findings=named)
    return report


def _line(finding: Reported) -> FindingLine:
    fix = (finding.proposal.form, finding.proposal.target, finding.proposal.text) if finding.proposal else ()
    return FindingLine(finding.id, finding.title, finding.verdict, finding.reason, finding.sessions, *fix)


def _show(access: Access, call: Show) -> Shown:
    if call.id[:2] not in ("f_", "p_", "c_", "r_"):
        access.require_local("Showing a session")
    found = look_up(access.store, call.id)
    if not (isinstance(found, Digest) or _sees(access, found)):
        raise NotFoundError(f"There is no {call.id} within your token's reach.")
    record = record_of(access.store, found, working_folder(access.client.folder) if access.is_local else None)
    record.pop("edits", None)  # a proposal's, which repeat its diff
    return Shown(_KINDS[type(found)], record)


def _propose(access: Access, call: Submission) -> Proposed:
    access.require_local("Checking quotes")
    found, notes = propose(access.store, call, Request(project=access.client.folder))
    assert found.proposal
    step = f"Ask the user. If they accept, run `afterwit apply {found.proposal.id} --yes`."
    return Proposed(found.proposal.id, found.proposal.target, found.proposal.diff, step, found.reason, notes)


def _dismiss(access: Access, call: Dismiss) -> Dismissed:
    access.require_local("Dismissing a finding")
    found = decided.dismiss(access.store, decided.get(access.store, call.id).id)
    return Dismissed(found.id, found.title)


def _list_runs(access: Access, call: ListRuns) -> Runs:
    is_limited = access.client.principal.projects is not None
    recent = runs.recent(
        access.store,
        limit=call.limit,
        kind=None if call.kind == "all" else call.kind,
        project=access.client.conversation.project if is_limited else None,
    )
    return Runs([msgspec.convert(run, RunLine, from_attributes=True) for run in recent if _sees(access, run)])


def _sees(access: Access, record: Reported | Proposal | Change | runs.Run) -> bool:
    principal = access.client.principal
    if isinstance(record, Reported):
        return principal.sees_finding(record.project_keys)
    if isinstance(record, runs.Run):
        # A review's record quotes its conversation, and one user's notes never reach another.
        is_own = access.is_local or record.details.get("user") in (None, access.client.conversation.user)
        return is_own and access.reach.sees(record)
    if record.form == "memory" and not access.is_local:
        return False
    return access.reach.sees(record)


TOOLS = (
    Tool("reflect", Reflect, Reflection, _reflect, "reads"),
    Tool("show", Show, Shown, _show, "reads"),
    Tool("propose", Submission, Proposed, _propose, "adds"),
    Tool("dismiss", Dismiss, Dismissed, _dismiss, "changes"),
    Tool("list_runs", ListRuns, Runs, _list_runs, "reads"),
)
