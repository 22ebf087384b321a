"""Lists what the hosts load for a project and for the user. It opens nothing else, and no file can stop it."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from afterwit.gate.asset import Asset, Form
from afterwit.gate.formats import skillfile
from afterwit.gate.formats.markdown import without_code
from afterwit.hosts import PROGRAMS
from afterwit.hosts.documents import document_of, file_text, is_file, strings
from afterwit.hosts.layout import Layout, Level, layout, loaded_tier, matching
from afterwit.redact import redact

PLAYBOOKS = Path("docs", "playbooks")  # where a new one goes
USER_PLAYBOOKS = Path(".agents", "playbooks")
_PLAYBOOK_FOLDERS = (PLAYBOOKS, USER_PLAYBOOKS, Path("docs", "runbooks"), Path("playbooks"), Path("runbooks"))
_NOTES = ("NOTES.md", "MEMORY.md", ".agents/notes/*.md")
_IMPORT_DEPTH = 5  # where Claude Code and Gemini CLI stop following imports
_IMPORT = re.compile(r"(?:^|(?<=\s))@((?:\\ |[^\s`])+)")


def inventory(project: Path | None) -> list[Asset]:
    """The project's assets, then the user's. With no project, the user's alone."""
    return inventory_of({"": project} if project else {})


def inventory_of(checkouts: Mapping[str, Path]) -> list[Asset]:
    """The assets of each checkout, marked with its project's key, then the user's.

    A file that several hosts load, by any name, is listed once. All text is redacted.
    """
    assets: dict[tuple[str, str, str], Asset] = {}
    for project, folder in [*((key, path.absolute()) for key, path in checkouts.items()), ("", None)]:
        found = [asset for host in PROGRAMS for asset in _of_host(layout(host, folder))]
        for asset in [*found, *_of_no_host(folder)]:
            key = (project, asset.form, os.path.realpath(asset.path))
            first = assets.get(key) or replace(asset, text=redact(asset.text), description=redact(asset.description))
            assets[key] = replace(first, hosts=tuple(dict.fromkeys(first.hosts + asset.hosts)), project=project)
    return list(assets.values())


def instruction_files(places: Layout) -> list[Path]:
    """The files that the host loads at the start of every session, with their imports."""
    loaded = dict.fromkeys([*loaded_tier(places.instruction_tiers()), *places.extra_instructions()])
    latest = list(loaded)
    for _ in range(_IMPORT_DEPTH if places.follows_imports else 0):
        latest = [path for source in latest for path in _imports(source) if path not in loaded]
        loaded.update(dict.fromkeys(latest))
    return list(loaded)


def _imports(source: Path) -> Iterator[Path]:
    for name in dict.fromkeys(_IMPORT.findall("\n".join(without_code(file_text(source))))):
        name = name.replace("\\ ", " ").rstrip(".,;:)")
        path = Path(os.path.normpath(Path.home() / name[2:] if name.startswith("~/") else source.parent / name))
        # A project's file comes with a clone: outside the project, it may pull in Markdown and nothing else.
        if is_file(path) and (path.suffix == ".md" or path.resolve().is_relative_to(source.parent.resolve())):
            yield path


def _of_host(places: Layout) -> Iterator[Asset]:
    level, hosts = places.level, (places.host,)
    for path in [*instruction_files(places), *places.conditional_instructions()]:
        yield _instructions(path, places, hosts)
    for path in (path for tier in places.instruction_tiers() for path in tier if is_file(path)):
        yield _instructions(path, places, ())
    for agent, path, is_loaded in places.agent_prompts():
        yield Asset("rule", str(path), level, hosts if is_loaded else (), file_text(path), agent)
    for folder in places.skill_folders():
        for path in matching(folder, "*/SKILL.md", "*/*/SKILL.md"):
            yield _described("skill", path, level, hosts)
    yield from (_described("command", path, level, hosts) for path in places.commands())
    yield from (_described("agent", path, level, hosts) for path in places.agents())
    yield from (Asset("memory", str(path), level, hosts, file_text(path), path.stem) for path in places.notes())
    for path, entries in places.permissions():
        if text := "\n".join(entries):
            yield Asset("permission", str(path), level, hosts, text)
    for path, entries in places.configuration():
        if text := "\n".join(entries):
            yield Asset("config", str(path), level, hosts, text)


def _instructions(path: Path, places: Layout, hosts: tuple[str, ...]) -> Asset:
    # Edits are planned against the file itself, not against a link to it that lies beside it.
    if path.is_symlink() and is_file(beside := path.with_name(path.resolve().name)) and beside.samefile(path):
        path = beside
    level = places.level if path.is_relative_to(places.base) else "user"
    return Asset("rule", str(path), level, hosts, file_text(path))


def _of_no_host(project: Path | None) -> Iterator[Asset]:
    """What an agent reads only when something points it there."""
    level: Level = "project" if project else "user"
    for folder in _PLAYBOOK_FOLDERS if project else (USER_PLAYBOOKS,):
        yield from (
            _described("playbook", path, level, ()) for path in matching((project or Path.home()) / folder, "*.md")
        )
    if project:
        yield from (
            Asset("memory", str(path), level, (), file_text(path), path.stem) for path in matching(project, *_NOTES)
        )


def _described(form: Form, path: Path, level: Level, hosts: tuple[str, ...]) -> Asset:
    text = file_text(path)
    if path.suffix == ".toml":
        document = document_of(path)
        name, description = ("".join(strings(document, key)) for key in ("name", "description"))
    else:
        parsed = skillfile.parse(text)
        name, description = parsed.name, parsed.description
    if form == "command" or not name:
        name = path.parent.name if form == "skill" else path.stem
    return Asset(form, str(path), level, hosts, text, name, description)
