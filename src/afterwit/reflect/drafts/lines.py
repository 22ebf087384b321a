"""Turns `FILE:LINE` and a draft's text into the correction of that line."""

import re
from collections.abc import Sequence
from pathlib import Path

from afterwit.errors import NotFoundError, UsageError
from afterwit.gate.asset import Asset
from afterwit.gate.formats.markdown import ITEM
from afterwit.hosts.documents import file_text
from afterwit.mine.records import Correction
from afterwit.text import counted

_PLACE = re.compile(r"(.+):(\d{1,9})(?:-(\d{1,9}))?")
_BULLET = re.compile(rf"{ITEM.pattern}|\s*")


def asset_at(named: str, folder: Path, assets: Sequence[Asset]) -> Asset:
    real = (Path.home() / named[2:] if named.startswith("~/") else folder / named).resolve()
    if asset := next((one for one in assets if Path(one.path).resolve() == real), None):
        return asset
    raise NotFoundError(f"{named} is no asset of this project or of the user, so a draft cannot change it.")


def span(place: str, folder: Path, assets: Sequence[Asset]) -> tuple[Asset, list[str], int, int]:
    """The file, its lines, and the first and last that `place` names, from 1."""
    if not (named := _PLACE.fullmatch(place)):
        raise UsageError(f"--replaces takes FILE:LINE or FILE:FIRST-LAST, as in AGENTS.md:12, not {place!r}.")
    asset, first, last = asset_at(named[1], folder, assets), int(named[2]), int(named[3] or named[2])
    if asset.form in ("permission", "config"):
        raise UsageError(f"{named[1]} holds settings, not lines. Use --form {asset.form}.")
    lines = file_text(Path(asset.path)).removesuffix("\n").split("\n")
    if not 1 <= first <= last <= len(lines):
        raise UsageError(f"{named[1]} has {counted(len(lines), 'line')}, so there is no {place}.")
    if not lines[first - 1].strip():
        raise UsageError(f"{place} is blank. Name the line that the text replaces.")
    return asset, lines, first, last


def correction(place: str, text: str, folder: Path, assets: Sequence[Asset]) -> Correction:
    """The edit that puts `text` at `place`, with the old line's indentation and bullet."""
    asset, lines, first, last = span(place, folder, assets)
    own, theirs = (found[0] if (found := _BULLET.match(line)) else "" for line in (text, lines[first - 1]))
    head, *rest = (text.removeprefix(own) if theirs.strip() else text).split("\n")
    new = [theirs + head, *(" " * len(theirs) + line if line else "" for line in rest)]
    return Correction(asset.path, *unique(lines, first - 1, last, new))


def repeated_in(paths: Sequence[Path], corrected: Correction) -> list[Correction]:
    """The same correction for those other files that have the very same line, once."""
    others = (path for path in paths if path.resolve() != Path(corrected.path).resolve())
    same = (path for path in others if f"\n{file_text(path)}\n".count(f"\n{corrected.old}\n") == 1)
    return [Correction(str(path), corrected.old, corrected.new) for path in same]


def unique(lines: list[str], first: int, last: int, new: list[str]) -> tuple[str, str]:
    """The old text of `lines[first:last]` and the new, with enough round them for an edit to find its one place."""
    whole, start, end = "\n".join(lines), first, last
    while (start, end) != (0, len(lines)) and (whole.count("\n".join(lines[start:end])) > 1 or not lines[start]):
        start, end = max(0, start - 1), min(len(lines), end + (start == 0))
    return "\n".join(lines[start:end]), "\n".join([*lines[start:first], *new, *lines[last:end]])
