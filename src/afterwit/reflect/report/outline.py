"""What a report and a finding say, and in what order, before it is set as text or Markdown."""

from typing import Literal

from msgspec import Struct

from afterwit.reflect.report import Report, Reported, ReportedProposal, wording
from afterwit.text import counted

# These keep a report within two screens. `--full` lifts them, and `show ID` has the rest.
REPOS = 10
RECOMMENDED = 8
LEADS = 4
SKIPPED = 2
_WORDING_LINES = 2
_EXPLAINED = ("lesson", "prompt_cost")

Kind = Literal["title", "heading", "text", "item", "fact", "quote", "added", "removed", "diff", "aside", "gap"]


class Line(Struct, frozen=True):
    kind: Kind
    text: str = ""
    mark: str = ""  # an item's number or bullet
    id: str = ""
    share: str = ""  # N/M sessions


GAP = Line("gap")


def of_report(report: Report, *, full: bool = False) -> list[Line]:
    recommended = report.with_verdict("recommend")
    lines = [Line("title", wording.TITLE), Line("text", wording.head(report))]
    lines += [Line("aside", remark) for remark in wording.remarks(report)]
    if report.repos:
        repos = wording.repo_counts(report)
        if not full and len(repos) > REPOS:
            repos[REPOS:] = [f"and {len(repos) - REPOS} more"]
        lines.append(Line("text", f"Repos analyzed: {', '.join(repos)}"))
    if recommended:
        lines += _section("Recommended changes", _recommended(recommended, full, report.analyzed))
    elif report.analyzed:
        lines += [GAP, Line("text", wording.NOTHING_FOUND)]
    lines += _section("Leads", _leads(report, full))
    lines += _section("Skipped", _skipped(report, full))
    ending = [Line("text", text) for text in (report.backtest, wording.load_errors(report), _next(report)) if text]
    return [*lines, GAP, *ending] if ending else lines


def of_finding(finding: Reported, episodes: list[Line]) -> list[Line]:
    """The lines of `afterwit show`. If there are `episodes`, they take the place of the quotes."""
    verdict = {"recommend": "Recommended", "skip": "Skipped", "needs_evidence": "A lead"}[finding.verdict]
    state = "" if finding.state == "open" else f" ({finding.state.replace('_', ' ')})"
    lost = finding.lost
    facts = [
        f"{counted(finding.occurrences, 'time')} in {finding.sessions}/{max(finding.chances, finding.sessions)} "
        f"sessions that had the chance, in {', '.join(finding.projects) or 'no project'}",
        *([f"Replay: {proof}"] if finding.replay and (proof := wording.proof(finding)) else []),
        f"{finding.scope} scope · confidence {finding.confidence:.2f} · {finding.impact} impact",
        f"Lost: {counted(lost.calls, 'call')}, {lost.tokens:,} tokens, " + wording.minutes(lost.minutes),
        *([f"Goes with: {finding.goes_with}"] if finding.goes_with else []),
        *([f"Covered by: {wording.short_path(finding.covered_by)}"] if finding.covered_by else []),
        *([wording.needs(finding)] if finding.verdict == "needs_evidence" else []),
    ]
    lines = [Line("title", finding.title, id=finding.id), Line("text", f"{verdict}{state}. {finding.reason}"), GAP]
    lines += [*(Line("fact", fact) for fact in facts), *_undone(finding)]
    evidence = [
        line
        for seen in finding.evidence
        for line in (Line("item", f"{seen.role}, {seen.timestamp}", "-", seen.session), Line("quote", seen.quote))
    ]
    lines += episodes or _section("Evidence", evidence)
    lines += [GAP, *advice] if (advice := _delivery(finding)) else []
    if proposal := finding.proposal:
        lines += [GAP, Line("heading", wording.change(proposal), id=proposal.id), Line("diff", proposal.diff)]
        if finding.state == "open":
            lines += [GAP, Line("text", f"Next: `afterwit apply {finding.id}`, or `afterwit dismiss {finding.id}`.")]
    return lines


def _section(heading: str, lines: list[Line]) -> list[Line]:
    return [GAP, Line("heading", heading), *lines] if lines else []


def _recommended(findings: list[Reported], full: bool, analyzed: int) -> list[Line]:
    lines = []
    shown = findings if full else findings[:RECOMMENDED]
    for number, finding in enumerate(shown, 1):
        lines.append(Line("item", finding.title, f"{number}.", finding.id))
        lines += [Line("fact", " · ".join(wording.facts(finding, analyzed))), *_undone(finding)]
        # Most titles quote their evidence already.
        lines += [Line("quote", seen.quote) for seen in finding.evidence[:1] if seen.quote[:30] not in finding.title]
        if proposal := finding.proposal:
            # A new line explains itself. A change to what is there does not.
            lines += [Line("fact", finding.reason)] if finding.covered_by or finding.kind in _EXPLAINED else []
            lines += [Line("fact", f"{wording.change(proposal)}:"), *_wording(proposal), *_delivery(finding)]
    return lines + _more(len(findings) - len(shown))


def _undone(finding: Reported) -> list[Line]:
    return [Line("fact", f"Not new: you applied it as {finding.undone}, and undid it.")] if finding.undone else []


def _delivery(finding: Reported) -> list[Line]:
    is_taken = finding.proposal and finding.proposal.form == "guard"
    if not (advice := finding.delivery) or finding.state != "open" or is_taken:
        return []
    what = "a guard" if advice.form == "guard" else "a rule for some paths"
    return [Line("fact", f"Better as {what} (`apply {finding.id} --{advice.form}`): {advice.reason}.")]


def _wording(proposal: ReportedProposal) -> list[Line]:
    removed, added = (lines[:_WORDING_LINES] for lines in wording.changed_lines(proposal))
    return [*(Line("removed", line) for line in removed), *(Line("added", line) for line in added)]


def _skipped(report: Report, full: bool) -> list[Line]:
    findings = report.with_verdict("skip")
    undecided = sorted((found for found in findings if found.state == "open"), key=lambda found: not found.delivery)
    firsts = {finding.reason: finding.id for finding in reversed(undecided)}
    shown = findings if full else [finding for finding in undecided if firsts[finding.reason] == finding.id][:SKIPPED]
    lines = [
        line
        for found in shown
        for line in (_item(found, report.analyzed), Line("fact", found.reason), *_delivery(found))
    ]
    settled = {
        "already applied": sum(finding.state == "applied" for finding in findings),
        "on trial": sum(finding.state == "on_trial" for finding in findings),
        "retired": sum(finding.state == "retired" for finding in findings),
    }
    counts = {**({} if full else settled), "dismissed": report.dismissed}
    if said := ", ".join(f"{number} {what}" for what, number in counts.items() if number):
        lines.append(Line("item", f"{said}: not proposed again", "-"))
    return lines + _more(len(undecided) - len(shown))


def _leads(report: Report, full: bool) -> list[Line]:
    findings = report.with_verdict("needs_evidence")
    shown = findings if full else findings[:LEADS]
    lines = [
        line
        for one in shown
        for line in (_item(one, report.analyzed), Line("fact", wording.needs(one)), *_delivery(one))
    ]
    return lines + _more(len(findings) - len(shown))


def _item(finding: Reported, analyzed: int) -> Line:
    return Line("item", finding.title, "-", finding.id, wording.share(finding, analyzed))


def _more(number: int) -> list[Line]:
    return [Line("aside", f"And {number} more: `--full` lists them.")] if number > 0 else []


def _next(report: Report) -> str:
    if recommended := len(report.with_verdict("recommend")):
        changes = counted(recommended, "change")
        return f"Next: `afterwit apply` to review {changes}, `afterwit show ID` for evidence, `afterwit dismiss ID`."
    if report.with_verdict("needs_evidence"):
        return "Next: `afterwit show ID` for a lead's episodes, or `/reflect` in your agent to finish it."
    return "`afterwit show ID` has the evidence." if report.findings else ""
