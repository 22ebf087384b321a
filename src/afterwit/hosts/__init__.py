"""The table of hosts. Only this package knows a host's formats and folders."""

from importlib import import_module
from types import ModuleType
from typing import Literal

from afterwit.errors import UsageError

# Agent programs. Each is a package here, with one module for each `Part`.
PROGRAMS = {
    "claude": "Claude Code",
    "codex": "Codex",
    "opencode": "OpenCode",
    "gemini": "Gemini CLI",
    "pi": "pi",
}
# What the agents that people build write. These have a `transcript` module only.
FORMATS = {
    "atif": "ATIF",
    "chat": "chat",
}
HOSTS = PROGRAMS | FORMATS

Part = Literal["transcript", "places", "wiring", "headless"]


def display_name(host: str) -> str:
    return HOSTS.get(host, host)


def load(host: str, part: Part) -> ModuleType:
    """One part of a host, imported when it is first needed."""
    known = HOSTS if part == "transcript" else PROGRAMS
    if host not in known:
        raise UsageError(f"Unknown host {host!r}. Choose from: {', '.join(known)}.")
    return import_module(f"{__name__}.{host}.{part}")
