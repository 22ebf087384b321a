"""The `[models]` settings."""

from typing import Annotated

from msgspec import Meta, Struct


class ModelSettings(Struct, frozen=True, forbid_unknown_fields=True):
    # A hosted model answers a review in well under this.
    timeout_secs: Annotated[float, Meta(gt=0, le=86_400, description="For one request, retries included.")] = 120
    retries: Annotated[int, Meta(ge=0, le=10, description="After a 429, a 5xx or a lost connection.")] = 2
    # Room for a long plan; it also ends a model that rambles.
    max_output_tokens: Annotated[int, Meta(ge=1, description="The longest answer.")] = 8192
    # Some fifty reviews of long conversations.
    daily_token_budget: Annotated[int, Meta(ge=0, description="Past this, no model is called that day.")] = 2_000_000
    tool_calls: Annotated[bool, Meta(description="Turn off for a model that is poor at tool calls.")] = True
