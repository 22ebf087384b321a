"""Finds the repositories that a hook's event concerns, with no more than a look at some folders."""
# ruff: noqa: PTH111, PTH113, PTH116, PTH118, PTH119, PTH120, PTH123

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from afterwit.hosts.hook import Event

_SHARED = 0o1000  # the sticky bit, as on `/tmp`


def checkouts_of(event: "Event") -> list[tuple[str, str]]:
    """As `root_of` gives them: the session's own, then any other that a call acts in, and those round these."""
    folders = [event.cwd]
    for kind, subject, _ in event.calls:
        folder = os.path.dirname(subject) if kind == "edit" else os.path.join(event.folder or "", _entered(subject))
        folders += [os.path.join(event.cwd, os.path.expanduser(folder))] if folder else []
    found = {root_of(event.cwd): None}
    for folder in folders:
        while os.path.lexists(os.path.join((pair := root_of(folder))[1], ".git")):
            found[pair], folder = None, os.path.dirname(pair[1])
            if folder == pair[1] or root_of(folder)[0] == pair[0]:  # a worktree may lie inside its main checkout
                break
    return list(found)


def root_of(cwd: str) -> tuple[str, str]:
    """The main checkout of the repository, as in `hosts.projects`, and the one that holds `cwd`. Else `cwd` itself."""
    start = folder = os.path.realpath(cwd)
    while not os.path.lexists(marker := os.path.join(folder, ".git")):
        folder, below = os.path.dirname(folder), folder
        if folder in (below, os.path.realpath(os.path.expanduser("~"))):
            return start, start
    if folder != start and os.stat(folder).st_mode & _SHARED:
        return start, start
    if os.path.isfile(marker):
        with open(marker, "rb") as file:
            above = os.path.dirname(os.fsdecode(file.readline()).removeprefix("gitdir:").strip())
        if os.path.basename(above) == "worktrees":
            common = os.path.realpath(os.path.join(folder, os.path.dirname(above)))  # `.git`, `.bare` or `shop.git`
            return os.path.dirname(common) if os.path.basename(common).startswith(".") else common, folder
    return folder, folder


def _entered(line: str) -> str:
    """The folder of `cd FOLDER && …` or `git -C FOLDER …`. To parse the line would take longer than the hook may."""
    rest = next((line[len(start) :] for start in ("cd ", "git -C ") if line.startswith(start)), "")
    if rest[:1] in ("'", '"'):
        return rest[1:].partition(rest[0])[0]
    return "".join(rest.replace(";", " ").replace("&", " ").split()[:1])
