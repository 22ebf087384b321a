"""Reads the lines of a Markdown file, and adds to its sections."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from afterwit.errors import RefusedError
from afterwit.gate.formats.text import lines_of

ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+")
_HEADING = re.compile(r"#{1,6}[ \t]")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_CODE_SPAN = re.compile(r"`[^`\n]*`")


class Line(NamedTuple):
    number: int  # from 1
    text: str
    kind: Literal["prose", "heading", "item", "fence", "code"]
    heading: str  # the nearest above it
    lead_in: str  # of an item or of code: the line that introduces it with a colon, such as "Never run:"
    language: str  # of code, as its fence names it


def read(text: str) -> Iterator[Line]:
    """Every line, blank ones too. A block of code may be indented, as it is within a list."""
    fence = heading = lead_in = language = ""
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        before, fence = fence, _fence_after(line.lstrip(), fence)
        if before or fence:
            language = language if before else line.strip("`~ \t").casefold()
            yield Line(number, line, "code" if before and fence else "fence", heading, lead_in, language)
        elif ITEM.match(line):
            yield Line(number, line, "item", heading, lead_in, "")
        else:
            yield Line(number, line, "heading" if is_heading(line) else "prose", heading, "", "")
            heading = line.strip("# ") if is_heading(line) else heading
            if plain := line.replace("**", "").strip():
                lead_in = plain if plain.endswith((":", "：")) else ""


def without_code(text: str) -> list[str]:
    """The lines, with a backtick in place of each piece of code: what stands there is only an example."""
    return ["`" if line.kind in ("fence", "code") else _CODE_SPAN.sub("`", line.text) for line in read(text)]


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line))


def append(text: str, addition: str, heading: str = "", foreign: Sequence[range] = ()) -> str:
    """Add to the end of the section or of the file, but outside the `foreign` lines, which another tool writes."""
    addition = addition.strip("\n") + "\n"
    if f"\n{addition}" in f"\n{text}\n":
        return text
    lines = lines_of(text if not text or text.endswith("\n") else text + "\n")
    headings, unclosed = _outline(lines)
    stop = min((region.start for region in foreign if region.start and region.stop > len(lines)), default=len(lines))
    own = [at for at in headings if not any(at in region for region in foreign)]
    end = section.stop if (section := _section(lines, own, heading, [region.start for region in foreign])) else None
    if unclosed and (stop if end is None else end) == len(lines):
        raise RefusedError(f"the {unclosed} is never closed, and would swallow this. Close it.")
    if end is None:
        end, addition = stop, (f"{heading}\n\n{addition}" if heading else addition) + "\n" * (stop < len(lines))
    above = lines[end - 1] if end else ""
    in_list = ITEM.match(addition) and (ITEM.match(above) or above.startswith((" ", "\t")))
    gap = "\n" if above.strip() and not in_list else ""
    return "".join([*lines[:end], gap, addition, *lines[end:]])


def without_empty_section(text: str, heading: str) -> str:
    lines = lines_of(text)
    section = _section(lines, _outline(lines)[0], heading)
    if not section or len(section) > 1:
        return text
    end = next((index for index in range(section.stop, len(lines)) if lines[index].strip()), len(lines))
    above = lines[: section.start]
    return "".join(above[:-1] if end == len(lines) and above[-1:] == ["\n"] else above + lines[end:])


def _fence_after(line: str, fence: str) -> str:
    """The fence of the code block that is open after this line, given the one before it. Empty outside a block."""
    if not (mark := _FENCE.match(line)):
        return fence
    rest = line[mark.end() :]
    if fence:
        return "" if mark[1].startswith(fence) and not rest.strip() else fence
    return "" if "`" in rest else mark[1]


def _outline(lines: list[str]) -> tuple[list[int], str]:
    """The index of each heading, and the code block or comment that is left open, if one is."""
    headings, fence, opened = [], "", ""
    for index, line in enumerate(lines):
        if fence:
            fence = _fence_after(line, fence)
            opened = opened if fence else ""
        elif opened or line.startswith("<!--"):
            opened = "" if "-->" in line else opened or f"comment at line {index + 1}"
        elif fence := _fence_after(line, ""):
            opened = f"code block at line {index + 1}"
        elif is_heading(line):
            headings.append(index)
    return headings, opened


def _section(lines: list[str], headings: list[int], heading: str, stops: Sequence[int] = ()) -> range | None:
    """From the heading to the last line with words in it before the next."""
    start = next((index for index in headings if lines[index].strip().lower() == heading.lower()), None)
    if start is None:
        return None
    end = min((index for index in (*headings, *stops) if index > start), default=len(lines))
    while not lines[end - 1].strip():
        end -= 1
    return range(start, end)
