"""Screens a draft, and works out its edit to each file."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from afterwit.errors import RefusedError
from afterwit.gate import edits
from afterwit.gate.changes import Bounds, Edit
from afterwit.gate.checks import screening
from afterwit.gate.steps import Step
from afterwit.mine.records import Draft


def edits_of(draft: Draft, files: Iterable[tuple[Path, Sequence[Step], Bounds]]) -> tuple[Edit, ...]:
    """Those that change something. They are remembered by the arguments, and by each file's bytes and real path."""
    _screen(draft)
    planned = []
    for path, steps, bounds in files:
        _refuse_stray_link(path)
        planned.append(edits.plan(path, *steps, bounds=bounds))
    return tuple(edit for edit in planned if edit.diff)


def _screen(draft: Draft) -> None:
    """A draft quotes transcripts, so it is held to what an agent may write, though a person applies it."""
    earlier = "\n".join(correction.old for correction in draft.corrections)
    for text in (draft.text, draft.description, *(correction.new for correction in draft.corrections)):
        screening.check_wording(text, earlier)
        if not earlier:  # a corrected line is the user's own, but for a path or a command
            screening.check_characters(text)


def _refuse_stray_link(path: Path) -> None:
    """A link comes with a clone, and must not turn a rule into a line of someone's shell profile."""
    real = Path(os.path.realpath(path))
    if real.suffix != path.suffix and real.parent != Path(os.path.realpath(path.parent)):
        raise RefusedError(f"{path} is a link to {real}, which is another kind of file.")
