"""`afterwit database`: copies the store to PostgreSQL, and deletes what is no longer kept."""

import argparse

from msgspec.structs import replace

from afterwit import config
from afterwit.cli.actions import actions_of
from afterwit.cli.terminal import answer
from afterwit.config import Settings
from afterwit.errors import NotFoundError, UsageError
from afterwit.store import Store, open_store
from afterwit.store.database import SQLITE_FILE
from afterwit.team import retention
from afterwit.team.copying import copy


def configure(parser: argparse.ArgumentParser) -> None:
    add_action = actions_of(parser)
    add_action("copy", _copy, "copy the SQLite store into the empty database that AFTERWIT_DATABASE_URL names")
    prune = add_action("prune", _prune, "delete what has outlived the retention settings")
    prune.add_argument("--pushed-by", metavar="NAME", help="delete the sessions pushed under this name instead")


def run(args: argparse.Namespace) -> int:
    settings = config.load()
    if args.action is _copy and not settings.database_url:
        raise UsageError("Set AFTERWIT_DATABASE_URL to the PostgreSQL database to copy into.")
    with open_store(settings) as store:
        args.action(store, settings, args)
    return 0


def _copy(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    if not (path := settings.home / SQLITE_FILE).is_file():
        raise NotFoundError(f"There is no store at {path}. Set AFTERWIT_HOME to the folder that holds it.")
    with open_store(replace(settings, database_url=None)) as source:
        counts = copy(source, store)
    news = f"Copied {sum(counts.values()):,} rows of {len(counts)} tables. {path} is kept, and no longer used."
    answer(args, {"copied": counts}, [news])


def _prune(store: Store, settings: Settings, args: argparse.Namespace) -> None:
    gone = retention.withdraw(store, args.pushed_by) if args.pushed_by else retention.prune(store, settings)
    answer(args, {"deleted": gone}, [f"Deleted {', '.join(f'{what}: {count:,}' for what, count in gone.items())}."])
