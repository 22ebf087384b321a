"""Which projects a skill belongs to, for a caller who is limited to some.

In a project's private storage, every skill belongs to that project. In a shared one, the skill's changes decide.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from afterwit.errors import RefusedError
from afterwit.gate import journal
from afterwit.gate.changes import MOVES, Caller, Change, Proposal
from afterwit.skills.storages import Storage
from afterwit.store import NO_LIMIT, Store


class Belonging(Struct, frozen=True):
    taught: frozenset[str]  # the projects of its lessons
    learned: frozenset[str]  # those in which an agent wrote to it; "" is a conversation with no project
    is_global: bool  # a lesson of it holds everywhere
    is_common: bool  # a person made it, for no project

    def concerns(self, projects: Collection[str]) -> bool:
        """Whether someone who is limited to these may read it."""
        holds_there = self.is_global or not self.taught or not self.taught.isdisjoint(projects)
        return holds_there and self.learned.issubset(projects)

    def comes_from(self, projects: Collection[str]) -> bool:
        """Whether it and its history tell of no other project."""
        return not self.is_common and (self.taught | self.learned).issubset(projects)


def of(store: Store, storage: str, name: str, pending: Sequence[Proposal] = ()) -> Belonging:
    """Where the skill belongs, as it would be once the `pending` proposals were applied."""
    return _from([*journal.changes(store, storage=storage, skill=name, limit=NO_LIMIT), *pending])


def hidden(store: Store, caller: Caller, within: Iterable[Storage]) -> list[str]:
    """The ids of the skills in these storages that the caller may not read."""
    if caller.projects is None:
        return []
    history: dict[str, list[Change]] = defaultdict(list)
    for storage in (one for one in within if not one.project):
        for change in journal.changes(store, storage=storage.name, limit=NO_LIMIT):
            for name in change.skills:
                history[f"{storage.name}/{name}"].append(change)
    return [skill for skill, changes in history.items() if not _from(changes).concerns(caller.projects)]


def is_hidden(store: Store, caller: Caller, storage: Storage, name: str) -> bool:
    return not (caller.projects is None or storage.project or of(store, storage.name, name).concerns(caller.projects))


def check_write(store: Store, caller: Caller, storage: Storage, name: str, pending: Sequence[Proposal] = ()) -> None:
    if caller.projects is None or storage.project in caller.projects:
        return
    if (found := of(store, storage.name, name, pending)).is_global or not found.comes_from(caller.projects):
        raise RefusedError(
            f"{storage.name}/{name} would reach projects beyond those of your token. "
            "Use a storage that is private to your project, or a token that has no such limit."
        )


def _from(history: Sequence[Change | Proposal]) -> Belonging:
    lessons = [one.lesson for one in history if one.lesson]
    is_common = not any(
        one.action == "create" and (one.lesson or one.project or one.origin == "agent") for one in history
    )
    written = [one for one in history if one.action not in MOVES and (one.origin == "agent" or one.project)]
    if is_common:  # what a person let into it is for everyone too
        written = [one for one in written if isinstance(one, Change) and one.origin == "agent" and not one.approved]
    return Belonging(
        frozenset(project for lesson in lessons for project in lesson.projects or [""]),
        frozenset(one.project for one in written),
        any(lesson.scope == "global" for lesson in lessons),
        is_common,
    )
