"""The `[hooks]` settings."""

from msgspec import Struct


class HookSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
