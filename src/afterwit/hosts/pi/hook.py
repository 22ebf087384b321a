"""What our extension for pi sends to the hook, in the default form."""

from afterwit.hosts.hook import Event, Hook


class Payloads(Hook):
    shell_tools = ("bash",)
    edit_tools = ("edit", "write")

    def read_call(self, event: Event, tool: str, arguments: object) -> None:
        """pi takes `@src/a.py` for `src/a.py`."""
        super().read_call(event, tool, arguments)
        event.calls = [(kind, subject.removeprefix("@"), text) for kind, subject, text in event.calls]
