"""The `[refine]` settings."""

from msgspec import Struct


class RefineSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
