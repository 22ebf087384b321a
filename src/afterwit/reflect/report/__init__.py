"""The report: its records, what it says, and how that is set."""

from afterwit.reflect.report.records import (
    Lost,
    Repo,
    Report,
    Reported,
    ReportedProposal,
    Skipped,
    State,
    reported,
    reported_proposal,
)

__all__ = [
    "Lost",
    "Repo",
    "Report",
    "Reported",
    "ReportedProposal",
    "Skipped",
    "State",
    "reported",
    "reported_proposal",
]
