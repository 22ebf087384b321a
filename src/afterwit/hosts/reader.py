"""What a host's `transcript.py` answers, as its `READER`: which records are its own, and how they are read."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from afterwit.hosts.layout import Layout
from afterwit.hosts.parsing.checkpoints import Checkpoints
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.parsing.tools import Dialect
from afterwit.hosts.source import Source


class Reader(Struct, frozen=True):
    """`survey` and `read` may raise anything: the file is then reported and skipped."""

    recognises: Callable[[Mapping[str, Any]], bool]  # a JSON record or document, wherever its file lies
    survey: Callable[[Path], Iterable[Source]]  # the sessions in a file, reading as little of it as will do
    read: Callable[[Source, Checkpoints | None], Recorder]
    tables: tuple[frozenset[str], ...] = ()  # a SQLite file is its own if it has all the tables of one set
    # For a host that stores a command's text as the person's message: the names and texts of those at one level.
    templates: Callable[[Layout], Iterable[tuple[str, str]]] | None = None
    scripts: tuple[str, ...] = ()  # under its own folder: hooks and plugins whose messages it stores with no mark
    dialect: Dialect | None = None  # for the same tools in other formats, and in the library
    is_self_contained: bool = False  # a file is one session, and its survey holds until the file changes
