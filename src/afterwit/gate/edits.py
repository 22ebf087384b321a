"""Plans an edit: runs its steps on a file's bytes, checks the bounds, and makes the diff. Nothing is written."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import unified_diff
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from afterwit.errors import ConflictError, RefusedError
from afterwit.files import decode
from afterwit.gate import targets
from afterwit.gate.changes import Bounds, Edit, Proposal
from afterwit.gate.formats import generated, keys, markdown, text
from afterwit.gate.steps import AddItem, Append, Delete, Replace, SetKey, Step, WholeStep, Write, WriteBytes
from afterwit.redact import redact

UNBOUNDED = Bounds()
MAX_DIFF_BYTES = 256 * 1024  # of what differs: nobody reads more, and comparing it could take minutes


class Planned(msgspec.Struct, frozen=True):
    """An edit with its bytes. None stands for no file."""

    edit: Edit
    before: bytes | None
    after: bytes | None
    mode: int | None = None  # for a file that it creates


def plan(path: Path | str, *steps: Step, bounds: Bounds = UNBOUNDED) -> Edit:
    path = Path(path).absolute()
    before = targets.read_file(path)
    with naming(str(path)):
        steps = tuple(_pinned(str(path), before, steps[:index], step) for index, step in enumerate(steps))
    made = planned(str(path), before, steps, bounds)
    check_survives(made)
    return made.edit


def check_survives(made: Planned) -> None:
    """Refuse to add text where another tool will overwrite it. Removing text from there is allowed."""
    target, adds = made.edit.target, any(isinstance(s, Append | Replace | SetKey | AddItem) for s in made.edit.steps)
    if (
        adds
        and made.before
        and (region := generated.wiped_by(text.plain(made.before), text.plain(made.after or b""), target))
    ):
        part = "it" if region == generated.WHOLE else f"the part from line {region.start + 1}"
        raise RefusedError(
            f"Cannot change {target}: another tool writes {part} anew, and would wipe this. "
            "Make the change in what that tool reads."
        )


def planned(target: str, before: bytes | None, steps: Sequence[Step], bounds: Bounds = UNBOUNDED) -> Planned:
    with naming(target):
        after = perform(target, before, steps)
        if after != before:
            _check(target, before, after, bounds)
    mode = next((step.mode for step in steps if isinstance(step, WriteBytes)), None)
    edit = Edit(target, targets.hash_of(before), diff(target, before, after), tuple(steps), bounds)
    return Planned(edit, before, after, mode)


def planned_again(edit: Edit, current: bytes | None) -> Planned:
    """Plan the edit on the file as it is now. Refuses to overwrite or delete a file that has changed since."""
    again = planned(edit.target, current, edit.steps, edit.bounds)
    if again.edit.base_hash != edit.base_hash and again.after != current and is_whole(edit.steps):
        raise ConflictError(
            f"{edit.target} has changed since this was planned. Read it again, and propose anew.",
            for_person=f"{edit.target} has changed since this was proposed, and this would overwrite that change.",
        )
    return again


def is_whole(steps: Sequence[Step]) -> bool:
    return any(isinstance(step, WholeStep) for step in steps)


def perform(target: str, content: bytes | None, steps: Sequence[Step]) -> bytes | None:
    for step in steps:
        if isinstance(step, Delete):
            content = None
        elif isinstance(step, WriteBytes):
            content = step.content
        else:
            result = text.rewritten(content or b"", partial(_on_text, target, step))
            content = result if result or content is not None or isinstance(step, Write) else None
    return content


def diff(target: str, before: bytes | None, after: bytes | None) -> str:
    if before == after:
        return ""
    head = f"--- {'/dev/null' if before is None else target}\n+++ {'/dev/null' if after is None else target}\n"
    old, new = (decode(side or b"") for side in (before, after))
    if "\0" in old or "\0" in new:
        return f"{head}Binary file: {len(before or b'')} bytes before, {len(after or b'')} after\n"
    old_lines, new_lines = text.lines_of(old), text.lines_of(new)
    if sum(map(len, set(old_lines) ^ set(new_lines))) > MAX_DIFF_BYTES:
        return f"{head}Too long to show: {len(old_lines)} lines before, {len(new_lines)} after\n"
    # Whole texts are redacted, since a hunk can cut a secret off from the name that gives it away.
    lines = list(unified_diff(text.lines_of(redact(old)), text.lines_of(redact(new))))[2:]
    body = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
    return head + (body or ("Only a secret, or how it is saved, differs\n" if old or new else "Empty file\n"))


def wording_of(proposal: Proposal) -> str:
    """What a person may edit: the proposal's text as its steps hold it. Empty if it has no words of its own."""
    texts = [_words(step) for edit in proposal.edits for step in edit.steps]
    if proposal.text.strip() and any(proposal.text.strip() in words for words in texts):
        return proposal.text.strip()
    return next(filter(None, texts), "").strip()


def reworded(proposal: Proposal, wording: str) -> Proposal:
    """The proposal in a person's own words. `gate.preview` gives its new diff."""
    old, new = wording_of(proposal), wording.replace("\r\n", "\n").strip()
    if not old:
        raise RefusedError(f"{proposal.id} has no wording to edit. Apply it or leave it.")
    if not new:
        raise RefusedError("The wording is empty. To be rid of a proposal, dismiss it.")
    replace = msgspec.structs.replace
    if proposal.form == "memory":  # a note is one line, and its title quotes it
        new = " ".join(new.split()).removeprefix("- ")
        proposal = replace(proposal, title=proposal.title.replace(f": {old}", f": {new}", 1))

    def reword(step: Step) -> Step:
        changes: dict[str, Any] = {_field(step): _words(step).replace(old, new, 1)}
        return replace(step, **changes) if _words(step) else step

    edits = tuple(replace(edit, steps=tuple(map(reword, edit.steps))) for edit in proposal.edits)
    lesson = proposal.lesson and replace(proposal.lesson, wording=new)
    return replace(proposal, text=new, edits=edits, lesson=lesson, reworded=proposal.reworded or new != old)


@contextmanager
def naming(target: str) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except RefusedError as error:
        where = f"Cannot change {target}: "
        raise type(error)(f"{where}{error}", for_person=where + error.for_person) from error


def _pinned(target: str, before: bytes | None, earlier: Sequence[Step], step: Step) -> Step:
    """A `SetKey` with the hash of the value that it replaces, so that a later value is not overwritten."""
    if not isinstance(step, SetKey):
        return step
    content = text.plain(perform(target, before, earlier) or b"")
    return msgspec.structs.replace(step, was=keys.hash_at(content, target, step.keys))


def _field(step: Step) -> str:
    return next((name for name in ("text", "new", "value") if hasattr(step, name)), "")


def _words(step: Step) -> str:
    words = getattr(step, _field(step), "")
    return words if isinstance(words, str) else ""


def _on_text(target: str, step: Step, old: str) -> str:
    if isinstance(step, Append):
        return markdown.append(old, step.text.replace("\r\n", "\n"), step.heading, generated.regions(old, target))
    if isinstance(step, Replace):
        return text.replace(old, step.old, step.new)
    if isinstance(step, Write):
        return step.text.replace("\r\n", "\n")
    assert not isinstance(step, WholeStep)
    return keys.edit(old, target, step)


def _check(target: str, before: bytes | None, after: bytes | None, bounds: Bounds) -> None:
    if ".git" in Path(targets.real(target)).parts:
        raise RefusedError("it is inside .git, where no agent looks.")
    if bounds.root and not Path(bounds.root).is_dir():
        raise ConflictError(f"its project, {bounds.root}, is gone. Run `afterwit reflect` where the project is now.")
    if after is None:
        return
    if before is None and (hidden := next(filter(os.path.isfile, bounds.hides), None)):
        raise ConflictError(f"creating it would stop a host from loading {hidden}. Run `afterwit reflect` again.")
    old, new = decode(before or b""), decode(after)
    if bounds.max_bytes is not None and len(after) > max(bounds.max_bytes, len(before or b"")):
        raise RefusedError(f"it would have {len(after)} bytes, and a host reads only {bounds.max_bytes}. Shorten it.")
    if bounds.max_chars is not None and len(new) > max(bounds.max_chars, len(old)):
        raise RefusedError(
            f"this would make {len(new)} characters, and the budget is {bounds.max_chars}. "
            "Consolidate first: merge notes with `replace`, or `remove` those that matter least. Then try again.",
            for_person=f"the notes would have {len(new)} characters, and {bounds.max_chars} are allowed. "
            "Shorten this one, or forget another.",
        )
