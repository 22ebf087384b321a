"""Whether each installed part is really at work, for `afterwit doctor`."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from afterwit import hosts
from afterwit.config import Settings
from afterwit.hooks.parts import HOOKS, SERVER, can_serve, is_installed, parts_of, wires_for
from afterwit.hooks.spool import Spool, read, waiting
from afterwit.hosts.layout import Text
from afterwit.hosts.projects import checkout_of
from afterwit.hosts.wiring import Piece, Wiring, found_at, shell_line
from afterwit.session import timestamp
from afterwit.store import Store, hooks, runs

STUCK_SECONDS = 900  # longer than the slowest review that can hold the worker up


class Part(Struct, frozen=True):
    host: str
    name: str
    live: bool
    detail: str
    remedy: str = ""


def check(store: Store, settings: Settings, project: Path) -> list[Part]:
    """Empty if afterwit is in no host, for the user or for this project."""
    checkout = checkout_of(project) or project
    scopes = [None] if checkout == Path.home() else [None, checkout]
    found: list[Part] = []
    for host in hosts.PROGRAMS:
        if installed := list(filter(is_installed, (wires_for(settings, host, scope) for scope in scopes))):
            found += [part for wires in installed for part in _check_host(store, wires)]
            found += _check_reviews(store, settings, host)
    return [*found, _check_worker(Spool(str(settings.home)))] if found else []


def _check_host(store: Store, wires: Wiring) -> Iterator[Part]:
    parts, host, project = parts_of(wires), wires.places.host, wires.places.project
    scope = ["--project", str(project)] if project else []
    again = f"Run `{shell_line(['afterwit', 'install', host, *scope])}`."
    for name, pieces in parts.items():
        if name == SERVER and not can_serve():
            yield Part(host, name, False, "needs the 'mcp' extra", f"Run `pip install '.[mcp]'` in afterwit. {again}")
        elif fault := _fault(pieces):
            yield Part(host, name, False, fault, again)
        elif name != HOOKS:
            yield Part(host, name, True, f"in {pieces[0].path}")
        elif obstacle := wires.obstacle():
            yield Part(host, name, False, f"in {pieces[0].path}, but not run", obstacle)
        else:
            last = hooks.last_event(store, host)
            calls = f"last called {timestamp(last)}" if last else "not called yet"
            yield Part(host, name, True, f"in {pieces[0].path}, {calls}")


def _check_reviews(store: Store, settings: Settings, host: str) -> Iterator[Part]:
    """A review that fails says nothing in the host, so this is where the user finds out."""
    own = settings.for_agent(host)
    for run in runs.recent(store, kind="review", agent=host, limit=1) if own.model or own.review.model else ():
        if run.status == "error":
            remedy = f"Check the model in {settings.path}, then try `afterwit review`."
            yield Part(host, "reviews", False, f"the last one, {run.id}, failed: {run.summary}", remedy)
        else:
            yield Part(host, "reviews", True, f"last run {run.started_at}")


def _fault(pieces: Sequence[Piece]) -> str:
    for piece in pieces:
        if not (found := found_at(piece)):
            return f"missing from {piece.path}"
        if (piece.text if isinstance(piece, Text) else piece.value) not in found:
            return f"{piece.path} was edited, or is from another installation of afterwit"
    return ""


def _check_worker(spool: Spool) -> Part:
    events = waiting(spool.events)
    if events and time.time() - read(events[0]).get("time", 0) > STUCK_SECONDS:
        remedy = f"{spool.log} says why. They are kept, and taken up after the next turn."
        return Part("hook", "worker", False, f"{len(events)} events have not been dealt with", remedy)
    return Part("hook", "worker", True, "up to date")
