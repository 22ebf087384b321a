"""`afterwit impact`: whether each lesson worked, or what the instruction files already there do."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from afterwit.cli.selection import add_selection_flags, gather_aloud, selection
from afterwit.cli.terminal import add_json_flag, print_json, warn

if TYPE_CHECKING:
    from afterwit.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--existing", action="store_true", help="audit the instruction files that are already there")
    parser.add_argument("--verbose", action="store_true", help="with --existing, list every line")
    parser.add_argument("--project", type=Path, metavar="DIR", help="the checkout to audit, and that --from is about")
    add_selection_flags(parser)
    add_json_flag(parser)
    parser.set_defaults(last=None)


def run(args: argparse.Namespace) -> int:
    from afterwit import config
    from afterwit.store import open_store

    with open_store(config.load()) as store:
        (_audit if args.existing else _measure)(store, args)
    return 0


def _measure(store: "Store", args: argparse.Namespace) -> None:
    from afterwit.cli.effects import show_impact
    from afterwit.gate import journal
    from afterwit.gate.inventory import inventory_of
    from afterwit.impact.measuring import measure
    from afterwit.reflect.checkouts import checkouts, working_folder

    if args.last or args.since or args.hosts:
        warn("A verdict counts every session read so far. --last, --since and --host only limit what is read now.")
    named = working_folder(args.project) if args.project else None
    digests = gather_aloud(store, selection(args, adopt=named), needs_some=not journal.lessons(store)).digests
    here = checkouts((digest.project for digest in digests), working_folder(args.project))
    impact = measure(store, digests, inventory_of(here))
    if impact.lessons and not digests:
        warn("No transcript was found, so the counts are from earlier ones. `afterwit doctor` says where it looked.")
    (print_json if args.json else show_impact)(impact)


def _audit(store: "Store", args: argparse.Namespace) -> None:
    from afterwit.cli.audits import show_audit
    from afterwit.gate import journal
    from afterwit.gate.inventory import inventory
    from afterwit.impact.audit.auditing import audit
    from afterwit.reflect.checkouts import working_folder

    folder = working_folder(args.project)
    chosen = selection(args, project=folder, adopt=folder if args.project else None)
    found = audit(inventory(folder), gather_aloud(store, chosen).digests, journal.lessons(store))
    if args.json:
        print_json(found)
    else:
        show_audit(found, every_line=args.verbose)
