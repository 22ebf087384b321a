"""How Copilot calls afterwit. The CLI and VS Code load the same skill and hooks."""

import json

from afterwit.hosts.documents import table
from afterwit.hosts.layout import Setting, Text
from afterwit.hosts.wiring import NAME, SIGNATURE, Wiring


class Wires(Wiring):
    keeps_context = False
    uses_powershell = True
    hooks_name = f"hooks/{NAME}.json"
    has_commands = False
    hooks_off = ("disableAllHooks", True)

    def hooks(self) -> list[Text]:
        hooks = {"description": f"{SIGNATURE}.", "version": 1, "hooks": {k: [v] for k, v in self.flat_hooks().items()}}
        return [Text(self.hooks_file(), json.dumps(hooks, indent=2, ensure_ascii=False) + "\n")]

    def mcp(self) -> Setting:
        entry = {"type": "local", **table(super().mcp().value), "tools": ["*"]}
        return Setting(self.places.mcp_file(), ("mcpServers", NAME), entry)
