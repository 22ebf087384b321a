"""Finds the folders on this machine whose assets are inventoried and edited."""

import os
from collections.abc import Iterable
from pathlib import Path

from afterwit.errors import UsageError
from afterwit.hosts.documents import is_folder
from afterwit.hosts.projects import checkout_of, project_at, top_of
from afterwit.session import Project


def working_folder(named: Path | None) -> Path:
    """The checkout that the user named, else the one that holds the current folder."""
    if named is None:
        return top_of(Path.cwd())
    if not named.is_dir():
        raise UsageError(f"The project {named} is not a folder. Name the checkout whose files should be edited.")
    return Path(os.path.normpath(named.absolute()))


def checkouts(projects: Iterable[Project], folder: Path) -> dict[str, Path]:
    """The folder of each project that is on this machine, by key. `folder`, maybe a worktree, serves its own."""
    projects = set(projects)
    found = {}
    for project in sorted(projects, key=lambda project: project.root):
        root = Path(project.root)
        # The same path may hold another repository here than it did where the session ran.
        if root.is_absolute() and is_folder(root) and project_at(root).remote in ("", project.key):
            found[project.key] = root
    own = project_at(folder)
    found |= {project.key: folder for project in projects if project.key == own.key}
    return {key: path for key, path in found.items() if not _is_home_or_above(path)}


def _is_home_or_above(folder: Path) -> bool:
    """Whether files there would hold for every project. A checkout that contains the home is no such place."""
    home, folder = Path.home().resolve(), folder.resolve()
    return home == folder or (folder in home.parents and checkout_of(folder) != folder)
