"""Copies of the skills in one storage, taken before curation changes them or on request, and the way back to one."""

import time

import msgspec

from afterwit.config import Settings
from afterwit.errors import NotFoundError
from afterwit.gate import gate, targets
from afterwit.gate.changes import USER, Edit, Proposal, WriteResult
from afterwit.skills import catalog, indexing, keeper, skillfolder, storages
from afterwit.skills.storages import Storage
from afterwit.store import Store, encoded, new_id, skill_rows, storage_rows
from afterwit.store.skill_rows import Skill, State


class Snapshot(msgspec.Struct, frozen=True):
    id: str
    storage: str
    reason: str
    time: float
    skills: int


class _Copy(msgspec.Struct, frozen=True):
    state: State
    files: dict[str, tuple[str, int | None]]  # each path's hash and mode
    is_agents: bool = True


def take(store: Store, settings: Settings, storage: Storage, reason: str, *, whole: bool = True) -> Snapshot:
    """Unless `whole`, only the agent's skills are copied, so that a rollback leaves a person's own edits alone."""
    skills = _unlinked(store, storage) if whole else agents_skills(store, storage)
    copies = {skill.name: _copy(store, storage, skill) for skill in skills}
    snapshot = Snapshot(new_id("s"), storage.name, reason, time.time(), len(copies))
    with store.transaction(lock="snapshots"):
        record = encoded(copies)
        storage_rows.add_snapshot(store, **msgspec.structs.asdict(snapshot), record=record)
        for old in every(store, storage.name)[settings.for_agent(storage.agent).curation.snapshots :]:
            storage_rows.remove_snapshot(store, old.id)
    return snapshot


def every(store: Store, storage: str = "") -> list[Snapshot]:
    """Newest first."""
    return [Snapshot(**row) for row in storage_rows.snapshots(store, storage)]


def rollback(store: Store, settings: Settings, snapshot_id: str) -> WriteResult:
    """Put its skills back as they were. Those made or pinned since are left as they are."""
    if not (row := storage_rows.snapshot(store, snapshot_id)):
        raise NotFoundError(f"There is no snapshot {snapshot_id}. `afterwit skills snapshots` lists them.")
    storage = storages.get(store, row["storage"])
    planned: dict[str, list[Edit]] = {}
    revived = []
    for name, copy in msgspec.json.decode(row["record"], type=dict[str, _Copy]).items():
        skill = indexing.current(store, storage, name)
        if skill and (skill.pinned or _is_linked(storage, skill) or (copy.is_agents and not skill.is_agents)):
            continue
        if edits := _edits(store, storage, name, copy):
            planned[name] = edits
        elif skill and (skill.state, copy.state) == ("stale", "active"):
            revived.append(skill)
    if not planned and not revived:
        return WriteResult("unchanged", f"The skills that {snapshot_id} holds are already as in it, or pinned.")
    take(store, settings, storage, f"before the rollback to {snapshot_id}")
    for skill in revived:
        skill_rows.update(store, skill, state="active", touched=time.time())
    title = f"Rolled {storage.name} back to {snapshot_id}"
    if not planned:
        return WriteResult("unchanged", f"{title}: no file differed, and {len(revived)} stale are active again.")
    every_edit = tuple(edit for edits in planned.values() for edit in edits)
    skills = tuple(planned)
    return gate.apply(
        store,
        Proposal(form="skill", action="rollback", title=title, edits=every_edit, storage=storage.name, skills=skills),
        keeper=keeper,
    )


def agents_skills(store: Store, storage: Storage) -> list[Skill]:
    """What curation looks after, archived ones included."""
    return [skill for skill in _unlinked(store, storage) if skill.is_agents]


def _unlinked(store: Store, storage: Storage) -> list[Skill]:
    return [skill for skill in catalog.every(store, USER, storage.name, "all") if not _is_linked(storage, skill)]


def _is_linked(storage: Storage, skill: Skill) -> bool:
    return bool(skillfolder.first_link(storage.folder_of(skill.name)))


def _copy(store: Store, storage: Storage, skill: Skill) -> _Copy:
    files = skillfolder.with_modes(store, storage.folder_of(skill.name, skill.state == "archived"))
    kept = {path: (targets.keep(store, storage.location, content), mode) for path, (content, mode) in files.items()}
    return _Copy(skill.state, kept, skill.is_agents)


def _edits(store: Store, storage: Storage, name: str, copy: _Copy) -> list[Edit]:
    files = {
        path: (targets.recall(store, storage.location, content_hash) or b"", mode)
        for path, (content_hash, mode) in copy.files.items()
    }
    archived = copy.state == "archived"
    there, elsewhere = storage.folder_of(name, archived), storage.folder_of(name, not archived)
    return skillfolder.replaced(store, there, files) + skillfolder.replaced(store, elsewhere, {})
