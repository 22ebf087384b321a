"""What was worked out once and is kept by name, with the inputs that it came from."""

import hashlib
import os
from functools import cache
from pathlib import Path

import msgspec

from afterwit.store.database import Store


def memo(store: Store, name: str, inputs: str) -> str | None:
    """What was last worked out under this name, if it came from the same inputs."""
    return store.text("memos", "record", name=name, inputs=inputs)


def save_memo(store: Store, name: str, inputs: str, record: str) -> None:
    store.put("memos", {"name": name}, inputs=inputs, record=record)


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
    package = Path(__file__).parents[1]
    folders = (top for name in ("mine", "impact", "reflect") for top, _, _ in os.walk(package / name))
    files = (one for folder in (str(package), *folders) for one in os.scandir(folder) if one.name.endswith(".py"))
    return checksum(sorted((one.stat().st_size, one.stat().st_mtime_ns) for one in files))
