"""Copilot's hook payloads. Under Claude Code's event names, both the CLI and VS Code send nearly its form."""

import os

from afterwit.hosts.hook import Event, Hook, Payload, text

_EXIT_CODE = "with exit code "


class Payloads(Hook):
    shell_tools = ("Bash", "bash", "powershell", "run_in_terminal")
    edit_tools = (
        "Edit",
        "Write",
        "apply_patch",
        "create_file",
        "insert_edit_into_file",
        "replace_string_in_file",
        "multi_replace_string_in_file",
    )

    def is_caller(self, payload: Payload) -> bool:
        return "copilot" in (text(payload, "transcript_path").lower() or "copilot")

    def event(self, payload: Payload) -> Event | None:
        if event := super().event(payload):
            event.has_screen = "COPILOT_CLI" not in os.environ  # which shows nothing that a hook says
            event.session = text(payload, "parent_agent_id") or event.session  # whose turn ends with its edits
        return None if event and event.kind == "turn" and event.subagent else event  # a subagent's turn is not one

    def result(self, payload: Payload) -> tuple[str, str]:
        if "error" in payload:
            return super().result(payload)
        result = payload.get("tool_result")
        output = text(result, "text_result_for_llm") if isinstance(result, dict) else text(payload, "tool_response")
        before, _, last = output.rstrip().rpartition("\n")
        if not (last.startswith("<") and _EXIT_CODE in last):
            return "unknown" if text(payload, "tool_name") in self.shell_tools else "ok", output
        return "ok" if last.endswith(f"{_EXIT_CODE}0>") else "failed", before

    # The CLI reads an answer's fields at its top, and VS Code where Claude Code does.
    def answer(self, payload: Payload, context: str, notice: str) -> Payload:
        return super().answer(payload, context, notice) | ({"additionalContext": context} if context else {})

    def stop(self, payload: Payload, reason: str) -> Payload:
        return super().stop(payload, reason) | {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def carry_on(self, payload: Payload, reason: str) -> Payload:
        answer = super().carry_on(payload, reason)
        return answer | {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **answer}}
