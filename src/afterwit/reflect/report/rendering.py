"""Sets an outline as terminal text or as Markdown. Text from a transcript stays text in both."""

import re
import textwrap
from collections.abc import Iterator

from afterwit.reflect.report import Report, outline
from afterwit.reflect.report.outline import Kind, Line

WIDTH = 120  # where no terminal says otherwise, and the most that is comfortable to read
_INDENT = " " * 4
_GLUE = "\0"  # stands for a space at which no row may end
_CODE_SPAN = re.compile(r"((?<!`)`[^`]+`(?!`))")
_MARKUP = re.compile(r"[\\`*\[\]<>&|~]|(?<!\w)_|_(?!\w)")


def markdown(report: Report, *, full: bool = False) -> str:
    return "".join(_markdown(line) for line in outline.of_report(report, full=full) if line.kind != "gap").strip()


def rows(lines: list[Line], width: int = WIDTH, *, whole: bool = False) -> Iterator[tuple[Kind, str]]:
    """Each row of the text, with the kind of line that it is part of. Unless `whole`, a quote is cut to one row."""
    for line in lines:
        if line.kind in ("gap", "diff"):
            yield line.kind, line.text.rstrip("\n")
            continue
        words = " ".join(line.text.split())
        if line.kind == "quote":
            room = width - len(_INDENT) - len("“”")
            words = f"“{words if whole or len(words) <= room else words[: room - 1] + '…'}”"
        elif line.kind == "fact" and " · " in words:
            words = f"{_GLUE}· ".join(fact.replace(" ", _GLUE) for fact in words.split(" · "))
        first, later = _indents(line)
        wrapped = textwrap.wrap(
            f"{words}  {_tail(line).replace(' ', _GLUE)}".rstrip(),
            width,
            initial_indent=first,
            subsequent_indent=later,
            break_long_words=False,
            break_on_hyphens=False,
        )
        yield from ((line.kind, row.replace(_GLUE, " ")) for row in wrapped)


def _tail(line: Line, fence: str = "") -> str:
    said = ", ".join(filter(None, [line.share, line.id and f"{fence}{line.id}{fence}"]))
    return f"({said})" if line.share else said


def _indents(line: Line) -> tuple[str, str]:
    if line.kind == "item":
        return f"{line.mark:>3} ", _INDENT
    if line.kind in ("added", "removed"):
        return f"{_INDENT}{'+' if line.kind == 'added' else '-'} ", f"{_INDENT}  "
    return (_INDENT, _INDENT) if line.kind in ("fact", "quote") else ("", "")


def _markdown(line: Line) -> str:
    plain = " ".join(line.text.split())
    words = "".join(
        part if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(_CODE_SPAN.split(plain))
    )
    match line.kind:
        case "title":
            return f"# {words}\n"
        case "heading":
            return f"\n## {words}\n\n"
        case "item":
            return f"{line.mark:3} {words} {_tail(line, '`')}".rstrip() + "\n"
        case "fact":
            return f"{_INDENT}- {words}\n"
        case "quote":
            fence = "`" * (max(map(len, re.findall(r"`+", plain)), default=0) + 1)
            return f"{_INDENT}- {fence} {plain} {fence}\n"
        case "added" | "removed":
            return f"{_INDENT}- {'Add' if line.kind == 'added' else 'Remove'}: {words}\n"
        case _:
            return f"\n{words}\n"
