"""The `[review]` settings."""

from msgspec import Struct


class ReviewSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class PersistenceSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
