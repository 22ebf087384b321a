"""The chats in the editor's database. It keeps logins in another table of that file, which is never read."""

import sqlite3
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from afterwit.hosts.cursor.messages import described, finish, record_prompt
from afterwit.hosts.documents import Document, at, strings, table
from afterwit.hosts.parsing.decoding import parse, seconds, text_of, value
from afterwit.hosts.parsing.editors import path_of
from afterwit.hosts.parsing.inheritance import UNIQUE_CHARS
from afterwit.hosts.parsing.recorder import Recorder, count
from afterwit.hosts.parsing.sqlite import connected
from afterwit.hosts.source import Source
from afterwit.session import Message, Session, Tokens

PART, RIVAL = 1, 3  # mark a source as one of these; the second, as one of several models that were given one prompt
TABLES = frozenset({"cursorDiskKV"})
_USER, _ASSISTANT = 1, 2
_CHATS = "SELECT key, CAST(value AS BLOB) FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'"
_ROWS = "SELECT count(*), max(rowid) FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'"  # from the index
OPENING_BUBBLES = 10  # searched for a call
LIVE_BUBBLES = 3  # the last of a chat, which may still be filled in
BUBBLE_BYTES = 10_000  # a guess, for sharing out the work


class Header(Struct, gc=False, rename="camel"):
    bubble_id: str = ""


class Composer(Struct, gc=False, rename="camel"):
    """A chat. Its messages are rows of their own, or in early versions inside it."""

    created_at: Any = None
    full_conversation_headers_only: list[Header] = []
    conversation: list[Raw] = []
    workspace_identifier: Any = None
    subagent_info: Any = None
    subagent_composer_ids: list[str] | None = None
    sub_composer_ids: list[str] | None = None  # the same prompt, given to several models
    is_best_of_n_subcomposer: Any = None
    model_config: Any = None


def survey(path: Path) -> Iterator[Source]:
    found, parents, all_rivals = [], dict[str, str](), set[str]()
    with connected(path) as database:
        for key, data in database.execute(_CHATS):
            name, composer = key.partition(":")[2], parse(data or b"{}", Composer) or Composer()
            length = len(composer.full_conversation_headers_only) or len(composer.conversation)
            rivals = composer.sub_composer_ids or []
            head = rivals[0] if rivals and not length else name  # one of them must keep the person's prompt
            for child in (*rivals, *(composer.subagent_composer_ids or ())):
                parents[child] = head if child != head else ""
            all_rivals.update([*rivals, name] if composer.is_best_of_n_subcomposer else rivals)
            if not length:
                continue  # it was opened, and never used
            first = next(_bubbles(database, name, composer))
            folders = [at(composer.workspace_identifier, "uri"), *strings(first, "workspaceUris")]
            folders.append(first.get("workspaceProjectDir"))
            parent = text_of(at(composer.subagent_info, "parentComposerId"))
            source = Source(
                "cursor",
                name,
                str(path),
                stamp=_stamp(database, name, composer, data),
                size=length * BUBBLE_BYTES,
                part=PART,
                started=seconds(composer.created_at),
                cwd=next(filter(None, map(path_of, folders)), ""),
                parent=parent or (f"parent-of-{name}" if name.startswith("task-") else ""),
                opening=_opening(first, _bubbles(database, name, composer)),
            )
            found.append(source)
    for source in found:
        source.parent = parents.get(source.id, source.parent)
        source.part = RIVAL if source.id in all_rivals and not source.id.startswith("task-") else PART
        yield source


def _stamp(database: sqlite3.Connection, name: str, composer: Composer, data: bytes) -> str:
    """A chat lists its messages before their rows are there. A row that is written again gets a new number."""
    rows, latest = database.execute(_ROWS, (f"bubbleId:{name}",)).fetchone()
    last = composer.full_conversation_headers_only[-LIVE_BUBBLES:]
    data += b"".join(_stored(database, f"bubbleId:{name}:{each.bubble_id}") for each in last)
    return f"{rows}:{latest}:{zlib.crc32(data)}"


def _opening(first: Document, bubbles: Iterator[Document]) -> str:
    """A duplicate may give its messages new ids. It keeps their times, if they have any, and the ids of its calls."""
    if time := _time(first):
        return f"{time} {zlib.crc32(ascii(first.get('text')).encode())}"
    calls = (text_of(at(bubble, "toolFormerData", "toolCallId")) for bubble in islice(bubbles, OPENING_BUBBLES))
    return next((call for call in calls if len(call) >= UNIQUE_CHARS), text_of(first.get("bubbleId")))


def _time(bubble: Document) -> float:
    return seconds(bubble.get("createdAt") or bubble.get("timestamp"))


def read(source: Source) -> Recorder:
    recorder = Recorder.of(source)
    with connected(Path(source.path)) as database:
        composer = parse(_stored(database, f"composerData:{source.id}"), Composer) or Composer()
        recorder.use(text_of(at(composer.model_config, "modelName")))
        for bubble in _bubbles(database, source.id, composer):
            _record(recorder, bubble)
    for rival in source.subagents:
        if rival.part == RIVAL:
            _add_prompts(recorder.session, read(replace(rival, parent="", subagents=[])).session)
    return recorder


def _add_prompts(session: Session, rival: Session) -> None:
    """The other models count as subagents, but the person may go on to type to any of them."""
    said = {event.text for event in session.events if isinstance(event, Message)}
    typed = [event for event in rival.events if isinstance(event, Message) and event.role == "user"]
    for prompt in (prompt for prompt in typed[1:] if prompt.text not in said):
        later = (place for place, event in enumerate(session.events) if 0 < prompt.time < event.time)
        session.events.insert(next(later, len(session.events)), prompt)


def _bubbles(database: sqlite3.Connection, name: str, composer: Composer) -> Iterator[Document]:
    rows = (_stored(database, f"bubbleId:{name}:{each.bubble_id}") for each in composer.full_conversation_headers_only)
    return (table(value(data)) for data in composer.conversation or rows)


def _stored(database: sqlite3.Connection, key: str) -> bytes:
    row = database.execute("SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
    return (row and row[0]) or b"{}"


def _record(recorder: Recorder, bubble: Document) -> None:
    time, text = _time(bubble), text_of(bubble.get("text"))
    recorder.records += 1
    if bubble.get("type") == _ASSISTANT:
        recorder.say("assistant", text, time)
        if (tool := table(bubble, "toolFormerData")).get("name"):
            _call(recorder, tool, time)
        elif field := next((name for name in bubble if table(bubble, name).get("toolCallId")), ""):
            recorder.pass_over(field)
    elif bubble.get("type") == _USER and bubble.get("isSimulatedMsg"):
        recorder.say("machine", text, time)
    elif bubble.get("type") == _USER:
        record_prompt(recorder, text, time)
    elif bubble:
        recorder.pass_over(bubble.get("type"))
    counts = [count(bubble, "tokenCount", kind) for kind in ("inputTokens", "outputTokens")]
    if any(counts):
        recorder.spend(f"{time}/{len(recorder.usage)}", Tokens(*counts))


def _call(recorder: Recorder, tool: Document, time: float) -> None:
    arguments = _fields(tool.get("params")) | _fields(tool.get("rawArgs"))
    call = recorder.call(described(text_of(tool.get("toolCallId")), text_of(tool["name"]), arguments), time)
    if not call:
        return
    result, error = _fields(tool.get("result")), _fields(tool.get("error"))
    output = text_of(result.get("output", result.get("contents", "") if call.kind in ("read", "shell") else None))
    output = output or ("" if call.kind == "shell" and result else text_of(tool.get("result")))
    code = result.get("exitCodeV2", result.get("exitCode"))
    if result.get("rejected") or tool.get("userDecision") == "rejected":
        recorder.finish(call, output, "rejected", time)
    elif tool.get("status") == "cancelled":
        recorder.finish(call, output, "cancelled", time)
    elif isinstance(code, int):
        recorder.finish(call, output, "unknown", time, code)
    elif tool.get("status") in ("completed", "error"):
        said = error.get("modelVisibleErrorMessage") or error.get("clientVisibleErrorMessage") or tool.get("error")
        is_error = "error" in (tool.get("status"), at(tool, "additionalData", "status"))
        finish(recorder, call, text_of(said) or output, is_error, time)
    elif tool.get("status") != "loading":
        recorder.pass_over(tool.get("status"))


def _fields(stored: object) -> Document:
    """A field of a call as a table. Most are stored as JSON inside a text."""
    return table(value(stored) if isinstance(stored, str) else stored)
