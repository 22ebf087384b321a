"""The crash-safe write: keep the old bytes, commit the intent, check again, replace, mark done."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from afterwit.errors import AfterwitError, ConflictError, RefusedError
from afterwit.files import TEMPORARY_SUFFIX
from afterwit.gate import journal, reverting, targets
from afterwit.gate.changes import Change, Written
from afterwit.gate.edits import Planned
from afterwit.gate.keeping import Keeper
from afterwit.store import Store

LOCK_SECONDS = 120  # a write takes milliseconds, so whoever holds the lock this long is stuck
POLL_SECONDS = 0.005


@contextmanager
def exclusively(store: Store, target: str, keeper: Keeper | None) -> Iterator[None]:
    """One writer at a time: to a database storage from any machine, or to files from this one."""
    if targets.in_database(target):
        with store.transaction(lock=target.partition("/")[0]):
            yield
        return
    from filelock import FileLock, Timeout

    lock = FileLock(store.home / "gate.lock")
    try:
        lock.acquire(timeout=LOCK_SECONDS, poll_interval=POLL_SECONDS)
    except Timeout as error:
        raise AfterwitError(f"Another afterwit has held {lock.lock_file} for too long. End it, and retry.") from error
    try:
        for team, change in journal.unfinished(store):
            if keeper or not change.storage:  # a writer with no keeper touches no file of a storage
                _settle(store.acting_as(team, change.actor), change, keeper)
        yield
    finally:
        lock.release()


def describe(store: Store, plan: Planned) -> Written:
    """Keep the file's old and new bytes for undo, and return its entry for the journal."""
    real = targets.real(plan.edit.target)
    try:
        before, after, steps = (
            targets.keep(store, real, content)
            for content in (plan.before, plan.after, msgspec.json.encode(plan.edit.steps))
        )
    except OSError as error:
        raise AfterwitError(f"Cannot keep a copy in {store.home}: {error.strerror}. Nothing was changed.") from error
    folders = targets.missing_folders(real)
    return Written(plan.edit.target, real, before, after, plan.edit.diff, steps, targets.mode_of(real), folders)


def write(store: Store, change: Change, plans: Sequence[Planned], key: str, keeper: Keeper | None) -> None:
    """Call it within `exclusively`."""
    journal.begin(store, change, key)
    # What is removed goes last, so that a move leaves its bytes in at least one place at every moment.
    pairs = sorted(zip(change.files, plans, strict=True), key=lambda pair: pair[1].after is None)
    try:
        for file, plan in pairs:
            _write_one(store, file, plan)
        _finish(store, change, keeper)
    except BaseException as error:
        if targets.in_database(change.path):  # there, the transaction rolls back
            raise
        with suppress(AfterwitError, OSError):  # the row stays open, for the next start to settle
            _roll_back(store, change)
        if isinstance(error, AfterwitError):
            raise type(error)(f"{error} {_aftermath(store, change)}") from error
        raise


def _write_one(store: Store, file: Written, plan: Planned) -> None:
    if targets.hash_of(targets.read(store, file.real)) != file.before:
        raise ConflictError(f"{file.target} changed while it was being written. Try again.")
    try:
        if file.before != file.after:
            targets.write(store, file.real, plan.after, plan.mode)
    except OSError as error:
        raise AfterwitError(f"Cannot write {file.target}: {error.strerror}.") from error


def _aftermath(store: Store, change: Change) -> str:
    """What to say of the files after a failed write. On a full disk, putting one back can fail too."""
    for file in change.files:
        if file.before != file.after == targets.hash_of(targets.read(store, file.real)):
            return f"{file.target} was written and could not be put back. `afterwit doctor` will settle that."
    return "Nothing was changed."


def _finish(store: Store, change: Change, keeper: Keeper | None) -> None:
    for file in change.files:
        if not file.after and not targets.in_database(file.real):
            targets.remove_if_empty(_folders_to_remove(store, change, file))
    with store.transaction():
        if keeper and change.storage:
            keeper.note_change(store, change)
        journal.finish(store, change)


def _folders_to_remove(store: Store, change: Change, removed: Written) -> Iterator[str]:
    """The folders above a removed file that go once they are empty: those made by the gate, and a skill's own."""
    own = [targets.real(str(f)) for f in Path(removed.target).parents if f.name in change.skills][:1]
    for folder in Path(removed.real).parents:
        if not (any(targets.lies_in(str(folder), one) for one in own) or journal.made_folder(store, str(folder))):
            return
        yield str(folder)


def _settle(store: Store, change: Change, keeper: Keeper | None) -> None:
    """Deal with a change whose process died: finish it if every file has it, and otherwise roll it back."""
    for file in change.files:
        path = Path(file.real)
        for temporary in path.parent.glob(f".{glob.escape(path.name)}.*{TEMPORARY_SUFFIX}"):
            temporary.unlink()
    if all(_reached(store, file) for file in change.files):
        _finish(store, change, keeper)
    else:
        _roll_back(store, change)


def _reached(store: Store, file: Written) -> bool:
    try:
        return reverting.is_present(store, file)
    except RefusedError:  # someone has since edited those very lines, so nothing of ours can be told apart
        return False


def _roll_back(store: Store, change: Change) -> None:
    for file in change.files:
        if targets.hash_of(targets.read(store, file.real)) == file.after:
            targets.write(store, file.real, targets.recall(store, file.real, file.before), file.mode)
    targets.remove_if_empty(folder for file in change.files for folder in file.folders)
    journal.abandon(store, change)
