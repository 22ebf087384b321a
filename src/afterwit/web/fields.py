"""The settings that the portal may change, described from their own types."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, inspect, to_builtins

from afterwit.config import AgentSettings
from afterwit.errors import RefusedError
from afterwit.gate.settings_file import Key

GROUPS = {
    "Reflection": ("review", "persistence"),
    "Approval": ("write_approval",),
    "Curation": ("curation",),
    "Refine loop": ("refine",),
    "Memory and index budgets": ("assets",),
    "Inside the hosts": ("hooks",),
}
_EDITABLE = {"storages", *(name for names in GROUPS.values() for name in names)}
# These decide where transcripts are sent, which stays with whoever can edit the file.
_DESTINATION = re.compile(r"model|judge|.*url")
_DEFAULTS = to_builtins(AgentSettings())


class Field(Struct, frozen=True):
    key: Key
    type: inspect.Type
    help: str


def of_group(group: str) -> list[Field]:
    """Its switches, numbers and choices."""
    simple = (inspect.BoolType, inspect.IntType, inspect.FloatType, inspect.LiteralType)
    found = [field for field in _fields(inspect.type_info(AgentSettings), ()) if isinstance(field.type, simple)]
    return [field for name in GROUPS[group] for field in found if field.key[0] == name]


def editable(table: Mapping[str, Any], above: Key = ()) -> dict[str, Any]:
    return {
        name: editable(value, (*above, name)) if isinstance(value, Mapping) else value
        for name, value in table.items()
        if _is_editable((*above, name))
    }


def changes(values: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, object]]:
    for name, value in values.items():
        key = (*above, name)
        # Taking out a whole table could take a model's name with it.
        if not _is_editable(key) or (value is None and isinstance(look_up(_DEFAULTS, key), Mapping)):
            raise RefusedError(f"The portal cannot set {'.'.join(key)}. Edit the settings file.")
        yield from changes(value, key) if isinstance(value, Mapping) else [(key, value)]


def look_up(table: Any, key: Key) -> Any:
    """None where it is not set."""
    for name in key:
        table = table.get(name) if isinstance(table, Mapping) else None
    return table


def _is_editable(key: Key) -> bool:
    return key[0] in _EDITABLE and not _DESTINATION.fullmatch(key[-1])


def _fields(shape: inspect.Type, key: Key) -> Iterator[Field]:
    if isinstance(shape, inspect.Metadata):
        yield Field(key, shape.type, (shape.extra_json_schema or {}).get("description", ""))
    elif isinstance(shape, inspect.StructType) and len(key) < 2:
        for field in shape.fields:
            yield from _fields(field.type, (*key, field.name))
    else:
        yield Field(key, shape, "")
