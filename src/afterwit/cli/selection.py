"""The flags that choose sessions, and reading them with a progress bar."""

import argparse
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from afterwit.cli.arguments import expanded
from afterwit.cli.terminal import warn
from afterwit.hosts import HOSTS
from afterwit.reflect.request import DEFAULT_LAST, Request
from afterwit.session import DAY_SECONDS

if TYPE_CHECKING:
    from afterwit.mine.records import Digest
    from afterwit.reflect.gather import Gathered, Selection
    from afterwit.store import Store

QUIET_SECONDS = 0.3  # a read that is over sooner needs no bar
BAR_CELLS = 30
_UNITS = {"h": 3600, "d": DAY_SECONDS, "w": 7 * DAY_SECONDS}


def add_selection_flags(parser: argparse.ArgumentParser) -> None:
    add, recent = parser.add_argument, "the most recent sessions (default: %(default)s)"
    add("--last", type=count_or_all, default=DEFAULT_LAST, metavar="N|all", help=recent)
    add("--host", action="append", choices=HOSTS, default=[], dest="hosts", metavar="NAME", help=", ".join(HOSTS))
    _add_since(parser)
    add_from_flag(parser)


def add_history_flags(parser: argparse.ArgumentParser) -> None:
    """The flags of a command that reads all of a project's sessions, and so has no `--last`."""
    parser.add_argument("--sessions", action="store_true", help="every project's sessions, not only this one's")
    _add_since(parser)
    add_from_flag(parser)
    parser.add_argument("--project", type=Path, metavar="DIR", help="the checkout, if not the current folder's")


def add_from_flag(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--from",
        action="append",
        type=expanded,
        default=[],
        dest="paths",
        metavar="PATH",
        help="read this file or folder",
    )


def _add_since(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--since", type=_since, metavar="DATE", help="sessions started since 2026-06-01 (UTC), or in the last 14d"
    )


def history_aloud(store: "Store", args: argparse.Namespace) -> list["Digest"]:
    from afterwit.reflect.queries import all_read

    request = Request(all_projects=args.sessions, since=args.since, project=args.project, sources=tuple(args.paths))
    with progress_bar() as progress:
        gathered = all_read(store, request, progress)
    for notice in gathered.notices:
        warn(notice)
    return gathered.digests


def selection(args: argparse.Namespace, project: Path | None = None, adopt: Path | None = None) -> "Selection":
    from afterwit.reflect.gather import Selection

    hosts, paths = tuple(args.hosts), tuple(args.paths)
    return Selection(project=project, last=args.last, since=args.since, hosts=hosts, paths=paths, adopt=adopt)


def gather_aloud(store: "Store", chosen: "Selection", *, needs_some: bool = True) -> "Gathered":
    """Unless it `needs_some`, it does not list the places in which no session was found."""
    from afterwit.reflect.gather import gather

    with progress_bar() as progress:
        gathered = gather(store, chosen, progress)
    is_just_empty = not (gathered.digests or gathered.skipped or chosen.paths or chosen.hosts)
    for notice in gathered.notices if needs_some or not is_just_empty else ():
        warn(notice)
    return gathered


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yields a callback for (done, total). A library's bar runs a thread, and the readers could not fork."""
    if not sys.stderr.isatty():
        yield None
        return
    start, width = time.monotonic(), 0

    def draw(done: int, total: int) -> None:
        nonlocal width
        if width or (done < total and time.monotonic() - start > QUIET_SECONDS):
            bar = ("#" * (BAR_CELLS * done // total)).ljust(BAR_CELLS, ".")
            line = f"Reading sessions [{bar}] {done}/{total}"[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line:{width}}" if width else f"\r{line}", end="", file=sys.stderr, flush=True)
            width = max(width, len(line))
        if done == total:
            erase()

    def erase() -> None:
        nonlocal width
        if width:
            print(f"\r{' ' * width}\r", end="", file=sys.stderr, flush=True)
        width = 0

    try:
        yield draw
    finally:
        erase()


def count_or_all(text: str) -> int | None:
    if text == "all":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0, or `all`")
    return int(text)


def _since(text: str) -> float:
    if span := re.fullmatch(r"(\d{1,5})([hdw])", text):
        return time.time() - int(span[1]) * _UNITS[span[2]]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-06-01, or a span such as 14d") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
