"""Chooses sessions, reads those that changed, and hands over their digests."""

from afterwit.reflect.gather.gathering import Gathered, gather
from afterwit.reflect.gather.recalling import Recalled, recall
from afterwit.reflect.gather.refreshing import Progress
from afterwit.reflect.gather.selection import Selection
from afterwit.reflect.gather.single import digest_of, session_of, summary

__all__ = [
    "Gathered",
    "Progress",
    "Recalled",
    "Selection",
    "digest_of",
    "gather",
    "recall",
    "session_of",
    "summary",
]
