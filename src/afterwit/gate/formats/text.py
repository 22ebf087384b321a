"""Edits to text that keep every other byte: the mark, the encoding and each line's ending."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from afterwit.errors import ConflictError, RefusedError
from afterwit.files import lossless_encoding

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def lines_of(text: str) -> list[str]:
    """The lines with their endings. Unlike `splitlines`, a form feed or U+2028 ends no line."""
    return _LINE.findall(text)


def plain(raw: bytes) -> str:
    """The text with plain line ends. Bytes that are not text are carried in it as surrogates."""
    saved = _saved(raw)
    return saved.replace("\r", "\n") if _usual_ending(saved) == "\r" else saved.replace("\r\n", "\n")


def rewritten(raw: bytes, change: Callable[[str], str]) -> bytes:
    """Run `change` on the plain text, and save the result as `raw` was saved."""
    old = plain(raw)
    if (new := change(old)) == old:
        return raw
    mark, codec, errors = lossless_encoding(raw)
    try:
        return mark + _with_endings(_saved(raw), old, new).encode(codec, errors)
    except UnicodeError as error:
        saved_as = "a local code page" if codec == "ascii" else codec
        raise RefusedError(f"it is saved as {saved_as}, which cannot hold this text. Save it as UTF-8.") from error


def runs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, int, int, int, int]]:
    """The two lists as runs of (same, old start, old end, new start, new end)."""
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    yield True, 0, head, 0, head
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for tag, i, j, k, m in middle.get_opcodes():
        yield tag == "equal", head + i, head + j, head + k, head + m
    yield True, len(old) - tail, len(old), len(new) - tail, len(new)


def replace(text: str, old: str, new: str) -> str:
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if not old:
        raise RefusedError("the text to replace is empty. Quote a passage that stands there once.")
    places = _places(text, old)
    if _is_replaced(text, old, new, places):
        return text
    if not places:
        raise ConflictError(
            "the text to replace is not there. Read it again, and quote it exactly.",
            for_person="the passage that this would replace is not in the file as it is now.",
        )
    if len(places) > 1:
        raise ConflictError(
            f"the text to replace stands there {len(places)} times. Quote more around it.",
            for_person=f"the passage that this would replace stands there {len(places)} times, so it is unclear which.",
        )
    start, end = places[0], places[0] + len(old)
    if not new and not old.endswith("\n") and _is_whole_lines(text, start, end):
        end += 1
    return text[:start] + new + text[end:]


def _is_replaced(text: str, old: str, new: str, places: list[int]) -> bool:
    """Whether the replacement was made before: `new` is there, and `old` is gone or is only a part of `new`."""
    if not places:
        return bool(new) and f"\n{new.strip()}\n" in f"\n{text}\n"
    starts = [(place, place - new.find(old)) for place in places] if old in new else []
    return any(
        start >= 0
        and text.startswith(new, start)
        and (_is_whole_lines(text, start, start + len(new)) or not _is_whole_lines(text, place, place + len(old)))
        for place, start in starts
    )


def _places(text: str, old: str) -> list[int]:
    """Where `old` stands. A whole line wins over the same words within other lines."""
    places = [match.start() for match in re.finditer(re.escape(old), text)]
    return [start for start in places if _is_whole_lines(text, start, start + len(old))] or places


def _is_whole_lines(text: str, start: int, end: int) -> bool:
    return (start == 0 or text[start - 1] == "\n") and (end == len(text) or "\n" in text[end - 1 : end + 1])


def _saved(raw: bytes) -> str:
    mark, codec, errors = lossless_encoding(raw)
    try:
        return raw[len(mark) :].decode(codec, errors)
    except UnicodeError as error:
        raise RefusedError(f"it is not valid {codec}. Save it as UTF-8.") from error


def _usual_ending(saved: str) -> str:
    if "\n" not in saved:
        return "\r" if "\r" in saved else "\n"
    return "\r\n" if saved.count("\r\n") * 2 > saved.count("\n") else "\n"


def _with_endings(saved: str, old: str, new: str) -> str:
    """`new`, in which each unchanged line ends as it did, and each other line as most do."""
    ending = _usual_ending(saved)
    if saved == old.replace("\n", ending):
        return new.replace("\n", ending)
    kept, lines = lines_of(saved), lines_of(new)
    return "".join(
        "".join(kept[i:j]) if same else "".join(lines[k:m]).replace("\n", ending)
        for same, i, j, k, m in runs(lines_of(old), lines)
    )
