"""Copilot CLI's log of events, which a session shares with its subagents."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.structs import astuple

from afterwit.hosts.copilot.dialect import AWAY, DIALECT
from afterwit.hosts.documents import at, file_text, table
from afterwit.hosts.parsing.checkpoints import Checkpoints, follow
from afterwit.hosts.parsing.decoding import NULL, PEEK_BYTES, Lines, parse, seconds, text_of, value
from afterwit.hosts.parsing.editors import workspace_of
from afterwit.hosts.parsing.recorder import TEXT_CHARS, Count, Recorder, abridged, count
from afterwit.hosts.parsing.tools import describe, tokens_in
from afterwit.hosts.source import Source, file_source, without_messages
from afterwit.redact import redact
from afterwit.session import Call, CallStatus, Message, Session, Tokens

HEADER_RECORDS = 60  # the first prompt and the system prompt come after the hooks of the start
_NO_PERSON = b"You are running in non-interactive mode"  # only its system prompt tells
# Most events are about the program itself, and every release adds some. A conversation's are named in `feed`.
_OTHER_EVENTS = tuple(
    "session. hook. permission. subagent. skill. mcp. system. external_tool. human_response. tool_search. "
    "assistant.turn_ assistant.reasoning assistant.fusion_ tool.user_requested".split()
)
_FROM_HOOKS = re.compile(r'\n\nTool "[^"\n]{1,200}" \w+\. Additional guidance from')
_ENDED = re.compile(
    r"<(?:shellId: (\S{1,100}) completed|(?:command with id: (\S+) )?exited) with exit code (-?\d{1,10})>$"
)
_RUNNING = re.compile(r"<command (?:started in (?:detached )?background )?with shellId: ([^\s>]{1,100})[^\n]*>$")
_ANSWER = re.compile(rf"User responded:(?!\s*{AWAY})\s*([a-z][\w-]*=)?(.*)", re.DOTALL)
_FIELD = re.compile(r", [a-z][\w-]*=")  # of a form
_PLAN_FEEDBACK = re.compile(r"Plan not approved\. User feedback:(.*)\n\nPlease update the plan", re.DOTALL)
_REFUSALS: dict[object, CallStatus] = {"denied": "denied", "rejected": "rejected", "aborted": "cancelled"}
_PLACE_CHARS = 400  # from the end of an output, for the line that says how the command stands


class Request(Struct, gc=False, rename="camel"):
    tool_call_id: str = ""
    name: str = ""
    arguments: Raw = NULL
    mcp_server_name: str | None = None
    mcp_tool_name: str | None = None


class Result(Struct, gc=False):
    content: Raw = NULL
    kind: str = ""
    feedback: str | None = None


class Data(Request, gc=False, rename="camel"):
    session_id: str | None = None
    start_time: str | None = None
    context: Any = None
    content: Raw = NULL
    transformed_content: Raw = NULL
    source: Any = None
    detached_from_spawning_parent_session_id: str | None = None
    hook_type: Any = None
    output: Raw = NULL
    is_autopilot_continuation: bool | None = None
    model: Any = None
    new_model: str | None = None
    output_tokens: Count = 0
    tool_requests: list[Request] | None = None
    tool_name: str = ""
    parent_tool_call_id: str | None = None
    success: bool | None = None
    result: Raw = NULL
    error: Any = None
    shell_execution: Any = None
    decision_source: str | None = None
    agent_name: str | None = None
    summary_content: str | None = None
    usage: Any = None
    model_metrics: dict[str, Any] | None = None


class Event(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: str | float | None = None
    agent_id: str | None = None
    data: Data = field(default_factory=Data)


def survey(path: Path) -> Iterator[Source]:
    source = file_source("copilot", path)
    source.id = path.parent.name if source.id == "events" else source.id
    lines, number = Lines(path, Event, block=PEEK_BYTES), 0
    for number, event in enumerate(islice(lines, HEADER_RECORDS), 1):  # noqa: B007
        data = event.data
        if event.type == "session.start":
            source.started = seconds(data.start_time or event.timestamp)
            source.id = source.id if path.parent.parent.name == "session-state" else data.session_id or source.id
            source.cwd = text_of(at(data.context, "cwd"))
            source.parent = data.detached_from_spawning_parent_session_id or ""
            if repository := text_of(at(data.context, "repository")):
                source.remote = f"https://{at(data.context, 'repositoryHost') or 'github.com'}/{repository}"
        elif event.type == "system.message":
            source.headless = _has_no_person(data)
        elif event.type in ("user.message", "assistant.message"):
            source.opening = source.opening or event.id or event.type + source.id
            source.started = source.started or seconds(event.timestamp)
            if event.type == "assistant.message":
                break
    if not source.opening and number < HEADER_RECORDS:
        source.problem = without_messages(lines.damaged)
    # The copy that VS Code writes for hooks has no results.
    source.is_outline = path.parent.name == "transcripts"
    source.cwd = source.cwd or (workspace_of(path.parent.parent.parent) if source.is_outline else _noted_folder(path))
    yield source


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    recorder = Recorder.of(source)
    recorder.by_script = source.headless
    parser = follow(source, Parser(recorder, cwd=source.cwd), Event, checkpoints)
    parser.recorder.session.subagents = [subagent.close() for subagent in parser.subagents.values()]
    return parser.recorder


class Parser(Struct):
    recorder: Recorder
    cwd: str = ""
    subagents: dict[str, Recorder] = {}
    running: dict[str, str] = {}  # a shell, and the call that left a command running in it
    is_resumed: bool = False  # and no model has answered since
    is_metered: bool = False  # it writes down each request's tokens
    written: int = 0  # output tokens that messages have named since the last shutdown
    total: Tokens = Tokens()  # at the last shutdown

    def feed(self, event: Event) -> None:
        kind, data, time = event.type, event.data, seconds(event.timestamp)
        recorder = self._thread(event.agent_id or data.parent_tool_call_id)
        if kind == "tool.execution_start":
            self._call(recorder, data, data.tool_name, time)
        elif kind == "tool.execution_complete":
            self._result(recorder, data, time)
        elif kind == "assistant.message":
            self._answer(recorder, event, time)
        elif kind == "user.message":
            is_sent = data.source not in (None, "", "user") or bool(data.is_autopilot_continuation)
            text = text_of(value(data.content))
            recorder.prompt_or_command(text, time, is_sent or _is_a_label(text, data))
        elif kind == "hook.end" and data.hook_type == "agentStop":  # its reason follows as a prompt with no source
            recorder.foretell(text_of(at(value(data.output), "reason")))
        elif kind == "permission.completed":
            self._decision(recorder, data)
        elif kind == "session.usage_record" and data.usage:
            self.is_metered = True
            recorder.spend(event.id or "", tokens_of(data.usage))
        elif kind == "session.shutdown" and not self.is_metered:
            self._shutdown(event)
        elif kind == "session.compaction_complete":
            recorder.say("summary", data.summary_content or "", time)
        elif kind == "session.resume":
            self.cwd, self.is_resumed = text_of(at(data.context, "cwd")) or self.cwd, True
        elif kind == "system.message" and self.is_resumed:
            self._change_hands(_has_no_person(data))
        elif kind == "session.model_change":
            recorder.use(data.new_model)
        elif kind == "subagent.started":
            self._thread(event.agent_id or data.tool_call_id).session.agent = data.agent_name or ""
        elif kind == "abort":
            recorder.say("interruption", "", time)
        elif not kind.startswith(_OTHER_EVENTS):
            self.recorder.pass_over(kind)

    def _change_hands(self, by_script: bool) -> None:
        """A system prompt is written only when it changes, and after the prompt that it goes with."""
        self.recorder.by_script, self.is_resumed = by_script, False
        self.recorder.session.headless &= by_script
        for prompt in self.recorder.session.events[-1:]:
            if isinstance(prompt, Message) and prompt.role == "user":
                prompt.is_scripted = by_script

    def _thread(self, name: str | None) -> Recorder:
        if name and name not in self.subagents:
            self.subagents[name] = Recorder(Session(name, "copilot", self.cwd, parent=self.recorder.session.id))
        return self.subagents[name] if name else self.recorder

    def _answer(self, recorder: Recorder, event: Event, time: float) -> None:
        data, self.is_resumed = event.data, False
        recorder.use(text_of(data.model))
        recorder.say("assistant", text_of(value(data.content)), time)
        if data.output_tokens and not self.is_metered:
            self.written += data.output_tokens
            recorder.spend(event.id or "", Tokens(output=data.output_tokens))
        for request in data.tool_requests or ():
            self._call(recorder, request, request.name, time)

    def _call(self, recorder: Recorder, request: Request, name: str, time: float) -> None:
        if (known := recorder.find(request.tool_call_id)) and not known.ended:
            return
        if request.mcp_server_name:
            name = f"mcp__{request.mcp_server_name}__{request.mcp_tool_name or name}"
        arguments = value(request.arguments)
        call = describe(
            request.tool_call_id, name, (isinstance(arguments, str) and value(arguments)) or arguments, DIALECT
        )
        call.cwd = call.cwd or self.cwd
        recorder.call_anew(call, time, len(request.arguments))

    def _decision(self, recorder: Recorder, data: Data) -> None:
        result = parse(data.result, Result) or Result()
        calls = (thread.find(data.tool_call_id) for thread in (recorder, *self.subagents.values()))
        if (call := next(filter(None, calls), None)) and data.decision_source in (None, "human_response"):
            call.escalated |= result.kind.startswith("approved")
            if result.kind == "denied-interactively-by-user":
                call.status, call.feedback = "rejected", abridged(result.feedback or "", TEXT_CHARS)

    def _result(self, recorder: Recorder, data: Data, time: float) -> None:
        if not (call := recorder.find(data.tool_call_id)):
            return
        content = (parse(data.result, Result) or Result()).content
        if data.success is False or data.error:
            error = text_of(at(data.error, "message") or data.error) or text_of(value(content))
            status = _REFUSALS.get(text_of(at(data.error, "code")), "failed")
            recorder.finish(call, error, "rejected" if call.status == "rejected" else status, time)
        elif call.kind in ("read", "edit"):
            call.tokens += tokens_in(content)
            recorder.finish(call, "", "ok", time)
        else:
            output = _FROM_HOOKS.split(text_of(value(content)), maxsplit=1)[0].rstrip()
            self._finish(recorder, call, output, at(data.shell_execution, "exitCode"), time)

    def _finish(self, recorder: Recorder, call: Call, output: str, code: object, time: float) -> None:
        """A command that outlasts its call ends in a later one, which reads from its shell."""
        if ended := _ENDED.search(output, max(0, len(output) - _PLACE_CHARS)):
            output, code = output[: ended.start()].rstrip(), int(ended[3])
        exit_code = code if isinstance(code, int) else None
        if call.kind != "shell":
            recorder.finish(call, output, "ok", time)
            if ended and (started := recorder.find(self.running.pop(ended[1] or ended[2] or "", ""))):
                recorder.finish_later(started, output, exit_code)
            elif call.asks and (answer := _ANSWER.match(redact(output))):  # while each value has its name
                recorder.hear(call, _FIELD.split(answer[2]) if answer[1] else answer[2])
            elif call.tool == "exit_plan_mode" and (feedback := _PLAN_FEEDBACK.match(output)):
                call.status = "rejected"
                recorder.hear(call, feedback[1])
        elif running := _RUNNING.search(output, max(0, len(output) - _PLACE_CHARS)):
            self.running[running[1]] = call.id
            recorder.finish(call, "", "unknown", time)
        else:
            recorder.finish(call, output, "unknown", time, exit_code)

    def _shutdown(self, event: Event) -> None:
        """Earlier versions give input only here: since the last start in some, and since the first in others."""
        total = total_of(event.data.model_metrics)
        added = [now - then for now, then in zip(astuple(total), astuple(self.total), strict=True)]
        is_nearer = self.written and abs(added[1] - self.written) < abs(total.output - self.written)
        spent = Tokens(*added) if total == self.total or (is_nearer and min(added) >= 0) else total
        output = 0 if self.written else spent.output
        self.recorder.spend(event.id or "", Tokens(spent.input, output, spent.cache_read, spent.cache_write))
        self.total, self.written = total, 0


def tokens_of(usage: object) -> Tokens:
    return Tokens.of_request(
        *(count(usage, f"{kind}Tokens") for kind in ("input", "output", "cacheRead", "cacheWrite"))
    )


def total_of(by_model: object) -> Tokens:
    return sum((tokens_of(at(metrics, "usage")) for metrics in table(by_model).values()), Tokens())


def _has_no_person(system: Data) -> bool:
    return _NO_PERSON in bytes(system.content)[:1000]


def _noted_folder(path: Path) -> str:
    """Early versions name the folder only in a file beside the log."""
    noted = re.search(r"^cwd: (.+)", file_text(path.with_name("workspace.yaml")), re.MULTILINE)
    return noted[1].strip("'\" ") if noted else ""


def _is_a_label(text: str, data: Data) -> bool:
    """What the screen shows for a built-in command, such as "Fleet deployed: …". The model is sent other words."""
    sent = text_of(value(data.transformed_content))
    return bool(sent) and text.strip() not in sent and not text.startswith("/")
