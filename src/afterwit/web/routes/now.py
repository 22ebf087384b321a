"""The opening page: what needs the person, what is new, and the ledger."""

from fastapi.responses import HTMLResponse

from afterwit.reflect import news
from afterwit.review.present import present
from afterwit.web.access import Reader
from afterwit.web.api import page_router
from afterwit.web.page import page
from afterwit.web.routes import approvals, findings, impact, timeline

MOST_SHOWN = 3  # of each list: the rest are one click away
LATEST_RUNS = 5
pages = page_router()


@pages.get("/")
def now_page(access: Reader, progress: findings.Tracker) -> HTMLResponse:
    report = findings.latest(access)
    untried = [one for one in (report.findings if report else []) if one.kind != "lesson" and not one.undone]
    leads = [one for one in untried if one.verdict == "needs_evidence" and one.state in ("open", "retired")]
    runs = timeline.list_runs(access, {}, limit=LATEST_RUNS).runs
    ledger = impact.get_impact(access)
    return page(
        access,
        "now.html",
        "Now",
        most=MOST_SHOWN,
        report=report,
        proposals=approvals.list_proposals(access, "agent", limit=MOST_SHOWN).proposals,
        steps=impact.next_steps(access),
        relapses=access.lessons.relapses() if access.principal.operates_machine else [],
        recommended=[one for one in untried if one.verdict == "recommend" and one.state == "open"],
        leads=news.met_lately(access.store, report, leads) if report else [],
        runs=[(run, present(access.store, run)) for run in runs],
        impact=ledger,
        measured=[one for one in impact.ranked(ledger) if one.verdict != "unmeasured" and one.trial != "ended"],
        asked=findings.last_asked(access),
        progress=progress,
    )
