"""When each line of a file was written, as git and the journal know it."""

from collections.abc import Sequence
from pathlib import Path

from afterwit.files import decode
from afterwit.gate.branches import git
from afterwit.gate.changes import Change
from afterwit.impact.standing import diff_lines


def written(path: Path, changes: Sequence[Change]) -> dict[str, float]:
    """The time of each line, by its stripped text. The journal wins over git: a lesson acts before it is committed."""
    path = path.resolve()
    edits = ((change.time, file) for change in changes for file in change.files if file.real == str(path))
    return _blamed(path) | {line.strip(): time for time, file in edits for line in diff_lines(file, "+")}


def _blamed(path: Path) -> dict[str, float]:
    # Blaming a commit, with no text conversion, runs none of the repository's own filters.
    blame = git(path.parent, "blame", "--line-porcelain", "--no-textconv", "-w", "-M", "HEAD", "--", path.name)
    is_shallow = bool(blame) and git(path.parent, "rev-parse", "--is-shallow-repository").strip() == b"true"
    times: dict[str, float] = {}
    time = 0.0
    for line in blame.split(b"\n"):
        if line.startswith(b"author-time "):
            time = float(line.split()[1])
        elif line == b"boundary" and is_shallow:
            time = 0.0  # the line is older than the clone's history
        elif line.startswith(b"\t"):
            text = decode(line[1:]).strip()
            times[text] = min(time, times.get(text, time))
    return times
