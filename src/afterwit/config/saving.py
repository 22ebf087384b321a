"""Changes the user's settings file, and keeps its comments, order, encoding and line ends."""

import hashlib
import tomllib
from collections.abc import Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import tomlkit
import tomlkit.exceptions

from afterwit.config.loading import Table, from_table
from afterwit.config.settings import Settings
from afterwit.errors import ConflictError, SettingsError
from afterwit.files import decode, encoding_of, write_atomically

Key = tuple[str, ...]  # ("agents", "support", "refine", "enabled")


def read(settings: Settings) -> tuple[Table, str]:
    """What the file itself says, with no defaults, and the hash that `save` takes as `base_hash`."""
    raw = _bytes(settings.path)
    return _parse(raw, settings.path).unwrap(), _hash(raw)


def save(settings: Settings, changes: Mapping[Key, object], *, base_hash: str | None = None) -> str:
    """Set each key, or remove it where the value is None, and return the new hash.

    Nothing is written unless the whole result is valid. `settings` is not changed: load it again.
    """
    path = settings.path
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(settings.home / "settings.lock"):
        raw = _bytes(path)
        if base_hash is not None and base_hash != _hash(raw):
            raise ConflictError(f"{path} changed since you opened it. Look at it again, then repeat your change.")
        document = _parse(raw, path)
        try:
            for key, value in changes.items():
                _assign(document, key, value)
            text = document.as_string()
            content = _like(raw, text)
            table = tomllib.loads(text)
        except (ValueError, TypeError, tomlkit.exceptions.TOMLKitError) as error:
            raise SettingsError(f"{path}: that change cannot be written as TOML: {error}") from error
        from_table(table, settings.home, path, path)
        if content != raw:
            # A new file is private, since it may come to hold a database's password.
            write_atomically(path, content, None if path.exists() else 0o600)
        return _hash(content)


def _assign(table: MutableMapping[str, Any], key: Key, value: object) -> None:
    name, below = key[0], key[1:]
    if not below:
        if value is None:
            table.pop(name, None)
        elif isinstance(table.get(name), list) and isinstance(value, list | tuple) and _merge(table[name], value):
            pass
        elif name not in table or not _same(table[name], value):  # an equal value keeps its spelling
            table[name] = value
    elif name in table:
        if not isinstance(table[name], MutableMapping):
            raise ValueError(f"{name} is not a table.")
        _assign(table[name], below, value)
    elif value is not None:
        inline = isinstance(table, tomlkit.items.InlineTable)
        fresh = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=len(below) > 1)
        _assign(fresh, below, value)
        table[name] = fresh


def _merge(saved: list[Any], wanted: Sequence[Any]) -> bool:
    """Change a list item by item, so that the comments in it stay. False if that would not give the wanted order."""
    old, new = ([item.get("id") if isinstance(item, Mapping) else item for item in side] for side in (saved, wanted))
    kept = [name for name in old if name in new]
    if not kept or new[: len(kept)] != kept or len({isinstance(item, Mapping) for item in (*saved, *wanted)}) > 1:
        return False
    for index in reversed(range(len(old))):
        if old[index] not in new:
            del saved[index]
    for item, update in zip(saved, wanted, strict=False):
        if isinstance(item, MutableMapping):
            for name in [*item, *update]:
                _assign(item, (name,), update.get(name))
    for item in wanted[len(kept) :]:
        saved.append(item)
    return True


def _same(saved: object, value: object) -> bool:
    return saved == value and isinstance(saved, bool) == isinstance(value, bool)


def _parse(raw: bytes, path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(decode(raw))
    except tomlkit.exceptions.TOMLKitError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from error


def _like(raw: bytes, text: str) -> bytes:
    mark, codec = encoding_of(raw)
    if "\r\n".encode(codec) in raw:
        text = text.replace("\n", "\r\n")
    return mark + text.encode(codec)


def _bytes(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _hash(raw: bytes) -> str:
    return hashlib.sha256(raw).hexdigest()
