"""pi's sessions: one JSON Lines file each. Every branch of its tree happened, so all are read, in order."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct

from afterwit.hosts.parsing.checkpoints import Checkpoints, follow
from afterwit.hosts.parsing.decoding import NULL, PEEK_BYTES, Lines, seconds, text_of, value
from afterwit.hosts.parsing.prompts import commands_of
from afterwit.hosts.parsing.recorder import Count, Recorder
from afterwit.hosts.parsing.tools import describe, status_without_code
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import Source, file_source, without_messages
from afterwit.session import CallStatus, Tokens

_EXIT_CODE = re.compile(r"(?s:.*)(Command exited with code (-?\d{1,10}))")  # the last: an extension may add to it
_CANCELLED = ("Command aborted", "Operation aborted", "Skipped due to queued user message.")
_TYPES = "session message model_change thinking_level_change custom custom_message label session_info usage".split()
_OTHER_ROLES = "bashExecution custom hookMessage branchSummary compactionSummary".split()
_SENT, _UNATTENDED = "afterwit-sent", "afterwit-unattended"  # the entries that `extension.js` writes
_SESSION_FOLDER = re.compile(r"\d{4}-[\dTZ.-]{10,30}_([\w-]+)")  # named after a session, for those that it delegates to
START_SECONDS = 1  # a prompt that is there sooner came with the command line; `pi -p` was seen to take 0.2
_SCRIPTS = ("extensions/*", "extensions/*/*")
_SKILL = re.compile(r'<skill name="([^"]{1,200})"')


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    arguments: Raw = NULL


class Usage(Struct, gc=False, rename="camel"):
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0


class Body(Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[Block] | None = None
    model: str | None = None
    usage: Usage | None = None
    stop_reason: str | None = None
    tool_call_id: str = ""
    is_error: bool | None = None
    command: str | None = None
    duration_ms: float | None = None
    timestamp: str | float | None = None  # when it was written, which may be long before it was delivered


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None
    message: Body | None = None
    summary: str | None = None
    record_type: str | None = None
    custom_type: str | None = None
    data: Raw = NULL
    usage: Usage | None = None


def recognises(fields: Mapping[str, Any]) -> bool:
    kind = fields.get("type")
    return (kind == "session" and "cwd" in fields) or (kind == "message" and "message" in fields)


def survey(path: Path) -> Iterator[Source]:
    source = file_source("pi", path)
    source.id = source.id.rpartition("_")[2]
    source.parent = next((above[1] for name in path.parts[-2:-6:-1] if (above := _SESSION_FOLDER.fullmatch(name))), "")
    lines = Lines(path, Record, block=PEEK_BYTES)
    for record in lines:
        if record.record_type:
            return  # an extension's log of a subagent, whose own session has the same messages
        source.started = source.started or seconds(record.timestamp)
        source.headless |= record.custom_type == _UNATTENDED
        if record.type == "session":
            source.id, source.cwd = record.id or source.id, record.cwd or ""
            original = record.parent_session or record.branched_from or ""
            source.forked_from = original.removesuffix(".jsonl").rpartition("_")[2]
        elif record.message:
            source.opening = f"{record.id} {record.timestamp}"
            is_at_once = 0 < seconds(record.message.timestamp) - source.started < START_SECONDS
            source.headless |= is_at_once and not source.forked_from
            break
    else:
        source.problem = without_messages(lines.damaged)
    yield source


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    return follow(source, Parser(Recorder.of(source), source.started), Record, checkpoints).recorder


class Parser(Struct):
    recorder: Recorder
    started: float
    times_calls: bool = False  # this version says how long each call ran

    def feed(self, record: Record) -> None:
        recorder, body, time = self.recorder, record.message, seconds(record.timestamp)
        if used := body.usage if body else record.usage:
            tokens = Tokens(used.input or 0, used.output or 0, used.cache_read or 0, used.cache_write or 0)
            recorder.spend(record.id or "", tokens)
        if record.type in ("compaction", "branch_summary"):
            recorder.say("summary", record.summary or "", time)
        elif record.custom_type == _SENT:
            recorder.foretell(text_of(value(record.data)))
        elif record.custom_type == _UNATTENDED:
            recorder.by_script = True
        elif record.type not in _TYPES:
            recorder.pass_over(record.type)
        if record.type != "message" or body is None:
            return
        blocks = [Block("text", body.content)] if isinstance(body.content, str) else body.content or []
        text = "\n".join(block.text for block in blocks if block.type == "text" and block.text)
        if body.role == "user":
            self._prompt(text, time, seconds(body.timestamp))
            recorder.by_script = None
        elif body.role == "assistant":
            recorder.use(body.model)
            recorder.say("assistant", text, time)
            for block in blocks:
                if block.type == "toolCall":
                    call = describe(block.id, block.name, value(block.arguments))
                    recorder.call_anew(call, time, len(block.arguments))
                elif block.type not in ("text", "thinking", "image"):
                    recorder.pass_over(block.type)
            if body.stop_reason == "aborted":
                recorder.say("interruption", "", time)
        elif body.role == "toolResult":
            self._result(body, text, time)
        elif body.role != "system":
            recorder.say("machine", body.command or text, time)
            if body.role not in _OTHER_ROLES:
                recorder.pass_over(body.role)
        if body.role in ("user", "assistant", "toolResult"):
            recorder.cue(time)

    def _prompt(self, text: str, time: float, written: float) -> None:
        session = self.recorder.session
        if session.forked_from and not session.events and time > self.started:
            self.recorder.open_task(text, text, time)  # no fork, but a handoff or a task from the session that it names
        elif skill := _SKILL.match(text):
            instructions, _, arguments = text.rpartition("</skill>")
            self.recorder.say("command", f"/{skill[1]} {arguments.strip()}", time)
            self.recorder.say("machine", instructions, time)
        else:
            is_sent = self.recorder.is_on_cue(written) or self.recorder.is_foretold(text)
            session.headless &= is_sent or self.recorder.is_scripted(time)  # or a person went on with it
            self.recorder.prompt(text, time, is_sent)

    def _result(self, body: Body, text: str, time: float) -> None:
        if not (call := self.recorder.find(body.tool_call_id)):
            return
        status: CallStatus = "failed" if body.is_error else "ok"
        code = _EXIT_CODE.match(text) if body.is_error and call.kind == "shell" else None
        self.times_calls |= body.duration_ms is not None
        if code:
            text = text[: code.start(1)].rstrip()
        elif body.is_error and any(line.endswith(_CANCELLED) for line in text.rstrip().rsplit("\n", 3)):
            status = "cancelled"
        elif body.is_error and body.duration_ms is None:
            never_ran = self.times_calls and not text.startswith(("Validation failed", "Tool "))
            status = "denied" if never_ran else status_without_code(call, text)
        self.recorder.finish(call, text, status, time, int(code[2]) if code else None)


READER = Reader(recognises, survey, read, templates=commands_of, scripts=_SCRIPTS, is_self_contained=True)
