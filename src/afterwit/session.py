"""The one shape that every host's transcripts are read into.

A session holds raw, untrusted text and lives in memory only. Whatever is stored, shown or sent goes through `redact`.
Times are seconds since the epoch, and 0 where the host recorded none.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, field

# Starts the prompt of every model call that afterwit makes through a host, so that it never learns from itself.
OWN_CALL_MARK = "[afterwit: automated call]"
DAY_SECONDS = 86_400
CHARACTERS_PER_TOKEN = 4  # the usual rule of thumb for English and code

Role = Literal[
    "user",  # typed by the person
    "assistant",
    "machine",  # stored as a user's message, but written by the host, a hook, a script or a parent agent
    "interruption",  # the person stopped the turn; no text
    "command",  # the person ran a slash command or skill: `/name arguments`
    "summary",  # what a compaction left of the turns before it
]
CallKind = Literal["shell", "read", "edit", "search", "fetch", "skill", "agent", "mcp", "other"]
Asking = Literal["", "one", "several", "secret"]  # one choice or several, or something that must not be kept
CallStatus = Literal[
    "ok",  # a pipe can hide a failure behind this
    "failed",  # a non-zero exit, or an error from the tool
    "rejected",  # the person said no
    "denied",  # a permission rule, policy or hook said no, or nobody was there to ask
    "cancelled",  # interrupted, or dropped because a sibling failed
    "unknown",  # no result, or one that does not say
]


class Tokens(Struct, frozen=True, gc=False):
    """They add up to the total: `input` leaves out the cache, and `reasoning` is 0 where `output` includes it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0

    @classmethod
    def of_request(
        cls, sent: int | None, output: int | None, cache_read: int | None = 0, cache_write: int | None = 0
    ) -> "Tokens":
        """From counts that may be missing, where what was `sent` includes the cache."""
        cache = cache_read or 0, cache_write or 0
        return cls(max(0, (sent or 0) - sum(cache)), output or 0, *cache)

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write + self.reasoning

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.reasoning + other.reasoning,
        )


class Message(Struct, tag=True, gc=False):
    role: Role
    text: str
    time: float = 0
    is_scripted: bool = False  # a prompt that came the way that scripts send theirs, so that it is no remark


class Call(Struct, tag=True, gc=False):
    """A tool call, joined to its result."""

    id: str  # shared by the commands of one script, which count as one call
    tool: str  # the host's name for it
    kind: CallKind
    subject: str = ""  # the command line, path, search pattern, URL, skill name or subagent type
    # Where a search looked, the start of what an edit replaces, what a subagent was asked, or another tool's arguments.
    detail: str = ""
    output: str = ""  # a long one keeps its start and its end; that of a successful read, search or edit may be empty
    status: CallStatus = "unknown"
    exit_code: int | None = None
    feedback: str = ""  # what the person typed when rejecting it, or in answer to its question
    escalated: bool = False  # it asked to leave the sandbox, or needed the person's approval
    cwd: str = ""
    time: float = 0
    ended: float = 0
    tokens: int = 0  # spent on the call and on reading its result, estimated from their length
    asks: Asking = ""  # what it asks the person for, if it is a question


class Project(Struct, frozen=True, gc=False):
    root: str = ""  # the repository's main folder, as the session's machine spelt it; it may be gone
    remote: str = ""  # normalised: `host/owner/name`

    @property
    def key(self) -> str:
        return self.remote or self.root


class Session(Struct):
    id: str
    host: str
    cwd: str = ""
    checkout: str = ""  # the top of the working tree that holds `cwd`: a clone or a worktree of the project
    project: Project = Project()
    started: float = 0
    ended: float = 0
    events: list[Message | Call] = []  # in order, without what it repeats of another session
    inherited: int = 0  # events that were left out for that reason
    task: str = ""  # the title of the plan or the schedule that opened it, in place of a first prompt
    subagents: list["Session"] = []
    parent: str = ""  # set on a subagent, whether or not the parent was found
    forked_from: str = ""
    agent: str = ""  # the custom agent, mode or subagent type that ran it
    headless: bool = False  # started by a script or a schedule, not at a prompt
    models: list[str] = []
    tokens: Tokens = field(default_factory=Tokens)  # its own, without its subagents'
    damaged: int = 0  # records that could not be read
    overflow: int = 0  # calls that are counted but not in `events`, because the session is too long to hold

    def calls(self) -> Iterator[Call]:
        return (event for event in self.events if isinstance(event, Call))

    def trust_scripts(self) -> None:
        """Take a script's prompts for the person's, as where they write through a chat bridge."""
        for event in self.events:
            if isinstance(event, Message):
                event.is_scripted = False

    def family(self) -> Iterator["Session"]:
        """This session, then its subagents at every depth."""
        yield self
        for subagent in self.subagents:
            yield from subagent.family()


def timestamp(seconds: float) -> str:
    """The form that times take in JSON and reports."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
