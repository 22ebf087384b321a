"""Finds transcripts, and tells their format by content."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from afterwit import hosts
from afterwit.errors import AfterwitError
from afterwit.hosts.families import families
from afterwit.hosts.parsing.decoding import PEEK_BYTES, SQLITE, Lines, opened, parse_document
from afterwit.hosts.parsing.sqlite import tables_in
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import NO_MESSAGES, UNKNOWN_FORMAT, Source, TranscriptError, stamp_of
from afterwit.redact import redact

_NEVER_TRANSCRIPTS = {".git", "node_modules", ".venv", "__pycache__"}
_SIGNS = (b'"messages"', b'"role"', b'"steps"', b'"sessionId"', b'"info"')
TELLING_RECORDS = 50  # a transcript may start with records that say nothing of its host


class Survey(Struct):
    sources: list[Source] = []  # top-level sessions, and subagents whose parent is missing
    unknown: list[str] = []  # JSON Lines files in no format we know, that nobody said were transcripts


def of_host(host: str, known: dict[str, Source] | None = None) -> list[Source]:
    """The sessions in a host's own places.

    `known` has the surveys of an earlier call by path, and is brought up to date. An unchanged file is not opened.
    """
    found: list[Source] = []
    lasting: dict[str, Source] = {}
    for root in filter(_may_exist, hosts.named(host).roots()):
        reader = hosts.HOSTS[host].reader
        paths = reader.files(root) if reader.files else filter(reader.is_transcript, _files(root, host, found))
        for path in [root] if root.is_file() else paths:
            earlier = known.get(str(path)) if known else None
            for source in [earlier] if earlier and _is_unchanged(earlier) else _survey(host, path):
                if source is earlier or (reader.is_self_contained and _may_be_kept(source)):
                    lasting[source.path] = source
                found.append(replace(source, sequels=[], subagents=[]))  # `families` fills these in
    if known is not None:
        known.clear()
        known |= lasting
    return families(found)


def under(paths: Iterable[Path]) -> Survey:
    """The sessions in files and folders, of any host."""
    survey, seen = Survey(), set()
    found: list[Source] = []
    for given in paths:
        if not given.exists():
            raise AfterwitError(f"There is no file or folder {given}.")
        given = given.absolute()
        for path in _files(given, "", found) if given.is_dir() else [given]:
            if path not in seen:
                seen.add(path)
                found += _identify(path, path == given, survey.unknown)
    survey.sources = families(found)
    return survey


def cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return (error.strerror or str(error)).lower()
    return str(error) if isinstance(error, TranscriptError) else f"{type(error).__name__}: {error}"[:200]


def _is_unchanged(source: Source) -> bool:
    try:
        return source.stamp == stamp_of(os.stat(source.path))  # noqa: PTH116
    except OSError:
        return False


def _may_be_kept(source: Source) -> bool:
    """Not with a problem that may be gone by the next call, nor with a secret, such as a remote's password."""
    texts = "\n".join(field for field in astuple(source) if isinstance(field, str))
    return source.problem in ("", NO_MESSAGES) and redact(texts) == texts


def _may_exist(root: Path) -> bool:
    """True also if permission is denied, so that this is reported."""
    try:
        root.lstat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True


def _files(folder: Path, host: str, problems: list[Source]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            problems.append(Source(host, Path(error.filename).name, error.filename, problem=cause(error)))

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=note, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(set(folders) - _NEVER_TRANSCRIPTS)
        base = Path(parent)
        yield from (base / name for name in sorted(names) if not name.startswith("._"))


def _survey(host: str, path: Path) -> list[Source]:
    try:
        if not path.is_file():  # a pipe would block for ever
            raise TranscriptError("it is not a regular file")
        return list(hosts.HOSTS[host].reader.survey(path))
    except Exception as error:  # one bad transcript never stops a run
        return [Source(host, path.stem, str(path), problem=cause(error))]


def _identify(path: Path, is_named: bool, unknown: list[str]) -> list[Source]:
    is_lines = ".jsonl" in path.suffixes
    try:
        if not path.is_file():
            raise TranscriptError("it is not a regular file")
        if path.suffix == ".record" and not is_named:  # Claude Code's log of its own side requests
            return []
        if host := _host_of(path, is_named or is_lines):
            return _survey(host, path)
        if is_lines and not is_named:
            unknown.append(str(path))
        problem = UNKNOWN_FORMAT if is_named else ""
    except Exception as error:
        problem = cause(error) if is_named or is_lines or path.suffix in (".json", ".db") else ""
    return [Source("", path.stem, str(path), problem=problem)] if problem else []


def _host_of(path: Path, is_expected: bool) -> str | None:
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
