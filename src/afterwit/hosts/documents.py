"""Reads a host's settings files, however sloppy: what cannot be read is empty."""

import os
from pathlib import Path
from typing import Any

from afterwit.files import decode
from afterwit.hosts import jsonc

Document = dict[str, Any]

# No asset is this long, and a log saved under an asset's name must not fill the memory.
MAX_BYTES = 2 * 1024 * 1024
MAX_SETTINGS_BYTES = 64 * 1024 * 1024  # a host may keep its history among its settings

is_file, is_folder = os.path.isfile, os.path.isdir  # unlike those of `Path`, they never raise


def file_text(path: Path, limit: int = MAX_BYTES) -> str:
    """Empty if it cannot be read, where `files.read_text` raises."""
    try:
        if not is_file(path):
            return ""
        with path.open("rb") as file:
            return decode(file.read(limit))
    except OSError:
        return ""


def document_of(path: Path) -> Document:
    """A JSON, JSONC or TOML file."""
    if not (text := file_text(path, MAX_SETTINGS_BYTES)):
        return {}
    try:
        if path.suffix == ".toml":
            import tomllib

            return tomllib.loads(text)
        return table(jsonc.loads(text))
    except (ValueError, RecursionError):
        return {}


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object, *keys: str) -> Document:
    found = at(value, *keys)
    return found if isinstance(found, dict) else {}


def items(value: object, *keys: str) -> list[Any]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def strings(value: object, *keys: str) -> list[str]:
    """The list at `keys`, where one string stands for a list of one."""
    found = at(value, *keys)
    return [item for item in (found if isinstance(found, list) else [found]) if isinstance(item, str)]
