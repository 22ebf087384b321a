"""Tells from a few substrings that no lesson can apply to a call, which is true of nearly every call.

A project's compiled file has two lines of JSON: the sieve, then the lessons. The sieve has rows for each moment and
kind of call, and a lesson may apply if the call's text holds every word of some row. `hosts/call.js` reads it too.
"""
# ruff: noqa: PTH118, PTH123

import os

from afterwit.deliver.spool import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from afterwit.hosts.hook import Event

BEFORE_THE_END = "ending"  # its one empty row says that some check may be due
EXPANDS = "\0"  # before the first character, and each wildcard, of a word that the shell may expand
REDIRECTS = "\1>"  # the line may write what was typed to a file
IN_PLACE = "\1i"  # it may edit a file in place
_BREAKS = str.maketrans(dict.fromkeys(";&|()<>`\t\r\n", " "))
_ENDS = str.maketrans(dict.fromkeys(";&|", "\n"))
_QUOTES = str.maketrans(dict.fromkeys("'\"=", " "))


def lessons_if_any_may_apply(files: list[str], event: "Event") -> bytes:
    """The second line of the first file that exists. Empty if its sieve rules the event out."""
    for path in files:
        try:
            with open(path, "rb") as file:
                return file.readline() if _lets_through(parse(file.readline()), event) else b""
        except FileNotFoundError:
            continue
    return b""


def _lets_through(sieve: dict[str, list[list[str]]], event: "Event") -> bool:
    if event.kind not in ("call", "result"):
        return BEFORE_THE_END in sieve
    plain, *coloured = event.output.split("\x1b[")
    output = "".join([plain, *(part.partition("m")[2] for part in coloured)])
    for kind, subject, new_text in event.calls:
        more = f"{_spelt_out(subject)}{event.folder}" if kind == "shell" else _real(event.cwd, subject)
        text = f"{more}\n{event.cwd}\n{subject}\n{new_text}\n{output}"
        for row in sieve.get(f"{event.kind} {kind}", ()):
            for word in row:  # plain loops: with generators, 200 rows take a millisecond
                if word not in text:
                    break
            else:
                return True
    return False


def _real(cwd: str, path: str) -> str:
    try:
        return os.path.realpath(os.path.join(cwd, path))
    except ValueError:  # no file can have that name
        return ""


def _spelt_out(line: str) -> str:
    """Each word between spaces, so that ` npm ` is not found in `pnpm`. A word with a quote counts as not expanded."""
    words = line.replace("$?", "").translate(_BREAKS)
    bare = (word for word in words.split() if "'" not in word and '"' not in word)
    marks = (f"{word[0]}{signs}" for word in bare if (signs := "".join(set(word) & {"*", "?", "["})) or word[0] == "=")
    spaced = line.translate(_BREAKS).translate(_QUOTES)
    by_name = spaced.replace("bin/", " ").replace("\\", " ").replace(".exe", " ").replace(".cmd", " ").replace("@", " ")
    by_name += f" {by_name.replace('3', ' ')}"  # `pip3` is `pip`
    joined = line.replace("\\\n", " ").replace("2>&1", " ").replace("&>", ">").replace(">|", ">")
    editing = "".join(map(_editing, joined.translate(_ENDS).split("\n")))
    return f" {spaced} {by_name} {editing}{''.join(EXPANDS + sign for sign in ''.join(marks))}"


def _editing(part: str) -> str:
    """The marks of one command. An unpaired quote or bracket shows that this is only a piece of one."""
    words = part.translate(_BREAKS).translate(_QUOTES).split()
    names = {word.rpartition("/")[2] for word in words}
    is_a_piece = part.count("'") % 2 or part.count('"') % 2 or part.count("(") != part.count(")")
    targets = (target.lstrip() for target in part.replace(" 2>", " ").split(">")[1:])
    redirects = any(target and not target.startswith("/dev/") for target in targets)
    has_the_flag = any(word[0] == "-" and "i" in word for word in words)
    is_typed = redirects and (is_a_piece or not names.isdisjoint(("cat", "echo", "printf", ":", "}", "done")))
    is_in_place = has_the_flag and (is_a_piece or not names.isdisjoint(("sed", "perl")))
    return REDIRECTS * bool(is_typed) + IN_PLACE * bool(is_in_place)
