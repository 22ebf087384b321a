"""One reflection: sessions in, a stored report and its proposals out. Every surface calls this."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from afterwit.assets import gate, proposals
from afterwit.assets.inventory import inventory_of
from afterwit.assets.records import Proposal
from afterwit.config import Settings
from afterwit.errors import AfterwitError
from afterwit.hosts.projects import project_at
from afterwit.mine.findings import find
from afterwit.mine.records import Digest, Finding
from afterwit.mine.wording import counted
from afterwit.rating.findings import weak_criteria
from afterwit.redact import redact
from afterwit.reflect import findings, wording
from afterwit.reflect.checkouts import checkouts, working_folder
from afterwit.reflect.focus import narrow
from afterwit.reflect.gather import Gathered, Selection, gather
from afterwit.reflect.placement import Placer
from afterwit.reflect.report import Repo, Report, State, reported
from afterwit.reflect.request import Request
from afterwit.store import Store, runs
from afterwit.upkeep import advice, backtest

_ORDER = ("recommend", "needs_evidence", "skip")


class _Outcome(NamedTuple):
    finding: Finding
    proposal: Proposal | None = None
    state: State = "open"
    change: str = ""


def reflect(
    store: Store, settings: Settings, request: Request, progress: Callable[[int, int], None] | None = None
) -> Report:
    """Read the sessions that the request selects, and report on them. `progress` is told (done, total)."""
    folder = working_folder(request.project)
    is_narrow = not request.all_projects and bool(request.project or not request.sources)
    selection = Selection(
        project=folder if is_narrow else None,
        last=request.last,
        since=request.since,
        hosts=request.hosts,
        paths=request.sources,
        adopt=folder if request.project and request.sources else None,
    )
    project = project_at(folder).key if is_narrow else None
    with _logged(store, project) as run:
        gathered = gather(store, selection, progress)
        here = checkouts((digest.project for digest in gathered.digests), folder)
        return _report(store, run, gathered, here, folder, request)


def reflect_on(
    store: Store, settings: Settings, digests: Sequence[Digest], project: Path | None = None, focus: Sequence[str] = ()
) -> Report:
    """Report on ready digests. They may come from other machines, so no folder that they name is looked at."""
    key = project_at(project).key if project else None
    with _logged(store, key) as run:
        gathered = Gathered(list(digests), len(digests), [], [])
        here = {key: project} if key and project else {}
        return _report(store, run, gathered, here, project or settings.home, Request(focus=tuple(focus)))


@contextmanager
def _logged(store: Store, project: str | None) -> Iterator[runs.Run]:
    gate.settle(store)
    run = runs.start(store, "reflect", project=project)
    try:
        yield run
    except KeyboardInterrupt:
        runs.complete(store, run, "cancelled", summary="Interrupted.")
        raise
    except Exception as error:
        runs.complete(store, run, "error", summary=redact(str(error) or repr(error)))
        raise


def _report(
    store: Store, run: runs.Run, gathered: Gathered, here: Mapping[str, Path], folder: Path, request: Request
) -> Report:
    digests = gathered.digests
    mined = find(digests, inventory_of(here)) + ([] if request.sources else weak_criteria(store, run.project))
    advised = {one.finding.id: one for one in advice.advise(store, digests, run.project)}
    decisions = findings.Decisions(store)
    in_focus = narrow([one.finding for one in advised.values()] + mined, digests, request.focus)
    wanted = [finding for finding in in_focus if not decisions.is_dismissed(finding)]
    placer = Placer(here, {digest.host for digest in digests})
    outcomes = [
        _Outcome(*advised[finding.id])
        if finding.id in advised
        else _settled(finding, decisions) or _placed(finding, placer)
        for finding in wanted
    ]
    outcomes.sort(key=lambda outcome: _ORDER.index(outcome.finding.verdict))
    roots = {digest.project.key: digest.project.root or digest.project.key for digest in reversed(digests)}
    counts = Counter(digest.project.key for digest in digests)
    report = Report(
        run=run.id,
        analyzed=len(digests),
        found=gathered.found,
        skipped=gathered.skipped,
        repos=[Repo(roots[key], counts[key]) for key in sorted(counts, key=lambda key: (-counts[key], key))],
        findings=[replace(reported(o.finding, o.proposal, roots), state=o.state, change=o.change) for o in outcomes],
        focus=[redact(word) for word in request.focus],
        dismissed=len(in_focus) - len(wanted),
        backtest=backtest.replay(digests, [outcome.finding for outcome in outcomes]).line,
        notes=_away(outcomes, here),
        notices=gathered.notices,
    )
    offers = [replace(outcome.proposal, run=run.id) for outcome in outcomes if outcome.proposal]
    with store.transaction():
        proposals.offer(store, offers, folder)
        findings.keep_report(store, report)
        runs.complete(store, run, "success" if offers else "no_op", summary=_summary(report))
    return report


def _settled(finding: Finding, decisions: findings.Decisions) -> _Outcome | None:
    """A finding that has been acted on is not proposed twice."""
    if change := decisions.change_for(finding):
        return _skipped(finding, f"Applied as {change}. `afterwit impact` shows whether it works.", "applied", change)
    if decisions.is_on_trial(finding):
        return _skipped(finding, "Its rule is on trial. `afterwit impact` compares the halves.", "on_trial")
    if decisions.is_retired(finding):
        return _skipped(finding, "Its lesson was tried, and did not help.", "retired")
    return None


def _placed(finding: Finding, placer: Placer) -> _Outcome:
    if finding.verdict != "recommend":
        return _Outcome(finding)
    try:
        return _Outcome(finding, placer.propose(finding))
    except AfterwitError as refusal:
        return _skipped(finding, redact(str(refusal)))


def _skipped(finding: Finding, reason: str, state: State = "open", change: str = "") -> _Outcome:
    return _Outcome(replace(finding, verdict="skip", reason=reason, draft=None, needs=""), None, state, change)


def _away(outcomes: list[_Outcome], here: Mapping[str, Path]) -> list[str]:
    """Says why a project's lesson is proposed for the user's own files."""
    placed = [finding for finding, *_ in outcomes if finding.draft and not finding.draft.personal]
    keys = {key for finding in placed if finding.scope != "global" for key in finding.projects} - here.keys()
    if not (names := sorted(wording.repo_name(key) for key in keys if key and Path(key) != Path.home())):
        return []
    return [f"No checkout of {', '.join(names)} is here, so changes go to your own files. `--project DIR` names one."]


def _summary(report: Report) -> str:
    changes = counted(len(report.with_verdict("recommend")), "change")
    return f"{changes} recommended from {counted(report.analyzed, 'session')} in {counted(len(report.repos), 'repo')}."
