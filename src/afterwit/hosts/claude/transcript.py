"""Claude Code's transcripts: one JSON Lines file a session, and one for each subagent."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from afterwit.hosts.claude.records import OTHER_RECORDS, Body, Record
from afterwit.hosts.claude.thread import SCHEDULED, Thread, is_from_host
from afterwit.hosts.documents import at
from afterwit.hosts.parsing.checkpoints import Checkpoints, follow
from afterwit.hosts.parsing.decoding import PEEK_BYTES, Lines, document, parse, seconds, text_of, value
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import Source, file_source, without_messages
from afterwit.session import Session

_LONE_TYPES = ("summary", "file-history-snapshot")  # the records that name no session
_UUID = re.compile(r"[^-]{8}(?:-[^-]{4}){3}-[^-]{12}")
_CONTINUED = re.compile(rb'"continuedInSessionId": ?"([\w-]{1,100})"')  # ends one that was sent to the background
_BY_SCRIPT = ("sdk-cli", "mcp", "claude-code-github-action")  # entry points; the first is `claude -p`
_UNATTENDED = ("sdk", *_BY_SCRIPT)  # apps are built on the SDK too


def recognises(fields: Mapping[str, Any]) -> bool:
    kind = fields.get("type")
    is_message = kind in ("user", "assistant") and "message" in fields
    return is_message or kind in _LONE_TYPES or (kind is not None and "sessionId" in fields)


def survey(path: Path) -> Iterator[Source]:
    source = file_source("claude", path)
    lines = Lines(path, Record, block=PEEK_BYTES)
    for record in lines:
        source.follows = record.logical_parent_uuid or source.follows
        if record.type in ("user", "assistant") and isinstance(record.message, Body):
            source.started, source.cwd = seconds(record.timestamp), record.cwd or ""
            source.opening = text_of(at(record.forked_from, "messageUuid")) or record.uuid or ""
            source.is_excerpt = bool(record.is_compact_summary)
            source.headless = _is_unattended(record, record.message)
            if source.id.startswith("agent-") or (record.is_sidechain and record.agent_id):
                folders = [folder.parent.name for folder in path.parents if folder.name == "subagents"]
                source.parent = record.session_id or (folders[0] if folders else "unknown")
            elif record.session_id and not _UUID.fullmatch(source.id):
                source.id = record.session_id
            elif (original := text_of(at(record.forked_from, "sessionId")) or record.session_id) != source.id:
                source.forked_from = original or ""
            break
    else:
        source.problem = without_messages(lines.damaged)
    with path.open("rb") as file:
        file.seek(max(0, source.size - PEEK_BYTES))
        if sequel := _CONTINUED.search(file.read(PEEK_BYTES)):
            source.continued_in = str(path.with_name(f"{sequel[1].decode()}.jsonl"))
    yield source


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    parser = follow(source, Parser(Thread(Recorder.of(source))), Record, checkpoints)
    recorder = parser.main.recorder
    if source.parent and (meta := Path(source.path).with_suffix(".meta.json")).is_file():
        recorder.session.agent = text_of((parse(document(meta), dict) or {}).get("agentType"))
    in_files = {subagent.id for subagent in source.subagents}
    recorder.session.subagents = [
        thread.recorder.close() for name, thread in parser.inline.items() if name not in in_files
    ]
    return recorder


class Parser(Struct):
    main: Thread
    inline: dict[str, Thread] = {}

    @property
    def recorder(self) -> Recorder:
        return self.main.recorder

    def feed(self, record: Record) -> None:
        kind = record.type
        if kind == "assistant" or kind == "user":
            session = self.main.recorder.session
            if not isinstance(record.message, Body):
                session.damaged += 1
            elif record.is_sidechain and not session.parent:
                self._subagent(record.agent_id, record.cwd).take(record, record.message)
            else:
                if kind == "user" and record.entrypoint:
                    session.headless &= not record.is_typed  # a person took it over
                    self.main.recorder.by_script = not record.is_typed if record.entrypoint in _BY_SCRIPT else None
                self.main.take(record, record.message)
        elif kind == "progress":
            inner = record.data and record.data.agent_id and record.data.message
            if record.data and isinstance(inner, Record) and isinstance(inner.message, Body):
                self._subagent(record.data.agent_id, record.cwd).take(inner, inner.message)
        elif kind == "attachment":
            added = record.attachment
            if added and added.type == "queued_command":
                self.main.prompt(text_of(value(added.prompt)), seconds(record.timestamp), is_from_host(added))
        elif kind == "queue-operation":
            self.main.queue(record.operation, text_of(value(record.content)), seconds(record.timestamp))
        elif kind not in OTHER_RECORDS:
            self.recorder.pass_over(kind)

    def _subagent(self, agent_id: str | None, cwd: str | None) -> Thread:
        name = f"agent-{agent_id or 'inline'}"
        if name not in self.inline:
            parent = self.main.recorder.session
            self.inline[name] = Thread(Recorder(Session(name, "claude", cwd or parent.cwd, parent=parent.id)))
        return self.inline[name]


def _is_unattended(first: Record, body: Body) -> bool:
    """The apps and editors use the SDK too, but say that a person typed the prompt."""
    text = body.content if isinstance(body.content, str) else "".join(block.text or "" for block in body.content or ())
    is_teammate = first.team_name and first.agent_name not in (None, "team-lead")
    if first.turn_origin == "scheduled" or SCHEDULED.match(text) or is_teammate:
        return True
    return (first.entrypoint or "").startswith(_UNATTENDED) and not first.is_typed


READER = Reader(recognises, survey, read, is_self_contained=True)
