"""Reads JSON with comments and trailing commas, and knows where each value stands."""

import json
import re
from contextlib import suppress
from typing import Any

from msgspec import Struct

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|[\w.+-]+')
_CLOSERS = {"{": "}", "[": "]"}
MAX_DEPTH = 100  # far beyond any settings file, and well within Python's stack


class Node(Struct):
    start: int
    value: Any
    end: int = 0
    key: str = ""
    entry: int = 0  # where its key starts, in an object
    comma: int | None = None  # the one after it
    children: list["Node"] = []

    def child(self, key: str) -> "Node | None":
        return next((child for child in reversed(self.children) if child.key == key), None)


def loads(text: str) -> Any:
    """Raises ValueError with the line. A file with nothing but comments is an empty object."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)  # most files are plain JSON, and a host's can have megabytes
    return {} if skip(text, 0) == len(text) else tree(text).value


def tree(text: str) -> Node:
    root = _parse(text, skip(text, 0), 0)
    if (rest := skip(text, root.end)) < len(text):
        raise _fault(text, rest, "the end")
    return root


def _parse(text: str, at: int, depth: int) -> Node:
    closer = _CLOSERS.get(text[at : at + 1])
    if not closer:
        return _scalar(text, at)
    if depth > MAX_DEPTH:
        raise _fault(text, at, "less nesting")
    node = Node(at, None)
    at = skip(text, at + 1)
    while not text.startswith(closer, at):
        if node.children and node.children[-1].comma is None:
            raise _fault(text, at, f"a comma or {closer}")
        entry, key = at, ""
        if closer == "}":
            name = _scalar(text, at)
            at = skip(text, name.end)
            if not isinstance(name.value, str) or not text.startswith(":", at):
                raise _fault(text, entry, "a quoted key and a colon")
            key, at = name.value, skip(text, at + 1)
        child = _parse(text, at, depth + 1)
        child.entry, child.key = entry, key
        node.children.append(child)
        at = skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, skip(text, at + 1)
    node.end = at + 1
    node.value = {c.key: c.value for c in node.children} if closer == "}" else [c.value for c in node.children]
    return node


def _scalar(text: str, at: int) -> Node:
    token = matched(_SCALAR, text, at)
    try:
        return Node(at, json.loads(token, strict=False), at + len(token))
    except ValueError:
        raise _fault(text, at, "a value") from None


def skip(text: str, at: int) -> int:
    return at + len(matched(_GAP, text, at))


def matched(pattern: re.Pattern[str], text: str, at: int) -> str:
    found = pattern.match(text, at)
    return found[0] if found else ""


def _fault(text: str, at: int, expected: str) -> ValueError:
    line = text.count("\n", 0, at) + 1
    return ValueError(f"expected {expected} at line {line}")
