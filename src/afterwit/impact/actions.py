"""What a person can do with a lesson in force. Each gives a proposal for `gate.apply`, or raises the reason why not."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from afterwit.errors import NotFoundError, RefusedError, UsageError
from afterwit.files import read_text
from afterwit.gate import edits, gate, journal, proposals, undo
from afterwit.gate.asset import LESSONS_HEADING
from afterwit.gate.changes import Change, Edit, Lesson, Proposal
from afterwit.gate.checks import screening
from afterwit.gate.steps import Append, RemoveKey, Replace, SetKey, Step
from afterwit.guards import entries
from afterwit.guards.proposing import for_ignored_rule
from afterwit.impact import trials
from afterwit.impact.retired import RETIRE
from afterwit.impact.standing import Files, diff_lines
from afterwit.mine.history import History
from afterwit.store import Store


def lesson_of(store: Store, change_id: str) -> Change:
    if change := next((one for one in journal.lessons(store) if one.id == change_id), None):
        return change
    raise NotFoundError(f"{change_id} is no lesson in force. `afterwit impact` lists them.")


def reword(store: Store, change: Change, text: str) -> Proposal:
    """The same lesson in other words, where it stands. Its earlier sessions stay its "before"."""
    if not (text := " ".join(text.strip().removeprefix("- ").split())):
        raise UsageError("A lesson needs words. To take it out, retire it.")
    screening.check_characters(text)
    if change.form == "guard":
        _require_intact(store, change)
        planned = [edits.plan(change.path, SetKey((entries.TABLE, _lesson(change).finding, "reason"), text))]
    else:
        planned = [edits.plan(path, Replace(own, f"- {text}")) for path, _, own in _places(store, change)]
    lesson = replace(_lesson(change), wording=text)
    return _successor(change, f"reword:{change.id}", edits=tuple(planned), text=text, lesson=lesson, reworded=True)


def make_guard(store: Store, change: Change, history: History) -> Proposal:
    """A guard in the rule's place. The rule's line goes with it, unless it is a person's."""
    if not (guard := for_ignored_rule(store, change, history)):
        raise RefusedError("Its mistake cannot be told before the call runs, so no guard could stop it.")
    with suppress(RefusedError):
        guard = replace(guard, edits=(*guard.edits, *_removals(store, change)))
    return proposals.identified(guard)


def retire(store: Store, change: Change, *, for_good: bool = True) -> Proposal:
    """Take it out. With `for_good` the same lesson is not offered again, and its friction becomes a lead."""
    topic = f"{RETIRE if for_good else 'expire:'}{_lesson(change).finding}"
    title = f"Retire: {name_of(change)}"
    _require_intact(store, change)
    # An undo would bring back its earlier form, and cannot follow a line to another file.
    if change.replaces and change.form == "guard":
        own = edits.plan(change.path, RemoveKey((entries.TABLE, _lesson(change).finding)))
        return _successor(change, topic, edits=(own,), text=change.text, title=title)
    files = Files(store)
    is_moved = any(files.place(change, file) != file.target for file in change.files)
    if change.form == "rule" and (change.replaces or is_moved):
        return _successor(change, topic, edits=_removals(store, change), text=change.text, title=title)
    taken_back = replace(undo.proposal(store, change.id, title=title), id="", topic=topic, text=change.text)
    return proposals.identified(taken_back)


def put_on_trial(store: Store, change: Change) -> trials.Trial:
    """Take a rule out of its files now, and give it to a random half of the sessions instead."""
    paths = [path for path, _, _ in _places(store, change)]
    if not _lesson(change).trigger:
        raise RefusedError(f"{change.id} has no trigger, so a trial could not measure it.")
    if others := trials.applied_as(store, _lesson(change).finding) - {change.id}:
        raise RefusedError(f"It is also applied as {min(others)}. Undo that, then start the trial.")
    gate.apply(store, replace(retire(store, change, for_good=False), title=f"Put on trial: {name_of(change)}"))
    step = Append(f"- {change.text.strip().removeprefix('- ')}\n", LESSONS_HEADING)
    planned = tuple(edits.plan(path, step) for path in paths)
    again = _successor(change, "", edits=planned, text=change.text, lesson=change.lesson, replaces="")
    return trials.start(store, again)


def name_of(subject: Change | Proposal) -> str:
    return subject.title.removeprefix("Strengthen: ").removeprefix("Came back: ").removeprefix("Won its trial: ")


def is_correction(change: Change) -> bool:
    """Whether it put a wrong line right. Such a lesson costs no tokens, so taking it back gains nothing."""
    return change.form == "rule" and not change.replaces and bool(diff_lines(change.files[0], "-"))


def _lesson(change: Change) -> Lesson:
    if not change.lesson:
        raise RefusedError(f"{change.id} is no lesson. `afterwit undo {change.id}` takes it back.")
    return change.lesson


def _require_intact(store: Store, change: Change) -> None:
    if (state := Files(store).standing(change)) != "intact":
        raise RefusedError(f"It was {state} by hand, so its words are yours to edit in {change.path}.")


def _places(store: Store, change: Change) -> list[tuple[str, list[str], str]]:
    """Each file that holds the rule, with its lines and the lines that are the rule."""
    if change.form != "rule" or is_correction(change):
        raise RefusedError(f"Only a rule that afterwit added can be changed like this. Edit {change.path}.")
    _require_intact(store, change)
    found = list(_holders(Files(store), change))
    if not found or any(not set(own.split("\n")) <= {line.rstrip("\r") for line in lines} for _, lines, own in found):
        raise RefusedError(f"Its line cannot be told from the rest of {change.path}. Edit that file.")
    return found


def _removals(store: Store, change: Change) -> tuple[Edit, ...]:
    return tuple(edits.plan(path, _taken_out(lines, own)) for path, lines, own in _places(store, change))


def _holders(files: Files, change: Change) -> Iterable[tuple[str, list[str], str]]:
    wording = change.text.strip().splitlines()
    for file in change.files:
        if own := [line for line in diff_lines(file, "+") if any(part and part in line for part in wording)]:
            path = files.place(change, file)
            yield path, read_text(Path(path)).split("\n"), "\n".join(own)


def _taken_out(lines: list[str], own: str) -> Step:
    """Removes the rule. If it stood alone, the blank line above it and its heading go too."""
    above, found, below = "\n".join(lines).partition(f"\n\n{own}\n")
    if not found or below[:1] not in ("", "\n"):
        return Replace(own, "")
    heading = above.rpartition("\n\n")[2]
    empties_section = heading != above and heading.startswith("##") and "\n" not in heading and below[1:2] in ("", "#")
    return Replace(f"\n{heading}\n{found[1:]}" if empties_section else found[1:], "")


def _successor(change: Change, topic: str, **fields: object) -> Proposal:
    same = Proposal(form=change.form, title=name_of(change), edits=(), hosts=change.hosts, project=change.project)
    return proposals.identified(replace(same, **{"topic": topic, "replaces": change.id, **fields}))
