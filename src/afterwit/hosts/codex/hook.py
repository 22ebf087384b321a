"""Codex's hook payloads."""

from afterwit.hosts.hook import Event, Hook, Payload, text

_BY_A_SCRIPT = (b'"source":"exec"', b'"source":"mcp"', b'"originator":"codex_sdk')
HEAD_BYTES = 4096  # of a transcript, whose first record names its source before it gives the instructions


class Payloads(Hook):
    """Codex's payloads leave out whether a script started it, where a command runs, and how that exited."""

    edit_tools = ("apply_patch",)

    def event(self, payload: Payload) -> Event | None:
        if (event := super().event(payload)) and event.kind in ("start", "turn"):
            # `codex exec --ephemeral` has no transcript to tell it by, and prints no hook's message.
            event.has_screen = bool(_head(payload))
        return event

    def is_unattended(self, payload: Payload) -> bool:
        head = _head(payload)
        return any(mark in head for mark in _BY_A_SCRIPT)

    def read_call(self, event: Event, tool: str, arguments: object) -> None:
        super().read_call(event, tool, arguments)
        event.folder = None

    def result(self, payload: Payload) -> tuple[str, str]:
        return "unknown", super().result(payload)[1]


def _head(payload: Payload) -> bytes:
    try:
        with open(text(payload, "transcript_path"), "rb") as file:  # noqa: PTH123
            return file.readline(HEAD_BYTES)
    except OSError:
        return b""
