"""Settings: what can be set, and how they are loaded."""

from afterwit.config.loading import load, settings_path, state_folder
from afterwit.config.settings import AgentSettings, Settings

__all__ = ["AgentSettings", "Settings", "load", "settings_path", "state_folder"]
