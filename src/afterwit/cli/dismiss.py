"""`afterwit dismiss`: keep a finding away, or reject a proposal; list those decisions, and take them back."""

import argparse

from afterwit import config
from afterwit.cli.terminal import add_json_flag, answer, warn
from afterwit.errors import AfterwitError, UsageError
from afterwit.reflect import decided, declined
from afterwit.reflect.report import Reported
from afterwit.store import Store, open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="a finding or a proposal")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="list what is dismissed or rejected")
    instead.add_argument("--undo", action="store_true", help="take a dismissal or a rejection back")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    if args.list == bool(args.ids):
        raise UsageError("Give either the ID of a finding or a proposal, or --list.")
    done = []
    with open_store(config.load()) as store:
        if args.list:
            return _list(args, declined.every(store))
        for wanted in args.ids:
            try:
                done.append(_reopen(store, wanted) if args.undo else dismiss(store, wanted))
            except AfterwitError as error:
                warn(str(error))
    answer(args, {"reopened" if args.undo else "dismissed": [name for name, _ in done]}, [news for _, news in done])
    return 0 if len(done) == len(args.ids) else 1


def dismiss(store: Store, wanted: str) -> tuple[str, str]:
    """The id of what was dismissed or rejected, and what to tell the person."""
    one = decided.dismiss(store, wanted)
    if isinstance(one, Reported):
        returns_at = decided.RETURNS_AT * max(one.sessions, 1)
        return one.id, f"Dismissed {one.id} until {returns_at} sessions show it: {one.title}"
    return one.id, f"Rejected {one.id}: {one.title}"


def _reopen(store: Store, wanted: str) -> tuple[str, str]:
    one = declined.reopen(store, wanted)
    return one.id, f"Reopened {one.id}: {one.title}"


def _list(args: argparse.Namespace, found: list[declined.Declined]) -> int:
    def row(one: declined.Declined) -> str:
        until = f" (until {one.returns_at} sessions show it)" if one.returns_at else ""
        return f"{one.time[:10]}  {one.id:14}  {one.state:9}  {one.title}{until}"

    hint = "`afterwit dismiss --undo ID` takes one back." if found else "Nothing is dismissed or rejected."
    return answer(args, {"declined": found}, [*map(row, found), (hint, "dim")])
