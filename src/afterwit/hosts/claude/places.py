"""Where Claude Code finds its assets, and how it spells them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from afterwit.hosts.documents import document_of, file_text, is_file, is_folder, strings, table
from afterwit.hosts.layout import Layout, Setting, Text, markdown, matching, moved

# The first version to load AGENTS.md in every session. From 2.1.277 it did, but not on Bedrock or with telemetry off.
LOADS_SHARED_FILE = (2, 1, 281)
_VERSION = re.compile(r'"version": ?"(\d{1,9})\.(\d{1,9})\.(\d{1,9})')


class Places(Layout):
    host = "claude"
    folder = ".claude"
    moved_by = "CLAUDE_CONFIG_DIR"
    new_name = "CLAUDE.md"
    has_path_rules = True
    rule_files = ("rules/**/*.md",)
    always_loaded = r"(?!---\n(?:(?!---)[^\n]*\n)*?paths:)"
    shown_settings = ("model", "permissions.defaultMode")
    follows_imports = True
    fills_in_skills = True

    def session_roots(self) -> list[Path]:
        former = moved("XDG_CONFIG_HOME", Path.home() / ".config") / "claude" / "projects"  # a few versions wrote there
        has_former = not os.environ.get(self.moved_by) and is_folder(former)
        return [self.root / "projects", *[former] * has_former]

    def is_transcript(self, path: Path) -> bool:
        is_side_file = "subagents" in path.parts[-4:-1] and not path.name.startswith("agent-")
        return super().is_transcript(path) and not is_side_file

    def instruction_tiers(self) -> list[list[Path]]:
        if not self.project:
            return [self._included([self.root / "CLAUDE.md"])]
        folders = (self.project, *self.project.parents)
        tiers = [
            [folder / name for folder in folders for name in names]
            for names in (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md", ".claude/AGENTS.md"))
        ]
        # The user's own file is loaded too, and hides nothing.
        return [[path for path in self._included(tier) if path != self.user_root() / "CLAUDE.md"] for tier in tiers]

    def path_rule(self, name: str, glob: str, rule: str) -> Text:
        return Text(self.root / "rules" / f"{name}.md", markdown(rule, paths=[glob]))

    def side_instructions(self, rule: str) -> list[Text | Setting]:
        return [Text(path, rule) for path in self._included([self.root / "rules" / "lessons.md"])]

    def also_needed(self, path: Path, rule: str) -> list[Text | Setting]:
        # An import would not do: in a subfolder it waits for approval.
        own = self.instruction_tiers()[0]
        is_fallback = path not in own and not any(map(is_file, own))
        return self.side_instructions(rule) if is_fallback and self._is_old else []

    def skill_folders(self) -> list[Path]:
        return [self.root / "skills"]

    def notes(self) -> list[Path]:
        if not self.project:
            return []
        # Claude Code takes this from no file that comes with a clone.
        for path in (self.root / "settings.local.json", self.user_root() / "settings.json"):
            for folder in strings(document_of(path), "autoMemoryDirectory"):
                return matching(Path.home() / folder.removeprefix("~/"), "*.md")
        return matching(self.user_root() / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.project)), "memory/*.md")

    def settings_files(self) -> list[Path]:
        return [self.settings_file(), self.root / "settings.local.json"] if self.project else [self.settings_file()]

    def mcp_file(self) -> Path:
        return self.base / ".mcp.json" if self.project else moved(self.moved_by, self.base) / ".claude.json"

    def without_attribution(self) -> dict[str, str]:
        return {"attribution.commit": "", "attribution.pr": ""}

    def shell_variable(self, name: str, value: str) -> dict[str, str]:
        return {f"env.{name}": value}

    def permissions(self) -> Iterator[tuple[Path, Iterable[str]]]:
        for path in self.settings_files():
            rules = table(document_of(path), "permissions")
            yield path, [f"{how} {_subject(rule)}" for how in ("allow", "ask", "deny") for rule in strings(rules, how)]

    def allow_command(self, words: list[str], personal: bool, exact: bool) -> list[Text | Setting]:
        return self._allow(f"Bash({' '.join(words)}{'' if exact else ':*'})", personal)

    def allow_tool(self, server: str, tool: str, personal: bool) -> list[Text | Setting]:
        return self._allow(f"mcp__{server}__{tool}", personal)

    def _allow(self, rule: str, personal: bool) -> list[Text | Setting]:
        return [Setting(self.settings_files()[-1 if personal else 0], ("permissions", "allow"), rule, listed=True)]

    def rules(self) -> list[Path]:
        return self._included(super().rules())

    def _included(self, paths: list[Path]) -> list[Path]:
        return [path for path in paths if not any(fnmatchcase(path.as_posix(), glob) for glob in self._excluded)]

    @cached_property
    def _is_old(self) -> bool:
        """By the version in its latest transcript."""
        transcripts = (path for root in Places(None).session_roots() for path in matching(root, "*/*.jsonl"))
        with suppress(OSError):
            for path in sorted(transcripts, key=os.path.getmtime, reverse=True):
                if version := _VERSION.search(file_text(path)):
                    return tuple(map(int, version.groups())) < LOADS_SHARED_FILE
        return False

    @cached_property
    def _excluded(self) -> set[str]:
        files = [*self.settings_files(), self.user_root() / "settings.json"]
        globs = {glob for path in files for glob in strings(document_of(path), "claudeMdExcludes")}
        return globs | {glob.replace("/**/", "/") for glob in globs}  # `**` also stands for no folder at all


def _subject(rule: str) -> str:
    if rule == "Bash":
        return "*"
    return re.sub(r":\*$", " *", rule[len("Bash(") : -1]) if rule.startswith("Bash(") else rule
