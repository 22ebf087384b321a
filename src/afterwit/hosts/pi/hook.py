"""What our extension for pi sends to the hook, in the default form."""

from afterwit.hosts.hook import Hook


class Payloads(Hook):
    shell_tools = ("bash",)
    edit_tools = ("edit", "write")
