"""What the miner keeps of a session, and what it finds in many. All text here is redacted."""

from typing import Literal

from msgspec import Struct

from afterwit.attempt import Attempt, Remark
from afterwit.gate.asset import Form
from afterwit.gate.changes import Lesson
from afterwit.lesson import Fix, Replay, Trigger
from afterwit.session import Project, Tokens

Verdict = Literal["recommend", "skip", "needs_evidence"]
Scope = Literal["global", "cross-repo", "project"]


class Cost(Struct, frozen=True, gc=False, array_like=True):
    calls: int = 0
    tokens: int = 0
    seconds: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.calls + other.calls, self.tokens + other.tokens, self.seconds + other.seconds)


class Summary(Struct, frozen=True):
    goal: str
    success: bool | None
    confidence: float
    frictions: list[str]
    recommendations: list[str]
    models_used: list[str]
    agents_used: list[str]
    tools_used: list[str]
    skills_used: list[str]
    tool_calls: int
    tokens: Tokens


class Claim(Struct, frozen=True):
    """A lesson that a team's member found, with one session's part of its replay."""

    kind: str
    trigger: Trigger
    fix: Fix
    replay: Replay
    fix_replay: Replay
    cost: Cost
    least: int  # sessions that a recommendation takes
    is_proved: bool  # more than one of the member's own sessions showed the fix


class Digest(Struct, frozen=True):
    """All that is stored of a session and its subagents. It outlives the transcript."""

    session: str
    host: str
    project: Project
    started: float
    ended: float
    summary: Summary
    attempts: list[Attempt] = []
    remarks: list[Remark] = []
    origin: str = ""  # shared by a session and its copies
    parent: str = ""  # the session that it was forked or spawned from
    person: str = ""  # a hash of the home folder that it ran under, to tell one person's machine from a project
    headless: bool = False
    abridged: bool = False  # only some of its attempts are known, and not in their order
    claims: list[Claim] = []  # a pushed session has these in place of its attempts


class Evidence(Struct, frozen=True):
    session: str
    role: str
    quote: str
    timestamp: str


class Scores(Struct, frozen=True):
    frequency: float
    cost: float
    risk: float
    stability: float
    coverage: float


class Correction(Struct, frozen=True):
    """One line of an existing asset, and what it should say."""

    path: str
    old: str
    new: str


class Wish(Struct, frozen=True):
    """What a rule asks for, where a host may have a setting that brings it about."""

    name: Literal["no_attribution", "shell_variable"]
    variable: str = ""
    value: str = ""


class Draft(Struct, frozen=True):
    """The wording of a lesson, before it has a place."""

    form: Form
    # A rule: its sentences, with no bullet. A permission: a command's first words, or an MCP tool's name.
    # A skill, command, agent or playbook: its Markdown body, with no front matter.
    text: str
    name: str = ""
    description: str = ""
    personal: bool = False  # it belongs in the user's own files, not the repository's
    agent: str = ""  # the one agent that needs it
    corrections: list[Correction] = []  # if any, these edits are the whole lesson
    extends: str = ""  # the path of an existing asset to add the text to
    wish: Wish | None = None  # a rule's


class BetterDelivery(Struct, frozen=True):
    """A delivery that would serve a finding better than a rule in every prompt."""

    form: Literal["guard", "paths"]
    reason: str  # the end of a sentence
    folder: str = ""  # the part of the tree to which the rule would keep
    personal: bool = False  # the failure comes from this machine's shell or this host
    is_known: bool = False  # the agent usually does what the rule asks, so what is left is to catch its lapses


class Finding(Struct, frozen=True, kw_only=True):
    id: str
    kind: str
    title: str
    signature: str
    key: str  # the signature's identity, versioned
    verdict: Verdict
    reason: str
    sessions: int
    chances: int  # of the sessions read, those that could have met it
    occurrences: int
    scope: Scope
    projects: list[str]  # their keys
    hosts: list[str]
    confidence: float
    impact: Literal["high", "medium", "low"]
    scores: Scores
    cost: Cost
    evidence: list[Evidence]
    trigger: Trigger | None = None
    fix: Fix | None = None  # only where replay supports it
    replay: Replay | None = None  # of the trigger
    fix_replay: Replay | None = None  # of the fix's form, whose failures are those with the trigger's errors
    draft: Draft | None = None  # only with the verdict `recommend`
    aliases: list[str] = []  # the ids it has, or would have, in a narrower scope
    goes_with: str = ""  # the one model, agent or repository that it is seen with
    needs: str = ""  # with `needs_evidence`: what would make it actionable
    covered_by: str = ""  # the path of an asset that already speaks of it
    covered_at: int = 0  # the number of that line, where it is known
    delivery: BetterDelivery | None = None

    def lesson(self, wording: str, *, is_global: bool = False) -> Lesson:
        return Lesson(
            finding=self.id,
            key=self.key,
            wording=wording,
            scope="global" if is_global else "project",
            projects=tuple(self.projects),
            hosts=tuple(self.hosts),
            trigger=self.trigger,
            fix=self.fix,
        )
