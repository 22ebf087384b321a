"""The `[assets]` settings."""

from msgspec import Struct


class AssetSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
