"""How OpenCode calls afterwit. The same files serve both of its generations."""

from pathlib import Path

from afterwit.hosts.layout import Setting, Text, markdown
from afterwit.hosts.wiring import NAME, Wiring


class Wires(Wiring):
    context_bytes = None

    def command(self, name: str, description: str, body: str) -> list[Text]:
        text = markdown(body, description=description, subtask=False)
        return [Text(self.places.root / "commands" / f"{name}.md", text)]

    def hooks(self) -> list[Text]:
        plugins, here = self.places.root / "plugins", Path(__file__).parent
        return [
            self.script(plugins / f"{NAME}.js", here / "plugin.js"),
            self.script(plugins / f"{NAME}-notices" / "tui.js", here / "notices.js"),
        ]

    def mcp(self) -> Setting:
        entry: dict[str, object] = {"type": "local", "command": self.server, "enabled": True}
        if self.server_environment:
            entry["environment"] = self.server_environment
        return Setting(self.places.mcp_file(), ("mcp", NAME), entry)
