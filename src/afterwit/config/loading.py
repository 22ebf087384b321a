"""Loads the settings. From weakest to strongest: defaults, the user's file, the project's file, the environment."""

import os
import time
from pathlib import Path
from typing import Any

import msgspec

from afterwit.config.faults import convert
from afterwit.config.sections import TeamSettings
from afterwit.config.settings import AgentSettings, Settings
from afterwit.errors import AfterwitError, SettingsError
from afterwit.files import read_text

Table = dict[str, Any]
Home = str | os.PathLike[str] | None  # a folder that stands in for AFTERWIT_HOME

PROJECT_FILE = ".afterwit.toml"
SAVE_SECONDS = 0.05  # that a changed file must stay as it is before it counts


def state_folder(home: Home = None) -> Path:
    if home := home or os.environ.get("AFTERWIT_HOME"):
        return Path(home).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("afterwit", appauthor=False)


def settings_path(home: Home = None) -> Path:
    if home or os.environ.get("AFTERWIT_HOME"):
        return state_folder(home) / "config.toml"
    import platformdirs

    return platformdirs.user_config_path("afterwit", appauthor=False) / "config.toml"


def load(project: Path | None = None, *, home: Home = None) -> Settings:
    """The settings in force. `project` is any folder of the project."""
    path, home = settings_path(home), state_folder(home)
    table = _read(path)
    settings = from_table(table, home, path, path)
    if nearest := next(filter(os.path.isfile, _project_files(project)), None):
        settings = _with_project(settings, table, nearest)
    return _with_environment(settings)


class Live:
    """Call it for the settings in force. A changed file is read again; a broken edit keeps the last good values."""

    def __init__(self, project: Path | None = None, *, home: Home = None) -> None:
        self._project, self._home = project, home and state_folder(home)
        self._files = [settings_path(home), *_project_files(project)]
        self._seen = self._contents()
        self._broken: list[bytes | None] = []
        self._settings = load(project, home=home)

    def __call__(self) -> Settings:
        if (contents := self._contents()) != self._seen and self._has_settled(contents):
            try:
                self._settings = load(self._project, home=self._home)
            except AfterwitError as error:
                if contents != self._broken:  # several threads may find the same edit
                    self._broken = contents
                    _warn(f"{error} The last good settings stay in force.")
            self._seen = contents
        return self._settings

    def _has_settled(self, contents: list[bytes | None]) -> bool:
        """An editor empties or moves a file before it writes it, and that would pass for the defaults."""
        time.sleep(SAVE_SECONDS)
        return self._contents() == contents

    def _contents(self) -> list[bytes | None]:
        # The bytes, not the time: two saves of equal length can fall within one tick of the file system's clock.
        return [_bytes_of(path) for path in self._files]


def _project_files(folder: Path | None) -> list[Path]:
    """Where a project's file may be, nearest first: from the folder up to the top of its checkout, if it has one."""
    if folder is None:
        return []
    upwards = [folder.absolute(), *folder.absolute().parents]
    top = next((depth for depth, above in enumerate(upwards) if os.path.lexists(above / ".git")), 0)
    return [above / PROJECT_FILE for above in upwards[: top + 1]]


def _bytes_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None


def from_table(table: Table, home: Path, path: Path, source: Path) -> Settings:
    """Check a parsed settings file. An error names `source` and the key."""
    defaults = {key: value for key, value in table.items() if key not in ("agents", "database_url", "team")}
    agents = convert(table.get("agents", {}), dict[str, Table], "agents", source)
    common = convert(defaults, AgentSettings, "", source)

    def of_agent(name: str, own: Table) -> AgentSettings:
        laid = convert(_overlay(defaults, own), AgentSettings, f"agents.{name}", source)
        if laid.model and "base_url" not in own:
            return msgspec.structs.replace(laid, base_url=common.url_for(laid.model))
        return laid

    return Settings(
        home=home,
        path=path,
        defaults=common,
        agents={name: of_agent(name, own) for name, own in agents.items()},
        database_url=convert(table.get("database_url", ""), str, "database_url", source) or None,
        team=convert(table.get("team", {}), TeamSettings, "team", source),
    )


def _read(path: Path) -> Table:
    return parse(read_text(path), path) if path.is_file() else {}


def parse(text: str, path: Path) -> Table:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from error
    except ValueError as error:  # Python reads no number of more than 4,300 digits
        raise SettingsError(f"{path} holds a number that is too long to read.") from error
    except RecursionError as error:
        raise SettingsError(f"{path} is nested too deeply to read.") from error


def _overlay(weak: Table, strong: Table) -> Table:
    merged = dict(weak)
    for key, value in strong.items():
        below = merged.get(key)
        merged[key] = _overlay(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged


def _with_project(own: Settings, table: Table, file: Path) -> Settings:
    from afterwit.config import project

    if key := project.refused_key(theirs := _read(file)):
        raise SettingsError(f"{file}: a project's file cannot set {key}. Set it in {own.path}.")
    asked = from_table(_overlay(table, theirs), own.home, own.path, file)
    granted, ignored = project.restricted(own, asked)
    if keys := ", ".join(ignored):
        _warn(f"{file}: a project's file can only make afterwit do less, so this is ignored: {keys}. See {own.path}.")
    return granted


def _warn(message: str) -> None:
    import logging

    logging.getLogger("afterwit").warning("%s", message)


def _with_environment(settings: Settings) -> Settings:
    named = os.environ.get("AFTERWIT_MODEL"), os.environ.get("AFTERWIT_BASE_URL")
    replace = msgspec.structs.replace
    return replace(
        settings,
        defaults=settings.defaults.with_model(*named),
        agents={name: agent.with_model(*named) for name, agent in settings.agents.items()},
        database_url=os.environ.get("AFTERWIT_DATABASE_URL") or settings.database_url,
        team=replace(
            settings.team,
            name=os.environ.get("AFTERWIT_TEAM") or settings.team.name,
            url=os.environ.get("AFTERWIT_TEAM_URL") or settings.team.url,
        ),
    )
