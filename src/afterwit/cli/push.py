"""`afterwit push`: sends what was found here to a team's server, and shows what the team has in common."""

import argparse
import sys
from pathlib import Path

import msgspec

from afterwit import config
from afterwit.cli.selection import add_selection_flags, gather_aloud, selection
from afterwit.cli.terminal import add_json_flag, print_json, say, warn
from afterwit.config import Settings
from afterwit.mine.digest import VERSION
from afterwit.mine.records import Digest
from afterwit.reflect.checkouts import working_folder
from afterwit.reflect.report import Report
from afterwit.store import open_store
from afterwit.team import outgoing, pushes
from afterwit.team.client import Client
from afterwit.text import counted

SHOWN = 10  # findings; the portal has the rest


def configure(parser: argparse.ArgumentParser) -> None:
    add_url_flag(parser)
    parser.add_argument("--sessions", action="store_true", help="those of every project, not only this one's")
    add_selection_flags(parser)
    parser.set_defaults(last=None)
    parser.add_argument("--project", type=Path, metavar="DIR", help="the checkout, if not the current folder's")
    parser.add_argument("--dry-run", action="store_true", help="print exactly what would be sent, and send nothing")
    add_json_flag(parser)


def add_url_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", help="the team's server, if not the one in the settings")


def connect(args: argparse.Namespace, settings: Settings) -> Client:
    client = Client(args.url or settings.team.url)
    if client.is_exposed:
        warn(f"{client.url} is not encrypted, so the token and all else can be read on the way.")
    return client


def run(args: argparse.Namespace) -> int:
    settings = config.load()
    client = None if args.dry_run else connect(args, settings)
    gathered = _gather(args, settings)
    broken: list[str] = []
    found = outgoing.of(gathered, broken.append)
    for detector in broken:
        warn(f"The `{detector}` detector failed, so sessions that were pushed before stay as they were.")
    what = f"{counted(len(found), 'session')} of {counted(len({one.project.key for one in found}), 'project')}"
    if unmatched := sum(not one.project.remote for one in gathered):
        warn(f"{counted(unmatched, 'session')} had no git remote, so only the same folder on another machine matches.")
    if not client:
        everything = msgspec.json.encode(pushes.Push(VERSION, found, bool(broken)))
        if args.json:
            print_json(msgspec.json.decode(everything))
        else:
            say(msgspec.json.format(everything).decode())
        say(f"This is all that would be sent: {what}, {len(everything):,} bytes. Nothing was sent.", file=sys.stderr)
        return 0
    for batch in pushes.batches(found, bool(broken)):
        client.ask("/api/team/sessions", object, batch)
    report = client.ask("/api/team/reflect", Report, {})
    if args.json:
        print_json({"pushed": len(found), **msgspec.structs.asdict(report)})
    else:
        say(f"Pushed {what} to {client.url}.")
        _show(report, client.url)
    return 0


def _gather(args: argparse.Namespace, settings: Settings) -> list[Digest]:
    folder = working_folder(args.project)
    chosen = selection(args, None if args.sessions else folder, folder if args.project else None)
    with open_store(settings) as store:
        found = gather_aloud(store, chosen).digests
    if not (found or args.sessions or args.paths):
        warn("No session of this project was found. `--sessions` takes those of every project.")
    return found


def _show(report: Report, url: str) -> None:
    recommended = report.with_verdict("recommend")
    say(f"The team's {counted(report.analyzed, 'session')}: {counted(len(recommended), 'skill')} to approve.", "bold")
    for finding in recommended[:SHOWN]:
        say(f"  {finding.id}  {finding.title} ({counted(finding.sessions, 'session')})")
    if recommended:
        say(f"Approve them at {url}/findings. `afterwit pull` then brings them here.")
