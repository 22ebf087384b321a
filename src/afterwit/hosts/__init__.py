"""The table of hosts. Only this package knows a host's formats, folders and payloads.

A hook imports this file before every tool call, so each part of a host is imported only when it is asked for.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from typing import Any

    from afterwit.hosts.hook import Hook
    from afterwit.hosts.layout import Layout
    from afterwit.hosts.program import Answer, Program
    from afterwit.hosts.reader import Reader
    from afterwit.hosts.wiring import Wiring
    from afterwit.session import Session

VERSION = 5  # raise it when a reader would make something else of the same transcript


class Host:
    """An agent program, or a format that the agents people build write. Its parts are in the package of its name."""

    def __init__(
        self,
        name: str,
        title: str,
        *,
        is_program: bool = True,
        is_model: bool = False,
        keeps_worktrees: bool = False,
        instructions: str = "AGENTS",
        borrows: dict[str, str] | None = None,
    ) -> None:
        self.name = name
        self.title = title
        self.is_program = is_program  # otherwise it has only a reader
        self.is_model = is_model  # it can serve as one: `cli:NAME`
        self.keeps_worktrees = keeps_worktrees  # in its own folder, away from their repositories
        self.instructions = instructions  # how the names of its own instruction files start
        self.borrows = borrows or {}  # whose hooks it runs as well, and a key that gives its payloads away there

    @property
    def reader(self) -> "Reader":
        reader: Reader = self._part("transcript").READER
        return reader

    @property
    def layout(self) -> "type[Layout]":
        places: type[Layout] = self._part("places").Places
        return places

    @property
    def wiring(self) -> "type[Wiring]":
        wires: type[Wiring] = self._part("wiring").Wires
        return wires

    @property
    def hook(self) -> "Hook":
        hook: Hook = self._part("hook").Payloads(self.name)
        return hook

    @property
    def ask(self) -> "Callable[[Program, str, str], Answer]":
        """Gives a prompt to the named model, or to the user's default one, through the program."""
        ask: Callable[[Program, str, str], Answer] = self._part("headless").ask
        return ask

    def roots(self) -> "list[Path]":
        """Where it keeps sessions. That is known without its reader, which a host that is not in use never needs."""
        return self.layout(None).session_roots() if self.is_program else []

    def write_sample(self, session: "Session", home: "Path") -> None:
        """For the hosts that the demo shows."""
        self._part("sample").write(session, home)

    def _part(self, module: str) -> "Any":
        return __import__(f"{__name__}.{self.name}.{module}", fromlist=[module])  # `importlib` is slow to import


# A file is offered to each in turn, so the loosest formats come last.
_TABLE = (
    Host("claude", "Claude Code", is_model=True, instructions="CLAUDE"),
    Host("codex", "Codex", is_model=True, keeps_worktrees=True),
    Host("opencode", "OpenCode", is_model=True),
    Host("gemini", "Gemini CLI", is_model=True, instructions="GEMINI"),
    Host("pi", "pi", is_model=True),
    Host("copilot", "Copilot", is_model=True, borrows={"claude": "timestamp"}),
    Host("cursor", "Cursor", keeps_worktrees=True, borrows={"claude": "cursor_version"}),
    Host("atif", "ATIF", is_program=False),
    Host("chat", "chat", is_program=False),
)
HOSTS = {host.name: host for host in _TABLE}
PROGRAMS = {host.name: host for host in _TABLE if host.is_program}
FORMATS = {host.name: host for host in _TABLE if not host.is_program}
INSTRUCTION_NAMES = tuple({host.instructions: None for host in _TABLE})


def display_name(host: str) -> str:
    return HOSTS[host].title if host in HOSTS else host


def named(name: str, among: dict[str, Host] = HOSTS) -> Host:
    if name not in among:
        from afterwit.errors import UsageError

        raise UsageError(f"Unknown host {name!r}. Choose from: {', '.join(among)}.")
    return among[name]
