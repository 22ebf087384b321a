"""Removes secrets and terminal escapes from untrusted text.

One pass finds the hints in a text. A pattern is tried only if its hint is there, and none can run far and then fail,
so the time taken is linear on any text.
"""

from collections import defaultdict
from functools import cache, lru_cache

from ahocorasick import Automaton

from afterwit.redact import names, places, shapes
from afterwit.redact.escapes import strip_escapes
from afterwit.redact.patterns import Span, lowered

__all__ = ["MARK", "redact", "strip_escapes"]

MARK = "[redacted]"
MIN_CHARS = 8  # shorter text cannot hold a token, or a name and its value
SHORT_CHARS = 200  # commands, paths and names come again and again


def redact(text: str) -> str:
    """Text that is safe to store, show or send: no escapes, and `[redacted]` where a secret stood."""
    return _remembered(text) if len(text) <= SHORT_CHARS else _redacted(text)


def _redacted(text: str) -> str:
    text = strip_escapes(text)
    if len(text) < MIN_CHARS or not (spans := _secrets(text)):
        return text
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept += text[position:start], MARK
        position = max(position, end)
    return "".join((*kept, text[position:]))


_remembered = lru_cache(maxsize=8192)(_redacted)


def _secrets(text: str) -> list[Span]:
    seen = {finders for _, finders in _hints().iter(lowered(text))}
    return [*(span for finders in seen for find, hint in finders for span in find(text, hint)), *names.generated(text)]


@cache
def _hints() -> Automaton:
    """For each hint in small letters, the functions that look closer, each with its own spelling of it."""
    finders = defaultdict(list)
    for kind in (shapes, places, names):
        for hint in kind.HINTS:
            finders[hint.lower()].append((kind.find, hint))
    automaton = Automaton()
    for hint, own in finders.items():
        automaton.add_word(hint, tuple(own))
    automaton.make_automaton()
    return automaton
