"""`afterwit storage`: creates, shares and attaches named sets of skills."""

import argparse
from pathlib import Path
from typing import Any

from afterwit import config
from afterwit.cli.actions import Action, actions_of, project_key
from afterwit.cli.actions import run as run
from afterwit.cli.terminal import conclude, print_json, say
from afterwit.config import Settings
from afterwit.errors import RefusedError
from afterwit.gate import settings_file
from afterwit.gate.changes import USER
from afterwit.skills import catalog, storages
from afterwit.skills.storages import Storage
from afterwit.store import Store

EVERY_AGENT = "*"


def configure(parser: argparse.ArgumentParser) -> None:
    add_action = actions_of(parser)

    def add(name: str, action: Action, summary: str) -> argparse.ArgumentParser:
        own = add_action(name, action, summary)
        own.add_argument("name", metavar="NAME")
        return own

    add_action("list", _list, "list storages, and the agents that they are attached to")
    create = add("create", _create, "make a storage, or make one of a folder of skills")
    where = create.add_mutually_exclusive_group()
    where.add_argument("--folder", type=Path, metavar="DIR", help="keep it here, as in .agents/skills")
    where.add_argument("--database", action="store_true", help="keep it in the database, for many machines")
    for own in (create, add("share", _share, "open a storage to every project, or keep it to one")):
        own.add_argument("--project", metavar="PATH|NAME", help="private to this project (default: shared)")
    for name, summary in (("attach", "give an agent a storage's skills"), ("detach", "take them away again")):
        own = add(name, _attach, summary)
        own.add_argument("--agent", metavar="NAME", help="default: every agent that has no list of its own")
        own.set_defaults(attach=name == "attach")
    add("remove", _remove, "forget a storage; a folder's files stay")


def _list(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    found = [_described(store, settings, storage) for storage in storages.every(store)]
    if args.json:
        print_json({"storages": found})
        return
    for one in found:
        reach = f"private to {one['project']}" if one["project"] else "for any project"
        agents = ", ".join("every agent" if name == EVERY_AGENT else name for name in one["agents"]) or "no agent"
        say(one["name"], "bold")
        say(f"  skills: {one['skills']} · {reach} · attached to {agents} · {one['location']}")
    if not found:
        say("There are no storages. `afterwit storage create NAME` makes one.")


def _create(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    kind: storages.Kind | None = "database" if args.database else None
    storage = storages.create(store, args.name, kind, args.folder, project_key(args.project or ""))
    news = f"Created {storage.name} in {storage.location}. Next: afterwit storage attach {storage.name} --agent NAME"
    conclude(args, _described(store, config.load(), storage), news)


def _share(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    storage = storages.share(store, args.name, project_key(args.project or ""))
    reach = f"private to {storage.project}" if storage.project else "shared between projects"
    conclude(args, _described(store, config.load(), storage), f"{storage.name} is {reach}.")


def _attach(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    storage = storages.get(store, args.name)
    if storage.agent and storage.agent == args.agent:
        raise RefusedError(f"{storage.name} is the own storage of {args.agent}, and is always attached to it.")
    _, base_hash = settings_file.read(settings)
    names = list(config.load().for_agent(args.agent).storages)
    names = list(dict.fromkeys([*names, storage.name])) if args.attach else [n for n in names if n != storage.name]
    key = ("agents", args.agent, "storages") if args.agent else ("storages",)
    settings_file.save(settings, {key: names}, base_hash=base_hash)
    done = "attached to" if args.attach else "detached from"
    whom = args.agent or "every agent that has no list of its own"
    conclude(args, _described(store, config.load(), storage), f"{storage.name} is {done} {whom}, in {settings.path}.")


def _remove(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    described = _described(store, settings, storage := storages.get(store, args.name))
    if agents := [name for name in described["agents"] if name != storage.agent]:
        flag = "" if agents[0] == EVERY_AGENT else f" --agent {agents[0]}"
        raise RefusedError(f"{storage.name} is attached. First run: afterwit storage detach {storage.name}{flag}")
    storages.remove(store, storage.name)
    left = f" Its files are still in {storage.location}." if storage.kind == "folder" else ""
    conclude(args, described, f"Removed {storage.name}.{left}")


def _described(store: Store, settings: Settings, storage: Storage) -> dict[str, Any]:
    lists = {EVERY_AGENT: settings.defaults, **settings.agents}
    agents = [storage.agent, *(name for name, agent in lists.items() if storage.name in agent.storages)]
    return {
        "name": storage.name,
        "kind": storage.kind,
        "location": storage.location,
        "project": storage.project or None,
        "agents": list(dict.fromkeys(filter(None, agents))),
        "skills": catalog.count(store, USER, storage.name),
    }
