"""What our plugin for OpenCode sends to the hook, in the default form."""

from afterwit.hosts.hook import Hook


class Payloads(Hook):
    shell_tools = ("bash", "shell")
    edit_tools = ("edit", "write", "multiedit", "apply_patch", "patch")
