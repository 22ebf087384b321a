"""The sentences that every rendering of a report shares."""

import re
from pathlib import Path

from afterwit.hosts.source import NO_MESSAGES
from afterwit.impact.effects import Saving
from afterwit.reflect.report import Report, Reported, ReportedProposal
from afterwit.text import counted, listing

TITLE = "Session Reflection Report"
NOTHING_FOUND = "Nothing to change: no repeated mistake has a fix that history proves."
_FORMS = {"agent": "Custom agent", "config": "Configuration"}


def head(report: Report) -> str:
    if not report.analyzed:
        return "There is nothing to analyze."
    sessions = counted(report.analyzed, "most recent session")
    return f"Analyzing {sessions} across {counted(len(report.repos), 'repo')}."


def remarks(report: Report) -> list[str]:
    """What follows the head: what was left out, and why."""
    more = f"{counted(report.found, 'session')} exist; `--last all` reads them all."
    return [
        *([more] if report.found > report.analyzed else []),
        *([f"Focus: {' '.join(report.focus)}"] if report.focus else []),
        *report.notes,
    ]


def load_errors(report: Report) -> str:
    failed = sum(skipped.reason != NO_MESSAGES for skipped in report.skipped)
    return f"{counted(failed, 'session')} skipped due to load errors" if failed else ""


def repo_name(project: str) -> str:
    """The last part of a path or remote, from any system."""
    if project.startswith("sha256:"):  # all that some hosts keep of a folder
        return f"unnamed-{project.removeprefix('sha256:')[:8]}"
    return re.split(r"[/\\]", project.rstrip("/\\"))[-1] or project or "no project"


def repo_counts(report: Report) -> list[str]:
    names = [repo_name(repo.project) for repo in report.repos]
    return [
        f"{name if names.count(name) == 1 else repo.project} ({counted(repo.sessions, 'session')})"
        for name, repo in zip(names, report.repos, strict=True)
    ]


def facts(finding: Reported, analyzed: int) -> list[str]:
    """How often and where, the proof, and the cost."""
    lost = finding.lost
    cost = (
        f"cost {minutes(lost.minutes)}"
        if lost.minutes >= 1
        else f"cost {counted(lost.calls, 'call')}" * bool(lost.calls)
    )
    goes_with = f"goes with {finding.goes_with}" if finding.goes_with[:4] not in ("", "repo") else ""
    return list(
        filter(None, [f"{share(finding, analyzed)} in {repos(finding.projects)}", proof(finding), cost, goes_with])
    )


def proof(finding: Reported) -> str:
    """As in "failed 14 of 14 times; the fix worked 31 of 32". Calls that failed for other reasons are left out."""
    counts, fix, trigger = finding.replay, finding.fix_replay, finding.trigger
    if not (counts and trigger and trigger.errors):
        is_said = finding.evidence and finding.evidence[0].role == "user"
        return f"said {counted(finding.occurrences, 'time')}" if is_said else ""
    tried = counts.failed + counts.worked
    failed = (
        f"failed {counts.failed:,} of {counted(tried, 'time')}"
        if trigger.is_foreseeable
        else f"failed {counted(tried, 'time')}"
    )
    if fix and fix.worked and trigger.paths:  # every use of a folder is no mended failure
        return f"{failed}; the right path was used {counted(fix.worked, 'time')}"
    return f"{failed}; the fix worked {fix.worked:,} of {fix.worked + fix.failed:,}" if fix and fix.worked else failed


def share(finding: Reported, analyzed: int) -> str:
    return f"{finding.sessions}/{max(analyzed, finding.sessions)} sessions"


def repos(projects: list[str]) -> str:
    names = [repo_name(project) for project in projects]
    return " and ".join(names) if 0 < len(names) <= 2 else counted(len(names), "repo")


def minutes(amount: float) -> str:
    return "under 1 min" if amount < 1 else f"{amount:.0f} min" if amount < 90 else f"{amount / 60:.1f} h"


def saving(saved: Saving) -> str:
    calls = [counted(saved.calls, "call")] if saved.calls else []  # a reminder that is spared was no call
    return listing([*calls, counted(saved.tokens, "token"), minutes(saved.minutes)])


def needs(finding: Reported) -> str:
    return f"Needs {finding.needs.rstrip('.') or 'more sessions that show it'}."


def change(proposal: ReportedProposal) -> str:
    """As in "Rule in AGENTS.md"."""
    targets = ", ".join(short_path(edit.target) for edit in proposal.edits)
    return f"{_FORMS.get(proposal.form, proposal.form.capitalize())} in {targets}"


def changed_lines(proposal: ReportedProposal) -> tuple[list[str], list[str]]:
    """The lines that its main file loses and gains. A longer asset is told by its description."""
    changed = [line for line in proposal.edits[0].diff.splitlines()[2:] if line[:1] in "+-" and line[1:].strip()]
    added = [line[1:].strip() for line in changed if line[0] == "+" and not line.startswith(("+#", "+---"))]
    removed = [line[1:].strip() for line in changed if line[0] == "-"]
    if proposal.form in ("permission", "config") and added:
        spelling = "Allow `{}` without asking." if proposal.form == "permission" else "`{}`"
        added, removed = [spelling.format(line) for line in proposal.text.splitlines()], []
    elif proposal.form == "guard":
        added, removed = ([proposal.text], []) if added else ([], [proposal.text])
    elif described := [line for line in added if line.startswith("description")]:
        added = [described[0].removeprefix("description").strip(':= "')]
    removed = [line for line in removed if line not in added]
    added = [line for line in added if f"-{line}" not in changed]
    return [line.removeprefix("- ") for line in removed], [line.removeprefix("- ") for line in added]


def short_path(path: str) -> str:
    """The path relative to the current folder or the home folder, if it lies in one of them."""
    folder, home = Path.cwd(), Path.home()
    if Path(path).is_relative_to(folder) and not home.is_relative_to(folder):
        return str(Path(path).relative_to(folder))
    return str(Path("~", Path(path).relative_to(home))) if Path(path).is_relative_to(home) else path
