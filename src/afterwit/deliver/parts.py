"""The parts that afterwit puts into a host: the /reflect command, the hooks and the MCP server."""

import os
import sys
import sysconfig
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from afterwit.config import Settings
from afterwit.files import read_text
from afterwit.hosts import PROGRAMS
from afterwit.hosts.layout import Text
from afterwit.hosts.wiring import SIGNATURE, Launch, Piece, Wiring, found_at, refreshed, shell_line, wiring
from afterwit.text import listing

COMMAND, HOOKS, SERVER = "command", "hooks", "MCP server"
NAMES = ("reflect", "afterwit-reflect")  # the second where the user has a /reflect of their own
DESCRIPTION = "Find what keeps going wrong in this and recent sessions, and propose the smallest fix"


def wires_for(settings: Settings, host: str, project: Path | None) -> Wiring:
    home = str(settings.home) if os.environ.get("AFTERWIT_HOME") else ""
    # The `afterwit` script imports `re`, and `site` reads every installed package's paths: half of a hook's time.
    quick = (sys.executable, "-I", "-S", Path(__file__).with_name("launch.py").as_posix())
    return wiring(host, project, Launch(_program(), home, quick))


def parts_of(wires: Wiring) -> dict[str, Sequence[Piece]]:
    body = read_text(Path(__file__).with_name("reflect.md")).replace("{afterwit}", shell_line(wires.launch.program))
    command = wires.command(command_name(wires), DESCRIPTION, f"<!-- {SIGNATURE}. -->\n\n{body}")
    return {COMMAND: command, HOOKS: wires.hooks(), SERVER: [wires.mcp()]}


def is_installed(wires: Wiring) -> bool:
    return any(found_at(piece) for pieces in parts_of(wires).values() for piece in pieces)


def is_outdated(wires: Wiring) -> bool:
    """Whether its hooks are installed, but not as this version would install them."""
    pieces = wires.hooks()
    return any(map(found_at, pieces)) and not all(map(is_in_place, pieces))


def what_guards_lack(settings: Settings, checkout: Path) -> str:
    """What the user must do before every host that they have hooked up asks the guards. Empty if nothing."""
    installed = list(filter(is_installed, (wires_for(settings, h, p) for h in PROGRAMS for p in (None, checkout))))
    if not installed:
        return "Guards need hooks in your agent. Run `afterwit install`, which offers each agent that you use."
    commands = [f"`{install_command(wires)}`" for wires in installed if is_outdated(wires)]
    return f"Guards and hints need newer hooks: run {listing(commands)} again." if commands else ""


def install_command(wires: Wiring) -> str:
    project = wires.places.project
    return shell_line(["afterwit", "install", wires.places.host, *(["--project", str(project)] if project else [])])


def is_in_place(piece: Piece) -> bool:
    found = found_at(piece)
    return bool(found) and found[0] == (piece.text if isinstance(piece, Text) else refreshed(found[0], piece.value))


def command_name(wires: Wiring) -> str:
    usual, other = (wires.command(name, "", "")[0] for name in NAMES)
    if found_at(usual) or found_at(other):
        return NAMES[0] if found_at(usual) else NAMES[1]
    # Another host's copy of our skill may be among those that this one loads.
    skills = [Text(folder / NAMES[0] / "SKILL.md", "") for folder in wires.places.skill_folders()]
    return NAMES[1] if any(one.path.exists() and not found_at(one) for one in (usual, *skills)) else NAMES[0]


def can_serve() -> bool:
    """Whether the extra that the MCP server needs is installed."""
    return find_spec("mcp") is not None


def _program() -> tuple[str, ...]:
    """How to start afterwit, by its full path: a host may have another PATH, and a project another Python."""
    script = Path(sysconfig.get_path("scripts")) / ("afterwit.exe" if sys.platform == "win32" else "afterwit")
    return (str(script),) if script.is_file() else (sys.executable, "-P", "-m", "afterwit")
