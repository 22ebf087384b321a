"""Cursor's sessions. Its transcripts have no results; the editor's database and the CLI's do."""

import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from afterwit.files import STRAY_BYTES
from afterwit.hosts.cursor import composers, stores
from afterwit.hosts.cursor.folders import folder_named
from afterwit.hosts.cursor.messages import DIALECT, Conversation, time_in
from afterwit.hosts.documents import at
from afterwit.hosts.parsing.checkpoints import Checkpoints
from afterwit.hosts.parsing.decoding import SQLITE, Lines, document, opened, text_of
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.parsing.sqlite import tables_in
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import NO_MESSAGES, Source, file_source

START_BYTES = 1 << 18  # of a transcript, searched for a time and for paths
_SCRIPTS = ("hooks.json", "hooks/*", "../.claude/settings*.json", "../.claude/hooks/*")
_SPEAKER = re.compile(r"^(user|assistant|A):[ \t]*\n", re.MULTILINE)
_TURN = re.compile(r'^(?=\{"role": ?"user"|user:)', re.MULTILINE)
_CALL = re.compile(r"^\[Tool call\] (\S+)\n((?:  .*\n?)*)", re.MULTILINE)
_ARGUMENT = re.compile(r"^  (\w+): (.*)", re.MULTILINE)
_ABORTED = re.compile(r"abort|cancel", re.IGNORECASE)


def recognises(fields: Mapping[str, Any]) -> bool:
    return (
        "type" not in fields and fields.get("role") in ("user", "assistant") and bool(at(fields, "message", "content"))
    )


def survey(path: Path) -> Iterator[Source]:
    with opened(path) as (file, _):
        start = file.read(START_BYTES)
    if start.startswith(SQLITE):
        yield from composers.survey(path) if tables_in(path) >= composers.TABLES else stores.survey(path)
        return
    source, text = file_source("cursor", path), start.decode(errors="replace")
    source.is_outline, source.problem = True, "" if text.strip() else NO_MESSAGES
    source.started = time_in(text) or path.stat().st_mtime
    source.opening = str(zlib.crc32(_opening(text).encode()))
    source.parent = path.parent.parent.name if path.parent.name == "subagents" else ""
    for folder in path.parents[:4]:
        if folder.name == "agent-transcripts":
            source.cwd = folder_named(folder.parent, text)
    yield source


def _opening(text: str) -> str:
    """The first prompt, if it has a time. Otherwise only a whole turn of work, word for word, shows a copy."""
    if time_in(first := text.partition("\n")[0]):
        return first
    turns = _TURN.split(text)
    worked = (count for count, turn in enumerate(turns, 1) if '"tool_use"' in turn or _CALL.search(turn))
    return "".join(turns[: next(worked, None)]).strip()


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    if source.part:
        recorder = stores.read(source) if source.part == stores.PART else composers.read(source)
    else:
        recorder = _read_text(source) if ".txt" in Path(source.path).suffixes else _read_lines(source)
    recorder.is_untimed = not all(event.time for event in recorder.session.events)
    return recorder


def _read_lines(source: Source) -> Recorder:
    conversation, lines = Conversation(Recorder.of(source)), Lines(source.path, dict)
    for line in lines:
        if line.get("type") != "turn_ended":
            conversation.take(line.get("role") or line.get("type"), at(line, "message", "content"))
        elif _ABORTED.search(f"{line.get('status')} {text_of(line.get('error'))}"):
            conversation.recorder.say("interruption", "", conversation.time)
    conversation.recorder.session.damaged += lines.damaged
    return conversation.recorder


def _read_text(source: Source) -> Recorder:
    """Early versions wrote plain text. Its answers are left out, since nothing parts them from the reasoning."""
    conversation = Conversation(Recorder.of(source))
    turns = _SPEAKER.split(document(source.path).decode(errors=STRAY_BYTES).replace("\r\n", "\n"))
    for speaker, text in zip(turns[1::2], turns[2::2], strict=True):
        calls = [
            {"type": "tool_use", "name": name, "input": dict(_ARGUMENT.findall(arguments))}
            for name, arguments in _CALL.findall(text)
        ]
        conversation.take(*(("user", text) if speaker == "user" else ("assistant", calls)))
    return conversation.recorder


READER = Reader(recognises, survey, read, tables=(composers.TABLES, stores.TABLES), scripts=_SCRIPTS, dialect=DIALECT)
