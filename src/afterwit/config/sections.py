"""The tables of the settings file, with each key's default, limits and description. `[refine]` has its own module."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

LOCAL_TEAM = "local"


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class ModelSettings(Section, frozen=True):
    # A hosted model answers a review in well under this.
    timeout_secs: Annotated[float, Meta(gt=0, le=86_400, description="For one request, retries included.")] = 120
    retries: Annotated[int, Meta(ge=0, le=10, description="After a 429, a 5xx or a lost connection.")] = 2
    # Room for a long plan; it also ends a model that rambles.
    max_output_tokens: Annotated[int, Meta(ge=1, description="The longest answer.")] = 8192
    # Some fifty reviews of long conversations.
    daily_token_budget: Annotated[int, Meta(ge=0, description="Past this, no model is called that day.")] = 2_000_000
    tool_calls: Annotated[bool, Meta(description="Turn off for a model that is poor at tool calls.")] = True


class ReviewSettings(Section, frozen=True):
    enabled: Annotated[bool, Meta(description="Review conversations in the background.")] = True
    skills: Annotated[bool, Meta(description="Review for skills as well as for memory.")] = True
    min_tool_iterations: Annotated[int, Meta(ge=1, description="Tool iterations that make a skill pass due.")] = 10
    count_iterations: Annotated[
        Literal["across_turns", "per_turn"], Meta(description="Sum tool iterations over turns, or count each alone.")
    ] = "across_turns"
    cooldown_secs: Annotated[int, Meta(ge=0, description="Seconds between two skill passes of a conversation.")] = 3600
    model: Annotated[str | None, Meta(description="Review with this model, not the conversation's.")] = None
    base_url: Annotated[str | None, Meta(description="Where that model is served.")] = None
    max_iterations: Annotated[int, Meta(ge=1, le=8, description="Model requests in one review.")] = 8
    # About 25,000 tokens: it fits every hosted model, and bounds what one review can cost.
    max_transcript_chars: Annotated[int, Meta(ge=1000, description="A longer transcript becomes a digest.")] = 100_000


class PersistenceSettings(Section, frozen=True):
    enabled: Annotated[bool, Meta(description="Keep conversations and learn from them. Off stops every review.")] = True
    interval: Annotated[int, Meta(ge=0, description="Finished turns between two memory passes. 0 stops reviews.")] = 10
    retention_days: Annotated[int, Meta(ge=1, description="Days that an idle conversation's messages are kept.")] = 90


class CurationSettings(Section, frozen=True):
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


class AssetSettings(Section, frozen=True):
    # Every prompt carries these, so together they stay near 3,500 tokens.
    user_memory_chars: Annotated[int, Meta(ge=1, description="Characters of notes about one user.")] = 1500
    project_memory_chars: Annotated[int, Meta(ge=1, description="Characters of notes about one project.")] = 2200
    agent_memory_chars: Annotated[int, Meta(ge=1, description="Characters of the agent's own notes.")] = 2200
    index_tokens: Annotated[int, Meta(ge=1, description="Tokens for the list of skills in a prompt.")] = 2000


class HookSettings(Section, frozen=True):
    auto: Annotated[bool, Meta(description="Let a host's reviews write without waiting for approval.")] = False
    headless: Annotated[
        Literal["cron", "chat"], Meta(description="What headless and scheduled runs count as. Cron is never reviewed.")
    ] = "cron"
    announce: Annotated[bool, Meta(description="Say so in the host when a finding is strong or a trial ends.")] = True
    hints: Annotated[bool, Meta(description="After a failure that was solved before, tell the agent how.")] = True


class TeamSettings(Section, frozen=True):
    name: Annotated[str, Meta(min_length=1, description="Whose rows of a shared database to use.")] = LOCAL_TEAM
    url: Annotated[str | None, Meta(description="The address of the team's server.")] = None
    retention_days: Annotated[int, Meta(ge=0, description="Days that runs and sessions are kept. 0: for ever.")] = 0
    max_jobs: Annotated[int, Meta(ge=0, description="Jobs at once over all workers. 0 sets no limit.")] = 0
    # Ten missed heartbeats: a busy machine is not taken for dead, and a dead one holds up its reviews only briefly.
    takeover_secs: Annotated[float, Meta(ge=1, description="Silence after which a worker's jobs are taken over.")] = 20
