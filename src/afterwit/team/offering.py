"""The skills that a server hands to `afterwit pull`."""

from msgspec import Struct
from msgspec.structs import replace

from afterwit.files import decode
from afterwit.gate import journal
from afterwit.gate.changes import MOVES, Caller, Lesson
from afterwit.redact import MARK, redact
from afterwit.skills import catalog, skillfolder, storages
from afterwit.store import Store
from afterwit.store.skill_rows import Skill


class SharedFile(Struct, frozen=True):
    content: bytes
    executable: bool = False


class SharedSkill(Struct, frozen=True):
    name: str
    files: dict[str, SharedFile] | None  # None while it waits for approval
    lesson: Lesson | None = None  # lets each machine measure it


class Shared(Struct, frozen=True):
    storages: dict[str, list[SharedSkill]]


def shared(store: Store, caller: Caller, names: list[str]) -> Shared:
    """The skills of the named storages, or else of those that belong to no agent and no project.

    A lesson names none of the projects that the caller does not reach.
    """
    common = [one for one in storages.attached(store, caller) if not (one.agent or one.project)]
    within = [storages.reached(store, caller, name) for name in names] or common
    lessons = {(one.storage, name): one.lesson for one in journal.lessons(store) for name in one.skills}

    def sees(project: str) -> bool:
        return caller.projects is None or project in caller.projects

    def offered(skill: Skill) -> SharedSkill:
        if not _is_approved(store, skill):
            return SharedSkill(skill.name, None)
        found = skillfolder.with_modes(store, skillfolder.of(store, skill))
        files = {path: SharedFile(_safe(content), bool((mode or 0) & 0o100)) for path, (content, mode) in found.items()}
        lesson = lessons.get((skill.storage, skill.name))
        return SharedSkill(skill.name, files, lesson and replace(lesson, projects=tuple(filter(sees, lesson.projects))))

    listed = {one.name: catalog.every(store, caller, one.name) for one in within}
    return Shared({name: list(map(offered, found)) for name, found in listed.items()})


def _is_approved(store: Store, skill: Skill) -> bool:
    """Whether a person wrote, approved or pinned the skill's latest text. Only then may others pull it."""
    for change in journal.changes(store, storage=skill.storage, skill=skill.name, standing=True):
        if change.action not in MOVES:
            return skill.pinned or change.origin == "user" or change.approved
    return True


def _safe(content: bytes) -> bytes:
    """The content unchanged, or redacted if it holds a secret."""
    text = decode(content)
    return clean.encode() if (clean := redact(text)).count(MARK) > text.count(MARK) else content
