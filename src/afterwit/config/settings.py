"""The settings as a whole."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, structs

from afterwit.config.assets import AssetSettings
from afterwit.config.curation import CurationSettings
from afterwit.config.hooks import HookSettings
from afterwit.config.models import ModelSettings
from afterwit.config.refine import RefineSettings
from afterwit.config.review import PersistenceSettings, ReviewSettings
from afterwit.config.team import TeamSettings


class AgentSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """What stands at the top of the file as the defaults, and under `[agents.NAME]` for one agent."""

    model: str | None = None
    base_url: str | None = None
    write_approval: Annotated[bool, Meta(description="Hold every write of an agent until you approve it.")] = False
    storages: tuple[str, ...] = ()
    models: ModelSettings = ModelSettings()
    persistence: PersistenceSettings = PersistenceSettings()
    review: ReviewSettings = ReviewSettings()
    refine: RefineSettings = RefineSettings()
    curation: CurationSettings = CurationSettings()
    assets: AssetSettings = AssetSettings()
    hooks: HookSettings = HookSettings()

    def url_for(self, model: str) -> str | None:
        """`base_url` serves only the provider of the model that is named beside it."""
        provider = model.partition(":")[0]
        return self.base_url if provider != "cli" and (self.model or model).startswith(f"{provider}:") else None

    def with_model(self, model: str | None, base_url: str | None) -> "AgentSettings":
        """With what a stronger layer names in place of these."""
        inherited = self.url_for(model) if model else self.base_url
        return structs.replace(self, model=model or self.model, base_url=base_url or inherited)


class Settings(Struct, frozen=True):
    home: Path  # where state lives
    path: Path  # the user's settings file, which need not exist
    defaults: AgentSettings = AgentSettings()
    agents: dict[str, AgentSettings] = {}  # each already laid over the defaults
    database_url: str | None = None
    team: TeamSettings = TeamSettings()

    def for_agent(self, name: str | None) -> AgentSettings:
        return self.agents.get(name or "", self.defaults)
