"""Prints the outline of a report or a finding, in colour on a terminal."""

import shutil
import sys

from afterwit.cli.diffs import show_diff
from afterwit.cli.terminal import Style, say
from afterwit.reflect.report.outline import Kind, Line
from afterwit.reflect.report.rendering import WIDTH, rows

_NARROWEST = 40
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
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDTH
    for kind, row in rows(lines, max(_NARROWEST, min(columns, WIDTH)), whole=whole):
        if kind == "diff":
            show_diff(row)
        else:
            say(row, _STYLES.get(kind, "plain"))
