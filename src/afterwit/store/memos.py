"""What was worked out once and is kept by name, with the inputs that it came from."""

import hashlib
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from afterwit.store.database import Store, encoded

T = TypeVar("T")
_WORKING_OUT = ("gate", "hosts", "impact", "mine", "redact", "reflect")  # the packages whose results are kept here


def memo(store: Store, name: str, inputs: str) -> str | None:
    """What was last worked out under this name, if it came from the same inputs."""
    return store.text("memos", "record", name=name, inputs=inputs)


def save_memo(store: Store, name: str, inputs: str, record: str) -> None:
    store.put("memos", {"name": name}, inputs=inputs, record=record)


def remembered(
    store: Store,
    name: str,
    given: object,
    shape: type[T],
    work: Callable[[], T],
    is_whole: Callable[[], bool] = lambda: True,
) -> T:
    """The result of pure work, which is done again only if what it is `given` or afterwit itself has changed."""
    inputs = checksum(edition(), given)
    if (record := memo(store, name, inputs)) is None:
        record = encoded(work())
        if is_whole():
            save_memo(store, name, inputs, record)
    return msgspec.json.decode(record, type=shape)


def checksum(*inputs: object) -> str:
    """A hash of the values, which are encoded one at a time to save memory."""
    found = hashlib.sha256()
    for value in inputs:
        try:
            found.update(msgspec.msgpack.encode(value))
        except UnicodeEncodeError:  # a path that is not valid in the locale
            found.update(ascii(value).encode())
    return found.hexdigest()


@cache
def edition() -> str:
    """Identifies this afterwit's code. An upgrade or an edit changes it, and may change what is worked out."""
    return checksum(sorted(_stamps(str(Path(__file__).parents[1]), _WORKING_OUT)))


def _stamps(folder: str, only: tuple[str, ...] = ()) -> Iterator[tuple[int, int]]:
    for one in os.scandir(folder):
        if one.name.endswith(".py"):
            yield one.stat().st_size, one.stat().st_mtime_ns
        elif (one.name in only or not only) and one.name != "__pycache__" and one.is_dir():
            yield from _stamps(one.path)
