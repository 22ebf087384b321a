"""How Codex calls afterwit."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256

from afterwit.hosts.documents import at, document_of, items, table
from afterwit.hosts.layout import Setting, Text
from afterwit.hosts.wiring import NAME, SIGNATURE, Wiring, our_hooks

_ONLY_WHEN_ASKED = f"# {SIGNATURE}.\npolicy:\n  allow_implicit_invocation: false\n"
# Codex gives a server almost none of its environment, and these say where the state, settings and sessions are.
_PASSED_ON = ["AFTERWIT_DATABASE_URL", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
_DEFAULT_SECONDS = 600
_UNMATCHED = ("stop", "user_prompt_submit")  # events whose matcher Codex leaves out


class Wires(Wiring):
    call_events = ("PreToolUse", "PostToolUse")
    invocation = "$"
    uses_powershell = True
    hooks_name = "hooks.json"

    def command(self, name: str, description: str, body: str) -> list[Text]:
        skill = self.skill(name, description, body)
        return [skill, Text(skill.path.parent / "agents" / "openai.yaml", _ONLY_WHEN_ASKED)]

    def mcp(self) -> Setting:
        usual = super().mcp()
        return Setting(usual.path, ("mcp_servers", NAME), table(usual.value) | {"env_vars": _PASSED_ON})

    def obstacle(self) -> str:
        path = self.places.user_root() / "config.toml"
        settings = document_of(path)
        if at(settings, "features", "hooks") is False:
            return f"Remove `hooks = false` from [features] in {path}."
        for key, digest in self._trust_needed():
            state = table(settings, "hooks", "state", key)
            if state.get("enabled") is False:
                return "Start `codex` and switch afterwit's hooks on in /hooks."
            if state.get("trusted_hash") != digest:
                return "Start `codex` and trust the new hooks when it asks, or in /hooks. Until then it skips them."
        return ""

    def _trust_needed(self) -> Iterator[tuple[str, str]]:
        """Codex trusts a hook by its file, event and position, and by a hash of what it says."""
        for piece in self.command_hooks():
            event = re.sub("(?<=.)(?=[A-Z])", "_", piece.keys[-1]).lower()
            for position, entry in enumerate(items(document_of(piece.path), *piece.keys)):
                for index, hook in our_hooks(entry).items():
                    said = {"event_name": event, "hooks": [{"timeout": _DEFAULT_SECONDS, "async": False, **hook}]}
                    if event not in _UNMATCHED and "matcher" in entry:
                        said["matcher"] = entry["matcher"]
                    spelt = json.dumps(said, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                    yield f"{piece.path}:{event}:{position}:{index}", f"sha256:{sha256(spelt.encode()).hexdigest()}"
