"""`afterwit undo`: takes changes back."""

import argparse
from pathlib import Path

from afterwit import config
from afterwit.cli.actions import settled_store
from afterwit.cli.diffs import change_json, show_diff
from afterwit.cli.terminal import add_json_flag, narration, print_json, say, tell, warn
from afterwit.errors import AfterwitError, NotFoundError
from afterwit.gate import gate, journal, undo
from afterwit.gate.changes import Change
from afterwit.gate.restart import restart_notice
from afterwit.impact import trials
from afterwit.skills import keeper, renaming
from afterwit.store import Store, runs


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="CHANGE", help="changes, runs or trials (default: the latest in force)"
    )
    parser.add_argument("--dry-run", action="store_true", help="show the diffs, and write nothing")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    out, made, status = narration(args), [], 0
    with settled_store(config.load()) as store:
        renaming.follow(store, Path.cwd())
        chosen = _chosen(store, [name for name in args.ids if not name.startswith("t_")])
        if not args.ids and not (chosen := journal.changes(store, standing=True, here=True, limit=1)):
            say("There is nothing to undo.", file=out)
        for trial in (name for name in args.ids if name.startswith("t_")):
            say(_stop(store, trial, args.dry_run), file=out)
        for change in chosen:
            try:
                made += _take_back(store, change, args)
            except AfterwitError as error:
                status = 1
                warn(str(error))
    if any(change.diff for change in made):
        notice = restart_notice(host for change in made for host in change.hosts)
        back = f"To bring it back: afterwit undo {' '.join(change.id for change in made)}"
        say(f"\n{notice}\n{back}" if notice else f"\n{back}", file=out)
    if args.json:
        print_json({"changes": [{**change_json(change), "undoes": change.undoes} for change in made]})
    return status


def _chosen(store: Store, ids: list[str]) -> list[Change]:
    """The changes that the ids name, newest first, since a later change can depend on an earlier one."""
    changes = {change.id: change for name in ids for change in _named(store, name)}
    return sorted(changes.values(), key=lambda change: change.time, reverse=True)


def _named(store: Store, name: str) -> list[Change]:
    """The changes that one id names: a change itself, a finding's lesson, or all that a run wrote."""
    if name.startswith("r_"):
        found = journal.of_run(store, runs.get(store, name).id, standing=True)
    elif name.startswith("f_"):
        found = [change for change in journal.lessons(store) if change.lesson and change.lesson.finding == name]
    else:
        return [journal.get(store, name)]
    if not found:
        raise NotFoundError(f"No change that came of {name} is in force. `afterwit log` lists the changes.")
    return found


def _stop(store: Store, trial: str, dry_run: bool) -> str:
    if dry_run and any(one.id == trial for one in trials.running(store)):
        return f"The trial {trial} would be stopped."
    return f"Stopped the trial {trials.stop(store, trial).id}."  # which refuses one that is not running


def _take_back(store: Store, change: Change, args: argparse.Namespace) -> list[Change]:
    proposal = undo.proposal(store, change.id)
    if args.dry_run:
        tell(args, f"{proposal.title} (not written)", "bold")
        show_diff(proposal.diff, narration(args))
        return []
    outcome = gate.apply(store, proposal, keeper=keeper)
    tell(args, outcome.message, "bold")
    show_diff(outcome.change.diff if outcome.change else "", narration(args))
    return [outcome.change] if outcome.change else []
