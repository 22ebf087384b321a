"""`afterwit memory`: reads and writes an agent's notes."""

import argparse

from afterwit.cli.actions import actions_of, person, project_key
from afterwit.cli.actions import run as run
from afterwit.cli.diffs import show_outcome
from afterwit.cli.terminal import print_json, say, warn
from afterwit.config import Settings
from afterwit.errors import UsageError
from afterwit.skills import memory, storages
from afterwit.store import Store

_ARGUMENTS = {"old": "any part of the note", "text": "the note"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = actions_of(parser)
    for name, summary, arguments in (
        ("list", "list the notes, with how much of each budget they use", ()),
        ("add", "add a note", ("text",)),
        ("replace", "replace a note", ("old", "text")),
        ("remove", "remove a note", ("old",)),
    ):
        own = add(name, _write if arguments else _list, summary)
        own.set_defaults(verb=name, old="", text="")
        for argument in arguments:
            own.add_argument(argument, metavar=argument.upper(), help=_ARGUMENTS[argument])
        own.add_argument("--scope", choices=memory.SCOPES, help="default: project with --project, else user")
        own.add_argument("--agent", metavar="NAME", help="needed once there are several")
        own.add_argument("--user", metavar="NAME", help="the name that the library's caller gave")
        own.add_argument("--project", metavar="PATH|NAME", help="default: the one in this folder")


def _list(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    owners = {"user": args.user, "project": args.project and project_key(args.project)}
    is_narrowed = args.user is not None or args.project is not None
    found = [
        (agent, notes)
        for agent in ([args.agent] if args.agent else _agents(store))
        for notes in memory.every(store, agent, settings.for_agent(agent))
        if args.scope in (None, notes.scope) and (not is_narrowed or _is_among(notes, owners))
    ]
    if args.json:
        fields = memory.Notes.__struct_fields__
        print_json({"memory": [{"agent": agent, **{f: getattr(notes, f) for f in fields}} for agent, notes in found]})
        return
    for agent, notes in found:
        whose = f"{notes.scope} {notes.owner}".strip()
        whose += "" if notes.user is None else f", only for {notes.user or 'the user with no name'}"
        say(f"{agent} · {whose} · {notes.used} of {notes.budget} characters", "bold")
        say("\n".join(f"- {note}" for note in notes.notes))
    if not found:
        say("There are no notes. `afterwit memory add TEXT` writes one.")


def _is_among(notes: memory.Notes, owners: dict[str, str | None]) -> bool:
    if notes.user is None:
        return notes.owner == (owners.get(notes.scope) or "")
    return owners["project"] in (None, notes.owner) and owners["user"] in (None, notes.user)


def _write(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    agents = [args.agent] if args.agent else _agents(store) or [storages.DEFAULT]
    if len(agents) > 1:
        raise UsageError(f"Say whose memory, with --agent: {', '.join(agents)}.")
    if not args.agent and agents == [storages.DEFAULT]:
        warn("Only an agent named `default` reads these notes. `--agent NAME` writes another's, such as a host's.")
    caller = person(settings, agents[0], args.project, args.user or "")
    scope: memory.Scope = args.scope or ("project" if args.project and not args.user else "user")
    show_outcome(args, memory.write(store, caller, args.verb, scope, args.text, args.old))


def _agents(store: Store) -> list[str]:
    return sorted({storage.agent for storage in storages.every(store) if storage.agent})
