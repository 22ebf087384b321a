"""Where pi finds its assets, and how it spells them. It has no custom agents, and asks no permission."""

import os
import re
from pathlib import Path

from afterwit.hosts.documents import document_of
from afterwit.hosts.layout import Layout, matching


class Places(Layout):
    host = "pi"
    folder = ".pi"
    user_folder = ".pi/agent"
    moved_by = "PI_CODING_AGENT_DIR"
    new_name = "AGENTS.md"
    command_files = ("prompts/*.md",)
    agent_files = ()
    mcp_name = "mcp.json"
    shown_settings = ("defaultProvider", "defaultModel")
    placeholders = re.compile(r"\$\{?[\d@]")

    def session_roots(self) -> list[Path]:
        named = (document_of(folder / "settings.json").get("sessionDir") for folder in (self.root, Path(".pi")))
        chosen = [os.environ.get("PI_CODING_AGENT_SESSION_DIR"), *(one for one in named if isinstance(one, str))]
        folders = [Path(folder).expanduser().absolute() for folder in (*chosen, self.root / "sessions") if folder]
        return list(dict.fromkeys(folders))

    def instruction_tiers(self) -> list[list[Path]]:
        return [[(self.project or self.root) / "AGENTS.override.md"], *super().instruction_tiers()]

    def extra_instructions(self) -> list[Path]:
        return matching(self.root, "SYSTEM.md", "APPEND_SYSTEM.md")
