"""Tells a transcript's format by its content."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from afterwit import hosts
from afterwit.hosts.parsing.decoding import PEEK_BYTES, SQLITE, Lines, opened, parse_document
from afterwit.hosts.parsing.sqlite import tables_in
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import NO_MESSAGES, TranscriptError

_SIGNS = (b'"messages"', b'"role"', b'"steps"', b'"sessionId"', b'"info"')
TELLING_RECORDS = 50  # a transcript may start with records that say nothing of its host


def host_of(path: Path, is_expected: bool) -> str | None:
    """The host that wrote a file. It raises if the file looks like a transcript but cannot be read."""
    with opened(path) as (file, _):
        start = file.read(PEEK_BYTES)
    if start.startswith(SQLITE):
        tables = tables_in(path)
        return next((name for name, reader in _readers() if any(map(tables.issuperset, reader.tables))), None)
    if not start.strip() and is_expected and len(start) < PEEK_BYTES:
        raise TranscriptError(NO_MESSAGES)
    if not is_expected and not start.lstrip().startswith((b"{", b"[")):
        return None
    is_indented = start.lstrip().partition(b"\n")[0].strip() in (b"{", b"[", b"[{")
    if not is_indented:
        lines = Lines(path, object, block=PEEK_BYTES)
        if host := _recognise(records := list(islice(_until_damaged(lines), TELLING_RECORDS))):
            return host
        if records and not lines.damaged:
            return None
    try:
        return _recognise([parse_document(path, object)])
    except TranscriptError:
        if is_expected or any(sign in start for sign in _SIGNS):
            raise
        return None


def _until_damaged(lines: Lines[object]) -> Iterator[object]:
    for record in lines:
        yield record
        if lines.damaged > TELLING_RECORDS or _recognise([record]):
            return


def _recognise(records: list[Any], depth: int = 2) -> str | None:
    for record in records[:TELLING_RECORDS]:
        if isinstance(record, list) and depth and (host := _recognise(record, depth - 1)) in hosts.FORMATS:
            return host
        for host, reader in _readers() if isinstance(record, dict) else ():
            if reader.recognises(record):
                return host
    return None


def _readers() -> Iterator[tuple[str, Reader]]:
    return ((name, host.reader) for name, host in hosts.HOSTS.items())
