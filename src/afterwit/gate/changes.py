"""Who writes, what they propose, and what the journal keeps of it."""

from typing import Any, Literal

from msgspec import Struct

from afterwit.config import AgentSettings
from afterwit.gate.asset import Form
from afterwit.gate.steps import Step
from afterwit.lesson import Fix, Trigger

Origin = Literal["user", "agent"]
# `withdrawn`: a later reflection did not offer it again, perhaps for its narrower view. It can be applied by its id.
ProposalState = Literal["waiting", "withdrawn", "applied", "rejected", "replaced", "expired"]
MOVES = ("delete", "archive", "restore", "rollback")  # the actions that bring no new text


class Caller(Struct, frozen=True):
    """Who reads or writes. Code fills this in; a model never does."""

    origin: Origin
    settings: AgentSettings = AgentSettings()
    agent: str = ""
    project: str = ""  # its key
    user: str = ""
    run: str = ""
    conversation: str = ""
    storages: tuple[str, ...] | None = None  # if given, the only ones that it may reach
    projects: tuple[str, ...] | None = None  # if given, the only ones whose skills and notes it may reach
    doubt: str = ""  # why this write of an agent waits for approval, if it does


USER = Caller("user")


class Bounds(Struct, frozen=True, omit_defaults=True):
    """What must still hold when an edit is made, however much later that is."""

    max_bytes: int | None = None  # a host reads no further
    max_chars: int | None = None  # the budget of a memory
    hides: tuple[str, ...] = ()  # files that a host would stop loading if this one were created
    root: str = ""  # a folder above it that must exist: a project is never made


class Edit(Struct, frozen=True, omit_defaults=True):
    target: str  # an absolute path, or `db:STORAGE/PATH`
    base_hash: str  # of the bytes it was planned against; empty if there was no file
    diff: str  # redacted; empty if there is nothing to do
    steps: tuple[Step, ...] = ()
    bounds: Bounds = Bounds()


class Lesson(Struct, frozen=True, kw_only=True):
    """What lets a change's effect be measured."""

    finding: str
    key: str  # the signature's
    wording: str
    scope: str = "project"
    projects: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    trigger: Trigger | None = None
    fix: Fix | None = None

    def covers(self, project: str) -> bool:
        return self.scope == "global" or not self.projects or project in self.projects

    def reaches(self, project: str, host: str) -> bool:
        """Whether a session is in its scope, on a host that loads it."""
        return self.covers(project) and (not self.hosts or host in self.hosts)


class _Subject(Struct, frozen=True, kw_only=True):
    """What a proposal hands on to its change."""

    id: str = ""
    form: Form | Literal["memory"]
    title: str  # one line
    text: str = ""  # the new wording
    reworded: bool = False  # by a person, so the words are not the proposer's
    reason: str = ""
    action: str = "apply"  # or a skill's or memory's action, `undo`, `install`...
    topic: str = ""  # a newer proposal on the same topic replaces an older one
    hosts: tuple[str, ...] = ()  # those that will load it
    lesson: Lesson | None = None
    undoes: str = ""  # the change that it takes back
    replaces: str = ""  # the lesson that it rewords or moves, which is then measured no more
    storage: str = ""
    skills: tuple[str, ...] = ()
    project: str = ""
    origin: Origin = "user"
    agent: str = ""
    run: str = ""
    conversation: str = ""


class Proposal(_Subject, frozen=True, kw_only=True):
    edits: tuple[Edit, ...]
    findings: tuple[str, ...] = ()  # the ids that it also answers to: its finding's, and the aliases
    state: ProposalState = "waiting"
    created: float = 0

    @property
    def target(self) -> str:
        return self.edits[0].target

    @property
    def diff(self) -> str:
        return "".join(edit.diff for edit in self.edits)


class Written(Struct, frozen=True, omit_defaults=True):
    """One file of a change. The hashes are empty where there was no file."""

    target: str  # as it was named
    real: str  # with links followed
    before: str
    after: str
    diff: str
    steps: str = ""  # the hash under which they are kept
    mode: int | None = None  # of the file before
    folders: tuple[str, ...] = ()  # made for it, deepest first


class Change(_Subject, frozen=True, kw_only=True):
    proposal: str
    files: tuple[Written, ...]
    time: float
    actor: str
    machine: str
    approved: bool = False  # an agent proposed it, and a person let it through
    undone_by: str = ""

    @property
    def path(self) -> str:
        return self.files[0].target

    @property
    def diff(self) -> str:
        return "".join(file.diff for file in self.files)


class WriteResult(Struct, frozen=True):
    status: Literal["applied", "unchanged", "waiting"]
    message: str  # one line, for a person or a model
    change: Change | None = None  # if applied
    proposal: Proposal | None = None  # if waiting


def subject_of(record: Proposal | Change) -> dict[str, Any]:
    return {name: getattr(record, name) for name in _Subject.__struct_fields__ if name != "id"}
