"""The edits that an agent makes with its shell in place of an edit tool: `cat > FILE <<EOF`, or `sed -i`.

What a program generates, as in `sqlc > db.go`, is no such edit: a ban on editing that file by hand asks for just that.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from afterwit import shell
from afterwit.hosts.hook import edits_in
from afterwit.shell import Command

SAYING, PASSING_ON, PATCHING = ("echo", "printf"), ("cat", "tee"), "apply_patch"
# For each, the flags whose value is its script, and those with some other value.
EDITORS = {"sed": ("ef", "l"), "perl": ("eE", "CFIMmx")}
_NO_FILE = re.compile(r"\{\}|>\(|\bNUL$")
_LONG_FLAGS = {"--in-place": "i", "--expression": "e", "--file": "f"}


class Typed(NamedTuple):
    path: str  # from the folder where the line began
    text: str = ""  # where the line shows it
    is_whole: bool = False  # the text takes the place of all that the file holds
    place: int = 0  # that of its command in the line


def edits_by(line: str) -> Iterator[Typed]:
    text = ""  # what flows in the pipe, if it was typed
    for at, command in enumerate(shell.commands(line)):
        if command.program in shell.WRAPPERS:
            continue
        if command.program in SAYING:
            text = _said(command)
        else:
            text = (command.given or text * (command.joint == "|")) * (command.program in PASSING_ON)
        for edit in _written(command, text) if text else _patched(command, line) or map(Typed, _in_place(command)):
            for named in _each(edit.path, command):
                path = named.removeprefix("$PWD/")
                path = path if shell.is_rooted(path) else posixpath.join(command.folder, path)
                if not (path.startswith(("$", "`")) or _NO_FILE.search(path)):  # nobody knows where `$TMP/a.py` is
                    yield edit._replace(path=path, place=at)


def _each(path: str, command: Command) -> list[str]:
    """The path in each round of the loop whose variable it holds."""
    for name, words in command.loops:
        if (parts := re.split(rf"\$(?:{re.escape(name)}\b|\{{{re.escape(name)}\}})", path))[1:]:
            return [word.join(parts) for word in words]
    return [path]


def _said(command: Command) -> str:
    words = list(dropwhile(("-e", "-n").__contains__, command.words[1:]))
    has_a_format = command.program == "printf" and len(words) > 1
    return shell.typed_part(" ".join(words[has_a_format:])).replace("\\n", "\n").strip()


def _written(command: Command, text: str) -> list[Typed]:
    teed = [word for word in command.words[1:] if word[:1] != "-"] * (command.program == "tee")
    files = [*command.outputs, *((">>" if "-a" in command.words else ">", file) for file in teed)]
    return [Typed(file, text, sign == ">") for sign, file in files]


def _patched(command: Command, line: str) -> list[Typed]:
    """A patch says where it starts, however it reaches the program."""
    return [Typed(path, text) for _, path, text in edits_in({"patch": line})] if command.program == PATCHING else []


def _in_place(command: Command) -> list[str]:
    """The files of `sed -i` or `perl -i`."""
    if command.program not in EDITORS:
        return []
    of_a_script, of_a_value = EDITORS[command.program]
    words, operands, flags = filter(None, command.words[1:]), list[str](), ""  # macOS wants `-i ''`
    for word in words:
        if word[0] == "." and flags == "i" and not operands:
            continue  # macOS takes the backup's ending as a word of its own
        if word[0] != "-" or (operands and command.program == "perl"):
            operands.append(word)
            continue
        name, _, value = word.partition("=")
        letters = word if word[1:2] != "-" else _LONG_FLAGS[name] + value if name in _LONG_FLAGS else ""
        end = next((at for at, letter in enumerate(letters) if letter in f"i{of_a_script}{of_a_value}"), len(letters))
        flags += letters[end : end + 1]
        if letters[end:] in list(of_a_script + of_a_value):  # the value is the next word
            next(words, "")
    return operands[set(of_a_script).isdisjoint(flags) :] if "i" in flags else []
