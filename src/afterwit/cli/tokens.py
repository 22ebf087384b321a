"""`afterwit tokens`: who may use the team's server."""

import argparse
import sys
from typing import get_args

from msgspec.structs import asdict

from afterwit.cli.actions import actions_of, project_key
from afterwit.cli.actions import run as run
from afterwit.cli.terminal import Style, answer, print_json, say
from afterwit.config import Settings
from afterwit.store import Store
from afterwit.store.principal import Role
from afterwit.team import tokens
from afterwit.team.tokens import Token


def configure(parser: argparse.ArgumentParser) -> None:
    add_action = actions_of(parser)
    add = add_action("create", _create, "make a token, and print it this once").add_argument
    add("name", metavar="NAME", help="the person or service, as the journal will name them")
    add("--role", choices=get_args(Role), default="read", help="default: %(default)s")
    add("--team", metavar="NAME", help="default: the one in the settings")
    add("--storage", action="append", dest="storages", metavar="NAME", help="reach only these (default: all)")
    add("--project", action="append", dest="projects", metavar="PATH|NAME", help="reach only these (default: all)")
    add_action("list", _list, "list the tokens of every team, without their secrets")
    add_action("revoke", _revoke, "end a token at once").add_argument("token", metavar="ID|NAME")


def _create(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    projects = args.projects and list(map(project_key, args.projects))
    theirs = store.acting_as(args.team or store.team, store.actor)
    token, secret = tokens.create(theirs, args.name, args.role, args.storages, projects)
    if args.json:
        print_json(asdict(token) | {"token": secret})
    else:
        print(secret)
        say(f"Created {_described(token)}. It is not shown again.", file=sys.stderr)


def _list(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    found = tokens.every(store)
    lines: list[tuple[str, Style]] = [(_described(one), "dim" if one.revoked_at else "plain") for one in found]
    answer(
        args, {"tokens": found}, lines or ["There are no tokens. `afterwit tokens create NAME --role write` makes one."]
    )


def _revoke(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    token = tokens.revoke(store, args.token)
    answer(args, token, [_described(token)])


def _described(token: Token) -> str:
    reach = [
        f"all {what}" if names is None else f"{what}: {', '.join(names) or 'none'}"
        for what, names in (("storages", token.storages), ("projects", token.projects))
    ]
    revoked = [f"revoked {token.revoked_at} by {token.revoked_by}"] if token.revoked_at else []
    return " · ".join([token.id, token.name, token.role, f"team {token.team}", *reach, *revoked])
