"""The `[assets]` settings."""

from typing import Annotated

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(gt=0)]


class AssetSettings(Struct, frozen=True, forbid_unknown_fields=True):
    # Every prompt carries these, so together they stay near 3,500 tokens.
    user_memory_chars: Positive = 1500
    agent_memory_chars: Positive = 2200
    project_memory_chars: Positive = 2200
    index_tokens: Positive = 2000
