"""Gemini CLI's hook payloads."""

import os
import sys

from afterwit.hosts.hook import Hook, Payload, text


class Payloads(Hook):
    kinds = Hook.kinds | {"BeforeTool": "call", "AfterTool": "result", "AfterAgent": "turn"}
    shell_tools = ("run_shell_command",)
    edit_tools = ("replace", "write_file")

    def result(self, payload: Payload) -> tuple[str, str]:
        response = payload.get("tool_response")
        fields = response if isinstance(response, dict) else {}
        output = text(fields, "llmContent").removeprefix("<untrusted_context>\n").removeprefix("Output: ")
        has_failed = fields.get("error") or ("\nExit Code: " in output and "\nExit Code: 0\n" not in output)
        return "failed" if has_failed else "ok", output

    def stop(self, payload: Payload, reason: str) -> Payload:
        return {"decision": "deny", "reason": reason}

    def is_unattended(self, payload: Payload) -> bool:
        if "GEMINI_SESSION_ID" in os.environ:  # it leaves no mark, so its own test is repeated
            return os.environ.get("CI") == "true" or not _has_terminal()
        return super().is_unattended(payload)


def _has_terminal() -> bool:
    try:
        os.close(os.open("CONIN$" if sys.platform == "win32" else "/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return True
