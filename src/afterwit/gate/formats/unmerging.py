"""Takes one change's lines out of a text that someone has edited since."""

import re
from collections import Counter
from difflib import get_close_matches

from afterwit.errors import ConflictError
from afterwit.gate.formats import text
from afterwit.gate.formats.markdown import is_heading
from afterwit.text import terms

SAME_LINE = 0.5  # how alike a line of the user's must be to ours to be a rewording of it, and not a new one
KEPT_WORDS = 0.7  # a new passage that has this share of a missing line's words is that line, wherever it stands
TELLING_WORDS = 3  # a line with fewer is found in any text

_PASSAGE_END = re.compile(r"\n(?=\s*(?:\n|#|[-*+] |\d+[.)] ))")
_EDITED = "the lines that this change wrote have been edited since. Edit them by hand."


def revert(current: str, before: str, after: str) -> str:
    now, old, new = (text.lines_of(side.removesuffix("\n") + "\n" if side else "") for side in (current, before, after))
    outside = list(text.runs(new, now))
    moved = {i + offset: k + offset for same, i, j, k, _ in outside if same for offset in range(j - i)}
    instead = {index: slice(k, m) for same, i, j, k, m in outside if not same for index in range(i, j)}
    ours = set(new)
    theirs = "".join("\n" if line in ours else line for line in now)
    dropped: set[int] = set()
    restored: dict[int, list[str]] = {}
    for same, i, j, k, m in text.runs(old, new):
        if same:
            continue
        added = [_whereabouts(index, new, now, old, moved) for index in range(k, m)]
        gone = [index for index, at in enumerate(added, k) if at is None and new[index].strip()]
        if any(get_close_matches(new[index], now[instead[index]], 1, 0 if i < j else SAME_LINE) for index in gone):
            raise ConflictError(_EDITED)
        if any(_lives_on(new[index], theirs) for index in gone):
            raise ConflictError(_EDITED)
        found = [at for at in added if at is not None]
        dropped.update(found if i < j else _but_a_heading_in_use(found, now))
        above = next((moved[index] + 1 for index in range(k - 1, -1, -1) if index in moved), 0)
        if found or now[above : above + j - i] != old[i:j]:
            restored.setdefault(found[0] if found else above, []).extend(old[i:j])
    result = "".join(
        "".join(restored.get(at, ())) + ("" if at in dropped else line) for at, line in enumerate([*now, ""])
    )
    if any(_is_telling(line) and line in ours for line in set(text.lines_of(result)) - set(old)):
        raise ConflictError("what this change wrote stands there more than once. Take out the copy by hand.")
    ends_bare = not current.endswith("\n") or (not before.endswith("\n") and text.lines_of(result)[-1:] == old[-1:])
    return result.removesuffix("\n") if ends_bare else result


def _lives_on(line: str, theirs: str) -> bool:
    """Whether the person's text still has our line in some form: lengthened, wrapped anew, or reworded and moved."""
    ours = _words(line)
    passages = _PASSAGE_END.split(theirs) if _is_telling(line) else []
    return any((ours & _words(passage)).total() >= KEPT_WORDS * ours.total() for passage in passages)


def _is_telling(line: str) -> bool:
    return _words(line).total() >= TELLING_WORDS and not is_heading(line)


def _words(passage: str) -> Counter[str]:
    return Counter(terms(passage))


def _but_a_heading_in_use(ours: list[int], now: list[str]) -> list[int]:
    """Our lines to remove. If other lines now stand under our heading, it stays, with the blank lines around it."""
    below = next((line for line in now[max(ours, default=0) + 1 :] if line.strip()), "")
    last = next((at for at in reversed(ours) if is_heading(now[at])), None)
    if last is None or not below or is_heading(below):
        return ours
    return [at for at in ours if at != last and (now[at].strip() or abs(at - last) > 1)]


def _whereabouts(index: int, new: list[str], now: list[str], old: list[str], moved: dict[int, int]) -> int | None:
    """Where a line that the change added stands now, even if someone has moved it."""
    line = new[index]
    if index in moved:
        return moved[index]
    return now.index(line) if line.strip() and now.count(line) == 1 and line not in old else None
