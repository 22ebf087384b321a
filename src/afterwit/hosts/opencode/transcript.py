"""OpenCode's sessions: its database, the JSON that `opencode export` writes, and the files of early versions."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from afterwit.hosts.documents import at, document_of, table
from afterwit.hosts.layout import Layout, matching
from afterwit.hosts.opencode import database
from afterwit.hosts.opencode.messages import Times, record
from afterwit.hosts.parsing.checkpoints import Checkpoints
from afterwit.hosts.parsing.decoding import SQLITE, document, parse, parse_document, seconds, text_of
from afterwit.hosts.parsing.prompts import commands_of
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import Source, file_source


class Info(Struct):
    id: str = ""
    parent: str | None = field(default=None, name="parentID")
    directory: str | None = None
    location: Any = None
    time: Times | None = None


class Export(Struct):
    info: Info = field(default_factory=Info)
    messages: list[Raw] = []


class Exported(Struct):
    """A first-generation message. One of the second generation is not wrapped."""

    info: Raw
    parts: list[Raw] = []


def recognises(fields: Mapping[str, Any]) -> bool:
    return "info" in fields and "messages" in fields and isinstance(fields["info"], dict) and "id" in fields["info"]


def survey(path: Path) -> Iterator[Source]:
    with path.open("rb") as file:
        start = file.read(len(SQLITE))
    if start in (SQLITE, b"") or path.suffix == ".db":
        yield from database.survey(path)
        return
    source, export = file_source("opencode", path), _export(path, 1)
    info = export.info
    source.id, source.parent = info.id or source.id, info.parent or ""
    source.cwd = info.directory or text_of(at(info.location, "directory"))
    source.started = seconds(info.time and info.time.created)
    for raw in export.messages[:1]:
        first = parse((parse(raw, Exported) or Exported(raw)).info, Info)
        source.opening = str((first and first.time and first.time.created) or "")
    yield source


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    if source.part:
        return database.read(source)
    recorder = Recorder.of(source)
    for raw in _export(Path(source.path)).messages:
        message = parse(raw, Exported) or Exported(raw)
        record(recorder, message.info, message.parts)
    return recorder


def _export(path: Path, most: int | None = None) -> Export:
    """Early versions kept a file for each session, message and part. Together they are an export."""
    if path.parts[-4:-2] != ("storage", "session"):
        return parse_document(path, Export)
    storage, messages = path.parents[2], []
    for message in matching(storage / "message" / path.stem, "*.json")[:most]:
        parts = [
            part for part in map(document, matching(storage / "part" / message.stem, "*.json")) if parse(part, Raw)
        ]
        messages.append(Raw(b'{"info":%s,"parts":[%s]}' % (document(message), b",".join(parts))))
    return Export(parse_document(path, Info), messages)


def templates(places: Layout) -> list[tuple[str, str]]:
    skills = [path for folder in places.skill_folders() for path in matching(folder, "*/SKILL.md")]
    listed = [each for path in places.settings_files() for each in table(document_of(path), "command").items()]
    return commands_of(places, *skills) + [(name, text_of(at(one, "template"))) for name, one in listed]


READER = Reader(recognises, survey, read, tables=database.TABLES, templates=templates, scripts=("plugin*/*",))
