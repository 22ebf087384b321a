"""Finds the JSON in what a model wrote, inside fences or prose."""

import json
import re
from typing import Any, TypeVar

import msgspec

from afterwit.models.model import ModelError, Schema

T = TypeVar("T")

_OPENING = re.compile(r'\{\s*+["}]')
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]', re.DOTALL)
_THINKING_END = "</think>"  # local reasoning models draft their answer before this
_MOST_FAULTS = 50  # each costs a pass over the text
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # models put raw line feeds in strings


def find_objects(text: str) -> list[dict[str, Any]]:
    """The outermost JSON objects, longest first. With none, a `ValueError` gives the place of the fault."""
    found: list[tuple[int, dict[str, Any]]] = []
    faults: list[tuple[int, str]] = []
    position = max(text.find(_THINKING_END), 0) if text.lstrip().startswith("<think>") else 0
    while len(faults) < _MOST_FAULTS and (opening := _OPENING.search(text, position)):
        start = opening.start()
        try:
            value, position = _DECODER.raw_decode(text, start)
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
            found.append((position - start, value))
        except json.JSONDecodeError as error:
            position = _end_of_braces(text, start)
            faults.append((position - start, f"{error.msg} at line {error.lineno}, column {error.colno}"))
        except (ValueError, RecursionError):
            position = _end_of_braces(text, start)
            faults.append((position - start, "it is nested too deeply, or holds a value that JSON cannot carry"))
    # A part of a broken object must not pass for the whole.
    if faults and max(faults)[0] >= max((size for size, _ in found), default=0):
        raise ValueError(f"the JSON is broken: {max(faults)[1]}")
    if not found:
        raise ValueError(_why_none(text))
    return [value for _, value in sorted(found, key=lambda pair: -pair[0])]


def parse(text: str, shape: type[T]) -> T:
    """The answer as a `shape`. Raises `ModelError`."""
    try:
        return msgspec.convert(find_objects(text)[0], shape, strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        raise ModelError(f"The model's answer cannot be used: {error}.") from error


def schema_of(shape: type, *, strict: bool = True) -> Schema:
    """A struct's JSON schema without references, which some providers refuse, and without titles, which cost tokens.

    A `strict` one, for a model's answer, requires every field. Any other keeps the defaults that are not empty.
    """
    whole = msgspec.json.schema(shape)

    def plain(node: Any) -> Any:
        if not isinstance(node, dict):
            return list(map(plain, node)) if isinstance(node, list) else node
        if "$ref" in node:
            named = whole["$defs"][node["$ref"].rpartition("/")[2]]
            node = {key: value for key, value in named.items() if strict or key != "description"} | node
        dropped = ("$ref", "$defs", "title", "properties", "default" if strict or not node.get("default") else "")
        kept = {"type": "string"} if "enum" in node else {}
        kept |= {key: plain(value) for key, value in node.items() if key not in dropped}
        if "properties" not in node:
            return kept
        closed = {"required": list(node["properties"]), "additionalProperties": False} if strict else {}
        return {**kept, "properties": {name: plain(part) for name, part in node["properties"].items()}, **closed}

    return dict(plain(whole))


def _why_none(text: str) -> str:
    """Why no object was found, with the place of the fault if there are braces (as with single quotes)."""
    try:
        if "{" in text:
            _DECODER.raw_decode(text, text.index("{"))
    except json.JSONDecodeError as error:
        return f"the JSON is broken: {error.msg} at line {error.lineno}, column {error.colno}"
    except (ValueError, RecursionError):
        pass
    return "there is no JSON object in it"


def _end_of_braces(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == '"':  # a string that never ends
            return len(text)
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return len(text)
