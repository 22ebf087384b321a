"""The bytes behind a target: a file, or a row of a database storage. Also the earlier versions that undo needs."""

import contextlib
import errno
import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path, PurePath

from afterwit.errors import RefusedError
from afterwit.files import decode, write_atomically
from afterwit.store import Store, documents

DATABASE = "db:"


def in_database(target: str) -> bool:
    return target.startswith(DATABASE)


def join(folder: str, *parts: str) -> str:
    return "/".join((folder, *parts)) if in_database(folder) else str(Path(folder, *parts))


def real(target: str) -> str:
    return target if in_database(target) else os.path.realpath(target)


def identity(target: str) -> object:
    """The same for every name of one file, be it a symbolic or a hard link."""
    with contextlib.suppress(OSError):
        if not in_database(target) and (status := Path(target).stat()).st_nlink > 1:
            return status.st_dev, status.st_ino
    return real(target)


def lies_in(target: str, folder: str) -> bool:
    return PurePath(target).is_relative_to(folder)


def is_within(target: str, folder: str) -> bool:
    """As `lies_in`, with links followed."""
    return lies_in(real(target), real(folder))


def hash_of(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


def read(store: Store, target: str) -> bytes | None:
    if not in_database(target):
        return read_file(Path(target))
    return documents.read(store, target)


def text(store: Store, target: str) -> str:
    """Empty if there is no such file."""
    return decode(read(store, target) or b"")


def read_file(path: Path) -> bytes | None:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise RefusedError(f"{path} is not a file. Move it out of the way first.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from error


def mode_of(target: str) -> int | None:
    return None if in_database(target) or not Path(target).exists() else stat.S_IMODE(Path(target).stat().st_mode)


def write(store: Store, target: str, content: bytes | None, mode: int | None = None) -> None:
    """Only the gate calls this. No content means no file."""
    if in_database(target):
        documents.write(store, target, content)
    elif content is None:
        Path(target).unlink(missing_ok=True)
    elif (kept := mode_of(target)) is not None and not kept & 0o222:
        raise PermissionError(errno.EACCES, "it is read-only", target)
    else:
        write_atomically(Path(target), content, mode if kept is None else kept)


def under(store: Store, folder: str) -> list[str]:
    """The files in a folder and below it, as sorted relative paths with `/`. Links are left out."""
    if not in_database(folder):
        found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
        return sorted(path.relative_to(folder).as_posix() for path in found if not path.is_symlink() and path.is_file())
    return documents.under(store, folder)


def missing_folders(target: str) -> tuple[str, ...]:
    return () if in_database(target) else tuple(str(folder) for folder in Path(target).parents if not folder.exists())


def remove_if_empty(folders: Iterable[str]) -> None:
    for folder in sorted(set(folders), key=len, reverse=True):
        with contextlib.suppress(OSError):
            Path(folder).rmdir()


def keep(store: Store, target: str, content: bytes | None) -> str:
    """Keep a version under its hash. Settings files hold keys, so a file's copy stays here, for its owner alone."""
    digest = hash_of(content)
    if content is None:
        return digest
    if in_database(target):
        documents.keep_version(store, digest, content)
    elif not is_kept(store, target, digest):
        _version_path(store, digest).parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(_version_path(store, digest), content, 0o600)
    return digest


def is_kept(store: Store, target: str, digest: str) -> bool:
    return hash_of(_version(store, target, digest)) == digest


def recall(store: Store, target: str, digest: str) -> bytes | None:
    content = _version(store, target, digest)
    if hash_of(content) != digest:
        raise RefusedError(
            f"The earlier version of {target} is not in {_version_path(store, digest).parent}. "
            "Undo on the machine that made the change, or edit the file by hand."
        )
    return content


def _version(store: Store, target: str, digest: str) -> bytes | None:
    if not digest:
        return None
    if not in_database(target):
        return read_file(_version_path(store, digest))
    return documents.version(store, digest)


def _version_path(store: Store, digest: str) -> Path:
    return store.home / "versions" / digest
