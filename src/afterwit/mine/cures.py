"""Compares what worked after the failed commands of many sessions."""

import re

from afterwit.mine.candidate import MIN_SESSIONS, Sighting, by_key, sessions_of, usual
from afterwit.mine.commands import programs, shell
from afterwit.mine.commands.advice import APART

FOR_ANY_COMMAND = ("setup", "folder", "variable")  # fixes that are the same whichever command needed them
EXAMPLE_SESSIONS = 3  # an example shows less than a named change does
_MAY_SHARE = ("other", "ordinary", "missing_program", "missing_module", "unknown_task")


def joined(sightings: list[Sighting]) -> dict[str, list[Sighting]]:
    """By signature, but failures that one change cures have one cause. They go under the key that was seen first."""
    groups: dict[str, list[Sighting]] = {}
    first_key: dict[tuple[str, ...], str] = {}
    for key, group in by_key(sightings).items():
        groups.setdefault(first_key.setdefault(_cure(group) or (key,), key), []).extend(group)
    return groups


def _cure(group: list[Sighting]) -> tuple[str, ...]:
    fixed, change = agreed(group)
    if change in ("", ".") or group[0].fact("cause") not in _MAY_SHARE or 2 * sessions_of(fixed) < sessions_of(group):
        return ()
    fix = fixed[0].fact("fix")
    scope = "" if fix in FOR_ANY_COMMAND else usual(fixed, "head" if fix == "flag" else "program").rstrip("3")
    return fixed[0].digest.project.key, fix, change, scope


def example(group: list[Sighting]) -> list[Sighting]:
    """Where each session mended the command at once but in its own words: those sightings, the shortest first."""
    shown = [sighting for sighting in group if sighting.fact("worked") and sighting.fact("cause") == "other"]
    is_enough = sessions_of(shown) >= max(EXAMPLE_SESSIONS, sessions_of(group) / 2)
    return (
        sorted(shown, key=lambda s: (len(s.fact("failed") + s.fact("worked")), s.fact("failed"))) if is_enough else []
    )


def agreed(group: list[Sighting]) -> tuple[list[Sighting], str]:
    """The fix that most sessions show. Of several flags or variables, only those that they all have are part of it."""
    votes: dict[tuple[str, str], list[Sighting]] = {}
    for sighting in group:
        if fix := sighting.fact("fix"):
            for change in sighting.fact("change").split(APART):
                votes.setdefault((fix, _essence(fix, change)), []).append(sighting)
    votes = {vote: cast for vote, cast in votes.items() if any(s.fact("proof") != "weak" for s in cast)}
    if not votes:
        return [], ""
    fix, change = min(votes, key=lambda vote: (*_rank(vote, votes[vote]), vote))
    winners = votes[fix, change]
    parts = usual(winners, "change").split(APART)
    if fix == "setup" and 2 * sessions_of(s for s in winners if s.fact("change") == parts[0]) <= sessions_of(winners):
        return winners, change
    together = [part for part in parts if votes.get((fix, _essence(fix, part))) == winners]
    return winners, " ".join(map(_anyones, together) if fix == "variable" else together)


def _anyones(assignment: str) -> str:
    """A scratch folder that one session named after its task is, in a lesson, named after the variable."""
    name = assignment.partition("=")[0]
    is_scratch = _essence("variable", assignment) != assignment and assignment.count("-") > 1
    return f"{name}=/tmp/{name.lower()}" if is_scratch else assignment


def _essence(fix: str, change: str) -> str:
    """Sessions agree that point one variable at different scratch folders, or give one step different operands."""
    if fix == "setup" and " " in (head := next((command.head for command in shell.commands(change)), "")):
        return head
    return re.sub(r"=/(?:private/)?tmp/.*", "=/tmp", change) if fix == "variable" else change.removeprefix("./")


def _rank(vote: tuple[str, str], votes: list[Sighting]) -> tuple[bool, bool, bool, int, bool]:
    """Lowest first. A variable that two sessions found beats leaving the sandbox, and any change beats none."""
    (fix, change), sessions = vote, sessions_of(votes)
    is_vague = not change and fix in ("rewrite", "flag")
    is_narrow = fix == "variable" and sessions >= MIN_SESSIONS
    return programs.is_unsafe(change), is_vague, not is_narrow, -sessions, fix in ("retry", "rewrite")
