"""The fields of a Codex rollout that are read. The rest is skipped undecoded."""

from typing import Any

from msgspec import Raw, Struct

from afterwit.hosts.parsing.decoding import NULL
from afterwit.hosts.parsing.recorder import Count

PROMPTS = ("user_message", "UserMessage")
# Known, and of no use here. Most events only repeat an item, so a new one is a sign of drift only if it has a text.
OTHER_EVENTS = frozenset("error stream_error warning background_event guardian_warning Reasoning".split())
OTHER_RECORDS = frozenset("session_meta retained_context world_state inter_agent_communication_metadata".split())
OTHER_ITEMS = frozenset(
    "message reasoning web_search_call image_generation_call tool_search_call tool_search_output additional_tools "
    "ghost_snapshot compaction compaction_summary context_compaction".split()
)


class Usage(Struct, frozen=True, gc=False):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0


class Counters(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Payload(Struct, gc=False):
    type: str | None = None
    id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    source: Any = None
    originator: str | None = None
    thread_source: Any = None
    session_id: Any = None
    turn_attribution: Any = None
    history_base: Raw = NULL
    git: Any = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    subagent_history_start_ordinal: int | None = None
    model: str | None = None
    turn_id: str | None = None
    goal: Any = None
    reason: Any = None
    info: Counters | None = None
    usage: Usage | None = None
    response_id: str | None = None
    role: str | None = None
    message: Raw = NULL
    content: Raw = NULL
    name: str | None = None
    namespace: str | None = None
    call_id: str | None = None
    arguments: Raw = NULL
    input: Raw = NULL
    action: Raw = NULL
    output: Raw = NULL
    item: "Payload | None" = None
    command: Any = None
    aggregated_output: Raw = NULL
    exit_code: int | None = None
    status: Any = None


class Record(Struct, gc=False):
    type: str = ""
    timestamp: str | float | None = None
    ordinal: int | None = None
    payload: Payload | None = None
