"""Finds a project's folder from the name under which Cursor keeps it, in which every other sign is a dash."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afterwit.hosts.documents import document_of
from afterwit.hosts.parsing.tools import folders_named_in


def folder_named(kept: Path, transcript: str) -> str:
    """By Cursor's own note, by this disk, or by the paths that the session's calls name."""
    if isinstance(noted := document_of(kept / ".workspace-trusted").get("workspacePath"), str):
        return noted
    name = _slug(kept.name)
    tops = [Path(f"{name[0]}:/")] if name[1:2] == "-" and kept.drive else []
    for top in (*tops, Path(kept.anchor)):
        if found := next(_below(top, name), None):
            return str(found)
    named = folders_named_in(transcript)
    return next((folder for folder in named if f"-{_slug(folder)}".endswith(f"-{name}")), kept.name)


def _below(folder: Path, name: str) -> Iterator[Path]:
    with suppress(OSError):
        for inner in sorted(folder.iterdir()):
            own = _slug(str(inner))
            if own != _slug(str(folder)) and f"{name}-".startswith(f"{own}-") and inner.is_dir():
                yield from [inner] if own == name else _below(inner, name)


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-").lower()
