"""A project with no remote is known by its folder. When that moves, its notes and its storages follow."""

import os
from pathlib import Path

from msgspec.structs import replace

from afterwit.gate import journal, moves, targets
from afterwit.hosts.projects import project_at
from afterwit.store import Store, storage_rows


def follow(store: Store, folder: Path) -> None:
    """Move the notes and storages. It is no change in the journal, so a bare `undo` still finds the last real one."""
    for old in moves.follow(store, folder):
        from afterwit.skills import memory, storages  # seldom needed, and slow to import

        new = project_at(folder).key
        for storage in storages.every(store):
            if storage.project == old and not storages.own_of(store, storage.agent, new):
                storage_rows.update(store, storage.name, project=new)
            elif storage.agent and not storage.project and storage.kind == "folder":
                for source, home in memory.files_to_move(store, storage, old, new):
                    _rename(store, source, home, new)


def _rename(store: Store, source: str, home: str, project: str) -> None:
    if os.path.lexists(home):
        return
    real = targets.real(source)
    os.renames(source, home)
    for change in journal.changes(store, file=real, limit=moves.CHANGES_FOLLOWED):
        files = (
            replace(one, target=home, real=targets.real(home)) if one.real == real else one for one in change.files
        )
        lesson = change.lesson and replace(change.lesson, projects=(project,))
        journal.amend(store, change, replace(change, files=tuple(files), project=project, lesson=lesson))
