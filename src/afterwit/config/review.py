"""The `[review]` and `[persistence]` settings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class ReviewSettings(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: Annotated[bool, Meta(description="Review conversations in the background.")] = True
    skills: Annotated[bool, Meta(description="Review for skills as well as for memory.")] = True
    min_tool_iterations: Annotated[int, Meta(ge=1, description="Tool iterations that make a skill pass due.")] = 10
    count_iterations: Annotated[
        Literal["across_turns", "per_turn"], Meta(description="Sum tool iterations over turns, or count each alone.")
    ] = "across_turns"
    cooldown_secs: Annotated[int, Meta(ge=0, description="Seconds between two skill passes of a conversation.")] = 3600
    model: Annotated[str | None, Meta(description="Review with this model, not the conversation's.")] = None
    base_url: Annotated[str | None, Meta(description="Where that model is served.")] = None
    max_iterations: Annotated[int, Meta(ge=1, le=8, description="Model requests in one review.")] = 8
    # About 25,000 tokens: it fits every hosted model, and bounds what one review can cost.
    max_transcript_chars: Annotated[int, Meta(ge=1000, description="A longer transcript becomes a digest.")] = 100_000


class PersistenceSettings(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: Annotated[bool, Meta(description="Keep conversations and learn from them. Off stops every review.")] = True
    interval: Annotated[int, Meta(ge=0, description="Finished turns between two memory passes. 0 stops reviews.")] = 10
    retention_days: Annotated[int, Meta(ge=1, description="Days that an idle conversation's messages are kept.")] = 90
