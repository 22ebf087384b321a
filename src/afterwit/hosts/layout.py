"""What a host's `places.py` answers: where it finds each form of asset, and how each is written.

Nothing here raises on a missing or sloppy file, and nothing writes.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar, Literal

from msgspec import Struct

from afterwit.hosts import PROGRAMS
from afterwit.hosts.documents import Document, document_of, file_text, is_file, is_folder, strings, table
from afterwit.hosts.source import is_lines

Level = Literal["project", "user"]
OTHER_AGENTS = "chat"  # stands for every agent that is none of the programs
_PLAIN = re.compile(r"[A-Za-z][\w ,.;()/`'+-]*")
_NOT_A_STRING = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


class Text(Struct, frozen=True):
    """A new file, or lines for the end of one."""

    path: Path
    text: str


class Setting(Struct, frozen=True):
    """A value for a JSON or TOML file."""

    path: Path
    keys: tuple[str, ...]
    value: object
    listed: bool = False  # one more item of the list at `keys`
    wildcard: str = ""  # the key that a bare text on the way to `keys` stands for


class Layout:
    """One host's assets in one project or, with no project, the user's own.

    Its defaults are the conventions that hosts share, and serve for the agents that people build.
    """

    host: ClassVar[str] = ""
    folder: ClassVar[str] = ".agents"  # its own, in a project
    has_path_rules: ClassVar[bool] = False
    user_folder: ClassVar[str] = ""  # its own under the home folder, if that has another name
    moved_by: ClassVar[str] = ""  # the variable that moves the user's
    new_name: ClassVar[str] = ""  # of a new instruction file, if that is not the first that it looks for
    # Patterns and names under its own folder.
    command_files: ClassVar[tuple[str, ...]] = ("commands/**/*.md",)
    agent_files: ClassVar[tuple[str, ...]] = ("agents/**/*.md",)
    rule_files: ClassVar[tuple[str, ...]] = ()
    mcp_name: ClassVar[str] = ""  # if its servers are not among its settings
    always_loaded: ClassVar[str] = ""  # matches the start of a rule that is for all paths
    shown_settings: ClassVar[tuple[str, ...]] = ()  # dotted keys
    follows_imports: ClassVar[bool] = False  # `@path` in an instruction file
    # What it fills in with arguments or files when it loads a command, besides `$ARGUMENTS`.
    placeholders: ClassVar[re.Pattern[str]] = re.compile(r"\$\d")
    fills_in_skills: ClassVar[bool] = False  # in skills too, unless a backslash stands before the placeholder
    allows_outside_sandbox: ClassVar[bool] = False  # a command that is allowed also leaves the sandbox

    def __init__(self, project: Path | None) -> None:
        self.project = project
        self.level: Level = "project" if project else "user"
        self.base = project or Path.home()
        self.root = project / self.folder if project else self.user_root()

    def user_root(self) -> Path:
        return moved(self.moved_by, Path.home() / (self.user_folder or self.folder))

    def session_roots(self) -> list[Path]:
        """The files and folders where it keeps sessions, present or not. Asked of the user's own layout."""
        return []

    def transcript_patterns(self, root: Path) -> tuple[str, ...]:
        """Where its transcripts lie in one of those folders, if a walk through all of it would be long."""
        return ()

    def is_transcript(self, path: Path) -> bool:
        """Whether a file that the walk found is to be surveyed."""
        return is_lines(path)

    def instruction_tiers(self) -> list[list[Path]]:
        """The host loads the first tier in which a file exists, and that hides the later tiers."""
        return [[(self.project or self.root) / name] for name in ("AGENTS.md", "CLAUDE.md")]

    def extra_instructions(self) -> list[Path]:
        """Loaded beside the tiers. They hide nothing."""
        return [path for path in self.rules() if re.match(self.always_loaded, file_text(path))]

    def conditional_instructions(self) -> list[Path]:
        """Loaded only when the work touches certain files."""
        return [path for path in self.rules() if not re.match(self.always_loaded, file_text(path))]

    def rules(self) -> list[Path]:
        return matching(self.root, *self.rule_files)

    def path_rule(self, name: str, glob: str, rule: str) -> Text | None:
        """A new file that is loaded only when the work touches these paths, if it `has_path_rules`."""
        return None

    def new_instructions(self) -> Path | None:
        """The file to start when the host loads none, if it loads any at this level."""
        first = next((tier[0] for tier in self.instruction_tiers() if tier), None)
        return (self.project or self.root) / self.new_name if self.new_name else first

    def side_instructions(self, rule: str) -> list[Text | Setting]:
        """A way to have `rule` loaded that hides no file, if the host has one."""
        return []

    def also_needed(self, path: Path, rule: str) -> list[Text | Setting]:
        """What some versions of the host need besides, in order to get a rule that is in this instruction file."""
        return []

    def instruction_limit(self) -> int | None:
        """The bytes after which the host stops reading an instruction file."""
        return None

    def skill_folders(self) -> list[Path]:
        """The one for a new skill comes first."""
        return [self.root / "skills", self.base / ".agents" / "skills"]

    def commands(self) -> list[Path]:
        return matching(self.root, *self.command_files)

    def agents(self) -> list[Path]:
        return matching(self.root, *self.agent_files)

    def agent_prompts(self) -> Iterator[tuple[str, Path, bool]]:
        """Prompt overrides and append files: the agent, the file, and whether the host loads it."""
        return iter(())

    def agent_prompt(self, agent: str) -> Path | None:
        """The Markdown file that takes a rule for one agent."""
        return next((path for path in self.agents() if path.stem.lower() == agent.lower()), None)

    def notes(self) -> list[Path]:
        return []

    def settings_file(self) -> Path:
        return self.root / "settings.json"

    def settings_files(self) -> list[Path]:
        """Those whose settings hold at this level."""
        return [self.settings_file()]

    def mcp_file(self) -> Path:
        return self.root / self.mcp_name if self.mcp_name else self.settings_file()

    def without_attribution(self) -> dict[str, str]:
        """The values, by dotted key, that stop it from asking its model to sign commits and pull requests."""
        return {}

    def shell_variable(self, name: str, value: str) -> dict[str, str]:
        """The values, by dotted key, that set a variable for the agent's commands."""
        return {}

    def permissions(self) -> Iterator[tuple[Path, Iterable[str]]]:
        """For each file, lines such as `allow pnpm test *`, `deny rm *` and `ask mcp__db__query`."""
        return iter(())

    def configuration(self) -> Iterator[tuple[Path, Iterable[str]]]:
        """For each file, lines such as `model = x` and `mcp = db`. Only named entries: these files hold keys."""
        for path in dict.fromkeys([*self.settings_files(), self.mcp_file()]):
            yield path, named_entries(document_of(path), *self.shown_settings, servers="mcpServers")

    def command(self, name: str, description: str, body: str) -> Text | None:
        paths = (self.root / pattern.partition("/")[0] / f"{name}.md" for pattern in self.command_files)
        return next((Text(path, markdown(body, description=description)) for path in paths), None)

    def agent(self, name: str, description: str, body: str) -> Text | None:
        text = markdown(body, name=name, description=description)
        return Text(self.root / "agents" / f"{name}.md", text) if self.agent_files else None

    def allow_command(self, words: list[str], personal: bool, exact: bool) -> list[Text | Setting]:
        """With any further arguments, unless it is `exact`."""
        return []

    def allow_tool(self, server: str, tool: str, personal: bool) -> list[Text | Setting]:
        return []

    def harm_of_permission(self, path: Path) -> str:
        """What is wrong with any permission that afterwit once wrote in this file."""
        return ""


def layout(host: str, project: Path | None) -> Layout:
    return (PROGRAMS[host].layout if host in PROGRAMS else Layout)(project)


def loaded_tier(tiers: list[list[Path]]) -> list[Path]:
    return next((found for tier in tiers if (found := list(filter(is_file, tier)))), [])


def moved(variable: str, default: Path) -> Path:
    """A folder that an environment variable can move."""
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else default


def matching(folder: Path, *patterns: str) -> list[Path]:
    if not is_folder(folder):
        return []
    try:
        return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if is_file(path)]
    except (OSError, ValueError, NotImplementedError, RecursionError):
        return []


def markdown(body: str, **fields: object) -> str:
    """A file with front matter."""
    head = "".join(f"{key}: {yaml_value(value)}\n" for key, value in fields.items())
    return f"---\n{head}---\n\n{body.strip()}\n"


def yaml_value(value: object) -> str:
    """On one line, which is all that some hosts read. JSON is also YAML."""
    if isinstance(value, str):
        value = " ".join(value.split())
        if _PLAIN.fullmatch(value) and "---" not in value and value.lower() not in _NOT_A_STRING:
            return value
    # The validator of skills ends the front matter at the first `---`, even within a line.
    return quoted(value).replace("---", "-\\u002d-").replace("---", "-\\u002d-")


def toml(**fields: str) -> str:
    import tomlkit

    return tomlkit.dumps({key: tomlkit.string(value, multiline="\n" in value) for key, value in fields.items()})


def quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def named_entries(document: Document, *keys: str, servers: str = "") -> Iterator[str]:
    """The values at dotted `keys`, and the names alone of the MCP servers."""
    for key in keys:
        yield from (f"{key} = {value}" for value in strings(document, *key.split(".")))
    yield from (f"mcp = {name}" for name in table(document, servers))
