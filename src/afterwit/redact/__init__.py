"""Removes secrets and terminal escapes from untrusted text.

A pattern is tried only where a plain search found a hint of it, and none can run far and then fail, so the time taken
is linear on any text.
"""

from functools import lru_cache

from afterwit.redact import names, places, shapes
from afterwit.redact.escapes import strip_escapes

__all__ = ["MARK", "redact", "strip_escapes"]

MARK = "[redacted]"
MIN_CHARS = 8  # shorter text cannot hold a token, or a name and its value
SHORT_CHARS = 200  # commands, paths and names come again and again


def redact(text: str) -> str:
    """Text that is safe to store, show or send: no escapes, and `[redacted]` where a secret stood."""
    return _remembered(text) if len(text) <= SHORT_CHARS else _redacted(text)


def _redacted(text: str) -> str:
    text = strip_escapes(text)
    if len(text) < MIN_CHARS or not (spans := shapes.find(text) + places.find(text) + names.find(text)):
        return text
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept += text[position:start], MARK
        position = max(position, end)
    return "".join((*kept, text[position:]))


_remembered = lru_cache(maxsize=8192)(_redacted)
