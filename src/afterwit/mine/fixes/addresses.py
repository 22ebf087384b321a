"""An address that fails whatever numbers it holds, where another with the same names has worked."""

import dataclasses
import posixpath
import re
from collections.abc import Iterator

from afterwit.lesson import Trigger
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes import proofs
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.history import History, grouped, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.shell import Command
from afterwit.text import code, commonest

_NUMBER = re.compile(r"(?<=/)\d+(?=/|$)")
_HOST = re.compile(r"^(?:\w+://)?[^/]*")
_ANY = "<id>"


def find(error: Error, history: History) -> Iterator[Solution]:
    blamed = ((one, command) for one in error.episodes for command in suspects(one.attempt, error.line(one)))
    seen = [((programs.head(command, 2), shape), one) for one, command in blamed for shape in _shapes(command)]
    for (head, wrong), own in grouped(seen, lambda pair: pair[0]).items():
        if sessions_of(episode for _, episode in own) <= MIN_SESSIONS:
            continue
        worked = _worked(head, history)
        if right := commonest(one for one in worked if one != wrong and _essence(one) == _essence(wrong)):
            start = posixpath.commonprefix([wrong, right]).rpartition("/")[0].rpartition("/")[0]
            start = max(start, *_HOST.findall(wrong), key=len)  # it may be private, so no lesson holds it
            longer = commonest(one for one in worked if one.startswith(f"{wrong}/"))
            yield from _tested(head, [shape.removeprefix(start) for shape in (wrong, right, longer)], error, history)


def _tested(head: str, ends: list[str], error: Error, history: History) -> Iterator[Solution]:
    """`ends` are those of the address that fails, of the one that works, and of any longer one that works."""
    old, new, longer = ends
    trigger, form = dataclasses.replace(_calls(head, old), errors=error.trigger.errors), _calls(head, new)
    hits = history.hits(trigger)
    if hits and proofs.precision(trigger, hits, history) >= proofs.CERTAIN and proofs.holds_up(form, trigger, history):
        advice = f"With {code(head)}, use {_shown(new)}, not {_shown(old)}, which always fails."
        advice += f" {_shown(longer)} is right as it is." * bool(longer)
        words = " ".join([head, *ends]).replace(_ANY, "id").replace("/", " ")
        is_fit = citing.is_plain(words) and citing.names_nothing_private(words, history.public)
        yield Solution(error=error, trigger=trigger, hits=hits, advice=advice * is_fit, form=form, is_certain=True)


def _shown(end: str) -> str:
    """Each number is named after what it counts: `…/orders/<order-id>/lines/<line-id>`."""
    return code("…" + re.sub(rf"(\w+?)(s?)/{_ANY}", r"\1\2/<\1-id>", end))


def _shapes(command: Command) -> list[str]:
    """`api/orders/7/lines?all` gives `api/orders/<id>/lines`."""
    addresses = (word.partition("?")[0] for word in command.words[1:] if " " not in word)
    return [_NUMBER.sub(_ANY, address) for address in addresses if _NUMBER.search(address)]


def _calls(head: str, shape: str) -> Trigger:
    return Trigger(commands=(head,), pattern=r"\d+".join(map(re.escape, shape.split(_ANY))) + r"(?![\w/])")


def _worked(head: str, history: History) -> list[str]:
    calls = Trigger(commands=(head,))
    return [shape for one in history.successes(calls) for own in calls.culprits(one.attempt) for shape in _shapes(own)]


def _essence(shape: str) -> tuple[list[str], str]:
    """Its names and its end: the address of a list does not stand in for that of one thing."""
    return [part for part in shape.split("/") if part != _ANY], shape.rpartition("/")[2]
