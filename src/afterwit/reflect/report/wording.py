"""The sentences that every rendering of a report shares."""

import re
from pathlib import Path

from afterwit.hosts.source import NO_MESSAGES
from afterwit.mine.wording import counted
from afterwit.reflect.report import Report, Reported, ReportedProposal

TITLE = "Session Reflection Report"
NOTHING_FOUND = "No strong repeated workflow found. I would not add or change any reusable assets yet."
_FORMS = {"agent": "Custom agent", "config": "Configuration"}


def head(report: Report) -> str:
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
    """How often, where, how sure and how costly."""
    return [
        f"{share(finding, analyzed)} in {repos(finding.projects)}",
        f"{finding.scope} scope",
        f"confidence {finding.confidence:.2f}",
        f"{finding.impact} impact",
        f"est. time saved {minutes(finding.lost.minutes)}",
        *([f"goes with {finding.goes_with}"] if finding.goes_with and not finding.goes_with.startswith("repo") else []),
    ]


def share(finding: Reported, analyzed: int) -> str:
    return f"{finding.sessions}/{max(analyzed, finding.sessions)} sessions"


def repos(projects: list[str]) -> str:
    names = [repo_name(project) for project in projects]
    return " and ".join(names) if 0 < len(names) <= 2 else counted(len(names), "repo")


def minutes(amount: float) -> str:
    return "under 1 min" if amount < 1 else f"{amount:.0f} min" if amount < 90 else f"{amount / 60:.1f} h"


def current_scope(finding: Reported) -> str:
    return f"Current scope: {counted(finding.sessions, 'session')} in {repos(finding.projects)}"


def required_scope(finding: Reported) -> str:
    return f"Required scope: {finding.needs.rstrip('.') or 'more sessions that show it'}"


def change(proposal: ReportedProposal) -> str:
    """As in "Rule in AGENTS.md"."""
    targets = ", ".join(short_path(edit.target) for edit in proposal.edits)
    return f"{_FORMS.get(proposal.form, proposal.form.capitalize())} in {targets}"


def short_path(path: str) -> str:
    """From the current folder or the home folder, if it lies in one of them."""
    folder, home = Path.cwd(), Path.home()
    if Path(path).is_relative_to(folder) and not home.is_relative_to(folder):
        return str(Path(path).relative_to(folder))
    return str(Path("~", Path(path).relative_to(home))) if Path(path).is_relative_to(home) else path
