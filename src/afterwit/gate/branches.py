"""Asks git where else a line of a file is kept."""

import subprocess
from pathlib import Path

TIMEOUT = 20  # seconds; every caller does without the answer


def holding(path: Path, line: str) -> str:
    """Another branch, or the stash, whose copy of the file has a line that this branch has never had."""
    folder = next(above for above in path.parents if above.exists())
    name = path.relative_to(folder).as_posix()
    # With no text conversion, git runs none of the repository's own filters.
    if git(folder, "log", "-1", "--format=%h", "--no-textconv", f"-S{line}", "HEAD", "--", name):
        return ""
    places = git(folder, "for-each-ref", "--format=%(refname:short)", "refs/heads") + git(
        folder, "stash", "list", "--format=%gd"
    )
    if not (names := places.decode(errors="replace").split()):
        return ""
    found = git(folder, "grep", "-l", "--no-textconv", "-F", "-e", line, *names, "--", name)
    return found.decode(errors="replace").partition(":")[0]


def git(folder: Path, *arguments: str, given: bytes | None = None) -> bytes:
    """What it prints. Empty if it fails, or there is no git."""
    try:
        command = ["git", *arguments]
        return subprocess.run(command, input=given, cwd=folder, capture_output=True, timeout=TIMEOUT, check=True).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return b""
