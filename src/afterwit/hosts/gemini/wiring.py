"""How Gemini CLI calls afterwit."""

from afterwit.hosts.documents import at, document_of
from afterwit.hosts.wiring import HOOK_SECONDS, Wiring


class Wires(Wiring):
    events = ("SessionStart", "AfterAgent")  # it has no event for a subagent
    call_events = ("BeforeTool", "AfterTool")
    hook_timeout = HOOK_SECONDS * 1000  # in milliseconds
    keeps_context = False
    uses_powershell = True
    context_bytes = None

    def obstacle(self) -> str:
        for path in (self.hooks_file(), self.places.user_root() / "settings.json"):
            if (enabled := at(document_of(path), "hooksConfig", "enabled")) is not None:
                return "" if enabled else f"Set hooksConfig.enabled to true in {path}."
        return ""
