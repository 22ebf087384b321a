"""Where Copilot finds its assets, and how it spells them. The CLI and VS Code share them."""

from pathlib import Path

from afterwit.hosts.documents import is_folder
from afterwit.hosts.layout import Layout, Setting, Text, layout, markdown
from afterwit.hosts.parsing.editors import user_folder
from afterwit.hosts.source import packed

_EDITORS = ("Code", "Code - Insiders", "VSCodium")
_SERVERS = (".vscode-server", ".vscode-server-insiders")  # under SSH, WSL or a container


class Places(Layout):
    host = "copilot"
    folder = ".github"
    user_folder = ".copilot"
    moved_by = "COPILOT_HOME"
    command_files = ("prompts/*.prompt.md",)
    has_path_rules = True
    rule_files = ("instructions/**/*.instructions.md",)
    always_loaded = r"""---\n(?:(?!---)[^\n]*\n)*?applyTo:\s*["']?\*\*(?:/\*)?["']?\s*\n"""
    shown_settings = ("model",)

    def session_roots(self) -> list[Path]:
        stores = ("workspaceStorage", "globalStorage/emptyWindowChatSessions")
        folders = [*map(user_folder, _EDITORS), *(Path.home() / server / "data" / "User" for server in _SERVERS)]
        in_editors = (folder / store for folder in folders for store in stores)
        return [self.root / "session-state", *filter(is_folder, in_editors)]

    def transcript_patterns(self, root: Path) -> tuple[str, ...]:
        """An editor's storage also holds the caches of all its extensions."""
        if root.name == "session-state":
            return packed("*/events.jsonl", "*.jsonl")
        return "*/chatSessions/*.json*", *packed("*/GitHub.copilot-chat/transcripts/*.jsonl"), "*.json*"

    def instruction_tiers(self) -> list[list[Path]]:
        shared = [self.project / name for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md")] if self.project else []
        return [[*shared, self.root / "copilot-instructions.md"]]

    def extra_instructions(self) -> list[Path]:
        borrowed = layout("claude", self.project).extra_instructions() if self.project else []
        return super().extra_instructions() + borrowed

    def path_rule(self, name: str, glob: str, rule: str) -> Text:
        return Text(self.root / "instructions" / f"{name}.instructions.md", markdown(rule, applyTo=glob))

    def side_instructions(self, rule: str) -> list[Text | Setting]:
        return [Text(self.root / "copilot-instructions.md", rule)]

    def skill_folders(self) -> list[Path]:
        return [*super().skill_folders()[::-1], *([self.project / ".claude" / "skills"] if self.project else [])]

    def agent_prompt(self, agent: str) -> Path | None:
        return next((path for path in self.agents() if path.name.partition(".")[0].lower() == agent.lower()), None)

    def settings_file(self) -> Path:
        return self.root / "copilot" / "settings.json" if self.project else super().settings_file()

    def mcp_file(self) -> Path:
        return self.root / ("mcp.json" if self.project else "mcp-config.json")

    def command(self, name: str, description: str, body: str) -> Text | None:
        return None  # only VS Code reads prompt files; both read skills

    def agent(self, name: str, description: str, body: str) -> Text | None:
        return Text(self.root / "agents" / f"{name}.agent.md", markdown(body, name=name, description=description))
