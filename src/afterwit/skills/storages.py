"""Named sets of skills, in a folder or in the database, and which of them a caller reaches."""

import hashlib
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from afterwit.config.sections import LOCAL_TEAM
from afterwit.errors import NotFoundError, RefusedError
from afterwit.gate import targets
from afterwit.gate.changes import Caller
from afterwit.gate.formats import skillfile
from afterwit.store import Row, Store, storage_rows

Kind = Literal["folder", "database"]
DEFAULT = "default"  # where a person's skill goes when no storage or agent is named
CATEGORY_DEPTH = 3  # folders above a skill; a storage that names a large tree must not be walked whole
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class Storage(msgspec.Struct, frozen=True):
    name: str
    kind: Kind
    location: str  # a folder, or `db:NAME`
    archive: str  # outside a folder storage, where no host finds it
    project: str = ""  # the one project that it is private to; empty if shared
    agent: str = ""  # the agent whose own it is

    def folder_of(self, skill: str, archived: bool = False) -> str:
        folder = targets.join(self.archive if archived else self.location, skill)
        if archived or self.kind == "database" or _holds_skill(folder):
            return folder
        return self.categorised().get(skill, folder)

    def categorised(self) -> dict[str, str]:
        """The folder of each skill that lies at CATEGORY/NAME. One whose name is taken is called CATEGORY-NAME."""
        found = [
            path for path in _skills_below(Path(self.location), CATEGORY_DEPTH) if str(path.parent) != self.location
        ]
        sharing = Counter(path.name for path in found)

        def name_of(path: Path) -> str:
            is_taken = any(_holds_skill(Path(root, path.name)) for root in (self.location, self.archive))
            return "-".join(path.relative_to(self.location).parts) if is_taken or sharing[path.name] > 1 else path.name

        return {name_of(path): str(path) for path in found}


def create(store: Store, name: str, kind: Kind | None = None, folder: Path | None = None, project: str = "") -> Storage:
    if not _NAME.fullmatch(name) or skillfile.is_device(name):
        raise RefusedError(f"{name[:80]!r} cannot name a storage. Use up to 64 lowercase letters, digits, - and _.")
    if folder and (kind == "database" or (folder.exists() and not folder.is_dir())):
        raise RefusedError(f"{folder} cannot hold this storage. Name a folder, or keep the storage in the database.")
    path = str(folder.expanduser().resolve()) if folder else ""
    with store.transaction(lock="storages"):
        if twin := next((other for other in every(store) if name == other.name or path == other.location), None):
            raise RefusedError(f"The storage {twin.name} already has that {'name' if twin.name == name else 'folder'}.")
        return _insert(store, name, "folder" if folder else kind, path, project, "")


def private(store: Store, agent: str, project: str = "") -> Storage:
    """The agent's own storage, or its own for one project. It is made, and so attached, if missing."""
    if own := own_of(store, agent, project):
        return own
    with store.transaction(lock="storages"):
        if own := own_of(store, agent, project):
            return own
        name = re.sub(r"[^a-z0-9]+", "-", f"{agent} {project}".lower()).strip("-")[:48] or "agent"
        if name != agent or skillfile.is_device(name) or _select(store, name=[name]):
            name += "-" + hashlib.sha256(msgspec.json.encode([agent, project])).hexdigest()[:8]
        return _insert(store, name, None, "", project, agent)


def own_of(store: Store, agent: str, project: str = "") -> Storage | None:
    return next(iter(_select(store, agent=[agent], project=[project])), None) if agent else None


def get(store: Store, name: str) -> Storage:
    if found := _select(store, name=[name]):
        return found[0]
    raise NotFoundError(f"There is no storage {name}. `afterwit storage list` shows them.")


def every(store: Store) -> list[Storage]:
    return _select(store)


def of_agent(store: Store, agent: str, named: Sequence[str]) -> list[Storage]:
    """The agent's own storages, in every project, and those that its settings name."""
    own = _select(store, agent=[agent]) if agent else []
    others = _select(store, name=named) if named else []
    return list(dict.fromkeys(own + others))


def attached(store: Store, caller: Caller) -> list[Storage]:
    """The storages that the caller reaches, the agent's own first. A person who names no agent reaches them all."""
    reaches_all = caller.origin == "user" and not caller.agent
    near = every(store) if reaches_all else of_agent(store, caller.agent, caller.settings.storages)
    found = [one for one in near if caller.storages is None or one.name in caller.storages]
    if reaches_all:
        return found
    found = [one for one in found if one.project in ("", caller.project)]
    own = sorted((one for one in found if one.agent and one.agent == caller.agent), key=lambda one: not one.project)
    others = {one.name: one for one in found if one not in own}
    return own + [others[name] for name in dict.fromkeys(caller.settings.storages) if name in others]


def reached(store: Store, caller: Caller, name: str) -> Storage:
    found = attached(store, caller)
    if storage := next((one for one in found if one.name == name), None):
        return storage
    names = ", ".join(one.name for one in found) or "none"
    raise NotFoundError(f"There is no storage {name} within reach. These are: {names}.")


def chosen(store: Store, caller: Caller, name: str = "") -> list[Storage]:
    return [reached(store, caller, name)] if name else attached(store, caller)


def for_new_skills(store: Store, caller: Caller) -> Storage:
    if caller.agent:
        own = own_of(store, caller.agent, caller.project) or private(store, caller.agent)
        return reached(store, caller, own.name)
    if caller.origin == "user" and caller.storages is None and not _select(store, name=[DEFAULT]):
        return create(store, DEFAULT)
    return reached(store, caller, DEFAULT)


def share(store: Store, name: str, project: str = "") -> Storage:
    """Open it to every project, or with `project`, keep it to that one."""
    if (storage := get(store, name)).agent:
        raise RefusedError(f"{name} is the own storage of {storage.agent}. To share it, attach it to another agent.")
    storage_rows.update(store, name, project=project)
    return get(store, name)


def remove(store: Store, name: str) -> Storage:
    """Forget a storage. A folder's files stay where they are; one in the database must be empty."""
    with store.transaction(lock=targets.DATABASE + name):
        storage = get(store, name)
        if storage.kind == "database" and any(path[0] != "." for path in targets.under(store, storage.location)):
            raise RefusedError(f"{name} still holds skills, and the database has the only copy. Archive them first.")
        # Its archive stays, and in the database no scan would find that again if the name is used anew.
        storage_rows.remove(store, name, with_index=storage.kind == "folder")
    return storage


def _insert(store: Store, name: str, kind: Kind | None, folder: str, project: str, agent: str) -> Storage:
    # Workers on other machines cannot see this one's folders.
    kind = kind or ("folder" if store.engine.dialect == "sqlite" else "database")
    place = store.place if kind == "folder" else ""
    if storage_rows.select(store, anywhere=True, name=[name]):
        raise RefusedError(f"Another machine has a storage named {name}. Choose another name.")
    row = {"name": name, "kind": kind, "folder": folder, "project": project, "agent": agent, "place": place}
    storage_rows.add(store, **row, curated=time.time())
    return _storage(store, row)


def _select(store: Store, **columns: Sequence[str]) -> list[Storage]:
    return [_storage(store, row) for row in storage_rows.select(store, anywhere=False, **columns)]


def _storage(store: Store, row: Row) -> Storage:
    name = row["name"]
    if row["kind"] == "database":
        location = targets.DATABASE + name
        return Storage(name, "database", location, f"{location}/.archive", row["project"], row["agent"])
    home = store.home if store.team == LOCAL_TEAM else store.home / "teams" / store.team.encode().hex()
    location = row["folder"] or str(home / "storages" / name)
    return Storage(name, "folder", location, str(home / "archive" / name), row["project"], row["agent"])


def _holds_skill(folder: str | Path) -> bool:
    return os.path.lexists(f"{folder}/{skillfile.NAME}")


def _skills_below(folder: Path, depth: int) -> Iterator[Path]:
    """A category is never a link or a hidden folder, and nothing within a skill is another skill."""
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".") and entry.is_dir()]
    except OSError:
        return
    for entry in sorted(entries, key=lambda entry: entry.name):
        if _holds_skill(entry.path):
            yield Path(entry.path)
        elif depth and not entry.is_symlink():
            yield from _skills_below(Path(entry.path), depth - 1)
