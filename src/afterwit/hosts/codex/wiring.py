"""How Codex calls afterwit."""

import re
from pathlib import Path

from afterwit.hosts.documents import at, document_of, table
from afterwit.hosts.layout import Setting, Text, markdown
from afterwit.hosts.wiring import MARK, NAME, Wiring

_ONLY_WHEN_ASKED = f"# {MARK}.\npolicy:\n  allow_implicit_invocation: false\n"
# Codex gives a server almost none of its environment, and these say where the state, settings and sessions are.
_PASSED_ON = ["AFTERWIT_DATABASE_URL", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]


class Wires(Wiring):
    invocation = "$"

    def command(self, name: str, description: str, body: str) -> list[Text]:
        folder = self.places.root / "skills" / name  # not `.agents/skills`, which the other hosts read too
        body = body.replace("$ARGUMENTS", f"the words that follow ${name} in their message")
        return [
            Text(folder / "SKILL.md", markdown(body, name=name, description=description)),
            Text(folder / "agents" / "openai.yaml", _ONLY_WHEN_ASKED),
        ]

    def hooks_file(self) -> Path:
        return self.places.root / "hooks.json"

    def mcp(self) -> Setting:
        return Setting(self.mcp_file(), ("mcp_servers", NAME), table(super().mcp().value) | {"env_vars": _PASSED_ON})

    def obstacle(self) -> str:
        path = self.places.user_root() / "config.toml"
        settings = document_of(path)
        if at(settings, "features", "hooks") is False:
            return f"Remove `hooks = false` from [features] in {path}."
        if not self._trust_keys() <= table(settings, "hooks", "state").keys():
            return "Start `codex` and trust the new hooks when it asks, or in /hooks. Until then it skips them."
        return ""

    def _trust_keys(self) -> set[str]:
        """Codex remembers a hook by its file, event and position."""
        keys = set()
        for hook in self.command_hooks():
            entries = at(document_of(hook.path), *hook.keys)
            position = entries.index(hook.value) if isinstance(entries, list) and hook.value in entries else 0
            keys.add(f"{hook.path}:{re.sub('(?<=.)(?=[A-Z])', '_', hook.keys[-1]).lower()}:{position}:0")
        return keys
