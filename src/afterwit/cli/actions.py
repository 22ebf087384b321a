"""What `skills`, `memory` and `storage` share: actions under one command, and whom they act for."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from afterwit import config
from afterwit.cli.arguments import expanded
from afterwit.cli.terminal import add_json_flag
from afterwit.config import Settings
from afterwit.gate import gate
from afterwit.gate.changes import Caller
from afterwit.hosts.projects import project_at
from afterwit.skills import keeper
from afterwit.store import Store, open_store

Action = Callable[[Store, Settings, argparse.Namespace], None]
AddAction = Callable[[str, Action, str], argparse.ArgumentParser]


def actions_of(parser: argparse.ArgumentParser) -> AddAction:
    group = parser.add_subparsers(metavar="ACTION", required=True)

    def add(name: str, action: Action, summary: str) -> argparse.ArgumentParser:
        own = group.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        own.set_defaults(action=action)
        add_json_flag(own)
        return own

    return add


def run(args: argparse.Namespace) -> int:
    settings = config.load(Path.cwd())
    with settled_store(settings) as store:
        args.action(store, settings, args)
    return 0


@contextmanager
def settled_store(settings: Settings) -> Iterator[Store]:
    """The store, once any write that a crash interrupted has been finished or taken back."""
    with open_store(settings) as store:
        gate.settle(store, keeper)
        yield store


def person(settings: Settings, agent: str | None, project: str | None = None, user: str = "") -> Caller:
    """The person as a caller, with the agent's storages and project. With no agent, they reach all storages."""
    key = project_key(project or ".") if agent else ""
    return Caller("user", settings.for_agent(agent), agent or "", key, user)


def project_key(name: str) -> str:
    """`.` or a path is that checkout's project. Anything else is a name that a library's caller gave."""
    is_path = name.startswith((".", "~")) or Path(name).is_absolute()
    return project_at(expanded(name).resolve()).key if is_path else name
