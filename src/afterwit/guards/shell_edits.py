"""The edits that an agent makes with its shell in place of an edit tool: `cat > FILE <<EOF`, or `sed -i`.

What a program generates, as in `sqlc > db.go`, is no such edit: a ban on editing that file by hand asks for just that.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from afterwit import shell
from afterwit.shell import Command

WRITERS = ("cat", "echo", "printf", "tee")  # they pass on what was typed
EDITORS = ("sed", "perl")
_IN_PLACE = re.compile(r"--in-place|-[a-zE0-9]*i")
_BEFORE_A_SCRIPT = re.compile(r"--expression|--file|-[a-zE0-9]*[ef]")


def edits_by(line: str) -> Iterator[tuple[str, str]]:
    """Each file, from the folder where the line began, and the text that it is given, where the line shows that."""
    documents = list(shell.documents(line))
    typed: list[Command] | None = None  # the pipe so far, unless a program has made what flows in it
    for _, wrapped in groupby(shell.commands(line), key=lambda one: one.text):
        *_, command = wrapped  # `sudo tee` is two
        earlier = typed if command.joint == "|" else []
        typed = [*earlier, command] if earlier is not None and command.program in WRITERS else None
        for file in _files(command) if typed else _edited_in_place(command):
            path = file if shell.is_rooted(file) else posixpath.join(command.folder, file)
            if not path.startswith(("$", "`")):  # nobody knows where `$TMP/a.py` is
                yield path, _text(typed[0], posixpath.basename(file), documents) if typed else ""


def _files(writer: Command) -> list[str]:
    operands = [word for word in writer.words[1:] if not word.startswith("-")]
    return [*writer.outputs, *(operands if writer.program == "tee" else ())]


def _text(source: Command, name: str, documents: list[tuple[str, str]]) -> str:
    if source.program in ("echo", "printf"):
        return " ".join(source.words[1:]).replace("\\n", "\n")
    return "".join(body for opening, body in documents if name in opening or "$" in opening)


def _edited_in_place(command: Command) -> list[str]:
    if command.program not in EDITORS or not any(map(_IN_PLACE.match, command.words)):
        return []
    words = [word for word in command.words if word]  # macOS wants `-i ''`
    operands = [word for flag, word in pairwise(words) if word[0] != "-" and not _BEFORE_A_SCRIPT.fullmatch(flag)]
    return operands if any(map(_BEFORE_A_SCRIPT.fullmatch, words)) else operands[1:]
