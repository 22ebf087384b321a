"""What a host's `wiring.py` answers: the files and settings through which that host calls afterwit."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from afterwit.hosts import PROGRAMS, named
from afterwit.hosts.documents import Document, at, document_of, file_text, items
from afterwit.hosts.layout import Layout, Setting, Text, layout, markdown, quoted

NAME = "afterwit"
SIGNATURE = "Written by `afterwit install`"  # in each file that is wholly ours
ONLY_WHEN_ASKED = "disable-model-invocation"  # in front matter: the model cannot start it by itself
HOME_VARIABLE = "AFTERWIT_HOME"
HOOK_SCRIPT = "afterwit/deliver/launch.py"
HOOK_SECONDS = 10  # the hook takes milliseconds; this only bounds a machine that has stalled
Piece = Text | Setting


class Launch(Struct, frozen=True):
    """How a host starts afterwit, whatever its own PATH and environment."""

    program: tuple[str, ...]
    home: str = ""  # the state folder, if it is not the usual one
    quick: tuple[str, ...] = ()  # starts the hook alone, and sooner than `program` does


class Wiring:
    """One host, in one project or for the user. The defaults are what Claude Code began and others follow."""

    events: ClassVar[tuple[str, ...]] = ("SessionStart", "Stop", "SubagentStop")
    call_events: ClassVar[tuple[str, ...]] = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
    hook_timeout: ClassVar[int] = HOOK_SECONDS
    keeps_context: ClassVar[bool] = True  # a resumed session still holds what the hook gave it
    context_bytes: ClassVar[int | None] = 10_000  # of a longer context, the model gets only an excerpt
    invocation: ClassVar[str] = "/"  # what the user types before the command's name
    uses_powershell: ClassVar[bool] = False  # for its hooks on Windows
    hooks_name: ClassVar[str] = ""  # under its own folder, if its hooks are not among its settings
    has_commands: ClassVar[bool] = True  # otherwise ours is a skill
    hooks_off: ClassVar[tuple[str, bool]] = ("", True)  # the dotted key and the value that switch every hook off

    def __init__(self, places: Layout, launch: Launch) -> None:
        self.places = places
        self.launch = launch
        self.hook = [*launch.program, "hook", places.host, *(["--home", launch.home] if launch.home else [])]
        self.hook += ["--via", "project"] if places.project else []
        self.call_hook = [*(launch.quick or launch.program), *self.hook[len(launch.program) :]]
        self.server = [*launch.program, "mcp", "--agent", places.host]
        self.server_environment = {HOME_VARIABLE: launch.home} if launch.home else {}

    def command(self, name: str, description: str, body: str) -> list[Text]:
        """A command that only the user can start. `body` has `$ARGUMENTS` where their words go."""
        if not self.has_commands:
            return [self.skill(name, description, body, **{ONLY_WHEN_ASKED: True})]
        text = self.places.command(name, description, body)
        return [text] if text else []

    def skill(self, name: str, description: str, body: str, **fields: object) -> Text:
        """The command as a skill, in the host's own folder: other hosts read `.agents/skills` too."""
        body = body.replace("$ARGUMENTS", f"the words that follow {self.invocation}{name} in their message")
        text = markdown(body, name=name, description=description, **fields)
        return Text(self.places.root / "skills" / name / "SKILL.md", text)

    def hooks(self) -> Sequence[Piece]:
        return self.command_hooks()

    def command_hooks(self) -> list[Setting]:
        """The hooks in Claude Code's form: each in a group of its own, which holds the matcher."""
        groups = {
            event: ({"matcher": hook.pop("matcher")} if "matcher" in hook else {}) | {"hooks": [hook]}
            for event, hook in self.flat_hooks().items()
        }
        return [Setting(self.hooks_file(), ("hooks", event), group, listed=True) for event, group in groups.items()]

    def flat_hooks(self) -> dict[str, dict[str, object]]:
        """Each event's hook, with no group around it."""
        return {
            event: {
                "type": "command",
                "command": self.hook_line(event in self.call_events),
                "timeout": self.hook_timeout,
            }
            | ({"matcher": "|".join(self.tools())} if event in self.call_events else {})
            for event in (*self.events, *self.call_events)
        }

    def prerequisites(self) -> list[Setting]:
        """What a file must hold for our entries to count. It may be the user's, so it is only added if missing."""
        return []

    def tools(self) -> dict[str, str]:
        """The kind of each tool that the hook is asked about. For any other, the host starts no process."""
        hook = PROGRAMS[self.places.host].hook
        return dict.fromkeys(hook.shell_tools, "shell") | dict.fromkeys(hook.edit_tools, "edit")

    def hook_line(self, for_calls: bool = False) -> str:
        """The shell line. It succeeds even if afterwit is gone: some hosts take a hook's failure for a refusal."""
        hook = self.call_hook if for_calls else self.hook
        if sys.platform != "win32":
            return f"{shell_line(hook)} || true"
        if not self.uses_powershell:
            return f"{shell_line(hook)}; exit 0"
        words = (word if word.isalnum() else "'" + word.replace("'", "''") + "'" for word in hook)
        return f"try {{ & {' '.join(words)} }} catch {{}}; exit 0"

    def hooks_file(self) -> Path:
        return self.places.root / self.hooks_name if self.hooks_name else self.places.settings_file()

    def mcp(self) -> Setting:
        entry: dict[str, object] = {"command": self.server[0], "args": self.server[1:]}
        if self.server_environment:
            entry["env"] = self.server_environment
        return Setting(self.places.mcp_file(), ("mcpServers", NAME), entry)

    def obstacle(self) -> str:
        """What the user must still do before the host runs the installed hooks, if anything."""
        key, off = self.hooks_off
        for path in (self.hooks_file(), self.places.settings_file(), self.places.user_root() / "settings.json"):
            if (value := at(document_of(path), *key.split("."))) is not None:
                return f"Remove {key} from {path}." if bool(value) == off else ""
        return ""

    def script(self, path: Path, template: Path) -> Text:
        """A plugin: its own code, after the function with which every plugin calls the hook."""
        call = file_text(Path(__file__).with_name("call.js")).replace('["afterwit"]', quoted(self.call_hook))
        call = call.replace("const KINDS = {}", f"const KINDS = {quoted(self.tools())}")
        return Text(path, f"{call}\n{file_text(template)}")


def wiring(host: str, project: Path | None, launch: Launch) -> Wiring:
    return named(host, PROGRAMS).wiring(layout(host, project), launch)


def found_at(piece: Piece) -> list[object]:
    """What stands in the piece's place and is afterwit's, from this installation or an earlier one."""
    if isinstance(piece, Text):
        text = file_text(piece.path)
        return [text] if SIGNATURE in text else []
    value = at(document_of(piece.path), *piece.keys)
    if not piece.listed:
        return [] if value is None else [value]
    return [entry for entry in items(value) if our_hooks(entry) or _calls_us(entry)]


def shell_line(words: Sequence[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    # Hosts on Windows use Git Bash, PowerShell or cmd. All three take forward slashes.
    return " ".join(f'"{word}"' if " " in word else word for word in words).replace("\\", "/")


def our_hooks(entry: object) -> dict[int, Document]:
    """afterwit's hooks, by their position in the entry, which may also hold hooks of the user's."""
    return {index: hook for index, hook in enumerate(items(entry, "hooks")) if _calls_us(hook)}


def refreshed(found: Any, wanted: Any, key: str = "") -> Any:
    """What stands in a piece's place, made to call this installation. What a person or the host put there stays."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        kept = {name: value for name, value in found.items() if name != HOME_VARIABLE}
        return {name: refreshed(kept.get(name), wanted.get(name), name) for name in kept | wanted}
    if isinstance(found, dict) and HOME_VARIABLE in found:
        return refreshed(found, {})
    if isinstance(found, list) and isinstance(wanted, list) and key == "hooks":
        return [refreshed(hook, wanted[0]) if _calls_us(hook) else hook for hook in found]
    if isinstance(found, list) and isinstance(wanted, list) and key not in ("command", "args"):
        return found + [item for item in wanted if item not in found]
    is_theirs = wanted is None or (found is not None and isinstance(wanted, int))  # a timeout, or a switch
    return found if is_theirs else wanted


def _calls_us(hook: object) -> bool:
    program, called, _ = str(at(hook, "command")).partition(" hook ")
    return bool(called) and program.rstrip("'\"").removesuffix(".exe").endswith((NAME, HOOK_SCRIPT))
