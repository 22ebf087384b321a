"""Chooses sessions, reads those that changed, and hands over their digests."""

from afterwit.reflect.gather.gathering import Gathered, gather
from afterwit.reflect.gather.recalling import Recalled, recall
from afterwit.reflect.gather.refreshing import Progress
from afterwit.reflect.gather.selection import Selection

__all__ = ["Gathered", "Progress", "Recalled", "Selection", "gather", "recall"]
