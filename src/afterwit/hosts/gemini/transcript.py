"""Gemini CLI's chats: a JSON document in early versions, then a log of changes in JSON Lines."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct

from afterwit.errors import AfterwitError
from afterwit.files import read_text
from afterwit.hosts.documents import at, document_of, is_file, is_folder, table
from afterwit.hosts.parsing.checkpoints import Checkpoints, follow
from afterwit.hosts.parsing.decoding import (
    NULL,
    PEEK_BYTES,
    Lines,
    document,
    parse,
    parse_document,
    seconds,
    text_of,
    value,
)
from afterwit.hosts.parsing.prompts import HOOK_SECONDS, commands_of, split_prompt
from afterwit.hosts.parsing.recorder import KNOWN_BY_CHARS, Count, Recorder
from afterwit.hosts.parsing.tools import describe, folders_named_in
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import UNKNOWN_FORMAT, Source, TranscriptError, file_source, without_messages
from afterwit.session import Call, CallStatus, Message, Tokens

_STATUSES: dict[str, CallStatus] = {"success": "ok", "error": "failed", "cancelled": "cancelled"}
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
_TRAILER = re.compile(r"(?:Error: \(none\)$|(?:Exit Code|Signal|Background PIDs|Process Group PGID): )")
_REJECTED = re.compile(r"User (?:denied|did not allow)", re.IGNORECASE)
_DENIED = re.compile(
    r"denied by policy|requires user confirmation|blocked by (?:a )?(?:hook|policy)|^\w+ execution (?:block|stop)",
    re.IGNORECASE,
)
_MACHINE = (
    "This is the Gemini CLI. We are setting up",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:",
    "Background execution update:",
    "System: Please continue",
    "System: Potential loop",
)
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_STEERING = re.compile(r"User steering update:\n<user_input>(.*)</user_input>", re.DOTALL)
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback:(.*)\n\nThe plan is stored", re.DOTALL)
OPENING_RECORDS = 10
MAX_MESSAGES = 50  # whose paths are tried against the hash of a session's folder
_TYPES = ("user", "gemini", "info", "warning", "error")
_BACKGROUND = ("Command moved to background", "Command is running in background")
_ATTACHED = "--- Content from referenced files ---"


class ToolCall(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Raw = NULL
    status: str = ""
    timestamp: str | None = None
    result: Raw = NULL


class Usage(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class Changes(Struct, gc=False):
    sessionId: str | None = None  # set when it is resumed
    messages: list[Raw] = []


class Record(Struct, gc=False, rename=lambda name: "$set" if name == "changes" else None):
    """The header, a message or a change. A whole document is a header with its messages in it."""

    sessionId: str | None = None
    projectHash: str | None = None
    startTime: str | None = None
    kind: str | None = None
    directories: list[str] | None = None
    messages: list[Raw] = []
    changes: Changes | None = None
    id: str | None = None
    type: str | None = None
    timestamp: str | None = None
    content: Raw = NULL
    displayContent: Raw = NULL
    toolCalls: list[ToolCall] | None = None
    tokens: Usage | None = None
    model: str | None = None


def recognises(fields: Mapping[str, Any]) -> bool:
    is_header = "sessionId" in fields and ("projectHash" in fields or "startTime" in fields)
    return is_header or fields.get("type") == "gemini"


def survey(path: Path) -> Iterator[Source]:
    source = file_source("gemini", path)
    header, source.part = _header(path)
    if header is None:
        source.problem = without_messages(0)
    else:
        source.id, source.started = header.sessionId or source.id, seconds(header.startTime or header.timestamp)
        source.cwd, (source.opening, prompt) = _folder(path, header), _opening(path, header)
        source.headless = bool(prompt) and _is_unlogged(source.path, prompt)
        if header.kind == "subagent" or path.parent.parent.name == "chats":
            source.parent = path.parent.name
    yield source


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    parser = Parser(Recorder.of(source), source.path)
    if source.part:
        parser.feed(parse_document(source.path, Record))
        return parser.recorder
    return follow(source, parser, Record, checkpoints).recorder


class Parser(Struct):
    recorder: Recorder
    path: str
    prompt: str = ""  # the start of the latest
    is_running: bool = False  # the agent has answered since the program started

    def feed(self, record: Record) -> None:
        self.is_running &= not (record.changes and record.changes.sessionId and self.recorder.session.headless)
        self._message(record)
        for raw in record.changes.messages if record.changes else record.messages:
            self.recorder.records += 1
            if message := parse(raw, Record):
                self._message(message)
            else:
                self.recorder.session.damaged += 1

    def _message(self, record: Record) -> None:
        if not record.type:
            return
        recorder, time = self.recorder, seconds(record.timestamp)
        if record.type not in _TYPES:
            recorder.pass_over(record.type)
        text = _shown(record)
        if text and recorder.is_new(record.id):
            if record.type != "user":
                self._say(record.type, text, time)
            elif sent := self._sent_by_hook(record):
                recorder.say("machine", sent, time)
            else:
                self._prompt(text.partition(_ATTACHED)[0], time)
        self.is_running |= record.type == "gemini"
        recorder.use(record.model)
        if used := record.tokens:
            cached = used.cached or 0
            fresh = max(0, (used.input or 0) - cached) + (used.tool or 0)
            recorder.spend(record.id or "", Tokens(fresh, used.output or 0, cached, reasoning=used.thoughts or 0))
        for tool in record.toolCalls or ():
            call = recorder.find(tool.id)
            call = call or recorder.call(describe(tool.id, tool.name, value(tool.args)), time, len(tool.args))
            if call and tool.status in _STATUSES and call.status == "unknown":
                self._finish(call, tool, seconds(tool.timestamp) or time)

    def _sent_by_hook(self, record: Record) -> str:
        """A hook's message is displayed as the request that it answers: the last prompt, or a tool's result."""
        shown, sent = value(record.displayContent), text_of(value(record.content))
        typed = text_of(shown)[:KNOWN_BY_CHARS]
        is_result = isinstance(shown, list) and any(table(part, "functionResponse") for part in shown)
        if is_result or (typed == self.prompt and typed not in sent and not typed.startswith("/")):
            return sent
        self.prompt = typed or sent[:KNOWN_BY_CHARS]
        return ""

    def _prompt(self, text: str, time: float) -> None:
        session = self.recorder.session
        if steering := _STEERING.match(text):
            self.recorder.prompt(steering[1], time)
            return
        # In `gemini -p`, a hook's message after a tool call has no mark. But nobody can type while that runs.
        is_sent = self.is_running and time - session.ended < HOOK_SECONDS
        if session.headless and not _is_hosts(text):  # a person may be typing, if only in an editor
            session.headless = (is_sent or not self.is_running) and _is_unlogged(self.path, text)
        self.recorder.by_script, is_sent = session.headless, is_sent and session.headless
        said = (event.text for event in session.events if isinstance(event, Message) and event.role == "user")
        is_retold = self.recorder.is_on_cue(time) and any(map(text.lstrip().startswith, said))
        self.recorder.prompt_or_command(text, time, is_sent or is_retold or text.startswith(_MACHINE))

    def _say(self, kind: str, text: str, time: float) -> None:
        if text == _AFTER_SUMMARY:  # the messages that a compaction keeps are now written again
            for summary in self.recorder.session.events[-1:]:
                if isinstance(summary, Message):
                    summary.role = "summary"
            self.recorder.cue(time)
        elif kind == "gemini":
            self.recorder.say("assistant", text, time)
        elif text.startswith("Request cancelled"):
            self.recorder.say("interruption", "", time)
        else:
            self.recorder.say("machine", text, time)

    def _finish(self, call: Call, tool: ToolCall, time: float) -> None:
        output, is_error = _response(value(tool.result))
        output = output.partition("\n\n<hook_context>")[0]
        status, exit_code = _STATUSES[tool.status], None
        if status != "ok" and _REJECTED.search(output, 0, 300):
            status = "rejected"
        elif status != "ok" and _DENIED.search(output, 0, 300):
            status = "denied"
        elif is_error and status == "ok":
            status = "failed"
        if call.kind == "shell":
            output, exit_code = _shell_output(output)
            if output.startswith(_BACKGROUND):
                output, status = "", "unknown"
        self.recorder.finish(call, output, status, time, exit_code)
        if call.asks:
            self.recorder.hear(call, at(value(output), "answers"))
        elif call.tool == "exit_plan_mode" and (feedback := _PLAN_FEEDBACK.match(output)):
            call.status = "rejected"
            self.recorder.hear(call, feedback[1])


def _header(path: Path) -> tuple[Record | None, int]:
    """The first record, and 1 if that is the whole document."""
    lines = Lines(path, Record, block=PEEK_BYTES)
    if ".jsonl" not in path.suffixes:
        with suppress(TranscriptError):
            if (whole := parse_document(path, Record)).sessionId:
                return whole, 1
    records = 0
    for record in lines:
        if record.sessionId or (record.type in ("user", "gemini") and ".jsonl" in path.suffixes):
            return record, 0
        records += 1
    if records or lines.damaged:
        whole = parse_document(path, Record)
        if not whole.sessionId:
            raise TranscriptError(UNKNOWN_FORMAT)
        return whole, 1
    return None, 0


def _is_unlogged(transcript: str, prompt: str) -> bool:
    """The terminal UI logs all that is typed into it, and `gemini -p` nothing. Of a copied transcript none can tell."""
    log = Path(transcript).parent.parent / "logs.json"
    if is_file(log):
        return _start_of(prompt) not in _logged(log, log.stat().st_mtime_ns)
    return is_folder(log.with_suffix(""))


@lru_cache(maxsize=8)
def _logged(log: Path, _written: int) -> set[str]:
    return {_start_of(text_of(at(entry, "message"))) for entry in parse(document(log), list[object]) or ()}


def _start_of(prompt: str) -> str:
    return split_prompt(prompt.partition(_ATTACHED)[0])[1].strip()[:KNOWN_BY_CHARS]


def _opening(path: Path, header: Record) -> tuple[str, str]:
    """The id and the text of the first prompt."""
    records = [header] if header.messages else islice(Lines(path, Record, block=PEEK_BYTES), OPENING_RECORDS)
    for record in records:
        inner = (record.changes.messages if record.changes else record.messages)[:OPENING_RECORDS]
        for message in (record, *(parse(raw, Record) for raw in inner)):
            if message and message.type == "user" and not _is_hosts(text := _shown(message)):
                return f"{message.id} {message.timestamp}", text
    return "", ""


def _is_hosts(text: str) -> bool:
    return text.startswith(_MACHINE) or not _start_of(text)


def _shown(message: Record) -> str:
    return text_of(value(message.displayContent)) or text_of(value(message.content))


def _folder(path: Path, header: Record) -> str:
    for project in (folder.parent for folder in path.parents[:3] if folder.name == "chats"):
        with suppress(AfterwitError):
            return read_text(project / ".project_root").strip()
        for cwd, name in table(document_of(project.parent.parent / "projects.json"), "projects").items():
            if name == project.name:
                return cwd
    if header.directories:
        return header.directories[0]
    return _unhashed(header) or (f"sha256:{header.projectHash}" if header.projectHash else "")


def _unhashed(header: Record) -> str:
    """Early versions recorded only a hash of the folder, but their calls name files inside it."""
    from hashlib import sha256

    named = folders_named_in(b"".join(header.messages[:MAX_MESSAGES]).decode(errors="replace"))
    return next((folder for folder in named if sha256(folder.encode()).hexdigest() == header.projectHash), "")


def _response(result: Any) -> tuple[str, bool]:
    for part in result if isinstance(result, list) else [result]:
        match part:
            case {"functionResponse": {"response": {"error": str(error)}}}:
                return error, True
            case {"functionResponse": {"response": {"output": str(output)}}}:
                return output, False
    return text_of(result), False


def _shell_output(text: str) -> tuple[str, int | None]:
    text = text.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    lines, exit_code = text.rsplit("\n", 6), None
    while lines and _TRAILER.match(lines[-1]):
        if code := _EXIT_CODE.match(lines.pop()):
            exit_code = int(code[1])
    output = "\n".join(lines)
    if output.startswith("Command: "):
        output = output.partition("\nOutput: ")[2] or output
    output = output.removeprefix("Output: ")
    return "" if output == "(empty)" else output, exit_code


READER = Reader(recognises, survey, read, templates=commands_of, scripts=("settings.json", "hooks/*"))
