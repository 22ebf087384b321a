"""How Cursor calls afterwit."""

from afterwit.hosts.layout import Setting
from afterwit.hosts.wiring import Wiring


class Wires(Wiring):
    events = ("sessionStart", "stop", "subagentStop")
    call_events = ("preToolUse", "postToolUse", "postToolUseFailure")
    uses_powershell = True
    hooks_name = "hooks.json"
    has_commands = False

    def hooks(self) -> list[Setting]:
        return [
            Setting(self.hooks_file(), ("hooks", event), one, listed=True) for event, one in self.flat_hooks().items()
        ]

    def prerequisites(self) -> list[Setting]:
        return [Setting(self.hooks_file(), ("version",), 1)]
