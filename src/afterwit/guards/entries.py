"""A guard as it is written down: in the person's `guards.toml`, or in the file that a repository shares."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from afterwit.errors import AfterwitError, RefusedError
from afterwit.files import read_text
from afterwit.gate.checks import screening
from afterwit.guards import patterns
from afterwit.lesson import Trigger

OWN_FILE = "guards.toml"  # in the state folder
SHARED_FILE = ".afterwit-guards.toml"  # at the top of a checkout
TABLE = "guards"
LONGEST_REASON = 600  # characters: a line or two
LARGEST_FILE = 1 << 20  # bytes; thousands of guards
KINDS = ("shell", "edit")  # the calls that a host's hook is asked about
_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,79}", re.ASCII)


class Entry(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One guard in a file. The fields from `kind` on make up its trigger."""

    reason: str
    before_done: bool = False  # the trigger is a check that must pass before a turn ends, not a call to stop
    projects: tuple[str, ...] = ()  # their keys; with none, it holds everywhere
    hosts: tuple[str, ...] = ()  # with none, any
    accepted: str = ""  # its name in the repository's file; it lapses once that name is gone
    kind: str = ""  # `edit` if it has paths and no commands, and otherwise `shell`
    tool: str = ""
    commands: tuple[str, ...] = ()
    has: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    unquoted: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    pattern: str = ""
    errors: tuple[str, ...] = ()

    @property
    def trigger(self) -> Trigger:
        fields: dict[str, Any] = {name: getattr(self, name) for name in _OF_TRIGGER}
        fields["paths"] = tuple(dict.fromkeys(form for glob in self.paths for form in _readings(glob)))
        return Trigger(kind=self.kind or _usual_kind(self), **fields)

    @classmethod
    def of(cls, reason: str, trigger: Trigger, **more: Any) -> "Entry":
        kind = "" if trigger.kind == _usual_kind(trigger) else trigger.kind
        return cls(reason, kind=kind, **{name: getattr(trigger, name) for name in _OF_TRIGGER}, **more)


_OF_TRIGGER = Entry.__struct_fields__[Entry.__struct_fields__.index("tool") :]


def read(path: Path) -> Mapping[str, Entry]:
    """By name. Empty if there is no such file."""
    if not path.is_file():
        return {}
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise RefusedError("It is too large for a file of guards.")
        return _parsed(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError, RefusedError) as error:
        raise AfterwitError(f"Cannot use {path}: {error}") from error


def check(entry: Entry) -> None:
    """Refuse a guard whose reason is unsafe to tell an agent, or whose pattern could hold up every call."""
    if not 0 < len(entry.reason.strip()) <= LONGEST_REASON:
        raise RefusedError(f"A guard needs a reason of at most {LONGEST_REASON} characters, which says what to do.")
    if not entry.trigger.is_foreseeable or (entry.before_done and not entry.commands):
        raise RefusedError("A guard needs a command, a path or a pattern, and a check needs a command.")
    if entry.paths and entry.commands and not (entry.before_done or entry.kind == "shell"):
        raise RefusedError("A guard stops either commands or edits, so it has either `commands` or `paths`.")
    screening.check(entry.reason)
    if entry.pattern:
        patterns.check(entry.pattern)


@lru_cache(maxsize=8)  # the library asks before every call
def _parsed(text: str) -> Mapping[str, Entry]:
    whole = tomllib.loads(text)
    if whole.keys() - {TABLE} or not isinstance(whole.get(TABLE, {}), dict):
        raise RefusedError(f"It may hold only guards, each a table such as [{TABLE}.no-force-push].")
    return {name: _entry(name, table) for name, table in whole.get(TABLE, {}).items()}


def _entry(name: str, table: object) -> Entry:
    try:
        if not _NAME.fullmatch(name):
            raise RefusedError("A name has only letters, digits, `-` and `_`.")
        check(entry := msgspec.convert(table, Entry))
    except (msgspec.ValidationError, RefusedError) as error:
        raise RefusedError(f"the guard {name[:80]!r} is wrong. {error}") from error
    return entry


def _readings(glob: str) -> list[str]:
    """The brackets of `app/[slug]/*` may be part of a name. macOS may spell an accent as a character of its own."""
    literal = glob if "[[]" in glob else glob.replace("[", "[[]")
    return [unicodedata.normalize(form, one) for one in (glob, literal) for form in ("NFC", "NFD")]


def _usual_kind(calls: Entry | Trigger) -> str:
    return "" if calls.tool else "edit" if calls.paths and not calls.commands else "shell"
