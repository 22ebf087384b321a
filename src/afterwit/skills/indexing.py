"""Keeps the skills table true to the files, which hosts and people edit without asking."""

import os
import random
import stat
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from afterwit.errors import RefusedError
from afterwit.gate import targets
from afterwit.gate.changes import Change
from afterwit.gate.formats import skillfile
from afterwit.redact import redact
from afterwit.skills import storages, terms
from afterwit.skills.storages import Storage
from afterwit.store import Store, skill_rows
from afterwit.store.skill_rows import Skill

# Looking at thousands of files takes most of a page's time, so an edit by hand to one of them may show this late.
MANY_SKILLS = 500
RESCAN_SECONDS = 10
_ARCHIVED, _GONE = "archived", "gone"
_REWRITES = ("patch", "edit", "write_file", "remove_file")
_scanned: dict[tuple[Path, str, str], tuple[float, int]] = {}


def sync(store: Store, within: Sequence[Storage]) -> None:
    """Index what has changed in folder storages. In the database, only the gate changes anything."""
    folders = [storage for storage in within if storage.kind == "folder"]
    shelves = skill_rows.Shelves([storage.name for storage in folders])
    are_many = bool(folders) and skill_rows.count(store, shelves, "all") > MANY_SKILLS
    for storage in folders:
        key, now = (store.home, store.team, storage.location), time.monotonic()
        modified = Path(storage.location).stat().st_mtime_ns if Path(storage.location).is_dir() else 0
        due, seen = _scanned.get(key, (0, 0))
        if not are_many or now >= due or seen != modified:
            _scan(store, storage)
            _scanned[key] = (now + RESCAN_SECONDS * random.uniform(0.5, 1), modified)  # so that few fall due at once


def refill(store: Store, shelves: skill_rows.Shelves) -> None:
    """Put back the terms that a migration took out of these storages. Nothing else about a skill changes."""
    for skill in skill_rows.without_terms(store, shelves):
        with store.transaction(lock=f"skills/{skill.storage}"):
            folder = storages.get(store, skill.storage).folder_of(skill.name)
            file = skillfile.parse(_text(store, targets.join(folder, skillfile.NAME)))
            skill_rows.put_terms(store, skill, terms.weights(skill.name, skill.description, redact(file.body)))


def current(store: Store, storage: Storage, name: str) -> Skill | None:
    """One skill as it is now, archived or not."""
    if not is_folder_name(name):
        return None
    known = skill_rows.stamps(store, storage.name, name).get(name, _GONE)
    if storage.kind == "folder" and _stamp(store, storage, name) != known:
        with store.transaction(lock=f"skills/{storage.name}"):
            _index(store, storage, name)
    skill = skill_rows.get(store, storage.name, name)
    return skill if skill and skill.state != "gone" else None


def note_change(store: Store, storage: Storage, name: str, change: Change) -> None:
    with store.transaction(lock=f"skills/{storage.name}"):
        _index(store, storage, name, change)


def is_folder_name(name: str) -> bool:
    return name.isprintable() and name[:1] not in ("", ".") and not set(name) & set("/\\:")


def _scan(store: Store, storage: Storage) -> None:
    known = skill_rows.stamps(store, storage.name)
    nested = {name: folder for name, folder in storage.categorised().items() if is_folder_name(name)}
    names = {*known, *_names_in(storage.location), *_names_in(storage.archive)}
    folders = {name: f"{storage.location}/{name}" for name in names}
    folders |= {name: folder for name, folder in nested.items() if not _mark(store, f"{storage.location}/{name}")}
    if changed := [name for name in folders if _stamp(store, storage, name, folders[name]) != known.get(name, _GONE)]:
        with store.transaction(lock=f"skills/{storage.name}"):
            for name in changed:
                _index(store, storage, name)


def _index(store: Store, storage: Storage, name: str, change: Change | None = None) -> None:
    now = change.time if change else time.time()
    stamp, skill = _stamp(store, storage, name), skill_rows.get(store, storage.name, name)
    # What comes back by another hand under an old name is not the agent's.
    if skill is None or (change.action == "create" if change else skill.state == "gone"):
        skill = Skill(storage.name, name, first_seen=now, touched=now)
    fields: dict[str, Any] = {"state": stamp, "touched": skill.touched}
    if stamp not in (_ARCHIVED, _GONE):
        fields = {"state": "active", "touched": max(now, skill.touched)}
    if change and change.action == "create":
        fields |= {"creator": change.origin, "agent": change.agent, "conversation": change.conversation}
    if change and change.action in _REWRITES:
        fields["patches"] = skill.patches + 1
    text = _text(store, targets.join(storage.folder_of(name, stamp == _ARCHIVED), skillfile.NAME))
    file = skillfile.parse(text)
    description = redact(file.description)[: skillfile.MAX_DESCRIPTION]
    weights = terms.weights(name, description, redact(file.body)) if fields["state"] == "active" else {}
    skill_rows.put(store, msgspec.structs.replace(skill, description=description, **fields), stamp, weights)


def _text(store: Store, target: str) -> str:
    try:
        return targets.text(store, target)
    except RefusedError:  # one unreadable skill is still listed, and hides no other
        return ""


def _stamp(store: Store, storage: Storage, name: str, folder: str = "") -> str:
    in_use = _mark(store, folder or storage.folder_of(name))
    return in_use or (_ARCHIVED if _mark(store, storage.folder_of(name, archived=True)) else _GONE)


def _mark(store: Store, folder: str) -> str:
    """Something that changes when the skill's main file does; empty if it has none of its own."""
    path = f"{folder}/{skillfile.NAME}"
    if targets.in_database(folder):
        return targets.hash_of(targets.read(store, path))
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode) and targets.is_within(path, folder):
            status = Path(path).stat()
    except OSError:
        return ""
    return f"{status.st_mtime_ns}:{status.st_size}" if stat.S_ISREG(status.st_mode) else ""


def _names_in(folder: str) -> list[str]:
    try:
        return [entry.name for entry in os.scandir(folder) if is_folder_name(entry.name)]
    except OSError:
        return []
