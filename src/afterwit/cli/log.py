"""`afterwit log`: lists runs and changes, newest first."""

import argparse

from afterwit import config
from afterwit.cli.actions import settled_store
from afterwit.cli.diffs import change_json
from afterwit.cli.selection import count_or_all
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.gate import journal, proposals
from afterwit.gate.changes import Change
from afterwit.review.present import present
from afterwit.review.record import cancel_orphans
from afterwit.session import timestamp
from afterwit.store import NO_LIMIT, runs

DEFAULT_LAST = 50


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--last", type=count_or_all, default=DEFAULT_LAST, metavar="N|all", help=f"of each (default: {DEFAULT_LAST})"
    )
    parser.add_argument("--agent", metavar="NAME", help="only this agent's")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    limit = min(args.last or NO_LIMIT, NO_LIMIT - 1)
    with settled_store(config.load()) as store:
        cancel_orphans(store)
        found = runs.recent(store, limit=limit + 1, agent=args.agent)
        changes = journal.changes(store, limit=limit + 1, agent=args.agent)
        has_older = max(len(found), len(changes)) > limit
        found, changes = found[:limit], changes[:limit]
        told = [(one, present(store, one)) for one in found]
        waiting = proposals.count(store, agent=args.agent, origin="agent")
    if args.json:
        print_json({"runs": found, "changes": list(map(_described, changes))})
        return 0
    rows: list[tuple[str, ...]] = [
        (timestamp(change.time), change.id, change.form, _state(change), change.title) for change in changes
    ]
    rows += [(one.started_at, one.id, one.kind, now.status, now.summary) for one, now in told]
    for when, name, kind, state, what in sorted(rows, key=lambda row: row[0], reverse=True):
        line = f"{when[:16].replace('T', ' ')}  {name}  {kind:10} {state:9} {' '.join(what.split())}".rstrip()
        say(line, "dim" if state in ("undone", "no_op") else "red" if state == "error" else "plain")
    if has_older:
        say("`--last all` lists the older ones.", "dim")
    if waiting:
        say(f"Waiting for approval: {waiting}. `afterwit apply` shows them.", "yellow")
    say(
        "Times are UTC. `afterwit show ID` says more." if rows else "Nothing has run yet. Try `afterwit reflect`.",
        "dim",
    )
    return 0


def _state(change: Change) -> str:
    return "undone" if change.undone_by else "applied"


def _described(change: Change) -> dict[str, object]:
    fields = {name: getattr(change, name) or None for name in ("run", "agent", "undoes", "undone_by")}
    named = {name: getattr(change, name) for name in ("title", "action", "origin", "actor")}
    return {**change_json(change), **named, **fields, "time": timestamp(change.time)}
