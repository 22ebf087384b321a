"""The settings as a whole."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, structs

from afterwit.config import sections
from afterwit.config.refine import RefineSettings


class AgentSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The keys at the top of the file are the defaults. `[agents.NAME]` sets the same keys for one agent."""

    model: str | None = None
    base_url: str | None = None
    write_approval: Annotated[bool, Meta(description="Hold every write of an agent until you approve it.")] = False
    storages: tuple[str, ...] = ()
    models: sections.ModelSettings = sections.ModelSettings()
    persistence: sections.PersistenceSettings = sections.PersistenceSettings()
    review: sections.ReviewSettings = sections.ReviewSettings()
    refine: RefineSettings = RefineSettings()
    curation: sections.CurationSettings = sections.CurationSettings()
    assets: sections.AssetSettings = sections.AssetSettings()
    hooks: sections.HookSettings = sections.HookSettings()

    def url_for(self, model: str) -> str | None:
        """`base_url`, if this model has the same provider as the configured one. Another must not be sent there."""
        provider = model.partition(":")[0]
        return self.base_url if provider != "cli" and (self.model or model).startswith(f"{provider}:") else None

    def with_model(self, model: str | None, base_url: str | None) -> "AgentSettings":
        """These settings with the model and URL of a flag or a variable, where one was given."""
        inherited = self.url_for(model) if model else self.base_url
        return structs.replace(self, model=model or self.model, base_url=base_url or inherited)


class Settings(Struct, frozen=True):
    home: Path  # where state lives
    path: Path  # the user's settings file, which need not exist
    defaults: AgentSettings = AgentSettings()
    agents: dict[str, AgentSettings] = {}  # each already laid over the defaults
    database_url: str | None = None
    team: sections.TeamSettings = sections.TeamSettings()

    def for_agent(self, name: str | None) -> AgentSettings:
        return self.agents.get(name or "", self.defaults)
