"""Reflection, and what it found."""

from contextlib import suppress
from typing import Annotated

import msgspec
from fastapi import Depends, Path, Request
from fastapi.responses import HTMLResponse
from msgspec import Meta, Struct

from afterwit.errors import AfterwitError, ConflictError, NotFoundError
from afterwit.gate import proposals
from afterwit.impact import trials
from afterwit.impact.skill_uses import count_uses
from afterwit.mine.records import Verdict
from afterwit.redact import redact
from afterwit.reflect import decided, lessons, queries, redelivery, reflection, request, surroundings
from afterwit.reflect.report import Report, Reported
from afterwit.search.episodes import ShownEpisode
from afterwit.store import encoded, memos
from afterwit.web.access import Access, Operator, Reader, Writer
from afterwit.web.api import Body, Limit, Offset, json_router, page_router, window
from afterwit.web.page import page, require_entries
from afterwit.web.progress import Progress
from afterwit.web.routes.changes import Done

PAGE_SIZE = 20  # each comes with its diff
_LAST_ASKED = "the portal's last reflection"  # a memo, from which its form is filled in
pages, api = page_router(), json_router("findings", changes_context=True)


async def _progress(request: Request) -> Progress:
    progress: Progress = request.app.state.progress
    return progress


Tracker = Annotated[Progress, Depends(_progress)]


class Reflection(Body, frozen=True):
    """Of the project that the server was started in, or of all. A `last` of null reads every session."""

    all_projects: bool = False
    last: Annotated[int, Meta(ge=1, le=10**9)] | None = request.DEFAULT_LAST
    focus: str = ""


class FindingPage(Struct):
    findings: list[Reported]
    next: int | None  # the `offset` of the next page


class Episodes(Struct):
    episodes: list[ShownEpisode]


@api.post("/reflect")
def reflect(access: Operator, body: Reflection, progress: Tracker) -> Report:
    """Answers when it is done; `reflection_progress` events come meanwhile. No model is called."""
    wanted = request.Request(
        focus=tuple(body.focus.split()), all_projects=body.all_projects, last=body.last, project=access.project
    )
    with progress.tracking(access.store) as tell:
        report = reflection.reflect(access.store, access.settings, wanted, tell)
    asked = msgspec.structs.replace(body, focus=redact(body.focus))
    memos.save_memo(access.store, _LAST_ASKED, "", encoded(asked))
    count_uses(access.store)  # for the skills' pages, which would take too long to do it
    return report


@api.get("/findings")
def list_findings(
    access: Reader, verdict: Verdict | None = None, offset: Offset = 0, limit: Limit = PAGE_SIZE
) -> FindingPage:
    """Those of the latest reflection, best first."""
    return _paged(latest(access), verdict, offset, limit)


@api.get("/findings/{id}")
def get_finding(access: Reader, id: str) -> Reported:
    finding = decided.get(access.store, id)
    if not access.principal.sees_finding(finding.project_keys):
        raise NotFoundError(f"There is no finding {id}. `afterwit reflect` lists them.")
    return finding


@api.get("/findings/{id}/evidence/{number}")
def get_evidence(access: Operator, id: str, number: Annotated[int, Path(ge=0)]) -> surroundings.Surroundings:
    """The turns around one quote, counted from 0. They are read from the transcript, if it is still there."""
    evidence = get_finding(access, id).evidence
    if number >= len(evidence):
        raise NotFoundError(f"{id} has {len(evidence)} quotes, counted from 0.")
    return surroundings.of(access.store, evidence[number])


@api.get("/findings/{id}/episodes")
def get_episodes(access: Operator, id: str) -> Episodes:
    """What happened round it in a few sessions. Those that show what worked come first."""
    return Episodes(episodes_for(access, get_finding(access, id)))


@api.post("/findings/{id}/redeliver")
def redeliver_finding(access: Operator, id: str) -> Done:
    """Applies its lesson in the `delivery` that is advised: as a guard, or as a rule for some paths."""
    return Done.on_this_machine(access, redelivery.apply_offered(access.store, get_finding(access, id)))


@api.post("/findings/{id}/try")
def try_finding(access: Operator, id: str) -> Done:
    """Writes nothing: a random half of the new sessions is given its rule."""
    finding = get_finding(access, id)
    if finding.state != "open" or not finding.proposal:
        raise ConflictError(f"{id} has no proposal that waits, so no trial was started.")
    trials.start(access.store, proposals.get(access.store, finding.proposal.id))
    return Done(lessons.ON_TRIAL)


@api.post("/findings/{id}/dismiss")
def dismiss_finding(access: Writer, id: str) -> Reported:
    """It stays away until its evidence has doubled."""
    decided.dismiss(access.store, get_finding(access, id).id)
    return get_finding(access, id)


@pages.get("/findings")
def findings_page(
    access: Reader, progress: Tracker, verdict: Verdict = "recommend", offset: Offset = 0
) -> HTMLResponse:
    report = latest(access)
    listed = _paged(report, verdict, offset, PAGE_SIZE)
    require_entries(listed.findings, offset, listed.next)
    return page(
        access,
        "findings/list.html",
        "Findings",
        report=report,
        listed=listed,
        asked=last_asked(access),
        verdict=verdict,
        offset=offset,
        progress=progress,
        here=str(access.project),
    )


@pages.get("/findings/{id}")
def finding_page(access: Reader, id: str) -> HTMLResponse:
    finding, other, can_try = get_finding(access, id), None, False
    if access.principal.operates_machine:
        with suppress(AfterwitError):
            other = redelivery.offered(access.store, finding)
        with suppress(AfterwitError):
            can_try = bool(finding.proposal and trials.check(proposals.get(access.store, finding.proposal.id)))
    return page(
        access,
        "findings/finding.html",
        "Findings",
        finding=finding,
        analyzed=report.analyzed if (report := latest(access)) else 0,
        other=other,
        can_try=can_try,
        episodes=episodes_for(access, finding),
    )


@pages.get("/findings/{id}/evidence/{number}")
def evidence_page(access: Operator, id: str, number: Annotated[int, Path(ge=0)]) -> HTMLResponse:
    return page(access, "findings/evidence.html", "Findings", around=get_evidence(access, id, number), id=id)


def episodes_for(access: Access, finding: Reported) -> list[ShownEpisode]:
    return queries.episodes_of(access.store, finding) if access.principal.operates_machine else []


def last_asked(access: Access) -> Reflection:
    asked = memos.memo(access.store, _LAST_ASKED, "")
    return msgspec.json.decode(asked, type=Reflection) if asked else Reflection(all_projects=True)


def latest(access: Access) -> Report | None:
    if (report := decided.latest_report(access.store)) is None:
        return None
    report = lessons.without_overtaken(access.store, report)
    if access.principal.projects is None:
        return report
    seen = [finding for finding in report.findings if access.principal.sees_finding(finding.project_keys)]
    return Report(run=report.run, analyzed=0, found=0, repos=[], findings=seen)


def _paged(report: Report | None, verdict: Verdict | None, offset: int, limit: int) -> FindingPage:
    found = [finding for finding in (report.findings if report else []) if verdict in (None, finding.verdict)]
    return FindingPage(*window(found, offset, limit))
