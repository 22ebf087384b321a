"""Notices that a project's folder was renamed or moved, and has the journal follow it."""

import json
import os
from pathlib import Path

from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.gate import journal, targets
from afterwit.gate.changes import Change, Written
from afterwit.hosts.projects import project_at, top_of
from afterwit.store import Store
from afterwit.store.memos import memo, save_memo

CHANGES_FOLLOWED = 1000  # the latest to people's own files


def follow(store: Store, folder: Path) -> set[str]:
    """If the checkout around `folder` has moved, update the journal's paths, and return where it used to be."""
    root = top_of(folder.resolve())
    keys_of(store, root)
    seen, mark = _recalled(store, "checkouts"), _mark_of(root)
    changes = journal.changes(store, storage="", here=True, limit=CHANGES_FOLLOWED)
    former = {old for old, known in seen.items() if known == mark and not os.path.lexists(old)}
    for change in (change for change in changes if not (change.undone_by or change.undoes)):
        former |= _left_behind(store, change, root, seen)
    if not former and seen.get(str(root), "") == mark:
        return former
    with store.transaction(lock="moves"):
        for old in former:
            for change in journal.changes(store, storage="", here=True, limit=CHANGES_FOLLOWED):
                if any(targets.lies_in(file.real, old) for file in change.files):
                    journal.amend(store, change, _moved(change, old, root))
        went = {old: str(root) if new in former else new for old, new in known_moves(store).items()}
        _keep(store, "moves", went | dict.fromkeys(former, str(root)))
        kept = {old: known for old, known in _recalled(store, "checkouts").items() if old not in former}
        _keep(store, "checkouts", kept | ({str(root): mark} if mark else {}))
    return former


def keys_of(store: Store, checkout: Path) -> set[str]:
    """Every key that its project has had, which changes with the remote and the folder. It notes the present one."""
    project = project_at(checkout)
    name = f"keys {(mark := _mark_of(Path(project.root)))}"
    known = _recalled(store, name) if mark else {}
    if mark and project.key not in known:
        _keep(store, name, known | {project.key: ""})
    return {project.key, project.root, *known}


def known_moves(store: Store) -> dict[str, str]:
    """Where each checkout that has moved is now, by where it was."""
    return _recalled(store, "moves")


def _mark_of(root: Path) -> str:
    """What identifies a checkout after a move: the time and inode of a file that git writes only once."""
    try:
        status = (root / ".git" / "description").stat()
    except OSError:
        return ""
    return f"{status.st_mtime_ns}:{status.st_ino}"


def _left_behind(store: Store, change: Change, root: Path, seen: dict[str, str]) -> set[str]:
    """The vanished folders whose files from this change are now under `root`, after a move or a worktree's merge."""
    gone = [
        (file, above)
        for file in change.files
        if not os.path.lexists(file.real)
        for above in Path(file.real).parents
        if not above.exists() and not above.name.startswith(".")
    ]
    is_same_project = bool(gone) and change.project == project_at(root).key
    # A move to another disk keeps only the time. A repository known to be another is ruled out.
    may_be_same = bool(gone) and seen.get(change.project, "").partition(":")[0] in (
        "",
        _mark_of(root).partition(":")[0],
    )
    return {
        str(above)
        for file, above in gone
        if is_same_project or (change.project == str(above) and may_be_same)
        if _is_now_at(store, change, file, root / Path(file.real).relative_to(above))
    }


def _is_now_at(store: Store, change: Change, file: Written, path: Path) -> bool:
    from afterwit.gate import reverting

    if any(own.text == change.text for own in journal.changes(store, file=str(path), standing=True)):
        return False  # it was written there in its own right
    try:
        return path.is_file() and reverting.is_present(store, replace(file, real=str(path)))
    except RefusedError:
        return False


def _moved(change: Change, old: str, root: Path) -> Change:
    def path(name: str) -> str:
        return str(root / Path(name).relative_to(old)) if targets.lies_in(name, old) else name

    def key(project: str) -> str:
        return project_at(root).key if project == old else project

    return replace(
        change,
        files=tuple(
            replace(file, target=path(file.target), real=path(file.real), folders=tuple(map(path, file.folders)))
            for file in change.files
        ),
        project=key(change.project),
        lesson=change.lesson and replace(change.lesson, projects=tuple(map(key, change.lesson.projects))),
    )


def _recalled(store: Store, name: str) -> dict[str, str]:
    return dict(json.loads(memo(store, f"{name}:{store.place}", "") or "{}"))


def _keep(store: Store, name: str, values: dict[str, str]) -> None:
    save_memo(store, f"{name}:{store.place}", "", json.dumps(values))
