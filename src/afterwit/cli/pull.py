"""`afterwit pull`: brings the team's approved skills into the hosts' folders."""

import argparse
from pathlib import Path
from urllib.parse import urlencode

from afterwit import config
from afterwit.cli.actions import settled_store
from afterwit.cli.diffs import change_json, show_diff
from afterwit.cli.push import add_url_flag, connect
from afterwit.cli.terminal import add_json_flag, narration, print_json, say, warn
from afterwit.errors import RefusedError
from afterwit.gate import gate
from afterwit.gate.changes import Change, Proposal
from afterwit.gate.restart import restart_notice
from afterwit.hosts import PROGRAMS
from afterwit.reflect.checkouts import working_folder
from afterwit.team.offering import Shared
from afterwit.team.pull import Puller


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("storages", nargs="*", metavar="STORAGE", help="default: every shared one that the token reaches")
    add_url_flag(parser)
    add("--host", action="append", choices=PROGRAMS, default=[], dest="hosts", help="default: those set up here")
    add("--project", type=Path, metavar="DIR", help="into this checkout's folders, not your own")
    add("--dry-run", action="store_true", help="show the diffs, and write nothing")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    settings, out = config.load(), narration(args)
    project = working_folder(args.project) if args.project else None
    client = connect(args, settings)
    shared = client.ask(f"/api/team/skills?{urlencode({'storage': args.storages}, doseq=True)}", Shared)
    planned: list[Proposal] = []
    changes: list[Change] = []
    skipped = []
    with settled_store(settings) as store:
        for storage, skills in shared.storages.items():
            puller = Puller(store, client.url, storage, args.hosts, project)
            for skill in [*skills, *puller.withdrawn(skills)]:
                try:
                    if not (proposal := puller.plan(skill)):
                        continue
                    show_diff(proposal.diff, out)
                    if not args.dry_run and (outcome := gate.apply(store, proposal)).change:
                        changes.append(outcome.change)
                        say(outcome.message, "bold", file=out)
                    planned.append(proposal)
                except RefusedError as refusal:
                    skipped.append({"storage": storage, "skill": skill.name, "reason": str(refusal)})
                    warn(f"Left out {storage}/{skill.name}: {refusal}")
    if args.json:
        print_json({"changes": list(map(change_json, changes)), "skipped": skipped})
    if changes:
        hosts = (host for change in changes for host in change.hosts)
        say(f"{restart_notice(hosts)}\n`afterwit undo` takes a change back.".strip(), file=out)
    else:
        say("Nothing was written." if planned or skipped else f"Your skills are as on {client.url}.", file=out)
    return 0
