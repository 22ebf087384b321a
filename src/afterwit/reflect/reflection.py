"""One reflection: sessions in, a stored report and its proposals out. Every surface calls this."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from afterwit.config import Settings
from afterwit.errors import NotFoundError
from afterwit.gate import journal, proposals
from afterwit.gate.asset import Asset
from afterwit.gate.changes import Proposal
from afterwit.hosts.projects import project_at
from afterwit.mine.records import Finding
from afterwit.redact import redact
from afterwit.reflect import decided, news
from afterwit.reflect.assessing import assess, this_machine
from afterwit.reflect.checkouts import checkouts, working_folder
from afterwit.reflect.gather import Gathered, Progress, Recalled, Selection, gather, recall
from afterwit.reflect.outcomes import Assessed, best_first
from afterwit.reflect.queries import selection_of
from afterwit.reflect.report import Repo, Report, wording
from afterwit.reflect.request import Request
from afterwit.session import Tokens
from afterwit.store import Store, runs
from afterwit.text import counted

if TYPE_CHECKING:
    from afterwit.reflect.model_pass.improving import Estimate

Announce = Callable[["Estimate"], None]
_BROKEN = "This report is not whole: afterwit's `{}` detector failed. Set AFTERWIT_DEBUG=1 to see where."
_NO_SESSIONS_HERE = "No session of this project was found. `--sessions` reads those of every project."


class _Reflection(Struct):
    store: Store
    settings: Settings
    request: Request
    run: runs.Run
    folder: Path  # where `apply` finds the proposals
    digests: Recalled
    checkouts: dict[str, Path]
    announce: Announce | None = None
    tokens: Tokens = Tokens()
    notes: list[str] = []
    shrinkings: dict[str, Proposal] = {}  # by finding


def reflect(
    store: Store,
    settings: Settings,
    request: Request,
    progress: Progress | None = None,
    announce: Announce | None = None,
) -> Report:
    """Report on the sessions that the request selects.

    `progress` is told (done, total) as they are read, and `announce` what a model will cost, before it is asked.
    """
    folder = working_folder(request.project)
    selection = selection_of(request, folder)
    is_narrow = selection.project is not None
    with _logged(store, project_at(folder).key if is_narrow else None) as run:
        digests = _one(store, selection, request.session) if request.session else recall(store, selection, progress)
        here = checkouts((one.project for one in digests.overview.sessions), folder)
        this = _Reflection(store, settings, request, run, folder, digests, here, announce)
        if is_narrow and not (digests.overview.sessions or digests.overview.notices):
            this.notes.append(_NO_SESSIONS_HERE)
        return _report(this)


def _one(store: Store, selection: Selection, name: str) -> Recalled:
    from afterwit.reflect.gather.single import digest_of

    if not selection.paths:
        return Recalled.of(Gathered([digest_of(store, name)], 1, [], []))
    read = gather(store, replace(selection, last=None)).digests
    named = [one for one in read if one.session == name] or [one for one in read if one.session.startswith(name)]
    if len({digest.session for digest in named}) != 1:
        raise NotFoundError(f"{name} names {counted(len(named), 'session')} there. `afterwit sessions` lists them.")
    return Recalled.of(Gathered(named[:1], 1, [], []))


@contextmanager
def _logged(store: Store, project: str | None) -> Iterator[runs.Run]:
    if journal.unfinished(store):
        from afterwit.gate import gate
        from afterwit.skills import keeper

        gate.settle(store, keeper)
    run = runs.start(store, "reflect", project=project)
    try:
        yield run
    except KeyboardInterrupt:
        runs.complete(store, run, "cancelled", summary="Interrupted.")
        raise
    except Exception as error:
        runs.complete(store, run, "error", summary=redact(str(error) or repr(error)))
        raise


def _report(this: _Reflection) -> Report:
    store, digests, read = this.store, this.digests, this.digests.overview
    focus, refine = this.request.focus, partial(_refined, this)
    here = this_machine(store, this.settings, digests, this.checkouts)
    placed = here.propose
    here = here._replace(propose=lambda finding: this.shrinkings.get(finding.id) or placed(finding))
    outcomes, dismissed, mining = assess(store, digests, here, this.run.project, focus=focus, refine=refine)
    drafted = {one.topic: one for one in proposals.waiting(store, origin="agent") if not (one.run or one.storage)}
    outcomes = best_first([_with_draft(one, drafted.get(one.finding.id)) for one in outcomes])
    roots = {one.project.key: one.project.root or one.project.key for one in reversed(read.sessions)}
    counts = Counter(one.project.key for one in read.sessions)
    report = Report(
        run=this.run.id,
        analyzed=len(read.sessions),
        found=read.found,
        skipped=read.skipped,
        repos=[Repo(roots[key], counts[key]) for key in sorted(counts, key=lambda key: (-counts[key], key))],
        findings=[one.reported(roots) for one in outcomes],
        focus=[redact(word) for word in this.request.focus],
        dismissed=dismissed,
        backtest=mining.backtest([one.finding for one in outcomes if one.proposal]),
        notes=[*this.notes, *_away(outcomes, this.checkouts), *map(_BROKEN.format, mining.broken)],
        notices=read.notices,
    )
    changes = [one.proposal for one in outcomes if one.proposal]
    offers = [replace(one, run=this.run.id) for one in changes if one not in drafted.values()]
    summary = f"{counted(len(changes), 'change')} recommended from {counted(report.analyzed, 'session')}."
    shown = news.since_the_last(store, report) if this.request.only_new else report
    with store.transaction():
        if offers or not this.request.session:  # a look at one session leaves what waits
            proposals.offer(store, offers, this.folder)
        if this.request.session:  # what was known from many sessions is not forgotten for one
            decided.keep(store, [one for one in report.findings if one.proposal or not news.is_known(store, one)])
        else:
            decided.keep_report(store, report)
        runs.complete(store, this.run, "success" if changes else "no_op", summary=summary, tokens=this.tokens)
    return shown


def _with_draft(outcome: Assessed, draft: Proposal | None) -> Assessed:
    """Puts a waiting draft from `propose --finding` in the place of afterwit's own."""
    if not draft or outcome.state != "open":
        return outcome
    return Assessed(replace(outcome.finding, verdict="recommend", reason=draft.reason, needs=""), draft)


def _refined(this: _Reflection, found: list[Finding], assets: Sequence[Asset]) -> list[Finding]:
    """The findings, with those added by a model, by the refine loop's ratings and by the cost of the prompt."""
    store, request, digests = this.store, this.request, this.digests
    if request.model or request.base_url:
        from afterwit.reflect.model_pass.improving import improve

        better = improve(store, this.settings, request.model, request.base_url, digests, found, assets, this.announce)
        found, this.tokens = better.findings, better.tokens
        this.notes += better.notes
    if not request.sources and runs.recent(store, kind="refine", limit=1):
        from afterwit.rating.weak_spots import weak_criteria

        found += weak_criteria(store, this.run.project)
    if not request.session and any(asset.form == "rule" and asset.level == "project" for asset in assets):
        from afterwit.reflect.shrinking import shrinkings

        costs = shrinkings(assets, digests, this.checkouts)
        this.shrinkings = {finding.id: proposal for finding, proposal in costs if proposal}
        large = [one.finding for one in costs if one.finding.impact == "high"]
        found = [*large, *found, *(one.finding for one in costs if one.finding not in large)]
    return found


def _away(outcomes: list[Assessed], here: dict[str, Path]) -> list[str]:
    """Says why a project's lesson is proposed for the user's own files."""
    in_files = (one.finding for one in outcomes if not (one.proposal and one.proposal.storage))
    placed = [finding for finding in in_files if finding.draft and not finding.draft.personal]
    keys = {key for finding in placed if finding.scope != "global" for key in finding.projects} - here.keys()
    if not (away := sorted(key for key in keys if key and Path(key) != Path.home())):
        return []
    return [f"No checkout of {wording.repos(away)} is here: changes go to your own files. `--project DIR` names one."]
