"""`afterwit reflect --new`: the findings that have appeared or grown since they were last reported."""

from msgspec.structs import replace

from afterwit.reflect.decided import as_reported
from afterwit.reflect.report import Report, Reported
from afterwit.store import Store, runs
from afterwit.text import counted


def since_the_last(store: Store, report: Report) -> Report:
    new = [finding for finding in report.findings if _is_new(finding, _earlier(store, finding))]
    if not (unchanged := len(report.findings) - len(new)):
        return report
    note = f"Left out, as unchanged since the last reflection: {counted(unchanged, 'finding')}."
    return replace(report, findings=new, notes=[*report.notes, note], backtest="")


def met_lately(store: Store, report: Report, findings: list[Reported]) -> list[Reported]:
    """The findings with a quote from after the previous reflection. If there was none, all of them."""
    earlier = runs.recent(store, kind="reflect", before=report.run, limit=1)
    since = earlier[0].started_at if earlier else ""
    return [finding for finding in findings if any(seen.timestamp > since for seen in finding.evidence)]


def is_known(store: Store, finding: Reported) -> bool:
    return _earlier(store, finding) is not None


def _earlier(store: Store, finding: Reported) -> Reported | None:
    return next(filter(None, (as_reported(store, known) for known in (finding.id, *finding.aliases))), None)


def _is_new(finding: Reported, earlier: Reported | None) -> bool:
    """Whether it has grown. A newer quote counts too, since an old session may have left the window."""
    if not earlier or (finding.proposal and not earlier.proposal):
        return True
    now, then = (max((seen.timestamp for seen in one.evidence), default="") for one in (finding, earlier))
    return bool(finding.evidence) and (finding.occurrences > earlier.occurrences or now > then)
