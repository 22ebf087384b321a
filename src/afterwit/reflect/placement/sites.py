"""Chooses the instruction files that carry a rule to some hosts, in one project or for the user."""

import os
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from afterwit.gate.changes import Bounds
from afterwit.gate.formats import generated, skillfile
from afterwit.gate.inventory import instruction_files
from afterwit.hosts import PROGRAMS
from afterwit.hosts.documents import file_text, is_file, is_folder
from afterwit.hosts.layout import OTHER_AGENTS, Layout, Setting, Text, layout

SHARED_FILE = "AGENTS.md"  # the one that most hosts read
# Room for the heading and blank lines that may go in with a rule, and for CRLF line ends.
_HEADROOM = 64


class Choice(Struct, frozen=True):
    hosts: list[str]  # all that will load it
    parts: list[Text | Setting]
    bounds: Bounds = Bounds()  # of the first part's file


class Site:
    """The hosts' places in one project or, with none, the user's. `in_use` are the hosts seen in the sessions."""

    def __init__(self, project: Path | None, in_use: Collection[str]) -> None:
        self.project = project
        self.in_use = in_use
        self._readers: dict[Path, list[str]] = {}
        self._to_start = cache(self._file_to_start)
        self.layouts = {host: layout(host, project) for host in (*PROGRAMS, OTHER_AGENTS)}

    def choose(self, rule: str, hosts: list[str]) -> tuple[list[Choice], list[str]]:
        """The fewest files that bring the rule to the hosts, and the hosts that no file here can reach."""
        choices: list[Choice] = []
        unreached: list[str] = []
        while waiting := [h for h in hosts if h not in unreached and not any(h in made.hosts for made in choices)]:
            if choice := self._existing(rule, waiting) or self._new(rule, waiting) or self._side(rule, waiting[0]):
                choices.append(choice)
            else:
                unreached.append(waiting[0])
        return choices, unreached

    def bounds_of(self, path: Path) -> Bounds:
        """What has to hold for an instruction file, for the sake of every host in use that loads it."""
        loaders = [host for host in self._guarded if host in self._readers_of(path)]
        hides = (str(hidden) for host in loaders for hidden in _would_hide(self.layouts[host], path))
        limits = (limit for host in loaders if (limit := self.layouts[host].instruction_limit()) is not None)
        return Bounds(max_bytes=min(limits, default=None), hides=tuple(dict.fromkeys(hides)))

    def loading(self, path: Path) -> tuple[str, list[Layout]]:
        """Whether the file is a `skill` or a `command`, and for which hosts in use."""
        used = [places for host, places in self.layouts.items() if host in self.in_use]
        if path.name == skillfile.NAME:
            return "skill", [places for places in used if set(places.skill_folders()) & set(path.parents)]
        return "command", [places for places in used if path in places.commands()]

    def _readers_of(self, path: Path) -> list[str]:
        if path not in self._readers:
            self._readers[path] = [host for host, places in self.layouts.items() if _would_load(places, path)]
        return [*self._readers[path]]

    @cached_property
    def _loaders(self) -> dict[Path, list[str]]:
        """The main instruction files that exist and are everyone's to edit, with the hosts that load each."""
        loaded = {host: {path.resolve() for path in instruction_files(own)} for host, own in self.layouts.items()}
        named = (path for own in self.layouts.values() for tier in own.instruction_tiers() for path in tier)
        return {
            path: [host for host in loaded if path.resolve() in loaded[host]]
            for path in sorted(filter(is_file, dict.fromkeys(named)), key=Path.is_symlink)
            if _takes_rules(path) and (not self.project or path.is_relative_to(self.project))
        }

    def _existing(self, rule: str, waiting: list[str]) -> Choice | None:
        reach = {path: hosts for path, hosts in self._loaders.items() if self._has_room(path, rule)}
        path = max(reach, key=lambda path: (len(set(reach[path]) & set(waiting)), len(reach[path])), default=None)
        return self._in(path, rule, reach[path], waiting) if path and set(reach[path]) & set(waiting) else None

    def _in(self, path: Path, rule: str, readers: list[str], waiting: list[str]) -> Choice:
        more = [part for host in waiting if host in readers for part in self.layouts[host].also_needed(path, rule)]
        return Choice(readers, [Text(path, rule), *more], self.bounds_of(path))

    def _new(self, rule: str, waiting: list[str]) -> Choice | None:
        path = self._to_start(waiting[0])
        return self._in(path, rule, self._readers_of(path), waiting) if path else None

    def _file_to_start(self, host: str) -> Path | None:
        own = self.layouts[host].new_instructions()
        shared = [self.project / SHARED_FILE] if self.project else []
        # With several hosts at work, the shared file serves them all and hides nothing later on.
        for path in filter(None, [*shared, own] if len(self.in_use) > 1 else [own, *shared]):
            readers, bounds = self._readers_of(path), self.bounds_of(path)
            if any(
                path in _would_hide(self.layouts[other], file)
                for other in self.in_use
                for file in shared
                if other in PROGRAMS
            ):
                continue  # the shared file, which the next rule may need, would hide it
            if host in readers and _takes_rules(path) and not any(map(is_file, (path, *map(Path, bounds.hides)))):
                return path
        return None

    def _side(self, rule: str, host: str) -> Choice | None:
        parts = self.layouts[host].side_instructions(rule)
        if not parts or not (self._has_room(path := parts[0].path, rule) and _takes_rules(path)):
            return None
        bounds = self.bounds_of(path)
        return None if not is_file(path) and any(map(os.path.isfile, bounds.hides)) else Choice([host], parts, bounds)

    def _has_room(self, path: Path, rule: str) -> bool:
        limit = self.bounds_of(path).max_bytes
        return limit is None or not is_file(path) or path.stat().st_size + len(rule.encode()) + _HEADROOM <= limit

    @cached_property
    def _guarded(self) -> list[str]:
        """The hosts from which no file may be hidden: those in use, and those set up on this machine."""
        return [host for host in PROGRAMS if host in self.in_use or is_folder(self.layouts[host].user_root())]


def _takes_rules(path: Path) -> bool:
    """False for one person's file, a generated one, and a link that git has checked out as text."""
    text = file_text(path)
    is_link = not text.endswith("\n") and text.endswith(".md") and is_file(path.parent / text)
    return not (".local." in path.name or is_link or generated.is_whole(path, text))


def _would_load(places: Layout, path: Path) -> bool:
    for tier in places.instruction_tiers():
        if _holds(tier, path) or any(map(is_file, tier)):
            return _holds(tier, path)
    return False


def _would_hide(places: Layout, path: Path) -> list[Path]:
    """The files, there yet or not, that the host would load but for `path`."""
    tiers = places.instruction_tiers()
    for index, tier in enumerate(tiers):
        if any(is_file(other) for other in tier if other != path):
            break
        if path in tier:
            return [hidden for later in tiers[index + 1 :] for hidden in later]
    return []


def _holds(tier: list[Path], path: Path) -> bool:
    return os.path.realpath(path) in map(os.path.realpath, tier)
