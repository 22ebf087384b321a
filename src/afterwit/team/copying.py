"""Copies a SQLite store into an empty PostgreSQL database: all of it or nothing, and the source keeps its data."""

from contextlib import suppress
from pathlib import Path, PurePath

import msgspec
from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.gate import gate, targets
from afterwit.gate.changes import Change, Proposal
from afterwit.jobs import Job, open_runner
from afterwit.review.record import cancel_orphans
from afterwit.skills import keeper, storages
from afterwit.skills.storages import Storage
from afterwit.store import Store, change_rows, documents, encoded, queue, storage_rows, transfer


def copy(source: Store, target: Store) -> dict[str, int]:
    """Returns how many rows of each table were copied."""
    gate.settle(source, keeper)
    cancel_orphans(source)
    tables = transfer.tables(source)
    # The source's write lock keeps its rows as they are until the end.
    with source.transaction(), target.transaction(lock="copy"):
        for table in tables:
            if transfer.has_rows(target, table):
                raise RefusedError(f"The PostgreSQL database already holds {table}. Copy into an empty one.")
        counts = {table: transfer.copy_table(source, target, table) for table in tables if table != "jobs"}
        counts["jobs"] = _copy_jobs(source, target)
        transfer.mark_place(target)
        for row in transfer.own_folders(source):
            storage = storages.get(source.acting_as(row["team"], source.actor), row["name"])
            _move_in(target.acting_as(row["team"], target.actor), storage)
    return {table: count for table, count in counts.items() if count}


def _copy_jobs(source: Store, target: Store) -> int:
    runner, rows = open_runner(target, {}, ""), queue.every(source)
    for row in rows:
        runner.enqueue(target.acting_as(row["team"], target.actor), msgspec.json.decode(row["job"], type=Job))
    return len(rows)


def _move_in(target: Store, storage: Storage) -> None:
    """A folder of afterwit's own becomes rows, which workers on other machines can reach. Its history goes along."""
    storage_rows.update(target, storage.name, kind="database", place="")
    moved = storages.get(target, storage.name)
    folders = {storage.location: moved.location, storage.archive: moved.archive}
    folders |= {targets.real(old): new for old, new in folders.items()}

    def renamed(path: str) -> str:
        old = next((old for old in folders if targets.lies_in(path, old)), None)
        return targets.join(folders[old], *PurePath(path).relative_to(old).parts) if old else path

    def keep(content_hash: str) -> None:
        with suppress(RefusedError):  # it had been lost already
            targets.keep(target, moved.location, targets.recall(target, storage.location, content_hash))

    for folder in (storage.location, storage.archive):
        for path in (Path(folder, name) for name in targets.under(target, folder)):
            documents.write(target, renamed(str(path)), path.read_bytes())
    for record in transfer.records(target, "changes", storage.name):
        change = msgspec.json.decode(record, type=Change)
        for file in change.files:
            for content_hash in (file.before, file.after, file.steps):
                keep(content_hash)
            change_rows.rename_subject(target, change.id, file.real, renamed(file.real))
        files = tuple(
            replace(one, target=renamed(one.target), real=renamed(one.real), folders=()) for one in change.files
        )
        _rewrite(target, replace(change, files=files))
    for record in transfer.records(target, "proposals"):
        if (proposal := msgspec.json.decode(record, type=Proposal)).storage == storage.name:
            planned = tuple(replace(edit, target=renamed(edit.target)) for edit in proposal.edits)
            _rewrite(target, replace(proposal, edits=planned))
    for record in transfer.records(target, "snapshots", storage.name):
        for skill in msgspec.json.decode(record).values():
            for content_hash, _ in skill["files"].values():
                keep(content_hash)


def _rewrite(target: Store, record: Change | Proposal) -> None:
    transfer.rewrite(target, "changes" if isinstance(record, Change) else "proposals", record.id, encoded(record))
