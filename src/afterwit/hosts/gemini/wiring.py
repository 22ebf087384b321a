"""How Gemini CLI calls afterwit."""

from afterwit.hosts.wiring import HOOK_SECONDS, Wiring


class Wires(Wiring):
    events = ("SessionStart", "AfterAgent")  # it has no event for a subagent
    call_events = ("BeforeTool", "AfterTool")
    hook_timeout = HOOK_SECONDS * 1000  # in milliseconds
    keeps_context = False
    uses_powershell = True
    context_bytes = None
    hooks_off = ("hooksConfig.enabled", False)
