"""Turns a person's words for a command, a path or a pattern into a guard's trigger."""

import glob
import posixpath
import re
from itertools import takewhile
from pathlib import Path

from afterwit import shell
from afterwit.attempt import Respeller
from afterwit.errors import UsageError
from afterwit.guards import patterns
from afterwit.lesson import Trigger

_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*")
_SHORT_FLAGS = re.compile(r"-[A-Za-z]{2,3}")


def trigger_of(checkout: Path, command: str = "", path: str = "", pattern: str = "") -> Trigger:
    """`path` has a glob on each line. `pattern` is looked for in the command line, or the text that an edit adds."""
    if bool(command.strip()) == bool(path.strip()):
        raise UsageError("A guard stops either a command or an edit: give one of --command and --path.")
    if pattern:
        patterns.check(pattern)
    if path.strip():
        globs = (one for line in path.split("\n") if line.strip() for one in _globs(line.strip(), checkout))
        return Trigger(kind="edit", paths=tuple(dict.fromkeys(globs)), pattern=pattern)
    head, has = _words(command)
    return Trigger(commands=(head,), has=has, pattern=pattern)


def _words(line: str) -> tuple[str, tuple[str, ...]]:
    """`git push --force` gives `git push` and `--force`; `rm -rf` gives `rm`, `-r` and `-f`, for any order."""
    found = shell.commands(line.strip().strip("`"))
    if not found or not found[0].words[0] or len({command.text for command in found}) > 1:
        raise UsageError(f"--command takes the words of one command, such as `git push --force`, not {line!r}.")
    command = found[-1]
    if len(found) > 1:  # a wrapper: only the line as a whole shows `sudo make`
        raise UsageError(
            f"Name one program: {found[0].words[0]!r} or {command.words[0]!r}. --pattern can ask for more."
        )
    program, *rest = command.words
    names = list(takewhile(_SUBCOMMAND.fullmatch, rest))
    has = [glob.escape(variable) for variable in command.variables]
    for word in rest[len(names) :]:
        has += [f"-{letter}" for letter in word[1:]] if _SHORT_FLAGS.fullmatch(word) else [word]
    return " ".join([program, *names]), tuple(has)


def _globs(given: str, checkout: Path) -> tuple[str, ...]:
    """As in `.gitignore`: a folder stands for all in it, and a bare name for that name in any folder."""
    path = Respeller([str(checkout), str(checkout.resolve())]).path(given) or "*"
    globs = {path.replace("/**/", "/"), path.replace("**", "*")}
    globs = {one.replace("**", "*") for one in globs | {one.removeprefix("**/") for one in (*globs, path)}}
    if "/" not in given.replace("\\", "/").rstrip("/") and not path.startswith("*"):
        globs.add(f"*/{path}")
    if not path.endswith("*") and "*" not in posixpath.basename(path):
        globs |= {f"{one}/*" for one in globs}
    return tuple(sorted(globs))
