"""One file a detector. Each has `observe`, for one session, and `conclude`, for its signals from many."""

from collections.abc import Iterator

from afterwit.mine.candidate import Candidate, History, Sighting
from afterwit.mine.detectors import failing_command, lint_rule, permission, stale_instruction, tool_error, wrong_path
from afterwit.mine.records import Signal
from afterwit.mine.trail import Trail

_DETECTORS = (failing_command, lint_rule, tool_error, wrong_path, permission)


def observe(trail: Trail) -> Iterator[Signal]:
    for detector in _DETECTORS:
        yield from detector.observe(trail)


def conclude(sightings: dict[str, list[Sighting]], history: History) -> list[Candidate]:
    found = [c for detector in _DETECTORS for c in detector.conclude(sightings.get(detector.NAME, []), history)]
    return [stale_instruction.trace(candidate, history) for candidate in found]
