"""The `[curation]` settings."""

from msgspec import Struct

from afterwit.config.assets import Positive


class CurationSettings(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True  # whether it runs by itself; `afterwit curate` always does
    interval_days: Positive = 7
    stale_days: Positive = 30  # a monthly task still counts as in use
    archive_days: Positive = 90  # and a quarterly one is not put away
    snapshots: Positive = 5  # kept for each storage
    consolidate: bool = False  # it needs a model

    def __post_init__(self) -> None:
        if self.archive_days < self.stale_days:
            raise ValueError("archive_days cannot be less than stale_days")
