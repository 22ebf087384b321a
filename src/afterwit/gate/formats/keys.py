"""Edits by key to a settings file, in JSON, JSONC or TOML. The result is read back before it is trusted."""

import copy
import hashlib
import json
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from afterwit.errors import ConflictError, RefusedError
from afterwit.gate.formats import splicing
from afterwit.gate.formats.generated import regions, wiped_by
from afterwit.gate.formats.text import lines_of
from afterwit.gate.steps import AddItem, KeyStep, RemoveItem, RemoveKey, ReplaceItem, SetKey
from afterwit.hosts import jsonc
from afterwit.hosts.documents import at

SUFFIXES = (".json", ".jsonc", ".toml")
_MISSING: Any = object()


def parse(text: str, name: str) -> dict[str, Any]:
    is_toml = name.endswith(".toml")
    try:
        value = tomllib.loads(text) if is_toml else jsonc.loads(text)
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"it is not valid {'TOML' if is_toml else 'JSON'}: {error}. Mend that first.") from error
    if not isinstance(value, dict):
        raise RefusedError("it does not hold an object of settings. Mend that first.")
    return value


def edit(text: str, name: str, step: KeyStep) -> str:
    if isinstance(step, SetKey):
        text = _spelt_out(text, name, step) if step.wildcard else text
        if step.was is not None and hash_at(text, name, step.keys) not in (step.was, _hash(step.value)):
            raise ConflictError(f"{'.'.join(step.keys)} has been changed since this was planned. Propose it anew.")
    old = parse(text, name)
    wanted = copy.deepcopy(old)
    _perform(wanted, step)
    if wanted == old:
        return text
    attempts = _toml_spellings(text, old, step) if name.endswith(".toml") else [splicing.edit(text, step)]
    if not (right := [attempt for attempt in attempts if _means(attempt, name, wanted)]):
        raise RefusedError(f"{'.'.join(step.keys)} cannot be changed without touching other settings. Edit it by hand.")
    return next((attempt for attempt in right if not wiped_by(text, attempt, name)), right[0])


def hash_at(text: str, name: str, keys: tuple[str, ...]) -> str:
    """The hash of one value. The value itself may be a secret."""
    return _hash(at(parse(text, name), *keys))


def revert(current: str, before: str, after: str, name: str) -> str:
    """Take the difference from `before` to `after` out of `current`, however that has been laid out since."""
    for step in _inverse(parse(before, name), parse(after, name), parse(current, name), ()):
        current = edit(current, name, step)
    return current


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _spelt_out(text: str, name: str, step: SetKey) -> str:
    """Turn a shorthand above the key into its table: `"bash": "ask"` becomes `"bash": {"*": "ask"}`."""
    for depth in range(1, len(step.keys)):
        if isinstance(blanket := at(parse(text, name), *step.keys[:depth]), str):
            covered = (step.wildcard, *step.keys[depth:-1][:1])
            text = edit(text, name, SetKey(step.keys[:depth], dict.fromkeys(covered, blanket)))
    return text


def _inverse(before: Any, after: Any, current: Any, keys: tuple[str, ...]) -> Iterator[KeyStep]:
    """The steps that take the change from `before` to `after` back out of `current`."""
    if before in (after, current):
        return
    if keys and current == after and (before is _MISSING or not _same_kind(before, after)):
        yield RemoveKey(keys) if before is _MISSING else SetKey(keys, before)
    elif _same_kind(after, current) and (before is _MISSING or _same_kind(before, after)):
        before = type(after)() if before is _MISSING else before
        if isinstance(after, dict):
            for key in {**before, **after}:
                old, new, now = (side.get(key, _MISSING) for side in (before, after, current))
                yield from _inverse(old, new, now, (*keys, key))
        else:
            yield from (RemoveItem(keys, item) for item in after if item not in before)
            yield from (AddItem(keys, item) for item in before if item not in after)
    else:
        raise ConflictError(f"{'.'.join(keys)} has been changed since. Edit it by hand.")


def _same_kind(one: Any, other: Any) -> bool:
    return isinstance(one, dict | list) and type(one) is type(other)


def _perform(table: Any, step: KeyStep) -> None:
    """Do the step on parsed settings: plain ones, or tomlkit's."""
    *above, last = step.keys
    for key in above:
        if key not in table:
            if isinstance(step, RemoveKey | RemoveItem | ReplaceItem):
                return
            table[key] = {}
        table = table[key]
        if not isinstance(table, dict):
            raise RefusedError(f"{key} is not a table of settings, so {'.'.join(step.keys)} has no place there.")
    if isinstance(step, SetKey):
        _assign(table, last, step.value)
    elif isinstance(step, RemoveKey):
        table.pop(last, None)
    elif last not in table:
        if isinstance(step, AddItem):
            table[last] = [step.value]
    elif not isinstance(items := table[last], list):
        raise RefusedError(f"{'.'.join(step.keys)} is not a list. Make it one first.")
    elif isinstance(step, AddItem) and step.value not in items:
        items.append(step.value)
    elif isinstance(step, ReplaceItem) and step.old in items:
        items[max(index for index, item in enumerate(items) if item == step.old)] = step.value
    elif isinstance(step, RemoveItem) and step.value in items:
        del items[max(index for index, item in enumerate(items) if item == step.value)]


def _assign(holder: Any, key: str | int, value: Any) -> None:
    """Change only the parts that differ, so that the comments and the spelling of the rest stay."""
    old = holder[key] if isinstance(key, int) else holder.get(key, _MISSING)
    if isinstance(old, dict) and isinstance(value, dict):
        for name in old.keys() - value.keys():
            del old[name]
        for name, inner in value.items():
            _assign(old, name, inner)
    elif isinstance(old, list) and isinstance(value, list) and (dropped := _dropped(old, value)) is not None:
        for index in reversed(dropped):
            del old[index]
        for index, item in enumerate(value):
            _assign(old, index, item) if index < len(old) else old.append(item)
    elif old != value or isinstance(old, bool) != isinstance(value, bool):
        holder[key] = value


def _dropped(old: list[Any], new: list[Any]) -> list[int] | None:
    """The items to take out so that `old` becomes the start of `new`, if some then remain. A table goes by its id."""
    had, wanted = ([item.get("id", item) if isinstance(item, dict) else item for item in side] for side in (old, new))
    kept = [item for item in had if item in wanted]
    is_a_start = kept and wanted[: len(kept)] == kept
    return [index for index, item in enumerate(had) if item not in wanted] if is_a_start else None


def _toml_spellings(text: str, old: dict[str, Any], step: KeyStep) -> Iterator[str]:
    """The edit in place, then as a new table, then inline. Dotted keys or another tool's block may rule one out."""
    import tomlkit

    from afterwit.gate.formats import toml

    with suppress(ValueError, TypeError, tomlkit.exceptions.TOMLKitError):
        yield toml.edited(text, lambda document: _perform(document, step))
    if isinstance(step, SetKey | AddItem) and at(old, *step.keys) is None:
        with suppress(ValueError, TypeError):
            _perform(alone := dict[str, Any](), step)
            lines, table = lines_of(text.removesuffix("\n") + "\n"), tomlkit.dumps(alone)
            for place in (len(lines), *(region.start for region in regions(text, ".toml"))):
                yield "".join([*lines[:place], "\n", table, "\n" * (place < len(lines)), *lines[place:]])
    if isinstance(step, SetKey):
        with suppress(ValueError, TypeError, tomlkit.exceptions.TOMLKitError):
            yield toml.edited(text, lambda document: _perform(document, SetKey(step.keys, toml.inline(step.value))))


def _means(text: str, name: str, wanted: dict[str, Any]) -> bool:
    with suppress(RefusedError):
        return bool(_bare(parse(text, name)) == _bare(wanted))
    return False


def _bare(value: Any) -> Any:
    """Without empty tables and lists: in TOML, a table that was only implied goes with its last key."""
    if not isinstance(value, dict):
        return value
    return {key: bare for key, inner in value.items() if (bare := _bare(inner)) not in ({}, [])}
