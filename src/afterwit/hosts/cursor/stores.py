"""The database that Cursor's CLI keeps for each session: messages as JSON, and binary nodes that list them."""

import re
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path

from afterwit.hosts.cursor.messages import Conversation
from afterwit.hosts.documents import Document, document_of, is_file, table
from afterwit.hosts.parsing.decoding import seconds, text_of, value
from afterwit.hosts.parsing.inheritance import UNIQUE_CHARS
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.parsing.sqlite import connected
from afterwit.hosts.source import Source, file_source

PART = 2  # marks a source as one of these
TABLES = frozenset({"meta", "blobs"})
_MESSAGES = "SELECT id, CAST(data AS BLOB) FROM blobs WHERE substr(CAST(data AS BLOB), 1, 1) = x'7b' ORDER BY rowid"
_BLOB = "SELECT id, CAST(data AS BLOB) FROM blobs WHERE id = ?"
_LISTED = re.compile(rb"\x0a\x20(.{32})", re.DOTALL)  # in Protocol Buffers, field 1 with a hash in it
_WORKSPACE = re.compile(rb"Workspace Path: ((?:[^\\\"]|\\\\){1,1000})")
_UNIQUE_ID = re.compile(rb'"(?:requestId|toolCallId|id)": ?"([^"]{%d,200})"' % UNIQUE_CHARS)
_UNNAMED = "New Agent"
OPENING_MESSAGES = 12  # the system prompt and the context come first, and a call may take a few turns


def survey(path: Path) -> Iterator[Source]:
    source = file_source("cursor", path)
    with connected(path) as database:
        opening = _messages(database, meta := _meta(database), OPENING_MESSAGES)
        (latest,) = database.execute("SELECT max(rowid) FROM blobs").fetchone()
    source.stamp = f"{latest}:{text_of(meta.get('latestRootBlobId'))[:16]}"
    if not opening:
        return  # it was started, and nothing was asked
    source.id, source.part = text_of(meta.get("agentId")) or path.parent.name, PART
    source.started = seconds(meta.get("createdAt"))
    source.parent = text_of(table(meta, "subagentInfo").get("parentAgentId"))
    # The terminal UI names a chat, and keeps what is typed into it. `cursor-agent -p` does neither, and asks nothing.
    is_printed = meta.get("name") == _UNNAMED and meta.get("isRunEverything") is True
    source.headless = is_printed and "chats" in path.parts[-4:-3] and not is_file(path.with_name("prompt_history.json"))
    source.opening, named = str(zlib.crc32(_opening(opening))), _WORKSPACE.search(b"".join(opening))
    noted = text_of(document_of(path.with_name("meta.json")).get("cwd"))
    source.cwd = noted or (text_of(value(b'"%s"' % named[1])) if named else "")
    yield source


def _opening(messages: list[bytes]) -> bytes:
    """An id, or else all up to the end of a turn with a time or a call: the same words alone show no fork."""
    seen, turns = b"", b""
    for message in messages:
        is_prompt = b"<user_query>" in message and table(value(message)).get("role") == "user"
        if is_prompt and (b"<timestamp>" in turns or b'"tool-call"' in turns):
            break
        seen += message
        turns += message if is_prompt or turns else b""  # a fork may have another system prompt
    return unique[1] if (unique := _UNIQUE_ID.search(seen)) else turns or seen


def read(source: Source) -> Recorder:
    conversation = Conversation(Recorder.of(source))
    conversation.recorder.by_script = source.headless
    with connected(Path(source.path)) as database:
        messages = _messages(database, meta := _meta(database))
    for data in messages:
        if message := table(value(data)):
            conversation.take(message.get("role"), message.get("content"))
    conversation.recorder.use(text_of(meta.get("lastUsedModel")))
    return conversation.recorder


def _messages(database: sqlite3.Connection, meta: Document, limit: int = -1) -> list[bytes]:
    """In their order. What the latest node no longer lists was summarised or taken back, and happened all the same."""
    root = b"".join(data for _, data in database.execute(_BLOB, (text_of(meta.get("latestRootBlobId")),)))
    places = {listed.hex(): place for place, listed in enumerate(_LISTED.findall(root))}
    found = dict(database.execute(f"{_MESSAGES} LIMIT ?", (limit,)))
    for name in list(places)[:limit] if len(found) == limit else ():  # a copy may store them in any order
        found.update(database.execute(_BLOB, (name,)))
    return [found[name] for name in sorted(found, key=lambda name: places.get(name, -1))]


def _meta(database: sqlite3.Connection) -> Document:
    rows = database.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchall()
    text = rows[0][0] if rows else ""
    return table(value(text if text.startswith("{") else bytes.fromhex(text)))
