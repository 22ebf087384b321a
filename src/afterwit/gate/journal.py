"""The record of every change. A row is `open` while its files are being written, and only then counts."""

from typing import Any

import msgspec

from afterwit.errors import NotFoundError
from afterwit.gate import proposals
from afterwit.gate.changes import Change, Proposal
from afterwit.store import NO_LIMIT, Row, Store, change_rows, events


def get(store: Store, change_id: str) -> Change:
    if found := change_rows.select(store, 1, id=change_id):
        return _change(found[0])
    raise NotFoundError(f"There is no change {change_id}. `afterwit log` lists them.")


def changes(
    store: Store,
    *,
    run: str | None = None,
    agent: str | None = None,
    storage: str | None = None,
    skill: str | None = None,
    topic: str | None = None,
    file: str | None = None,
    key: str | None = None,
    standing: bool = False,
    here: bool = False,
    before: str | None = None,
    limit: int = 50,
) -> list[Change]:
    """Newest first. `standing` leaves out undos and what they undid; `here`, what other machines wrote."""
    subject = f"skill:{skill}" if skill else file
    columns = {"run": run, "agent": agent, "storage": storage, "topic": topic, "write_key": key}
    rows = change_rows.select(store, limit, subject=subject, standing=standing, here=here, before=before, **columns)
    return [_change(row) for row in rows]


def lessons(store: Store) -> list[Change]:
    """The changes with a lesson that are in force, oldest first."""
    return [_change(row) for row in change_rows.lessons(store)]


def life_of_lessons(store: Store) -> list[Change]:
    """Every lesson that there has been, and every change that undid or replaced another. Oldest first."""
    return [_change(row) for row in change_rows.life_of_lessons(store)]


def of_run(store: Store, run: str, *, standing: bool = False) -> list[Change]:
    """The run's changes, with those that a person approved later. Newest first."""
    return changes(store, run=run, standing=standing, limit=NO_LIMIT)


def observed(store: Store, run: str) -> tuple[list[dict[str, Any]], list[str]]:
    """What a run wrote and proposed, and the skills that it changed."""
    written = of_run(store, run)[::-1]
    applied = {change.proposal for change in written}
    actions = [_action(change, "applied", change.path) for change in written]
    actions += [_action(one, "waiting", one.target) for one in proposals.of_run(store, run) if one.id not in applied]
    return actions, sorted({name for change in written for name in change.skills})


def made_folder(store: Store, folder: str) -> bool:
    return change_rows.has_subject(store, f"folder:{folder}")


def begin(store: Store, change: Change, key: str) -> None:
    columns = ("id", "actor", "machine", "agent", "run", "topic", "storage", "proposal", "undoes", "replaces")
    change_rows.begin(
        store,
        **{name: getattr(change, name) for name in columns},
        finding=change.lesson.finding if change.lesson else "",
        write_key=key,
        record=msgspec.json.encode(change).decode(),
    )


def unfinished(store: Store) -> list[tuple[str, Change]]:
    """This machine's unfinished changes, each with its team. All teams are included, since they share its files."""
    return [(row["team"], _change(row)) for row in change_rows.unfinished(store)]


def finish(store: Store, change: Change) -> None:
    change_rows.finish(store, change.id, set(_subjects(change)))
    proposals.mark(store, change.proposal, "applied")
    # Undoing an undo brings its change back, and so on down.
    undone, undone_by = change.undoes, change.id
    while undone:
        change_rows.mark_undone(store, undone, undone_by)
        undone, undone_by = get(store, undone).undoes, "" if undone_by else change.id
    fields = ("id", "form", "action", "title", "path", "storage", "skills", "undoes", "agent", "run", "conversation")
    events.publish(store, "change_applied", {name: getattr(change, name) for name in fields}, change.project or None)


def amend(store: Store, change: Change, moved: Change) -> None:
    """Rewrite a change whose files have moved."""
    change_rows.rewrite(store, change.id, msgspec.json.encode(moved).decode())
    for old, new in set(zip(_subjects(change), _subjects(moved), strict=True)):
        change_rows.rename_subject(store, change.id, old, new)


def abandon(store: Store, change: Change) -> None:
    change_rows.abandon(store, change.id)


def _subjects(change: Change) -> list[str]:
    folders = (f"folder:{folder}" for file in change.files for folder in file.folders)
    return [*(file.real for file in change.files), *(f"skill:{name}" for name in change.skills), *folders]


def _change(row: Row) -> Change:
    return msgspec.structs.replace(msgspec.json.decode(row["record"], type=Change), undone_by=row["undone_by"])


def _action(record: Change | Proposal, status: str, path: str) -> dict[str, Any]:
    fields = {name: getattr(record, name) for name in ("id", "form", "action", "storage")}
    return {**fields, "status": status, "skills": list(record.skills), "path": path, "summary": record.title}
