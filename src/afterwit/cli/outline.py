"""Prints the outline of a report or a finding, in colour on a terminal."""

from afterwit.cli.diffs import show_diff
from afterwit.cli.paragraphs import width
from afterwit.cli.terminal import Style, say
from afterwit.reflect.report.outline import Kind, Line
from afterwit.reflect.report.rendering import rows

_STYLES: dict[Kind, Style] = {
    "title": "bold",
    "heading": "bold",
    "fact": "dim",
    "aside": "dim",
    "quote": "cyan",
    "added": "green",
    "removed": "red",
}


def print_outline(lines: list[Line], *, whole: bool = False) -> None:
    for kind, row in rows(lines, width(), whole=whole):
        if kind == "diff":
            show_diff(row)
        else:
            say(row, _STYLES.get(kind, "plain"))
