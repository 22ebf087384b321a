"""`afterwit uninstall`."""

import argparse
from pathlib import Path

from afterwit import config
from afterwit.cli.install import add_shared_arguments, finish, is_accepted, project_of
from afterwit.cli.terminal import tell
from afterwit.deliver import installation
from afterwit.deliver.parts import is_installed, wires_for
from afterwit.hosts import PROGRAMS, display_name
from afterwit.hosts.projects import top_of
from afterwit.store import open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hosts", nargs="+", choices=PROGRAMS, metavar="HOST", help=", ".join(PROGRAMS))
    add_shared_arguments(parser)


def run(args: argparse.Namespace) -> int:
    project, changes = project_of(args), []
    here = top_of(Path.cwd())
    with open_store(config.load()) as store:
        for host in dict.fromkeys(args.hosts):
            outcome = f"Not installed in {display_name(host)} for {project or 'the user'}."
            for proposal in installation.removals(store, config.load(), host, project):
                if not is_accepted(args, proposal):
                    break
                if change := installation.uninstall(store, proposal):
                    changes.append(change)
                outcome = f"Uninstalled from {display_name(host)}. Lessons, skills and memory are kept."
            else:
                tell(args, outcome)
                if not project and here != Path.home() and is_installed(wires_for(config.load(), host, here)):
                    tell(args, f"  It is still installed for this project: `afterwit uninstall {host} --project`.")
    return finish(args, changes)
