"""Lets a parser go on where it stopped, so that only the new bytes of a growing session are read."""

import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec import Raw, Struct

from afterwit.files import write_atomically
from afterwit.hosts.parsing.decoding import MALFORMED, PEEK_BYTES, Lines
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.source import Source
from afterwit.redact.records import redacted
from afterwit.session import DAY_SECONDS

WORTH_BYTES = 1 << 20  # fewer new bytes than this are read sooner than a checkpoint is written
LARGE_BYTES = 8 << 20  # a file this large gets a checkpoint before it is seen to grow,
LIVE_SECONDS = DAY_SECONDS  # if it was written to this recently
KEEP_SECONDS = 7 * DAY_SECONDS  # few sessions are resumed after a week


class Checkpoints(Struct, frozen=True):
    folder: str
    version: int  # of the readers
    growing: bool  # the session has been read before


class Checkpoint(Struct):
    version: int
    offset: int
    fingerprint: int
    state: Raw


class Parser(Protocol):
    """A struct that holds all that it knows of the records it was fed."""

    @property
    def recorder(self) -> Recorder: ...
    @property
    def feed(self) -> Callable[[Any], None]: ...


R = TypeVar("R", bound=Parser)


def follow(source: Source, parser: R, shape: type[Any], checkpoints: Checkpoints | None) -> R:
    """Feed a parser the records of a file, or take up its checkpoint and feed it the rest."""
    start = 0
    if checkpoints and source.size >= WORTH_BYTES:
        parser, start = _restore(source, parser, checkpoints)
    lines = Lines(source.path, shape, offset=start)
    feed = parser.feed
    count = 0
    for count, record in enumerate(lines, 1):  # noqa: B007
        feed(record)
    parser.recorder.records += count
    parser.recorder.session.damaged += lines.damaged
    if checkpoints and lines.offset - start >= WORTH_BYTES:
        with suppress(OSError):  # it only saves time
            if checkpoints.growing or _may_grow(source):
                _save(source, parser, lines.offset, checkpoints)
    return parser


def prune(folder: Path) -> None:
    with suppress(OSError):
        for path in folder.iterdir():
            if path.stat().st_mtime < time.time() - KEEP_SECONDS:
                path.unlink()


def _may_grow(source: Source) -> bool:
    return source.size >= LARGE_BYTES and Path(source.path).stat().st_mtime > time.time() - LIVE_SECONDS


def _restore(source: Source, parser: R, checkpoints: Checkpoints) -> tuple[R, int]:
    with suppress(OSError, *MALFORMED):
        saved = msgspec.msgpack.decode(_place(source, checkpoints).read_bytes(), type=Checkpoint)
        has_grown = source.size > saved.offset  # a file that changed without growing was rewritten
        if has_grown and (saved.version, saved.fingerprint) == (checkpoints.version, _checksum(source, saved.offset)):
            return msgspec.msgpack.decode(saved.state, type=type(parser)), saved.offset
    return parser, 0


def _save(source: Source, parser: Parser, offset: int, checkpoints: Checkpoints) -> None:
    state = Raw(msgspec.msgpack.encode(redacted(parser)))
    saved = Checkpoint(checkpoints.version, offset, _checksum(source, offset), state)
    write_atomically(_place(source, checkpoints), msgspec.msgpack.encode(saved), mode=0o600)


def _place(source: Source, checkpoints: Checkpoints) -> Path:
    return Path(checkpoints.folder, f"{source.host}-{zlib.crc32(os.fsencode(source.path)):08x}")


def _checksum(source: Source, offset: int) -> int:
    """Of the first and the last bytes that were read, which tells a file that grew from another one."""
    with Path(source.path).open("rb") as file:
        first = file.read(PEEK_BYTES)
        file.seek(max(0, offset - PEEK_BYTES))
        return zlib.crc32(first + file.read(PEEK_BYTES))
