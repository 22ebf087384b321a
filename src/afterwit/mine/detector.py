"""What a detector is, and what it hands to the judge."""

from collections.abc import Iterable
from typing import Protocol

from msgspec import Struct

from afterwit.lesson import Fix, Replay, Trigger
from afterwit.mine.history import History, Signal
from afterwit.mine.records import Draft

MIN_SESSIONS = 2  # once is an incident
LEAST_SHARE = 0.025  # of a project's sessions; a rarer slip that the error explains costs less than its line would
MANY_SESSIONS = 20  # among more, any slip comes twice


class Candidate(Struct, kw_only=True):
    """It is a lead if it `needs` something. Otherwise it is recommended if it has a draft, and skipped if not."""

    kind: str
    key: str  # the same for the same friction, from one reflection to the next
    title: str
    signature: str
    signals: list[Signal]  # the one with the best quote first
    trigger: Trigger | None = None
    fix: Fix | None = None
    draft: Draft | None = None
    reason: str = ""  # why this draft ends it; without a draft, why there is none
    needs: str = ""  # what would finish it
    stability: float = 1  # the share of its sessions that agree on the fix
    risk: float = 0.1  # of the lesson doing harm
    least: int = MIN_SESSIONS  # sessions that a recommendation takes
    covered_by: str = ""  # the path of an asset that already says it
    covered_at: int = 0  # the number of that line
    replays: tuple[Replay, Replay | None] | None = None  # of the trigger and the fix, where others have counted them
    aspect: str = ""  # where one event shows several frictions, as a linter's report does, the one that this is


class Detector(Protocol):
    """Any module in `mine/detectors/`. It is pure: no clock, disk or network."""

    def find(self, history: History) -> Iterable[Candidate]: ...
