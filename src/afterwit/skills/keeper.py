"""The gate's `Keeper` for storages: an agent writes its own skills and memory, and can only propose anything else."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from afterwit.errors import ConflictError, NotFoundError, RefusedError
from afterwit.gate import targets
from afterwit.gate.changes import Caller, Change, Proposal
from afterwit.gate.edits import Planned
from afterwit.gate.formats import skillfile
from afterwit.skills import belonging, duplicates, indexing, storages
from afterwit.store import Store, skill_rows
from afterwit.store.skill_rows import Skill

MEMORY_FOLDER = ".memory"
REMOVALS = ("delete", "archive")
CURATION_ACTION = "archive"  # it needs no `view_skill` first


def check_caller(store: Store, proposal: Proposal, caller: Caller) -> None:
    """Refuse what this caller may not even propose."""
    if caller.origin == "agent" or caller.storages is not None:
        storages.reached(store, caller, proposal.storage)
    for name in proposal.skills if caller.projects is not None else ():
        belonging.check_write(store, caller, storages.get(store, proposal.storage), name, [proposal])
    for skill in _skills(store, proposal):
        if skill.pinned and caller.origin == "agent":
            raise RefusedError(f"The user has pinned {skill.name}, so it cannot be changed. Leave it as it is.")
        if caller.origin == "agent" and proposal.action not in ("create", CURATION_ACTION):
            _check_read(store, proposal, caller, skill)


def check_plans(store: Store, proposal: Proposal, caller: Caller, plans: Sequence[Planned]) -> None:
    """Refuse an agent's new skill that repeats another, and any change that removes a pinned skill."""
    if proposal.origin == "agent" and proposal.action == "create" and plans[0].after != plans[0].before:
        duplicates.refuse(store, caller, proposal.storage, plans[0].after or b"")
    removed = {plan.edit.target for plan in plans if plan.after is None}
    for skill in _skills(store, proposal) if removed else ():
        if skill.pinned and _main_file(store, skill) in removed:
            raise RefusedError(f"{skill.name} is pinned. Run `afterwit skills unpin {skill.name}` first.")


def reason_to_wait(store: Store, proposal: Proposal) -> str:
    if not _stays_within(store, proposal):
        return "This file is outside the agent's storage"
    if foreign := next((skill for skill in _skills(store, proposal) if not skill.is_agents), None):
        return f"{foreign.name} is not the agent's own skill"
    return ""


def note_change(store: Store, change: Change) -> None:
    with suppress(NotFoundError):  # the storage was removed while a dead writer's change was still open
        for name in change.skills:
            indexing.note_change(store, storages.get(store, change.storage), name, change)


def note_seen(store: Store, caller: Caller, target: str, content_hash: str) -> None:
    if caller.origin == "agent" and _reader(caller):
        skill_rows.note_view(store, _reader(caller), target, content_hash, time.time())


def note_written(store: Store, caller: Caller, change: Change) -> None:
    """Count a written file as read by its writer, unless someone else had changed it since the writer read it."""
    for file in change.files if change.skills else ():
        if not file.before or skill_rows.viewed(store, _reader(caller), file.target) == file.before:
            note_seen(store, caller, file.target, file.after)


def _reader(caller: Caller) -> str:
    return f"{caller.agent}/{caller.run or caller.conversation}" if caller.run or caller.conversation else ""


def _skills(store: Store, proposal: Proposal) -> list[Skill]:
    if not proposal.skills:
        return []
    storage = storages.get(store, proposal.storage)
    return [skill for name in proposal.skills if (skill := indexing.current(store, storage, name))]


def _main_file(store: Store, skill: Skill) -> str:
    return targets.join(storages.get(store, skill.storage).folder_of(skill.name), skillfile.NAME)


def _check_read(store: Store, proposal: Proposal, caller: Caller, skill: Skill) -> None:
    main = _main_file(store, skill)
    if skill_rows.viewed(store, _reader(caller), main) is None:
        raise RefusedError(f"Read it first: call view_skill with the name {skill.name}, then repeat this call.")
    edit = proposal.edits[0]
    if proposal.action in REMOVALS or not edit.base_hash:
        return
    path = edit.target[len(main) - len(skillfile.NAME) :]
    seen = skill_rows.viewed(store, _reader(caller), edit.target)
    step = f"call view_skill with the name {skill.name} and the path {path}, then repeat this call."
    if seen is None:
        raise RefusedError(f"Read that file first: {step}")
    if seen != edit.base_hash and proposal.action != "patch":
        raise ConflictError(f"It has changed since you read it: {step}")


def _stays_within(store: Store, proposal: Proposal) -> bool:
    """Whether it touches only the skills that it names, or memory, and no link leads out of the storage."""
    storage = storages.get(store, proposal.storage)
    names = (MEMORY_FOLDER,) if proposal.form == "memory" else proposal.skills
    folders = [targets.join(targets.real(root), name) for name in names for root in (storage.location, storage.archive)]
    nested = [Path(storage.folder_of(name)) for name in proposal.skills if storage.kind == "folder"]
    folders += [targets.join(targets.real(str(path.parent)), path.name) for path in nested]
    return all(any(targets.lies_in(targets.real(e.target), folder) for folder in folders) for e in proposal.edits)
