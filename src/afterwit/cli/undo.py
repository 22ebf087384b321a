"""`afterwit undo`: takes changes back."""

import argparse

from afterwit import config
from afterwit.assets import gate, journal, undo
from afterwit.assets.records import Change
from afterwit.cli.diffs import brief, narration, restart_notice, show_diff
from afterwit.cli.terminal import add_json_flag, print_json, say, warn
from afterwit.errors import AfterwitError
from afterwit.store import Store, open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="CHANGE", help="changes or trials (default: the latest in force)")
    parser.add_argument("--dry-run", action="store_true", help="show the diffs, and write nothing")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    out, made, status = narration(args), [], 0
    with open_store(config.load()) as store:
        gate.settle(store)
        chosen = _chosen(store, [name for name in args.ids if not name.startswith("t_")])
        if not args.ids and not (chosen := journal.changes(store, standing=True, here=True, limit=1)):
            say("There is nothing to undo.", file=out)
        for trial in (name for name in args.ids if name.startswith("t_") and not args.dry_run):
            from afterwit.upkeep.impact import trials

            say(f"Stopped the trial {trials.stop(store, trial).id}.", file=out)
        for change in chosen:
            try:
                made += _take_back(store, change, args)
            except AfterwitError as error:
                status = 1
                warn(str(error))
    if made:
        notice = restart_notice(host for change in made for host in change.hosts)
        back = f"To bring it back: afterwit undo {' '.join(change.id for change in made)}"
        say(f"\n{notice}\n{back}" if notice else f"\n{back}", file=out)
    if args.json:
        print_json({"changes": [{**brief(change), "undoes": change.undoes} for change in made]})
    return status


def _chosen(store: Store, ids: list[str]) -> list[Change]:
    """Newest first, since a later change can rest on an earlier one. A finding stands for its lesson."""
    lessons = {change.lesson.finding: change.id for change in journal.lessons(store) if change.lesson}
    changes = [journal.get(store, name) for name in dict.fromkeys(lessons.get(name, name) for name in ids)]
    return sorted(changes, key=lambda change: change.time, reverse=True)


def _take_back(store: Store, change: Change, args: argparse.Namespace) -> list[Change]:
    proposal = undo.proposal(store, change.id)
    made = None if args.dry_run else gate.apply(store, proposal).change
    say(f"{proposal.title} ({made.id if made else 'not written'})", "bold", file=narration(args))
    show_diff((made or proposal).diff, narration(args))
    return [made] if made else []
