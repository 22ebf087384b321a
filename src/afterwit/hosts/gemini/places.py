"""Where Gemini CLI finds its assets, and how it spells them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from afterwit.hosts.documents import document_of, items, strings
from afterwit.hosts.layout import Layout, Setting, Text, matching, moved, quoted, toml

_SHELL = "run_shell_command"
_PRIORITY = 1  # above Gemini's defaults, and below what the user has decided
_MODES = ["default", "autoEdit", "yolo"]  # not `plan`, which only reads
_DECISIONS = {"allow": "allow", "deny": "deny", "ask_user": "ask"}


class Places(Layout):
    host = "gemini"
    folder = ".gemini"
    command_files = ("commands/**/*.toml",)
    shown_settings = ("model.name", "context.fileName")
    follows_imports = True
    placeholders = re.compile(r"@\{|\{\{args\}\}")

    def user_root(self) -> Path:
        return moved("GEMINI_CLI_HOME", Path.home()) / self.folder

    def session_roots(self) -> list[Path]:
        return [self.root / "tmp"]

    def is_transcript(self, path: Path) -> bool:
        """Anything in `chats`, so that a format we do not know is reported and not passed over."""
        return "chats" in path.parts[-4:-1] and not path.name.startswith(".")

    def instruction_tiers(self) -> list[list[Path]]:
        files = (self.settings_file(), self.user_root() / "settings.json")
        chosen = (strings(document_of(path), "context", "fileName") for path in files)
        names = [name for name in next(filter(None, chosen), []) if name and Path(name).name == name]
        return [[(self.project or self.root) / name for name in dict.fromkeys([*names, "GEMINI.md"])]]

    def permissions(self) -> Iterator[tuple[Path, Iterable[str]]]:
        settings = document_of(self.settings_file())
        lists = {"allow": strings(settings, "tools", "allowed"), "deny": strings(settings, "tools", "exclude")}
        yield self.settings_file(), [f"{how} {_subject(tool)}" for how, tools in lists.items() for tool in tools]
        for path in matching(self.root, "policies/*.toml"):
            yield path, [line for rule in items(document_of(path), "rule") for line in _policy(rule)]

    def command(self, name: str, description: str, body: str) -> Text | None:
        prompt = body.strip().replace("$ARGUMENTS", "{{args}}") + "\n"
        return Text(self.root / "commands" / f"{name}.toml", toml(description=description, prompt=prompt))

    def allow_command(self, words: list[str], personal: bool, exact: bool) -> list[Text | Setting]:
        allowed = (
            strings(document_of(root / "settings.json"), "tools", "allowed") for root in (self.root, self.user_root())
        )
        if any(tool.startswith(f"{_SHELL}(") for tools in allowed for tool in tools):
            return []  # such a list denies every other command, whatever a policy says
        line = " ".join(words)
        # The pattern is held against the call's arguments as JSON, where a quote ends the command.
        match = {"commandRegex": re.sub(r"([.+])", r"\\\1", line) + '"'} if exact else {"commandPrefix": line}
        return [self._allow(line, toolName=_SHELL, **match)]

    def allow_tool(self, server: str, tool: str, personal: bool) -> list[Text | Setting]:
        return [self._allow(f"{server}-{tool}", mcpName=server, toolName=tool)]

    def harm_of_permission(self, path: Path) -> str:
        is_listed = path.name == "settings.json" and path.parent.name == self.folder
        return "Its entry in `tools.allowed` makes Gemini CLI deny every other shell command." * is_listed

    def _allow(self, name: str, **match: str) -> Text:
        """Gemini CLI loads no project's policies."""
        rule = f"[[rule]]\n{toml(**match, decision='allow')}priority = {_PRIORITY}\nmodes = {quoted(_MODES)}\n"
        return Text(self.user_root() / "policies" / f"afterwit-{re.sub('[^A-Za-z0-9_]+', '-', name)}.toml", rule)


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
