"""The `[curation]` settings."""

from typing import Annotated

from msgspec import Meta, Struct


class CurationSettings(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: Annotated[bool, Meta(description="Curate in the background when it is due.")] = True
    interval_days: Annotated[int, Meta(ge=1, description="Days between two passes.")] = 7
    # A monthly task still counts as in use, and a quarterly one is not put away.
    stale_days: Annotated[int, Meta(ge=1, description="Days unread before a skill is stale.")] = 30
    archive_days: Annotated[int, Meta(ge=1, description="Days unread before a skill is archived.")] = 90
    snapshots: Annotated[int, Meta(ge=1, description="Snapshots kept for each storage.")] = 5
    consolidate: Annotated[bool, Meta(description="Have the model merge skills that overlap.")] = False

    def __post_init__(self) -> None:
        if self.archive_days < self.stale_days:
            raise ValueError("archive_days cannot be less than stale_days")
