"""Where Cursor finds its assets, and how it spells them."""

from pathlib import Path

from afterwit.hosts.documents import is_file, is_folder
from afterwit.hosts.layout import Layout, Text, moved
from afterwit.hosts.parsing.editors import user_folder
from afterwit.hosts.source import packed

_STORES = {"chats": ("*/*/store.db",), "acp-sessions": ("*/store.db",)}  # the second, of other editors that run it


class Places(Layout):
    host = "cursor"
    folder = ".cursor"
    has_path_rules = True
    rule_files = ("rules/**/*.mdc",)
    always_loaded = r"---\n(?:(?!---)[^\n]*\n)*?alwaysApply:\s*true"
    mcp_name = "mcp.json"

    def session_roots(self) -> list[Path]:
        editor = user_folder("Cursor") / "globalStorage" / "state.vscdb"
        own = self.root, user_folder("cursor").parent, moved("CURSOR_CONFIG_DIR", self.root)  # of the CLI's settings
        more = [folder / store for folder in own for store in _STORES]
        more.append(moved("CURSOR_DATA_DIR", self.root) / "projects")
        return list(dict.fromkeys([self.root / "projects", *filter(is_folder, more), *filter(is_file, [editor])]))

    def transcript_patterns(self, root: Path) -> tuple[str, ...]:
        return _STORES.get(root.name, packed("*/agent-transcripts/**/*.jsonl", "*/agent-transcripts/*.txt"))

    def instruction_tiers(self) -> list[list[Path]]:
        names = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".cursorrules")
        return [[self.project / name for name in names]] if self.project else []  # the user's rules are in no file

    def path_rule(self, name: str, glob: str, rule: str) -> Text | None:
        # It takes the line as it stands, split at commas: quotes would become part of the pattern.
        text = f"---\nglobs: {glob}\nalwaysApply: false\n---\n\n{rule.strip()}\n"
        is_plain = self.project and glob.isprintable() and "," not in glob
        return Text(self.root / "rules" / f"{name}.mdc", text) if is_plain else None

    def skill_folders(self) -> list[Path]:
        return [*super().skill_folders()[::-1], *(self.base / other / "skills" for other in (".claude", ".codex"))]

    def command(self, name: str, description: str, body: str) -> Text | None:
        text = body.strip().replace("$ARGUMENTS", "what the user typed after the command")  # it fills in nothing
        return Text(self.root / "commands" / f"{name}.md", f"{text}\n")

    def rules(self) -> list[Path]:
        return super().rules() if self.project else []
