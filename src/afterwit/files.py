"""Reading text as people save it, and the one way a file is written."""

import codecs
import json
import os
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from afterwit.errors import AfterwitError

TEMPORARY_SUFFIX = ".afterwit-tmp"
_AFTER_MARK = {"\ufeff".encode(codec): codec for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")}
# Reads each byte that is not Unicode as older Windows editors meant it.
STRAY_BYTES = "afterwit-windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _as_windows_1252)


def encoding_of(raw: bytes) -> tuple[bytes, str]:
    """The byte order mark that `raw` starts with, if any, and the codec of what follows it."""
    codec = json.detect_encoding(raw)
    mark = raw[: len("".encode(codec))]
    return mark, _AFTER_MARK[mark] if mark else codec


def lossless_encoding(raw: bytes) -> tuple[bytes, str, str]:
    """The mark, codec and error handler with which an edit to `raw` changes no other byte.

    A file in a code page other than Windows-1252 gets `ascii`: nothing tells which code page it is, and ASCII is all
    that they have in common.
    """
    mark, codec = encoding_of(raw)
    if codec != "utf-8":
        return mark, codec, "surrogatepass"
    valid = raw.decode(codec, "ignore")
    stray_bytes, accented = len(raw) - len(valid.encode()), len(valid) - len(valid.encode("ascii", "ignore"))
    if stray_bytes > accented:
        codec = "ascii" if accented or re.search(rb"[\x80-\xff]{4}", raw) else "cp1252"  # accents come singly
    return mark, codec, "surrogateescape"


def decode(raw: bytes) -> str:
    """Text for reading, with plain line ends."""
    # No guessing library: the quick ones misread a lone "→" or "naïve", and chardet takes 0.1 s to start.
    return raw.decode(json.detect_encoding(raw), STRAY_BYTES).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise AfterwitError(f"Cannot read {path}: {error.strerror}.") from error


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """After a crash the file is wholly old or wholly new. Its links, mode, owner and attributes are kept."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    if old and old.st_nlink > 1:
        _write_in_place(path, content)
        return
    if mode is None and old:
        mode = stat.S_IMODE(old.st_mode)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with os.fdopen(os.open(temporary, flags, 0o666 if mode is None else mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with suppress(OSError):  # for its extended attributes and access list, where the system has them
                shutil.copystat(path, temporary)
                os.utime(temporary)
        if old and hasattr(os, "chown"):
            with suppress(OSError):  # only root can give a file away, and some file systems have no owners
                os.chown(temporary, old.st_uid, old.st_gid)
        if mode is not None:
            temporary.chmod(mode)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def _write_in_place(path: Path, content: bytes) -> None:
    """For a file with hard links, which a rename would split. It is lengthened first, so a full disk spoils nothing."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while file.tell() < len(content):
                file.write(content[file.tell() :])
        except OSError:
            file.truncate(size)
            raise
        file.seek(0)
        file.write(content)
        file.truncate(len(content))
        os.fsync(file.fileno())
