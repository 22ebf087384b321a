"""Where OpenCode and its oh-my-opencode-slim plugin find their assets, and how they spell them."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from afterwit.hosts.documents import Document, at, document_of, is_file, is_folder, items, strings, table
from afterwit.hosts.layout import Layout, Setting, Text, markdown, matching, moved, named_entries

SLIM = "oh-my-opencode-slim"
_SLIM_AGENTS = {"orchestrator", "explorer", "librarian", "oracle", "designer", "fixer", "observer", "council"}
_PLAIN_NAME = re.compile(r"[\w-]+")


class Places(Layout):
    host = "opencode"
    folder = ".opencode"
    command_files = ("commands/**/*.md", "command/**/*.md")
    agent_files = ("agents/**/*.md", "agent/**/*.md")

    def user_root(self) -> Path:
        return moved("OPENCODE_CONFIG_DIR", moved("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode")

    def session_roots(self) -> list[Path]:
        data = moved("XDG_DATA_HOME", Path.home() / ".local" / "share") / "opencode"
        if (named := os.environ.get("OPENCODE_DB")) and named != ":memory:":
            return [data / Path(named).expanduser()]
        is_early = is_folder(data / "storage" / "session") and not is_file(data / "opencode.db")  # before 1.2
        return [data / ("storage" if is_early else "opencode.db"), *sorted(data.glob("opencode-*.db"))]

    def transcript_patterns(self, root: Path) -> tuple[str, ...]:
        return ("session/*/*.json",)

    def instruction_tiers(self) -> list[list[Path]]:
        # Only OpenCode 1 falls back on Claude Code's file.
        fallback = (self.project or Path.home() / ".claude") / "CLAUDE.md"
        return [[(self.project or self.root) / "AGENTS.md"], [fallback]]

    def extra_instructions(self) -> list[Path]:
        found: list[Path] = []
        for path in self.settings_files():
            for pattern in strings(document_of(path), "instructions"):
                if pattern.startswith("~/"):
                    found += matching(Path.home(), pattern[2:])
                elif Path(pattern).is_absolute():
                    found += matching(Path(pattern).parent, Path(pattern).name)
                else:
                    found += matching(self.project or self.root, pattern)
        return found

    def side_instructions(self, rule: str) -> list[Text | Setting]:
        path = self.root / "lessons.md"
        return [Text(path, rule), *self.also_needed(path, rule)]

    def also_needed(self, path: Path, rule: str) -> list[Text | Setting]:
        known = filter(None, (self.new_instructions(), *self.extra_instructions()))
        if path.resolve() in map(Path.resolve, known):
            return []
        listed = path.relative_to(self.project) if self.project else path
        return [Setting(self.settings_file(), ("instructions",), listed.as_posix(), listed=True)]

    def skill_folders(self) -> list[Path]:
        return [*super().skill_folders(), self.base / ".claude" / "skills", self.root / "skill"]

    def agent_prompts(self) -> Iterator[tuple[str, Path, bool]]:
        for path in matching(self.root / SLIM, "*.md", "*/*.md"):
            yield path.stem.removesuffix("_append"), path, path in self._slim_prompts(path.name)[:1]

    def agent_prompt(self, agent: str) -> Path | None:
        if own := super().agent_prompt(agent):
            return own
        settings = self._slim_settings()
        if not settings or not _PLAIN_NAME.fullmatch(agent):
            return None
        if agent not in _SLIM_AGENTS and not any(table(document, "agents", agent) for document in settings):
            return None
        # The plugin loads only the nearest append file, so a new one here would hide the user's.
        for path in self._slim_prompts(f"{agent}_append.md")[:1]:
            return path if path.is_relative_to(self.root) else None
        return self.root / SLIM / f"{agent}_append.md"

    def settings_file(self) -> Path:
        return next(iter(self.settings_files()), (self.project or self.root) / "opencode.json")

    def permissions(self) -> Iterator[tuple[Path, Iterable[str]]]:
        for path in self.settings_files():
            yield path, _permissions(document_of(path))

    def configuration(self) -> Iterator[tuple[Path, Iterable[str]]]:
        for path in self.settings_files():
            settings = document_of(path)
            entries = named_entries(settings, "model", "small_model", "default_agent", "plugin", servers="mcp")
            yield path, [*entries, *_routing(settings, "agent")]
        for path in _slim_file(self.root):
            settings = document_of(path)
            entries = named_entries(settings, "preset", "disabled_agents", "disabled_mcps")
            presets = (line for name in table(settings, "presets") for line in _routing(settings, "presets", name))
            yield path, [*entries, *_routing(settings, "agents"), *presets]

    def agent(self, name: str, description: str, body: str) -> Text | None:
        return Text(self.root / "agents" / f"{name}.md", markdown(body, description=description, mode="subagent"))

    def allow_command(self, words: list[str], personal: bool, exact: bool) -> list[Text | Setting]:
        return self._allow("bash", " ".join(words if exact else [*words, "*"]), personal)

    def allow_tool(self, server: str, tool: str, personal: bool) -> list[Text | Setting]:
        return self._allow(f"{server}_{tool}", "*", personal)

    def _allow(self, tool: str, pattern: str, personal: bool) -> list[Text | Setting]:
        """The last rule that matches wins, so it goes after any blanket of the project's, and in that file's form."""
        blankets = [path for path, rules in self.permissions() if {"ask *", "deny *"} & set(rules)]
        path = blankets[-1] if blankets else (Places(None) if personal else self).settings_file()
        if isinstance(at(document_of(path), "permissions"), list):
            rule = {"action": "shell" if tool == "bash" else tool, "resource": pattern, "effect": "allow"}
            return [Setting(path, ("permissions",), rule, listed=True)]
        return [Setting(path, ("permission", tool, *([pattern] if tool == "bash" else [])), "allow", wildcard="*")]

    def settings_files(self) -> list[Path]:
        folders = [self.project, self.root] if self.project else [self.root]
        return [path for folder in folders for path in matching(folder, "opencode.jsonc", "opencode.json")]

    def _roots(self) -> list[Path]:
        return list(dict.fromkeys([self.root, self.user_root()]))

    def _slim_settings(self) -> list[Document]:
        return [document_of(path) for root in self._roots() for path in _slim_file(root)]

    def _slim_prompts(self, name: str) -> list[Path]:
        """The files of that name, in the order in which the plugin looks for one."""
        chosen = [name for settings in self._slim_settings() for name in strings(settings, "preset")]
        presets = list(filter(_PLAIN_NAME.fullmatch, [os.environ.get("OH_MY_OPENCODE_SLIM_PRESET", ""), *chosen]))
        paths = (root / SLIM / preset / name for root in self._roots() for preset in (*presets[:1], ""))
        return list(filter(is_file, paths))


def _slim_file(root: Path) -> list[Path]:
    return matching(root, f"{SLIM}.jsonc", f"{SLIM}.json")[:1]


def _routing(settings: Document, *keys: str) -> Iterator[str]:
    for agent, options in table(settings, *keys).items():
        for option in ("model", "variant", "skills", "skills_add", "mcps", "prompt", "orchestratorPrompt"):
            if values := strings(options, option):
                yield f"{'.'.join(keys)}.{agent}.{option} = {' '.join(', '.join(values).split())}"


def _permissions(settings: Document) -> Iterator[str]:
    """OpenCode 1 has a table of tools, and OpenCode 2 also a list."""
    by_tool = settings.get("permission")
    rules = [
        (tool, pattern, how)
        for tool, rule in (by_tool if isinstance(by_tool, dict) else {"*": by_tool}).items()
        for pattern, how in (rule if isinstance(rule, dict) else {"*": rule}).items()
    ]
    rules += [(at(rule, "action"), at(rule, "resource"), at(rule, "effect")) for rule in items(settings, "permissions")]
    for tool, pattern, how in rules:
        subject = pattern if tool in ("bash", "shell", "*") else tool if pattern == "*" else f"{tool}({pattern})"
        if isinstance(how, str):
            yield f"{how} {subject}"
