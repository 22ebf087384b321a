"""What `afterwit doctor` checks of the hosts, the database, the journal and the storages."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from afterwit import hosts
from afterwit.config import Settings
from afterwit.errors import AfterwitError, ConflictError
from afterwit.gate import gate, journal, reverting, targets
from afterwit.gate.changes import USER, Change, Written
from afterwit.gate.formats import skillfile
from afterwit.hosts.drift import drift_of
from afterwit.review.record import cancel_orphans
from afterwit.skills import catalog, keeper, renaming, storages
from afterwit.store import Store
from afterwit.store.database import SQLITE_FILE
from afterwit.store.queue import backlog
from afterwit.text import quote

CHANGES_CHECKED = 1000  # the latest; each costs a few file reads


class Check(msgspec.Struct, frozen=True):
    area: str
    status: Literal["ok", "note", "fault"]  # a note is worth knowing, and stops nothing
    what: str
    remedy: str = ""


def of_database(store: Store) -> Iterator[Check]:
    if store.engine.dialect != "sqlite":
        yield Check("database", "ok", "PostgreSQL answers, and its schema is current")
        if (jobs := backlog(store)).queued and not jobs.workers:
            what = f"No worker is running, and jobs wait: {jobs.queued}"
            yield Check("database", "fault", what, "Start `afterwit worker`.")
        return
    path = store.home / SQLITE_FILE
    if not (damage := store.damage()):
        yield Check("database", "ok", f"{path} is sound")
    else:
        yield Check("database", "fault", f"{path} is damaged: {damage}", database_remedy(path))


def database_remedy(path: Path) -> str:
    return (
        f"Check that {path.parent} is writable and the disk is not full. If the file is damaged, restore it from a "
        "backup, or move it aside: afterwit starts a new one, and your files stay as they are."
    )


def of_journal(store: Store) -> Iterator[Check]:
    interrupted = [change for _, change in journal.unfinished(store)]
    try:
        gate.settle(store, keeper)
    except (AfterwitError, OSError) as error:
        yield Check(
            "journal", "fault", f"An interrupted write is still open: {error}", "Mend that, and run this again."
        )
        return
    for change in interrupted:
        ending = (
            "is complete" if journal.changes(store, file=change.files[0].real, limit=1) == [change] else "is undone"
        )
        yield Check("journal", "note", f"A write to {change.path} was interrupted, and {ending}")
    cancel_orphans(store)
    renaming.follow(store, Path.cwd())
    changes = journal.changes(store, standing=True, here=True, limit=CHANGES_CHECKED)
    # These are rewritten as a matter of course. An installation has checks of its own.
    fluid = {change.id for change in changes if change.storage or change.action in ("install", "uninstall")}
    fluid |= {change.replaces for change in changes}
    found = [
        check
        for change in changes
        for file in change.files
        if (check := _lost_copy(store, change, file) or (change.id not in fluid and _drift(store, change, file)))
    ]
    yield from found or [Check("journal", "ok", f"The files agree with its changes ({len(changes)} in force)")]


def of_storages(store: Store, settings: Settings) -> Iterator[Check]:
    known = storages.every(store)
    wanted = {name for agent in (settings.defaults, *settings.agents.values()) for name in agent.storages}
    for name in sorted(wanted - {storage.name for storage in known}):
        remedy = f"Run `afterwit storage create {name}`, or take it out of `storages` in {settings.path}."
        yield Check("storages", "fault", f"The settings attach {name}, which does not exist", remedy)
    for storage in known:
        skills = catalog.every(store, USER, storage.name)
        yield Check("storages", "ok", f"{storage.name}: {len(skills)} in use, in {storage.location}")
        for skill in (skill for skill in skills if not skill.description):
            main = targets.join(storage.folder_of(skill.name), skillfile.NAME)
            remedy = f"Run `afterwit skills edit {skill.id} --description TEXT`."
            yield Check("storages", "note", f"{main} gives no description, so no agent knows when to use it", remedy)


def of_hosts() -> Iterator[Check]:
    found = {host.title: [str(root) for root in host.roots() if root.exists()] for host in hosts.PROGRAMS.values()}
    yield from (Check("hosts", "ok", f"{name}: sessions in {', '.join(at)}") for name, at in found.items() if at)
    for host in hosts.PROGRAMS.values():
        if drift := drift_of(host.name):
            kinds = ", ".join(quote(kind, 40) for kind, _ in drift.unknown.most_common(3))
            what = f"{host.title}: {drift.unknown.total()} of the {drift.records} records in its latest sessions"
            remedy = "Its format may have changed, and findings may be missed. Upgrade afterwit, or report this."
            effect = f", and no {drift.lost} are found beside them" if drift.lost else ""
            yield Check("hosts", "fault", f"{what} are not known to afterwit ({kinds}){effect}", remedy)
    if not any(found.values()):
        remedy = "Name transcripts with `afterwit reflect --from PATH`, or try `afterwit demo`."
        yield Check("hosts", "note", f"No sessions of {', '.join(found)} are on this machine", remedy)


def _lost_copy(store: Store, change: Change, file: Written) -> Check | None:
    if all(targets.is_kept(store, file.real, digest) for digest in (file.before, file.after)):
        return None
    what = f"The copy of {file.target} from before {change.id} is lost, so that cannot be undone"
    return Check("journal", "fault", what, f"Restore {store.home / 'versions'} from a backup.")


def _drift(store: Store, change: Change, file: Written) -> Check | None:
    try:
        if reverting.is_present(store, file):
            return None
        if gone := reverting.missing_folder(file):
            remedy = (
                f"If it was moved, run `afterwit doctor` there. If it was a worktree, run `afterwit undo {change.id}`."
            )
            return Check("journal", "note", f"{change.id} wrote in {gone}, which is gone", remedy)
        what, remedy = "is no longer in", f"Run `afterwit undo {change.id}`, so that it is not counted as in force."
    except ConflictError:
        what, remedy = "has been edited in", "Nothing is wrong. To take it out, edit the file: undo will refuse."
    except AfterwitError as error:
        return Check("journal", "fault", str(error), "Mend that file.")
    return Check("journal", "note", f"What {change.id} wrote {what} {file.target}", remedy)
