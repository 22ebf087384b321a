"""Cursor's hook payloads."""

from afterwit.hosts.hook import Event, Hook, Payload, text


class Payloads(Hook):
    kinds = Hook.kinds | {name[0].lower() + name[1:]: kind for name, kind in Hook.kinds.items()}
    shell_tools = ("Shell",)
    edit_tools = ("Write", "Delete")

    def event(self, payload: Payload) -> Event | None:
        if not (event := super().event(payload)) or payload.get("status") in ("aborted", "error"):
            return None
        roots = payload.get("workspace_roots")
        root = str(roots[0]) if isinstance(roots, list) and roots else ""
        event.cwd = event.cwd or (root[1:] if root[2:3] == ":" else root)  # on Windows it is `/c:/shop`
        event.session = text(payload, "parent_conversation_id") or text(payload, "conversation_id") or event.session
        event.subagent = text(payload, "subagent_id")
        event.has_screen = False  # it shows a hook's words only with a refusal
        return event

    def result(self, payload: Payload) -> tuple[str, str]:
        if "error_message" in payload:
            was_refused = payload.get("failure_type") == "permission_denied"
            return "unknown" if was_refused else "failed", text(payload, "error_message")
        import json  # only after a call, where its result is JSON inside a text

        try:
            result = json.loads(text(payload, "tool_output"))
            return "failed" if result.get("exitCode") else "ok", text(result, "output", "stdout")
        except (ValueError, AttributeError):
            return "unknown", text(payload, "tool_output")

    def is_unattended(self, payload: Payload) -> bool:
        return payload.get("is_background_agent") is True

    def answer(self, payload: Payload, context: str, notice: str) -> Payload:
        return {"additional_context": context} if context else {}

    def stop(self, payload: Payload, reason: str) -> Payload:
        # Its documentation gives the model the first message, and its code the second.
        return {"permission": "deny", "agent_message": reason, "user_message": reason}

    def carry_on(self, payload: Payload, reason: str) -> Payload:
        return {"followup_message": reason}
