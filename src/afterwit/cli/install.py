"""`afterwit install`, and what `uninstall` shares with it."""

import argparse
from pathlib import Path

from afterwit import config
from afterwit.cli.diffs import change_json, show_diff
from afterwit.cli.terminal import (
    add_json_flag,
    answer,
    confirmed,
    is_interactive,
    narration,
    tell,
)
from afterwit.deliver import installation
from afterwit.errors import RefusedError, UsageError
from afterwit.gate.changes import Change, Proposal
from afterwit.hosts import PROGRAMS, display_name, named
from afterwit.hosts.projects import top_of
from afterwit.store import open_store
from afterwit.text import listing


def configure(parser: argparse.ArgumentParser) -> None:
    # Not `choices`, against which argparse would hold an empty list.
    parser.add_argument("hosts", nargs="*", metavar="HOST", help=f"{', '.join(PROGRAMS)}; default: those in use")
    add_shared_arguments(parser)
    parser.add_argument("--auto", action="store_true", help="let reviews write without waiting for your approval")


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--project", nargs="?", const=".", type=Path, metavar="DIR", help="for one project (this one), not for the user"
    )
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask")
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and write nothing")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    project, changes = project_of(args), []
    hosts = list(dict.fromkeys(named(host, PROGRAMS).name for host in args.hosts)) or installation.hosts_in_use()
    if not hosts:
        raise UsageError(f"No host was found on this machine. Name one of: {', '.join(PROGRAMS)}.")
    if not args.hosts:
        tell(args, f"Found {listing([display_name(host) for host in hosts])}.")
    for host in hosts:  # a broken file of one host stops all before anything is written
        installation.installing(config.load(), host, project, args.auto)
    with open_store(config.load()) as store:
        for host in hosts:
            proposal = installation.installing(config.load(), host, project, args.auto)
            if (args.dry_run or proposal.edits) and not is_accepted(args, proposal):
                continue
            change = installation.install(store, proposal, project or Path.cwd())
            changes += [change] if change else []
            tell(args, f"{'Installed' if change else 'Already installed'} in {display_name(host)}.")
            for line in installation.next_steps(config.load(), host, project):
                tell(args, f"  {line}")
    return finish(args, changes)


def project_of(args: argparse.Namespace) -> Path | None:
    if args.project is None:
        return None
    if not args.project.is_dir():
        raise UsageError(f"--project takes a folder, and {args.project} is none. Name the hosts before it.")
    folder: Path = args.project.resolve()
    return top_of(folder)


def is_accepted(args: argparse.Namespace, proposal: Proposal) -> bool:
    """Show the proposal, and ask unless the flags have answered."""
    tell(args, proposal.title if proposal.edits else f"{proposal.title}: nothing to change.")
    show_diff(proposal.diff, file=narration(args))
    if args.dry_run or args.yes:
        return not args.dry_run
    if args.json or not is_interactive():
        raise RefusedError("Nothing was changed. Without a terminal to ask in, this needs --yes.")
    return confirmed("Make these changes?")


def finish(args: argparse.Namespace, changes: list[Change]) -> int:
    return answer(args, {"changes": [change_json(change) for change in changes]}, ())
