"""What the hosts put into the prompt of every session."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.gate.asset import Asset
from afterwit.gate.inventory import instruction_files
from afterwit.hosts import PROGRAMS
from afterwit.hosts.layout import layout
from afterwit.mine.records import Digest


class Loaded(NamedTuple):
    asset: Asset
    sessions: list[Digest]  # those that loaded it, had it been as it is now


def loaded(assets: Sequence[Asset], digests: Sequence[Digest], checkouts: Mapping[str, Path]) -> Iterator[Loaded]:
    """The instruction files, and the skills and agents, of which a host lists the name and description."""
    always = {
        (host, path.resolve())
        for host in PROGRAMS.keys() & {digest.host for digest in digests}
        for folder in (*checkouts.values(), None)
        for path in instruction_files(layout(host, folder))
    }
    for asset in assets:
        if asset.form == "rule":
            real = Path(asset.path).resolve()
            hosts = {host for host in asset.hosts if (host, real) in always}
        else:
            hosts = set(asset.hosts if asset.form in ("skill", "agent") else ())
        if sessions := [one for one in digests if one.host in hosts and asset.project in ("", one.project.key)]:
            yield Loaded(asset, sessions)


def name_of(asset: Asset, checkouts: Mapping[str, Path]) -> str:
    """An asset's path from its checkout (with that folder's name if there are several), else from the home."""
    path, folder = Path(asset.path), checkouts.get(asset.project)
    if folder and path.is_relative_to(folder):
        return path.relative_to(folder.parent if len(checkouts) > 1 else folder).as_posix()
    return f"~/{path.relative_to(Path.home()).as_posix()}" if path.is_relative_to(Path.home()) else asset.path
