"""The `[assets]` settings."""

from typing import Annotated

from msgspec import Meta, Struct


class AssetSettings(Struct, frozen=True, forbid_unknown_fields=True):
    # Every prompt carries these, so together they stay near 3,500 tokens.
    user_memory_chars: Annotated[int, Meta(ge=1, description="Characters of notes about one user.")] = 1500
    project_memory_chars: Annotated[int, Meta(ge=1, description="Characters of notes about one project.")] = 2200
    agent_memory_chars: Annotated[int, Meta(ge=1, description="Characters of the agent's own notes.")] = 2200
    index_tokens: Annotated[int, Meta(ge=1, description="Tokens for the list of skills in a prompt.")] = 2000
