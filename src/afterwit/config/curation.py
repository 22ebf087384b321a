"""The `[curation]` settings."""

from msgspec import Struct


class CurationSettings(Struct, frozen=True, forbid_unknown_fields=True):
    pass
