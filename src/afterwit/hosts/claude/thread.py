"""Turns the messages of one Claude Code conversation into events."""

import re
import zlib

from msgspec import Struct

from afterwit.hosts.claude.records import OTHER_BLOCKS, Attachment, Block, Body, Decision, Origin, Record
from afterwit.hosts.claude.results import PLAN, Refuser, background_task, read_error, read_prompt, read_task_end
from afterwit.hosts.documents import at, table
from afterwit.hosts.parsing.decoding import seconds, text_of, value
from afterwit.hosts.parsing.inheritance import UNIQUE_CHARS
from afterwit.hosts.parsing.prompts import split_prompt
from afterwit.hosts.parsing.recorder import RECENT_IDS, TEXT_CHARS, Recorder, abridged
from afterwit.hosts.parsing.tools import describe, tokens_in
from afterwit.session import CHARACTERS_PER_TOKEN, Call, Message

MAX_QUEUED = 50  # prompts that wait for the turn to end
_ASKED = (None, "human", "sdk", "unknown")  # a turn has any other origin when a timer, a peer or the host began it
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_UNTOTALLED = ("advisor_message", "compaction")  # the requests that a reply's own counts leave out
SCHEDULED = re.compile(r'<scheduled-task(?: name="([^"\n]{1,200})")?')


class Result(Struct, gc=False):
    text: str
    is_error: bool
    refuser: Refuser
    is_approved: bool
    size: int
    time: float


class Thread(Struct):
    """The session itself, or a subagent that is written inside it."""

    recorder: Recorder
    early: dict[str, Result] = {}  # results that came before their calls
    queued: list[int] = []  # the positions of prompts typed mid-turn, which a later record may repeat
    running: dict[str, str] = {}  # commands in the background, and their calls

    def take(self, record: Record, body: Body) -> None:
        recorder, time = self.recorder, seconds(record.timestamp)
        if record.type == "assistant":
            if record.is_api_error_message or body.model == "<synthetic>":
                return
            if body.model not in recorder.session.models:
                recorder.use(body.model)
            if used := body.usage:
                tokens = used.tokens
                for step in used.iterations or ():
                    if step.type in _UNTOTALLED:
                        tokens += step.tokens
                reply = body.id or ""
                if 0 < len(reply) < UNIQUE_CHARS:  # some gateways give every reply the same id
                    reply += f"/{used.input_tokens}"
                recorder.spend(reply, tokens)
        blocks = [Block("text", body.content)] if isinstance(body.content, str) else body.content or ()
        is_new = None
        for block in blocks:
            if block.type == "tool_use":
                self._call(block, record.cwd, time)
            elif block.type == "tool_result":
                self._result(block, record, time)
            elif block.type == "text" and block.text:
                is_new = recorder.is_new(record.uuid) if is_new is None else is_new
                if is_new and recorder.is_new(_dated(record, block.text)):
                    self._text(record, block.text, time)
            elif block.type not in OTHER_BLOCKS:
                recorder.pass_over(block.type)

    def prompt(self, text: str, time: float, is_hosts: bool, is_typed: bool = False) -> None:
        events = self.recorder.session.events
        for position in self.queued[:]:
            if isinstance(queued := events[position], Message) and queued.text[:200] in text:
                queued.text = ""
                self.queued.remove(position)
        role, text = read_prompt(text)
        if text.startswith("<task-notification>"):
            self._end_task("", text)
        if text.startswith(PLAN):
            self.recorder.open_task(text.removeprefix(PLAN), text, time)
        elif schedule := SCHEDULED.match(text):
            self.recorder.open_task(schedule[1] or "", text, time)
        elif role == "user" or (is_hosts and role != "interruption"):
            self.recorder.prompt(text, time, is_hosts, is_typed)
        else:
            self.recorder.say(role, text, time)

    def queue(self, operation: str | None, text: str, time: float) -> None:
        events = self.recorder.session.events
        if operation == "enqueue" and not text.lstrip().startswith(("<", "/")):
            position = len(events)
            role, text = read_prompt(text)
            if role == "user" and not self.recorder.is_foretold(text):
                self.recorder.say("user", split_prompt(text)[1], time)
            if len(events) > position:
                self.queued = [*self.queued[-MAX_QUEUED:], position]
        elif operation == "popAll" and self.queued and isinstance(queued := events[self.queued.pop()], Message):
            queued.text = ""  # the person took it back to edit it

    def _text(self, record: Record, text: str, time: float) -> None:
        if record.type == "assistant":
            self.recorder.say("assistant", text, time)
        elif record.is_compact_summary:
            self.recorder.say("summary", text, time)
        else:
            is_sent = record.prompt_source == "system" or record.turn_origin not in _ASKED
            self.prompt(text, time, is_sent or is_from_host(record), record.is_typed)

    def _call(self, block: Block, cwd: str | None, time: float) -> None:
        call = describe(block.id, block.name, arguments := value(block.input))
        if block.name in _SCHEDULERS and isinstance(arguments, dict):
            self.recorder.foretell(text_of(arguments.get("prompt")))  # it comes back as the user's
        if cwd != self.recorder.session.cwd:
            call.cwd = cwd or ""
        if self.recorder.call(call, time, len(block.input)) and (result := self.early.pop(block.id, None)):
            self._finish(call, result)

    def _result(self, block: Block, record: Record, time: float) -> None:
        call, decision = self.recorder.find(block.tool_use_id), record.permission_decision
        is_approved = isinstance(decision, Decision) and decision.is_persons and not record.tool_denial_kind
        if call and (call.status != "unknown" or call.ended):
            return
        if call and call.kind in ("read", "edit") and not block.is_error:  # most of the bytes, and never needed
            call.tokens += tokens_in(block.content)
            call.escalated = is_approved
            self.recorder.finish(call, "", "ok", time)
            return
        text, refuser = text_of(value(block.content)), _refuser(record, self.recorder.session.headless)
        result = Result(text, bool(block.is_error), refuser, is_approved, len(text), time)
        if call:
            self._finish(call, result)
            if call.asks and not block.is_error:
                given = value(record.tool_use_result)
                notes = [at(each, "notes") for each in table(given, "annotations").values()]
                self.recorder.hear(call, [at(given, "answers"), notes])
        elif len(self.early) < RECENT_IDS // 10:
            result.text = abridged(text, TEXT_CHARS)
            self.early[block.tool_use_id] = result

    def _finish(self, call: Call, result: Result) -> None:
        call.escalated |= result.is_approved
        call.tokens += (result.size - len(result.text)) // CHARACTERS_PER_TOKEN
        if result.is_error:
            status, output, exit_code, feedback = read_error(result.text, call.kind, result.refuser)
            call.feedback = abridged(feedback, TEXT_CHARS)
            self.recorder.finish(call, output, status, result.time, exit_code)
        elif call.kind == "shell" and (task := background_task(result.text)):
            self.running[task] = call.id
            self.recorder.finish(call, "", "unknown", result.time)
        else:
            self.recorder.finish(call, result.text, "ok", result.time)
            if call.tool in ("TaskOutput", "BashOutput"):
                self._end_task(call.detail, result.text)

    def _end_task(self, asked: str, text: str) -> None:
        """Give a command in the background its result. `asked` holds the arguments of the call that fetched it."""
        if end := read_task_end(text):
            task = end[0] or next((task for task in self.running if f'"{task}"' in asked), "")
            if (call := self.recorder.find(self.running.get(task, ""))) and not call.output:
                self.recorder.finish_later(call, end[1], end[2])


def is_from_host(record: Record | Attachment) -> bool:
    is_notice = isinstance(record, Attachment) and record.command_mode not in ("prompt", None)
    return is_notice or bool(record.is_meta) or (isinstance(record.origin, Origin) and record.origin.kind != "human")


def _dated(record: Record, text: str) -> str:
    """Another name for a prompt: history that is written again may get new ids, but it keeps its times."""
    return f"{record.timestamp} {zlib.crc32(text.encode())}" if record.type == "user" and record.timestamp else ""


def _refuser(record: Record, headless: bool) -> Refuser:
    """Who refused the call. When it runs headless, Claude Code records its own refusal as the user's."""
    if not record.tool_denial_kind:
        return ""
    if isinstance(record.permission_decision, Decision):
        return "person" if record.permission_decision.is_persons else "host"
    return "person" if record.tool_denial_kind.startswith("user") and not headless else "host"
