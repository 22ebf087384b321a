"""What is known of a session before it is read."""

import os
from pathlib import Path

from msgspec import Struct

from afterwit.errors import AfterwitError

NO_MESSAGES = "has no messages"
OUR_OWN_SESSION = "is one of afterwit's own model calls"
UNKNOWN_FORMAT = "its format is not known"
UNIQUE_ID_CHARS = 32  # an id this long was not chosen by a person, nor counted up


class TranscriptError(AfterwitError):
    """A transcript cannot be read. The message is the cause alone: whoever reports it names the session."""


class Source(Struct, omit_defaults=True):
    host: str
    id: str
    path: str
    stamp: str = ""  # changes whenever the session does
    size: int = 0
    part: int = 0  # its reader's own: which of a file's sessions it is, or which of a host's formats
    started: float = 0
    cwd: str = ""
    root: str = ""  # the repository's main folder, where the host records it
    remote: str = ""
    parent: str = ""
    forked_from: str = ""
    problem: str = ""  # why it cannot be read
    headless: bool = False
    opening: str = ""  # names its first message, which forks and copies share
    is_excerpt: bool = False  # that message is from the middle of a conversation
    follows: str = ""  # the id of the message before it, which is in another file
    is_outline: bool = False  # the file has no results, and gives way to any other of the same session
    continued_in: str = ""  # the path of its next file, where that has another id
    delegates: list[str] = []  # the paths of its subagents, where these do not name their parent
    # The rest is filled in by `families`.
    sequels: list["Source"] = []  # its other files
    subagents: list["Source"] = []
    originals: list["Source"] = []  # what it was forked from, nearest first
    generation: int = 0  # how many originals it has
    kin: list["Source"] = []  # the others with its opening

    def family(self) -> list["Source"]:
        """Every file of the session and of its subagents."""
        members = [self]
        for member in members:
            members += [*member.sequels, *member.subagents]
        return members


def file_source(host: str, path: Path) -> Source:
    """A source that is named after its file, until its content says better."""
    status = path.stat()
    name = path.name.removesuffix(".zst").removesuffix(".gz").rsplit(".", 1)[0]
    return Source(host, name or path.name, str(path), stamp_of(status), status.st_size)


def packed(*names: str) -> tuple[str, ...]:
    """Each name or pattern as it is, and as the host or an archiver may have compressed it."""
    return tuple(name + ending for name in names for ending in ("", ".zst", ".gz"))


def is_lines(path: Path) -> bool:
    return path.name.endswith(packed(".jsonl"))


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}"


def without_messages(damaged: int) -> str:
    """The problem with a transcript in which no message was found."""
    return "none of its messages can be read" if damaged else NO_MESSAGES
