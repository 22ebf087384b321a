"""The skills that a server hands to `afterwit pull`."""

from msgspec import Struct

from afterwit.assets import catalog, journal, skillfolder, storages
from afterwit.assets.records import Caller, Lesson
from afterwit.files import decode
from afterwit.redact import MARK, redact
from afterwit.store import Store
from afterwit.store.skills import Skill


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
    """Of the storages named, else of those that are neither one agent's nor one project's."""
    common = [one for one in storages.attached(store, caller) if not (one.agent or one.project)]
    within = [storages.reached(store, caller, name) for name in names] or common
    lessons = {(one.storage, name): one.lesson for one in journal.lessons(store) for name in one.skills}

    def offered(skill: Skill) -> SharedSkill:
        if not _is_approved(store, skill):
            return SharedSkill(skill.name, None)
        found = skillfolder.with_modes(store, skillfolder.of(store, skill))
        files = {path: SharedFile(_safe(content), bool((mode or 0) & 0o100)) for path, (content, mode) in found.items()}
        return SharedSkill(skill.name, files, lessons.get((skill.storage, skill.name)))

    return Shared({one.name: list(map(offered, catalog.every(store, caller, one.name))) for one in within})


def _is_approved(store: Store, skill: Skill) -> bool:
    """What an agent wrote by itself reaches other people's machines once a person has edited, approved or pinned it."""
    for change in journal.changes(store, storage=skill.storage, skill=skill.name, standing=True):
        if change.action not in ("archive", "restore"):  # these bring no new text
            return skill.pinned or change.origin == "user" or change.approved
    return True


def _safe(content: bytes) -> bytes:
    """The very bytes, unless they hold a secret."""
    text = decode(content)
    return clean.encode() if (clean := redact(text)).count(MARK) > text.count(MARK) else content
