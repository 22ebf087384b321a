"""Reading text as people save it, and the one way a file is written."""

import codecs
import os
import stat
from contextlib import suppress
from pathlib import Path

from afterwit.errors import AfterwitError

TEMPORARY_SUFFIX = ".afterwit-tmp"
# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def encoding_of(raw: bytes) -> tuple[bytes, str]:
    """The byte order mark that `raw` starts with, if any, and the codec of what follows it."""
    for mark, codec in _MARKS:
        if raw.startswith(mark):
            return mark, codec
    if len(raw) >= 4 and raw[1] == raw[3] == 0 and raw[0] and raw[2]:
        return b"", "utf-16-le"
    if len(raw) >= 4 and raw[0] == raw[2] == 0 and raw[1] and raw[3]:
        return b"", "utf-16-be"
    return b"", "utf-8"


def decode(raw: bytes) -> str:
    """Text for reading, with plain line ends. What is not Unicode is taken as Windows-1252."""
    mark, codec = encoding_of(raw)
    try:
        text = raw[len(mark) :].decode(codec)
    except UnicodeDecodeError:
        text = raw[len(mark) :].decode(codec if mark or codec != "utf-8" else "cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise AfterwitError(f"Cannot read {path}: {error.strerror}.") from error


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """Leave the old file or the new one, whatever happens. A symlink is written through, and mode and owner stay."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    if mode is None and old:
        mode = stat.S_IMODE(old.st_mode)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with os.fdopen(os.open(temporary, flags, 0o666 if mode is None else mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old and hasattr(os, "chown"):
            with suppress(OSError):  # only root can give a file away, and some file systems have no owners
                os.chown(temporary, old.st_uid, old.st_gid)
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
