"""Finds transcripts. No reader is imported until a file has to be opened."""

import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple, replace

from afterwit import hosts
from afterwit.errors import AfterwitError
from afterwit.hosts.families import families
from afterwit.hosts.layout import Layout, layout, matching
from afterwit.hosts.source import NO_MESSAGES, UNKNOWN_FORMAT, Source, TranscriptError, stamp_of
from afterwit.redact import redact

_NEVER_TRANSCRIPTS = {".git", "node_modules", ".venv", "__pycache__"}


class Survey(Struct):
    sources: list[Source] = []  # top-level sessions, and subagents whose parent is missing
    unknown: list[str] = []  # JSON Lines files in no format we know, that nobody said were transcripts


def of_host(host: str, known: dict[str, Source] | None = None) -> list[Source]:
    """The sessions in a host's own places.

    `known` has the surveys of an earlier call by path, and is brought up to date. An unchanged file is not opened.
    """
    found: list[Source] = []
    lasting: dict[str, Source] = {}
    roots, places = hosts.named(host).roots(), layout(host, None)
    for root in filter(_may_exist, roots):
        for path in _transcripts(places, root, known or {}, found):
            earlier = known.get(path) if known else None
            for source in [earlier] if earlier and _is_unchanged(earlier) else _survey(host, Path(path)):
                if source is earlier or _may_be_kept(source):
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
        for path in map(Path, _files(given, "", found)) if given.is_dir() else [given]:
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
    if not hosts.HOSTS[source.host].reader.is_self_contained:
        return False
    texts = "\n".join(field for field in astuple(source) if isinstance(field, str))
    return source.problem in ("", NO_MESSAGES) and redact(texts) == texts


def _may_exist(root: Path) -> bool:
    """True also if permission is denied, so that this is reported."""
    try:
        root.lstat()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True


def _transcripts(places: Layout, root: Path, known: Container[str], problems: list[Source]) -> Iterable[str]:
    if root.is_file():
        return [str(root)]
    if patterns := places.transcript_patterns(root):
        return map(str, matching(root, *patterns))
    return (path for path in _files(root, places.host, problems) if path in known or places.is_transcript(Path(path)))


def _files(folder: Path, host: str, problems: list[Source]) -> Iterator[str]:
    """As text: a `Path` for each of them would take longer than the walk."""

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
        base = parent.rstrip(os.sep) + os.sep
        yield from (base + name for name in sorted(names) if not name.startswith("._"))


def _survey(host: str, path: Path) -> list[Source]:
    try:
        if not path.is_file():  # a pipe would block for ever
            raise TranscriptError("it is not a regular file")
        return list(hosts.HOSTS[host].reader.survey(path))
    except Exception as error:  # one bad transcript never stops a run
        return [Source(host, path.stem, str(path), problem=cause(error))]


def _identify(path: Path, is_named: bool, unknown: list[str]) -> list[Source]:
    from afterwit.hosts.identifying import host_of

    is_lines = ".jsonl" in path.suffixes
    try:
        if not path.is_file():
            raise TranscriptError("it is not a regular file")
        if path.suffix == ".record" and not is_named:  # Claude Code's log of its own side requests
            return []
        if host := host_of(path, is_named or is_lines):
            return _survey(host, path)
        if is_lines and not is_named:
            unknown.append(str(path))
        problem = UNKNOWN_FORMAT if is_named else ""
    except Exception as error:
        problem = cause(error) if is_named or is_lines or path.suffix in (".json", ".db") else ""
    return [Source("", path.stem, str(path), problem=problem)] if problem else []
