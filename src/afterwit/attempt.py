"""What is kept of a session's calls and of the person's words. The hook uses it: standard library only.

All text is redacted. The checkout's folder is spelt `$PROJECT` and the home folder `~`, so that it reads the same on
every machine and in every worktree.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from afterwit import shell
from afterwit.shell import Command

PROJECT = "$PROJECT"
HOME = re.compile(r"(?:(?:/[a-z])?/Users|(?<![\w.])/home|[A-Za-z]:[\\/]Users)[\\/][^\s\\/'\"`:]+")
# How afterwit's own words start, by which they are told from a tool's and a person's, and never mined.
OWN_STOP = "[afterwit] This call was not run."
OWN_HINT = "[afterwit] This project has met this failure before."
OWN_REMINDER = "[afterwit] Files have changed since the last check."
STOPPED = "stopped "  # the `tool` of a call that a guard stopped is this and its kind; its `kind` is `other`

Outcome = Literal[
    "worked",
    "failed",  # by its status or, where a pipe hid that, by its output
    "denied",  # by a rule, a policy or a hook
    "rejected",  # by the person
    "unknown",  # not run yet, cancelled, or with no result on record
]


class Violation(NamedTuple):
    """One complaint of a linter."""

    rule: str
    file: str
    line: str  # as it stands among the attempt's errors


class Attempt(NamedTuple):
    """One tool call. It is stored as a list, so a new field goes last."""

    kind: str  # a `CallKind`
    subject: str  # the command line, a path from the project's top, a pattern, a URL, or a skill's or agent's name
    outcome: Outcome = "unknown"
    error: str = ""  # the lines that say why it failed, best first; where a pipe hid the status, any that may
    folder: str = ""  # where it began, from the project's top
    tool: str = ""
    detail: str = ""  # where a search looked, what a subagent was asked, or an edit's text
    time: float = 0
    seconds: float = 0
    tokens: int = 0
    escalated: bool = False  # it asked to leave the sandbox, or needed the person's approval
    thread: int = 0  # 0 in the main conversation; each subagent has its own
    agent: str = ""
    said: str = ""  # what the agent said next, if it failed
    id: str = ""  # the same in every copy of the session
    violations: tuple[Violation, ...] = ()

    @property
    def commands(self) -> tuple[Command, ...]:
        return shell.commands(self.subject) if self.kind == "shell" else ()

    @property
    def has_failed(self) -> bool:
        """A call that the person rejected has not: nothing was wrong with it as a call."""
        return self.outcome in ("failed", "denied")

    @property
    def first_error(self) -> str:
        return self.error.partition("\n")[0]

    def folder_of(self, command: Command) -> str:
        """Where one of its commands ran, from the project's top, which is itself empty."""
        return located(command.folder, self.folder) if command.folder else self.folder


class Remark(NamedTuple):
    """One message that the person typed. It is stored as a list, so a new field goes last."""

    text: str
    after: Literal["edit", "rejection", "interruption", "answer", "nothing"] = "nothing"
    time: float = 0
    position: int = 0  # how many of the session's attempts came before it
    id: str = ""  # the same in every copy of the session


class Respeller:
    """Respells text from a session that ran in these checkouts."""

    def __init__(self, roots: Iterable[str]) -> None:
        spellings = {spelling for root in roots for spelling in _spellings(root)}
        self._roots = sorted(spellings, key=lambda root: (-len(root), root))

    def portable(self, text: str) -> str:
        """`cat /home/ada/shop/a /home/ada/b` gives `cat $PROJECT/a ~/b`."""
        for root in self._roots:
            if root in text:
                text = _whole(root).sub(PROJECT, text)
        return HOME.sub("~", text) if "Users" in text or "/home" in text else text

    def path(self, path: str, folder: str = "") -> str:
        """From the project's top. `folder`, which is from there too, is where a relative path starts."""
        return located(self.portable(path).replace("\\", "/"), folder)


def located(path: str, folder: str) -> str:
    """`../b` from `docs/a` gives `docs/b`, and so does `$PROJECT/docs/b`. A path outside the project stays whole."""
    whole = f".{path.removeprefix(PROJECT)}" if path.partition("/")[0] == PROJECT else path
    whole = posixpath.normpath(whole if shell.is_rooted(path) else posixpath.join(folder, path))
    return "" if whole == "." else whole


@lru_cache(maxsize=256)
def _whole(root: str) -> re.Pattern[str]:
    """Where it starts a path, or follows a flag as in `-I/app`. Not inside `src/app` or `http://app`."""
    root = re.escape(root)
    return re.compile(rf"{root}(?![\w.-])(?:(?<![\w.]{root})(?<!:/{root})|(?<=\s-\w{root})|(?<=\\n{root}))")


def _spellings(root: str) -> list[str]:
    """Windows has three: `D:\\shop`, `D:/shop`, and Git Bash's `/d/shop`."""
    root = root.replace("\\", "/").rstrip("/")
    if root[1:2] != ":":
        return [root] if root and not HOME.fullmatch(root) else []
    forms = [drive + root[1:] for drive in (root[0].upper(), root[0].lower())]
    return [*forms, *(form.replace("/", "\\") for form in forms), f"/{root[0].lower()}{root[2:]}"]
