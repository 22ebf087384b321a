"""Regular expressions that are compiled when first used: most text needs few of them, and start-up time is short."""

import re
from collections.abc import Callable
from functools import cache

Span = tuple[int, int]
compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)


def lowered(text: str) -> str:
    """In small ASCII letters, with every character in its place."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()
