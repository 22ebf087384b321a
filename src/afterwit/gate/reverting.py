"""Works out the bytes that a file has once one change is taken out of it."""

from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePath

import msgspec

from afterwit.errors import ConflictError, RefusedError
from afterwit.files import decode
from afterwit.gate import branches, edits, journal, targets
from afterwit.gate.changes import Change, Edit, Written
from afterwit.gate.edits import Planned
from afterwit.gate.formats import keys, markdown, skillfile, text, unmerging
from afterwit.gate.inventory import inventory
from afterwit.gate.steps import Append, SetKey, Step
from afterwit.hosts.documents import at
from afterwit.hosts.projects import project_at, top_of
from afterwit.store import Store

MAX_REPLAYED = 200  # changes to one file; an older one is merged out instead


def planned(store: Store, change: Change) -> list[Planned]:
    """The edits that undo a change. Refuses if what it wrote would remain, or could come back."""
    if change.undone_by:
        raise RefusedError(f"{change.id} is already undone. `afterwit undo {change.undone_by}` brings it back.")
    first = _first_of(store, change)
    if first.undone_by and first.replaces and (replaced := journal.get(store, first.replaces)).undone_by:
        raise RefusedError(
            f"It rests on {replaced.id}, which is undone. Run `afterwit undo {replaced.undone_by}` first."
        )
    _check_skills_are_as_left(store, change)
    plans = []
    for file in change.files:
        current = targets.read(store, file.real)
        with edits.naming(file.target):
            try:
                _check_is_as_made(store, first, file, current)
                result = _without(store, change, file, current)
            except ConflictError:
                _check_no_later_change_took_it(store, change, file)
                raise
            if not _differ(result, current) and file.before != file.after:
                _check_no_later_change_took_it(store, change, file)
                _check_is_nowhere_else(store, change, file)
        target = file.target if targets.real(file.target) == file.real else file.real
        edit = Edit(target, targets.hash_of(current), edits.diff(target, current, result))
        plans.append(Planned(edit, current, result, file.mode))
    return plans


def is_present(store: Store, file: Written) -> bool:
    """Whether the file holds what the change wrote. ConflictError if someone has edited just that."""
    return _holds(store, file, targets.read(store, file.real))


def missing_folder(file: Written) -> Path | None:
    """The folder that was around the file before the change, if it is gone."""
    around = Path(file.folders[-1] if file.folders else file.real).parent
    return around if around.is_absolute() and not around.exists() else None


def _holds(store: Store, file: Written, content: bytes | None) -> bool:
    if (digest := targets.hash_of(content)) in (file.before, file.after):
        return digest == file.after
    return _differ(_merged(store, file, content), content)


def _differ(one: bytes | None, other: bytes | None) -> bool:
    """Whether they differ in more than headings and blank lines, which can stay behind when a lesson has gone."""
    first, second = (
        [line for line in decode(side or b"").split("\n") if line.strip() and not markdown.is_heading(line)]
        for side in (one, other)
    )
    return first != second


def _first_of(store: Store, change: Change) -> Change:
    """The change that a chain of undos is about."""
    while change.undoes:
        change = journal.get(store, change.undoes)
    return change


def _check_is_as_made(store: Store, first: Change, file: Written, current: bytes | None) -> None:
    """Refuse if a file or table that was written whole has been edited. Removing part of a skill would break it."""
    made = next((one for one in first.files if one.real == file.real and one.before == file.before), None)
    if not made or current is None or targets.hash_of(current) in (file.before, file.after):
        return
    steps = steps_of(store, made)
    if not file.before and edits.is_whole(steps):
        raise ConflictError("it has been edited since it was made. Remove it by hand, or take those edits out first.")
    for step in (step for step in steps if isinstance(step, SetKey) and isinstance(step.value, dict)):
        if at(keys.parse(text.plain(current), file.target), *step.keys) not in (None, step.value):
            before = text.plain(targets.recall(store, file.real, file.before) or b"")
            if at(keys.parse(before, file.target), *step.keys) is None:
                raise ConflictError(f"{'.'.join(step.keys)} has been changed since. Edit it by hand.")


def _check_no_later_change_took_it(store: Store, change: Change, file: Written) -> None:
    """Refuse if a later change removed what this one wrote: undoing that one would bring it back."""

    def is_in(digest: str) -> bool:
        with suppress(RefusedError):
            return _holds(store, file, targets.recall(store, file.real, digest))
        return False

    history = journal.changes(store, file=file.real, limit=MAX_REPLAYED)
    for later in takewhile(lambda other: other.id != change.id, history):
        theirs = next(one for one in later.files if one.real == file.real)
        if not (later.undone_by or later.undoes) and is_in(theirs.before) and not is_in(theirs.after):
            raise ConflictError(
                f"{later.id} has changed that since ({later.title}). Run `afterwit undo {later.id}` first."
            )


def _check_is_nowhere_else(store: Store, change: Change, file: Written) -> None:
    """Refuse if the change is missing from its file only because it moved, or is on another branch."""
    if change.storage:
        return
    if gone := missing_folder(file):
        if change.project != project_at(Path.cwd()).key:  # else it was a worktree, and the project goes on here
            raise ConflictError(f"{gone} is gone. If it was moved, run `afterwit undo {change.id}` where it is now.")
        return
    before, after = (decode(targets.recall(store, file.real, digest) or b"") for digest in (file.before, file.after))
    line = max(sorted(set(after.split("\n")) - set(before.split("\n"))), key=len, default="").strip()
    if line and change.form == "rule" and (other := _moved_to(store, Path(file.real).parent, line)):
        raise ConflictError(f"what {change.id} wrote now stands in {other}. Take it out there by hand.")
    if line and (branch := branches.holding(Path(file.real), line)):
        raise ConflictError(
            f"what {change.id} wrote is not here, but in git's `{branch}`. Check that out, and undo it there."
        )


def _moved_to(store: Store, folder: Path, line: str) -> str:
    """Another instruction file that has the line, though no change in force wrote it there."""
    rules = (one for one in inventory(top_of(folder)) if one.form == "rule" and line in one.text)
    for path in (targets.real(one.path) for one in rules):
        if not any(line in one.diff for one in journal.changes(store, file=path, standing=True)):
            return path
    return ""


def _check_skills_are_as_left(store: Store, change: Change) -> None:
    """Refuse to undo the making of a skill whose files have been written since, which would leave half a skill."""
    left = {file.target: file.after for file in change.files if file.after}
    for main in change.files if change.storage else ():
        if main.before or PurePath(main.target).name != skillfile.NAME:
            continue
        folder = main.target[: -len(skillfile.NAME) - 1]
        for path in targets.under(store, folder):
            target = targets.join(folder, path)
            if targets.hash_of(targets.read(store, target)) != left.get(target):
                raise ConflictError(
                    f"{target} has been written since {change.id}. "
                    "Undo the later changes first, or use `afterwit skills archive` or `restore`."
                )


def _merged(store: Store, file: Written, current: bytes | None) -> bytes | None:
    """Take the change out of a file that someone has edited since."""
    before, after = (targets.recall(store, file.real, digest) for digest in (file.before, file.after))
    if current is None and set(decode(before or b"").split("\n")) <= set(decode(after or b"").split("\n")):
        return None  # it only added, and that went with the file
    if current is None or after is None:
        raise ConflictError(f"it has been {'removed' if current is None else 'made again'} since. Move it by hand.")
    revert = partial(keys.revert, name=file.target) if file.target.endswith(keys.SUFFIXES) else unmerging.revert
    result = text.rewritten(current, lambda now: revert(now, text.plain(before or b""), text.plain(after)))
    for heading in _our_headings(store, file) if result != current else ():
        result = text.rewritten(result, partial(markdown.without_empty_section, heading=heading))
    return None if before is None and decode(result).strip() in ("", "{}") else result


def _our_headings(store: Store, file: Written) -> list[str]:
    """The headings that the change wrote under and that afterwit itself added, so they may go once empty."""
    diffs = [change.diff for change in journal.changes(store, file=file.real, limit=MAX_REPLAYED)]
    headings = [step.heading for step in steps_of(store, file) if isinstance(step, Append) and step.heading]
    return [heading for heading in headings if any(f"\n+{heading}\n" in diff for diff in diffs)]


def steps_of(store: Store, file: Written) -> list[Step]:
    return msgspec.json.decode(targets.recall(store, file.real, file.steps) or b"[]", type=list[Step])


def _without(store: Store, change: Change, file: Written, current: bytes | None) -> bytes | None:
    """The file without the change: rebuilt from the journal if only afterwit has written it, else merged."""
    digest = targets.hash_of(current)
    if digest != file.after or journal.changes(store, file=file.real, limit=1)[0].id != change.id:
        with suppress(RefusedError):
            return _replayed(store, change, file.real, digest)
    if digest in (file.after, file.before):
        return targets.recall(store, file.real, file.before)
    return _merged(store, file, current)


def _replayed(store: Store, undone: Change, real: str, current: str) -> bytes | None:
    """Make the file again from the other changes, so that undoing in any order ends on the first bytes."""
    history = _unbroken_history(store, real, current)
    made = {change.id: change for change, _ in history}
    root = _first_of(store, undone)
    if root.id not in made or any(change.undoes and change.undoes not in made for change in made.values()):
        raise ConflictError("someone else has edited it since.")
    content = targets.recall(store, real, history[0][1].before)
    for change, file in history:
        if change.undoes or bool(change.undone_by) != (change.id == root.id):
            continue
        steps = steps_of(store, file)
        if edits.is_whole(steps) and targets.hash_of(content) != file.before:
            raise ConflictError("a later change rests on this one.")
        content = edits.perform(file.target, content, steps)
    return content


def _unbroken_history(store: Store, real: str, current: str) -> list[tuple[Change, Written]]:
    """The changes that led to the current bytes with no outside edit between them, oldest first."""
    history = []
    for change in journal.changes(store, file=real, limit=MAX_REPLAYED):
        file = next(file for file in change.files if file.real == real)
        if file.after != current:
            break
        history.append((change, file))
        current = file.before
    return history[::-1]
