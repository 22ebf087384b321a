"""Where Codex finds its assets, and how it spells them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from afterwit.hosts.documents import at, document_of, file_text, strings, table
from afterwit.hosts.layout import Layout, Setting, Text, matching, named_entries, quoted, toml
from afterwit.hosts.projects import project_at

DEFAULT_LIMIT = 32 * 1024  # `project_doc_max_bytes`: Codex drops the rest with no warning
_DECISIONS = {"prompt": "ask", "forbidden": "deny"}


class Places(Layout):
    host = "codex"
    folder = ".codex"
    moved_by = "CODEX_HOME"
    new_name = "AGENTS.md"
    command_files = ()
    agent_files = ("agents/*.toml",)
    allows_outside_sandbox = True

    def session_roots(self) -> list[Path]:
        return [self.root / "sessions", self.root / "archived_sessions"]

    def instruction_tiers(self) -> list[list[Path]]:
        fallbacks = strings(self._setting("project_doc_fallback_filenames")) if self.project else []
        paths = [(self.project or self.root) / name for name in ("AGENTS.override.md", "AGENTS.md", *fallbacks)]
        is_skipped = not self.project and not file_text(paths[0]).strip()  # an empty override of the user's
        return [[path] for path in paths[is_skipped:]]

    def side_instructions(self, rule: str) -> list[Text | Setting]:
        # With no AGENTS.md there is nothing for the override to replace. OpenCode, which loses CLAUDE.md to an
        # AGENTS.md, does not read it.
        is_free = self.project and not (self.project / self.new_name).exists()
        return [Text(self.base / "AGENTS.override.md", rule)] if is_free else []

    def instruction_limit(self) -> int | None:
        if not self.project:
            return None
        limit = self._setting("project_doc_max_bytes")
        return limit if isinstance(limit, int) else DEFAULT_LIMIT

    def skill_folders(self) -> list[Path]:
        return super().skill_folders()[::-1]

    def agent_prompt(self, agent: str) -> Path | None:
        return None

    def settings_file(self) -> Path:
        return self.root / "config.toml"

    def shell_variable(self, name: str, value: str) -> dict[str, str]:
        return {f"shell_environment_policy.set.{name}": value}

    def permissions(self) -> Iterator[tuple[Path, Iterable[str]]]:
        for path in matching(self.root, "rules/*.rules"):
            yield path, _prefix_rules(file_text(path))
        servers = table(document_of(self.settings_file()), "mcp_servers")
        approved = [
            f"allow mcp__{server}__{tool}"
            for server in servers
            for tool in table(servers, server, "tools")
            if at(servers, server, "tools", tool, "approval_mode") == "approve"
        ]
        yield self.settings_file(), approved

    def configuration(self) -> Iterator[tuple[Path, Iterable[str]]]:
        keys = ("model", "profile", "approval_policy", "sandbox_mode", "sandbox_workspace_write.writable_roots")
        yield self.settings_file(), named_entries(document_of(self.settings_file()), *keys, servers="mcp_servers")

    def agent(self, name: str, description: str, body: str) -> Text | None:
        text = toml(name=name, description=description, developer_instructions=body.strip() + "\n")
        return Text(self.root / "agents" / f"{name}.toml", text)

    def allow_command(self, words: list[str], personal: bool, exact: bool) -> list[Text | Setting]:
        rule = "# Runs unasked outside the sandbox, in every repository.\n"
        rule += f'prefix_rule(pattern={quoted(words)}, decision="allow")\n'
        return [] if exact else [Text(self.user_root() / "rules" / "afterwit.rules", rule)]

    def allow_tool(self, server: str, tool: str, personal: bool) -> list[Text | Setting]:
        # A server's table with no command in it would stop Codex from starting.
        homes = [path for path in self.settings_files() if table(document_of(path), "mcp_servers", server)]
        return [Setting(path, ("mcp_servers", server, "tools", tool, "approval_mode"), "approve") for path in homes[:1]]

    def settings_files(self) -> list[Path]:
        return [self.settings_file(), self.user_root() / "config.toml"]

    def _setting(self, key: str) -> object:
        """A project's own settings count only once the user trusts it."""
        own, users = map(document_of, self.settings_files())
        folders = (str(self.base), str(self.base.resolve()), project_at(self.base).root)
        levels = (at(users, "projects", folder, "trust_level") for folder in folders)
        return own[key] if key in own and next(filter(None, levels), "") == "trusted" else users.get(key)


def _prefix_rules(text: str) -> Iterator[str]:
    for rule in re.split(r"(?m)^prefix_rule\(", text)[1:]:
        if pattern := re.search(r"pattern\s*+=\s*+\[([^\]]*)", rule):
            words = re.findall(r"[\"']([^\"']*)[\"']", pattern[1])
            decision = re.search(r"decision\s*+=\s*+[\"'](\w+)", rule)
            yield f"{_DECISIONS.get(decision[1], 'allow') if decision else 'allow'} {' '.join(words)} *"
