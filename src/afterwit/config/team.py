"""The `[team]` settings."""

from typing import Annotated

from msgspec import Meta, Struct

LOCAL_TEAM = "local"


class TeamSettings(Struct, frozen=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(min_length=1, description="Whose rows of a shared database to use.")] = LOCAL_TEAM
    url: Annotated[str | None, Meta(description="The address of the team's server.")] = None
    retention_days: Annotated[int, Meta(ge=0, description="Days that runs and sessions are kept. 0: for ever.")] = 0
    max_jobs: Annotated[int, Meta(ge=0, description="Jobs at once over all workers. 0 sets no limit.")] = 0
    # Ten missed heartbeats: a busy machine is not taken for dead, and a dead one holds up its reviews only briefly.
    takeover_secs: Annotated[float, Meta(ge=1, description="Silence after which a worker's jobs are taken over.")] = 20
