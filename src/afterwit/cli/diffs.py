"""Prints proposals and changes with their diffs, and what came of a write."""

import argparse
from typing import TextIO

from afterwit.cli.terminal import Style, conclude, say
from afterwit.gate import targets
from afterwit.gate.changes import Change, Proposal, WriteResult
from afterwit.gate.fate import as_asked
from afterwit.session import timestamp

_STYLES: dict[str, Style] = {"+++": "bold", "---": "bold", "@@": "cyan", "+": "green", "-": "red"}


def show_diff(diff: str, file: TextIO | None = None) -> None:
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        say(line, next((style for mark, style in _STYLES.items() if line.startswith(mark)), "plain"), file=file)


def show_proposal(proposal: Proposal, file: TextIO | None = None, *, with_state: bool = False) -> None:
    say(as_asked(proposal.title, proposal.storage), "bold", file=file)
    by = f"proposed by {proposal.agent or 'an agent'}" if proposal.origin == "agent" else ""
    state = proposal.state if with_state or proposal.state != "waiting" else ""  # `apply` is about to end the wait
    say(" · ".join(filter(None, (proposal.id, proposal.form, state, by))), "dim", file=file)
    if proposal.reason:
        say(proposal.reason, file=file)
    for edit in proposal.edits:
        if (real := targets.real(edit.target)) != edit.target:
            say(f"{edit.target} is a link: the file written is {real}", "yellow", file=file)
        show_diff(edit.diff, file)


def show_change(change: Change) -> None:
    say(change.title, "bold")
    by = f"by {change.agent or 'an agent'}" if change.origin == "agent" else f"by {change.actor}"
    approved = f"approved by {change.actor}" if change.approved else ""
    undone = f"undone by {change.undone_by}" if change.undone_by else ""
    say(" · ".join(filter(None, (change.id, change.form, timestamp(change.time), by, approved, undone))), "dim")
    if change.reason:
        say(change.reason)
    show_diff(change.diff)


def change_json(change: Change) -> dict[str, str]:
    """A change as `--json` gives it."""
    return {"id": change.id, "form": change.form, "path": change.path}


def show_outcome(args: argparse.Namespace, outcome: WriteResult) -> None:
    conclude(args, {"changes": [change_json(outcome.change)] if outcome.change else []}, outcome.message)
