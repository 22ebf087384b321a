"""One file a detector. Most have `observe`, for one session, and `conclude`, for their signals from many."""

from collections.abc import Iterator

from afterwit.mine import remarks
from afterwit.mine.candidate import Candidate, History, Sighting, grouped
from afterwit.mine.detectors import (
    delegation,
    failing_command,
    lint_rule,
    orientation,
    permission,
    repeated_request,
    stale_instruction,
    tool_error,
    unchecked_work,
    user_correction,
    workflow,
    wrong_path,
)
from afterwit.mine.records import Signal
from afterwit.mine.themes import find_themes
from afterwit.mine.trail import Trail

_OF_CALLS = (failing_command, lint_rule, tool_error, wrong_path, permission, workflow, orientation, delegation)


def observe(trail: Trail) -> Iterator[Signal]:
    for detector in (*_OF_CALLS, remarks):
        yield from detector.observe(trail)


def conclude(sightings: dict[str, list[Sighting]], history: History) -> list[Candidate]:
    found = [c for detector in _OF_CALLS for c in detector.conclude(sightings.get(detector.NAME, []), history)]
    traced = [stale_instruction.trace(candidate, history) for candidate in found]
    return traced + _from_remarks(sightings.get(remarks.NAME, []), history)


def _from_remarks(sightings: list[Sighting], history: History) -> list[Candidate]:
    reports = grouped(sightings, unchecked_work.is_report)
    themes = [(theme, user_correction.consider(theme, history)) for theme in find_themes(reports.get(False, []))]
    rules = [(theme, rule) for theme, rule in themes if rule]
    user_correction.settle_conflicts(rules)
    requests = [theme for theme, rule in themes if not rule and repeated_request.is_request(theme)]
    return [
        *(rule for _, rule in rules),
        *repeated_request.conclude(requests, history),
        *unchecked_work.conclude(reports.get(True, []), history),
    ]
