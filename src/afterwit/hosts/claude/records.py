"""The fields of a Claude Code transcript that are read. The rest is skipped undecoded."""

from typing import Any

from msgspec import Raw, Struct

from afterwit.hosts.parsing.decoding import NULL
from afterwit.hosts.parsing.recorder import Count
from afterwit.session import Tokens

# Known, and of no use here.
OTHER_RECORDS = frozenset(
    "agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape "
    "atis-latch attribution-snapshot bridge-session call-started content-replacement continued-in cost-state "
    "custom-title file-history-delta file-history-snapshot frame-link last-prompt mode permission-mode pr-link "
    "summary system tag tools-used worktree-state".split()
)
OTHER_BLOCKS = frozenset(
    "text thinking redacted_thinking image document fallback server_tool_use web_search_tool_result "
    "advisor_tool_result tool_reference".split()
)


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Raw = NULL
    tool_use_id: str = ""
    content: Raw = NULL
    is_error: bool | None = None


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    type: str | None = None
    iterations: "list[Usage] | None" = None  # the requests behind one reply

    @property
    def tokens(self) -> Tokens:
        cache = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        return Tokens(self.input_tokens or 0, self.output_tokens or 0, *cache)


class Body(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    usage: Usage | None = None


class Origin(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Raw = NULL
    command_mode: str | None = None
    origin: Origin | str | None = None
    is_meta: bool | None = None


class Progress(Struct, gc=False, rename="camel"):
    agent_id: str | None = None
    message: "Record | str | None" = None


class Decision(Struct, gc=False, rename="camel"):
    """Who allowed or refused a call."""

    source: str | None = None
    reason_type: str | None = None

    @property
    def is_persons(self) -> bool:
        return (self.source or "").startswith("user") and self.reason_type != "rule"


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    uuid: str | None = None
    logical_parent_uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    entrypoint: str | None = None
    message: Body | str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    origin: Origin | str | None = None
    prompt_source: str | None = None
    turn_origin: str | None = None
    team_name: str | None = None
    agent_name: str | None = None
    forked_from: Any = None
    tool_denial_kind: str | None = None
    tool_use_result: Raw = NULL
    permission_decision: Decision | str | None = None
    data: Progress | None = None
    attachment: Attachment | None = None
    operation: str | None = None
    content: Raw = NULL

    @property
    def is_typed(self) -> bool:
        return self.prompt_source == "typed" or (isinstance(self.origin, Origin) and self.origin.kind == "human")
