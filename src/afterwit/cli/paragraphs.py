"""Prints sentences so that they wrap under their own indent."""

import shutil
import sys
import textwrap

from afterwit.cli.terminal import Style, say
from afterwit.reflect.report.rendering import WIDTH

_NARROWEST = 40


def width() -> int:
    return max(_NARROWEST, min(shutil.get_terminal_size().columns, WIDTH)) if sys.stdout.isatty() else WIDTH


def paragraph(text: str, style: Style = "plain", lead: str = "") -> None:
    """`lead` starts the first row, and the others are indented as far."""
    wrapper = textwrap.TextWrapper(width(), lead, " " * len(lead), break_long_words=False, break_on_hyphens=False)
    for row in wrapper.wrap(text):
        say(row, style)
