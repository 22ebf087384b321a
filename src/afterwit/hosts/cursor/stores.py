"""The database that Cursor's CLI keeps for each session: messages as JSON, and binary nodes that list them."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from afterwit.hosts.cursor.messages import Conversation
from afterwit.hosts.documents import Document, document_of, is_file, table
from afterwit.hosts.parsing.decoding import seconds, text_of, value
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.parsing.sqlite import connected
from afterwit.hosts.source import Source, file_source

PART = 2  # marks a source as one of these
TABLES = frozenset({"meta", "blobs"})
_MESSAGES = "SELECT id, CAST(data AS BLOB) FROM blobs WHERE substr(CAST(data AS BLOB), 1, 1) = x'7b' ORDER BY rowid"
_LISTED = re.compile(rb"\x0a\x20(.{32})", re.DOTALL)  # in Protocol Buffers, field 1 with a hash in it
_WORKSPACE = re.compile(rb"Workspace Path: ((?:[^\\\"]|\\\\){1,1000})")
_UNNAMED = "New Agent"
OPENING_MESSAGES = 3  # the system prompt and the context come first


def survey(path: Path) -> Iterator[Source]:
    source = file_source("cursor", path)
    with connected(path) as database:
        meta, opening = _meta(database), database.execute(f"{_MESSAGES} LIMIT {OPENING_MESSAGES}").fetchall()
        source.stamp = str(database.execute("SELECT max(rowid) FROM blobs").fetchone()[0])
    if not opening:
        return  # it was started, and nothing was asked
    source.id, source.part = text_of(meta.get("agentId")) or path.parent.name, PART
    source.started = seconds(meta.get("createdAt"))
    source.parent = text_of(table(meta, "subagentInfo").get("parentAgentId"))
    # The terminal UI names a chat, and keeps what is typed into it. `cursor-agent -p` does neither, and asks nothing.
    is_printed = meta.get("name") == _UNNAMED and meta.get("isRunEverything") is True
    source.headless = is_printed and "chats" in path.parts[-4:-3] and not is_file(path.with_name("prompt_history.json"))
    named = _WORKSPACE.search(b"".join(data for _, data in opening))
    noted = text_of(document_of(path.with_name("meta.json")).get("cwd"))
    source.cwd = noted or (text_of(value(b'"%s"' % named[1])) if named else "")
    yield source


def read(source: Source) -> Recorder:
    conversation = Conversation(Recorder.of(source))
    conversation.recorder.by_script = source.headless
    with connected(Path(source.path)) as database:
        meta, messages = _meta(database), database.execute(_MESSAGES).fetchall()
        query = "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?"
        root = b"".join(data for (data,) in database.execute(query, (text_of(meta.get("latestRootBlobId")),)))
    places = {listed.hex(): place for place, listed in enumerate(_LISTED.findall(root))}
    # What the latest node no longer lists was summarised or taken back, and happened all the same.
    for _, data in sorted(messages, key=lambda message: places.get(message[0], -1)):
        if message := table(value(data)):
            conversation.take(message.get("role"), message.get("content"))
    conversation.recorder.use(text_of(meta.get("lastUsedModel")))
    return conversation.recorder


def _meta(database: sqlite3.Connection) -> Document:
    rows = database.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchall()
    text = rows[0][0] if rows else ""
    return table(value(text if text.startswith("{") else bytes.fromhex(text)))
