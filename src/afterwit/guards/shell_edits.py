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

SAYING, PASSING_ON, PATCHING = ("echo", "printf", ":"), ("cat", "tee"), "apply_patch"
# For each, the flags whose value is its script, and those with some other value.
EDITORS = {"sed": ("ef", "l"), "perl": ("eE", "CFIMmx")}
SOME_FILE = "…"  # the name of one that another command supplies
_NO_FILE = re.compile(r">\(|\bNUL$")
_SUPPLIED = re.compile(r"\{\}|\$\{?\w+\}?|\$\(.*\)|`.*`", re.S)
_LONG_FLAGS = {"--in-place": "i", "--expression": "e", "--file": "f"}


class Typed(NamedTuple):
    path: str  # from the folder where the line began
    text: str = ""  # where the line shows it
    is_whole: bool = False  # the text takes the place of all that the file holds
    place: int = 0  # that of its command in the line


def edits_by(line: str) -> Iterator[Typed]:
    text, before = "", Command(("",), "")  # what flows in the pipe, if it was typed, and the command that came last
    for at, command in enumerate(shell.commands(line)):
        if command.program in shell.WRAPPERS:
            continue
        if command.program in SAYING:
            text = _said(command)
        else:
            text = (command.given or text * (command.joint == "|")) * (command.program in PASSING_ON)
        edited = [Typed(file) for file in _in_place(command, before)]
        for edit in _written(command, text) if text else _patched(command, line) or edited:
            yield from (edit._replace(path=path, place=at) for path in _paths(edit.path, command))
        before = command


def _paths(typed: str, command: Command) -> Iterator[str]:
    """From where the line began, in each round of a loop. Nobody knows where `$TMP/a.py` is."""
    for name in _rounds(typed.removeprefix("$PWD/"), command):
        for folder in [""] if shell.is_rooted(name) else _rounds(command.folder, command):
            if not ((path := posixpath.join(folder, name)).startswith(("$", "`")) or _NO_FILE.search(path)):
                yield path


def _rounds(word: str, command: Command) -> list[str]:
    for name, values in command.loops:
        if (parts := re.split(rf"\$(?:{re.escape(name)}\b|\{{{re.escape(name)}\}})", word))[1:]:
            return [value.join(parts) for value in values]
    return [word]


def _said(command: Command) -> str:
    words = list(dropwhile(("-e", "-n").__contains__, command.words[1:]))
    has_a_format = command.program == "printf" and len(words) > 1
    said = " ".join(words[has_a_format:])
    if not said.strip():
        return "\n"  # it empties the file
    return "" if said in ("$!", "$$", "$?") else shell.typed_part(said).replace("\\n", "\n").strip()


def _written(command: Command, text: str) -> list[Typed]:
    teed = [word for word in command.words[1:] if word[:1] != "-"] * (command.program == "tee")
    files = [*command.outputs, *((">>" if "-a" in command.words else ">", file) for file in teed)]
    return [Typed(file, text, sign == ">") for sign, file in files]


def _patched(command: Command, line: str) -> list[Typed]:
    """A patch says where it starts, however it reaches the program."""
    return [Typed(path, text) for _, path, text in edits_in({"patch": line})] if command.program == PATCHING else []


def _in_place(command: Command, before: Command) -> list[str]:
    """The files of `sed -i` or `perl -i`. The command `before` it may supply some, as `find` does from its folder."""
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
    files = operands[set(of_a_script).isdisjoint(flags) :] or ["{}"] * (command.joint == "|")
    looped = {form.format(name) for name, _ in command.loops for form in ("${}", "${{{}}}")}
    some = posixpath.join("".join(before.words[1:2]) * (before.program == "find"), SOME_FILE)
    return [some if _SUPPLIED.fullmatch(one) and one not in looped else one for one in files] * ("i" in flags)
