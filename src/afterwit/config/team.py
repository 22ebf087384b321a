"""The `[team]` settings."""

from msgspec import Struct


class TeamSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
