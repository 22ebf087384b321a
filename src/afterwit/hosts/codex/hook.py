"""Codex's hook payloads."""

from afterwit.hosts.hook import Event, Hook, Payload

_BY_A_SCRIPT = (b'"source":"exec"', b'"source":"mcp"', b'"originator":"codex_sdk')
HEAD_BYTES = 4096  # of a transcript, whose first record names its source before it gives the instructions


class Payloads(Hook):
    """Codex's payloads leave out whether a script started it, where a command runs, and how that exited."""

    edit_tools = ("apply_patch",)

    def event(self, payload: Payload) -> Event | None:
        if (event := super().event(payload)) and event.kind in ("start", "turn"):
            event.has_screen = _has_a_screen(event.transcript)
        elif event and event.kind == "result" and event.transcript:
            event.unattended = not _has_a_screen(event.transcript)
        return event

    def read_call(self, event: Event, tool: str, arguments: object) -> None:
        super().read_call(event, tool, arguments)
        event.folder = None

    def result(self, payload: Payload) -> tuple[str, str]:
        return "unknown", super().result(payload)[1]


def _has_a_screen(transcript: str) -> bool:
    """`codex exec` prints no hook's message. With `--ephemeral` it has no transcript either."""
    try:
        with open(transcript, "rb") as file:  # noqa: PTH123
            head = file.readline(HEAD_BYTES)
    except OSError:
        return False
    return bool(head) and not any(mark in head for mark in _BY_A_SCRIPT)
