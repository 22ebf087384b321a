"""Where Gemini CLI finds its assets, and how it spells them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from afterwit.hosts.documents import at, document_of, strings
from afterwit.hosts.layout import Layout, Setting, Text, matching, moved, named_entries, toml

_SHELL = "run_shell_command"
_DECISIONS = {"allow": "allow", "deny": "deny", "ask_user": "ask"}


class Places(Layout):
    host = "gemini"
    folder = ".gemini"
    follows_imports = True

    def user_root(self) -> Path:
        return moved("GEMINI_CLI_HOME", Path.home()) / self.folder

    def instruction_tiers(self) -> list[list[Path]]:
        files = (self.settings_file(), self.user_root() / "settings.json")
        chosen = (strings(document_of(path), "context", "fileName") for path in files)
        names = [name for name in next(filter(None, chosen), []) if name and Path(name).name == name]
        return [[(self.project or self.root) / name for name in names or ["GEMINI.md"]]]

    def commands(self) -> list[Path]:
        return matching(self.root, "commands/**/*.toml")

    def permissions(self) -> Iterator[tuple[Path, Iterable[str]]]:
        settings = document_of(self.settings_file())
        lists = {"allow": strings(settings, "tools", "allowed"), "deny": strings(settings, "tools", "exclude")}
        yield self.settings_file(), [f"{how} {_subject(tool)}" for how, tools in lists.items() for tool in tools]
        for path in matching(self.root, "policies/*.toml"):
            rules = at(document_of(path), "rule")
            yield path, [line for rule in (rules if isinstance(rules, list) else []) for line in _policy(rule)]

    def configuration(self) -> Iterator[tuple[Path, Iterable[str]]]:
        settings = document_of(self.settings_file())
        yield self.settings_file(), named_entries(settings, "model.name", "context.fileName", servers="mcpServers")

    def command(self, name: str, description: str, body: str) -> Text | None:
        prompt = body.strip().replace("$ARGUMENTS", "{{args}}") + "\n"
        return Text(self.root / "commands" / f"{name}.toml", toml(description=description, prompt=prompt))

    def allow_command(self, words: list[str], personal: bool) -> list[Text | Setting]:
        path = self.user_root() / "settings.json" if personal else self.settings_file()
        return [Setting(path, ("tools", "allowed"), f"{_SHELL}({' '.join(words)})", listed=True)]

    def allow_tool(self, server: str, tool: str, personal: bool) -> list[Text | Setting]:
        rule = f"[[rule]]\n{toml(mcpName=server, toolName=tool, decision='allow')}priority = 100\n"
        return [Text(self.user_root() / "policies" / f"afterwit-{server}-{tool}.toml", rule)]


def _subject(tool: str) -> str:
    return f"{tool[len(_SHELL) + 1 : -1]} *".strip() if tool.startswith(_SHELL) else tool


def _policy(rule: object) -> list[str]:
    tools = strings(rule, "toolName")
    subjects = (
        [f"{prefix} *" for prefix in strings(rule, "commandPrefix")]
        or [f"mcp__{server}__{tool}" for server in strings(rule, "mcpName") for tool in tools or ["*"]]
        or tools
    )
    return [f"{_DECISIONS.get(how, 'ask')} {subject}" for how in strings(rule, "decision") for subject in subjects]
