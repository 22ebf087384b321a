"""Tells which repository a folder belongs to, from git's own files and, when it is gone, from its name."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from afterwit.hosts import PROGRAMS
from afterwit.hosts.documents import file_text, is_folder
from afterwit.redact import redact
from afterwit.session import Project

MAX_PATH_CHARS = 4096
_REMOTE = re.compile(r'(?im)^[ \t]*+\[remote "([^"\n]+)"\][^\[]*?^[ \t]*+url[ \t]*+=[ \t]*+(.+)')
_ADDRESS = re.compile(r"(?:[a-z+]{2,20}://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^@/]+@)?([^/:\\]{2,}):(?!//))(.+)")
_HOME = re.compile(r"(?:[A-Za-z]:)?(?:/(?:mnt/\w/)?(?:Users|home)(?:/[^/]+)?|/root|)/?")
# Worktrees that a tool keeps in its own folder, as `NAME/BRANCH` or `ID/NAME`: only the repository's name is known.
_KEEPERS = "|".join(name for name, host in PROGRAMS.items() if host.keeps_worktrees)
_MANAGED = re.compile(
    rf"(?:(?:/(?:Users|home)/[^/]+|/root)/\.[\w.-]+/[\w-]*worktrees|/\.(?:{_KEEPERS})/worktrees|/conductor/workspaces)"
    r"/([^/]+)/([^/]+)"
)
_WORKTREES = re.compile(r"(?:(?:/\.[\w-]+)?/\.?worktrees?|/\.trees|[._-]worktrees)/[^/]+")
_SHELVES = frozenset(
    "code desktop dev developer development documents downloads git github opt projects repos repositories source "
    "src srv tmp var work workspace workspaces".split()
)


class Place(Struct, frozen=True):
    """Where one session ran."""

    project: Project
    checkout: str
    is_here: bool = False  # in a repository on this disk, or in a folder that exists outside any


def normalise_remote(url: str) -> str:
    """`host/owner/name`, with no login. Empty for a remote that is only a local path."""
    found = _ADDRESS.fullmatch(url.strip().strip('"')[:MAX_PATH_CHARS])
    if not found:
        return ""
    path = found[3].partition("?")[0].strip("/").removesuffix(".git")
    return redact(f"{found[1] or found[2]}/{path}").lower()


def checkout_of(folder: str | Path) -> Path | None:
    """The top of the working tree that holds a folder, which need not exist any more."""
    try:
        start = above = os.path.realpath(folder)
    except ValueError:  # this machine's locale cannot even spell it
        return None
    while not os.path.lexists(f"{above.rstrip(os.sep)}{os.sep}.git") or (above != start and _is_shared(above)):
        above, below = os.path.dirname(above), above  # noqa: PTH120
        if above == below:
            return None
    return Path(above)


def _is_shared(folder: str) -> bool:
    """A `.git` here makes no project of all that lies below. Sandboxes leave one in `/tmp`, where anyone may write."""
    return _is_home(folder) or bool(Path(folder).stat().st_mode & stat.S_ISVTX)


def top_of(folder: Path) -> Path:
    """The checkout that holds a folder or, outside any, the folder itself."""
    return checkout_of(folder) or folder


def project_at(folder: str | Path) -> Project:
    """The project of a folder on this machine."""
    return place_of(os.path.realpath(folder)).project


def place_of(cwd: str, root: str = "", remote: str = "") -> Place:
    """The place of a session, from the folder, repository and remote that its host recorded."""
    cwd, root, remote = _tidy(cwd), _tidy(root), normalise_remote(remote)
    checkout, repository = _by_name(cwd)
    for folder in dict.fromkeys((cwd, root, repository)):
        if Path(folder).is_absolute() and (top := checkout_of(folder)):
            project = _on_disk(top)
            is_inside = folder == cwd and (checkout == repository or is_folder(Path(cwd)))
            return Place(Project(project.root, project.remote or remote), str(top) if is_inside else checkout, True)
    if root and cwd.startswith((f"{root}/", f"{root}\\")) and checkout == repository:
        checkout = root
    return Place(Project(root or repository, remote), checkout, Path(cwd).is_absolute() and is_folder(Path(cwd)))


def reconcile(places: Iterable[Place]) -> dict[Place, Place]:
    """Join the folders that are gone to the repositories that other sessions show. Later places know better."""
    ordered = list(places)
    remotes = {slashed(place.project.root): place.project.remote for place in ordered if place.project.remote}
    renamed = {
        place.project.remote: newer
        for place in ordered
        if (newer := remotes.get(slashed(place.project.root), "")) != place.project.remote
        and name_of(newer) == name_of(place.project.remote)
    }
    known: dict[str, Place] = {}
    for place in sorted(ordered, key=lambda place: place.is_here):
        if place.project.root and (not place.is_here or os.path.lexists(Path(place.project.root, ".git"))):
            known[slashed(place.project.root)] = place
    for place in [place for place in known.values() if place.is_here]:
        known |= {path: Place(place.project, path, True) for path in _worktrees_of(Path(place.project.root))}
    named = {name_of(root): place for root, place in known.items() if not _MANAGED.search(root)}
    hashed = _by_hash(ordered)

    folded = {}
    for place in set(ordered):
        owner = place if place.is_here else hashed.get(place.project.root) or _owner(place, known, named)
        remote = place.project.remote or owner.project.remote or remotes.get(slashed(owner.project.root), "")
        is_subfolder = place.checkout == place.project.root and not _MANAGED.search(slashed(place.checkout))
        top = owner.checkout if owner.is_here else owner.project.root
        checkout = top if is_subfolder and owner is not place else place.checkout
        folded[place] = Place(Project(owner.project.root, renamed.get(remote, remote)), checkout, owner.is_here)
    return folded


def name_of(path: str) -> str:
    return slashed(path).rpartition("/")[2].lower()


def home_of(path: str) -> str:
    """The home folder that a path lies in, on any platform, or nothing."""
    found = _HOME.match(slashed(path))
    return found[0].strip("/") if found else ""


def _owner(place: Place, known: dict[str, Place], named: dict[str, Place]) -> Place:
    root = slashed(place.project.root)
    managed = _MANAGED.search(root)
    if managed and (owner := named.get(managed[1].lower()) or named.get(managed[2].lower())):
        return owner if place.project.remote in ("", owner.project.remote) else place
    if managed and not place.project.remote:
        return Place(Project(place.project.root[: managed.end(1)]), place.checkout)
    above = [root[: slash.start()] for slash in re.finditer("/", root)]
    for folder in (*above, root):
        if (owner := known.get(folder)) and (owner.is_here or owner.project.remote or not _is_shelf(folder)):
            is_same = place.project.remote in ("", owner.project.remote) or not owner.project.remote
            if is_same and not _is_home(folder):
                return owner
    return place


def _by_hash(places: list[Place]) -> dict[str, Place]:
    """Early versions of Gemini CLI recorded only a hash of the folder."""
    if not any(place.project.root.startswith("sha256:") for place in places):
        return {}
    from hashlib import sha256

    return {f"sha256:{sha256(place.checkout.encode()).hexdigest()}": place for place in places}


def _by_name(cwd: str) -> tuple[str, str]:
    """The checkout and the repository that a path suggests."""
    path = slashed(cwd)
    if managed := _MANAGED.search(path):
        return cwd[: managed.end()], cwd[: managed.end()]
    if (worktree := _WORKTREES.search(path)) and not _is_shelf(path[: worktree.start()]):
        return cwd[: worktree.end()], cwd[: worktree.start()]
    return cwd, cwd


def _on_disk(checkout: Path) -> Project:
    folder, root = checkout / ".git", checkout
    if pointer := file_text(folder).removeprefix("gitdir:").strip():
        folder = Path(os.path.normpath(checkout / pointer))
        if common := file_text(folder / "commondir").strip() or ("../.." if folder.parent.name == "worktrees" else ""):
            folder = Path(os.path.realpath(folder / common))
            root = folder.parent if folder.name.startswith(".") else folder
    urls = dict(_REMOTE.findall(file_text(folder / "config")))
    return Project(_tidy(str(root)), normalise_remote(urls.get("origin") or next(iter(urls.values()), "")))


def _worktrees_of(root: Path) -> Iterator[str]:
    """Git remembers a worktree whose folder was deleted, until it is pruned."""
    with suppress(OSError):
        for pointer in (root / ".git" / "worktrees").glob("*/gitdir"):
            yield slashed(file_text(pointer).strip()).removesuffix("/.git")


def _tidy(path: str) -> str:
    path = redact(path[:MAX_PATH_CHARS]).removeprefix("\\\\?\\")
    if path[1:2] == ":":
        path = path[0].upper() + path[1:]
    return path.rstrip("/\\") or path


def slashed(path: str) -> str:
    return path.replace("\\", "/")


def _is_home(path: str) -> bool:
    return bool(_HOME.fullmatch(slashed(path))) or path == _resolved(os.path.expanduser("~"))  # noqa: PTH111


@lru_cache(maxsize=1)
def _resolved(home: str) -> str:
    return os.path.realpath(home)


def _is_shelf(path: str) -> bool:
    """Whether this is a folder where people keep repositories, and not one of them."""
    return _is_home(path) or name_of(path) in _SHELVES
