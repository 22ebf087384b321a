"""An edit as guards and checks are asked about it: each name of its file, and the text that is new."""

import os
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from afterwit.attempt import Attempt, Respeller
from afterwit.guards.shell_edits import edits_by

BY_SHELL = "(shell)"  # the `tool` of an edit that a command line makes
MOST_EDITS = 200  # of one line
LARGEST_FILE = 8 << 20  # bytes; no model writes out a larger one


class Edits(NamedTuple):
    """Those of one call."""

    folder: Path  # where its relative paths start
    inside: str  # the same, from the project's top
    respeller: Respeller

    def of_file(self, path: str, text: str, tool: str, is_whole: bool) -> list[Attempt]:
        """Two attempts if a link leads to the file, since a guard may know it by either name."""
        names = [self.respeller.path(path, self.inside)]
        with suppress(ValueError):  # no file can have that name
            file = Path(os.path.realpath(self.folder / os.path.expanduser(path)))  # noqa: PTH111
            names.append(self.respeller.path(str(file)))
            text = _new_to(file, text) if is_whole and text else text
        return [Attempt("edit", name, tool=tool, detail=text) for name in dict.fromkeys(names)]

    def with_line(self, line: str, attempt: Attempt) -> list[Attempt]:
        """A shell call's attempt, then its edits. The `time` of each is the place of its command in the line."""
        return [attempt] + [
            one._replace(time=edit.place)
            for edit in islice(edits_by(line), MOST_EDITS)
            for one in self.of_file(edit.path, edit.text, BY_SHELL, edit.is_whole)
        ]


def _new_to(file: Path, text: str) -> str:
    """The lines that the file would gain if `text` took the place of all that it holds."""
    try:
        is_comparable = file.is_file() and file.stat().st_size <= LARGEST_FILE
        old = file.read_text("utf-8-sig", errors="replace") if is_comparable else ""
    except (OSError, ValueError):
        return text
    gained = Counter(map(str.strip, text.split("\n"))) - Counter(map(str.strip, old.split("\n")))
    return "\n".join(line for line in text.split("\n") if line.strip() in gained)
