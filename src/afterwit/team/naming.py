"""The name under which a team knows a project."""

from afterwit.attempt import Respeller
from afterwit.session import Project
from afterwit.text import fingerprint


def shared_name(project: Project) -> str:
    """The project's remote. Without one, a hash of its path and the folder's name, so the path stays private."""
    if project.remote or not project.root:
        return project.remote
    path = Respeller([]).portable(project.root).replace("\\", "/")
    return f"{fingerprint(path)}/{path.rpartition('/')[2].removeprefix('~')}"
