"""Codex's rollouts: one JSON Lines file for each session, fork and subagent."""

import re
import zlib
from collections.abc import Iterator, Mapping
from itertools import islice, tee
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from afterwit.hosts.codex.prompts import (
    answers_in,
    has_no_person,
    is_on_sdk,
    is_scheduled,
    is_unasked,
    is_unattended,
    record_prompt,
    typed_in,
)
from afterwit.hosts.codex.records import (
    OTHER_EVENTS,
    OTHER_ITEMS,
    OTHER_RECORDS,
    PROMPTS,
    Counters,
    Payload,
    Record,
    Usage,
)
from afterwit.hosts.codex.results import Result, read_result, read_script
from afterwit.hosts.documents import at
from afterwit.hosts.layout import Layout, matching
from afterwit.hosts.parsing.checkpoints import Checkpoints, follow
from afterwit.hosts.parsing.decoding import NULL, PEEK_BYTES, Lines, seconds, text_of, value
from afterwit.hosts.parsing.prompts import commands_of, split_prompt
from afterwit.hosts.parsing.recorder import Recorder, without_thought
from afterwit.hosts.parsing.tools import command_line, describe
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import UNIQUE_ID_CHARS, Source, file_source, without_messages
from afterwit.session import Call, Message, Role, Tokens

_TYPES = ("session_meta", "response_item", "event_msg", "turn_context")
_SKILL = re.compile(r"<skill>\s{0,9}<name>([^<]{1,200})</name>")
_REVIEWS = ("entered_review_mode", "EnteredReviewMode")
HEADER_RECORDS = 20


def recognises(fields: Mapping[str, Any]) -> bool:
    return fields.get("type") in _TYPES and "payload" in fields


def survey(path: Path) -> Iterator[Source]:
    source = file_source("codex", path)
    if source.id.startswith("rollout-"):
        source.id = source.id.removeprefix("rollout-")[-36:]
    lines = Lines(path, Record, block=PEEK_BYTES)
    records, opening = tee(islice((one for one in lines if one.payload and one.type in _TYPES), HEADER_RECORDS))
    # Should the header be damaged, the context of the first turn names the folder too.
    first = None
    for record in records:
        first, meta = first or record, record.payload or Payload()
        source.started = source.started or seconds(meta.timestamp or record.timestamp)
        source.cwd = source.cwd or meta.cwd or ""
        if record is first and record.type == "session_meta":
            source.id, source.forked_from = meta.id or source.id, meta.forked_from_id or ""
            if f"{meta.session_id}_{meta.id}" in path.name:  # some versions give each file of a thread its own id
                source.id = meta.session_id
            source.remote = text_of(at(meta.git, "repository_url"))
            source.parent, source.headless = _subagent(meta)[0], is_unattended(meta)
        elif record.type == "session_meta" and meta.id != source.id:  # an early fork replays its original's header
            source.forked_from = source.forked_from or meta.id or ""
        if source.cwd and (source.parent or source.forked_from or meta.turn_id):
            # A copy under another id keeps its turns' ids. Early versions and imports only number them.
            source.opening = meta.turn_id if meta.turn_id and len(meta.turn_id) >= UNIQUE_ID_CHARS else ""
            break
    if first is None:
        source.problem = without_messages(lines.damaged or source.size)
    elif not (source.headless or source.parent or source.forked_from):
        source.headless = is_scheduled(record.payload for record in opening if record.payload)
    yield source


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    parser = follow(source, Parser(Recorder.of(source)), Record, checkpoints)
    if not parser.has_prompt_events:
        parser.take_items_as_prompts()
    parser.recorder.is_untimed = not parser.goes_on  # a fork replays its original under new times
    return parser.recorder


def templates(places: Layout) -> list[tuple[str, str]]:
    return commands_of(places, *matching(places.root, "prompts/*.md"))


class Parser(Struct):
    recorder: Recorder
    has_header: bool = False
    has_prompt_events: bool = False
    prompted: tuple[int, int] = (0, 0)  # a checksum of the last prompt, and how many events there were after it
    first_own_ordinal: int = 0
    replaying: bool = False
    goes_on: bool = False  # from a history in another file, which it does not repeat
    has_no_person: bool = False
    is_on_sdk: bool = False
    is_unasked: bool = False  # until the agent acts, a prompt is a schedule's, an agent's or a review's
    cwd: str = ""
    total: Usage | None = None
    counts: int = 0
    is_metered: bool = False  # the next total adds only what records of single requests have given
    script: str = ""  # the last `exec` call, to which commands that name no call belong
    itemised: dict[str, bool] = {}  # calls whose outcome came in a record of its own, which their output only repeats
    running: dict[str, str] = {}  # a session or cell, and the call that started it
    polls: dict[str, str] = {}  # a call that waits, and the call that it waits for

    def feed(self, record: Record) -> None:
        if (payload := record.payload) is None:
            self.recorder.pass_over(record.type)
            return
        if record.type == "session_meta":
            self._header(payload)
        elif payload.type == "task_started":
            self._turn(payload.turn_id or "")
            self.is_unasked |= is_unasked(payload)
        is_replay = self.replaying or (record.ordinal is not None and record.ordinal < self.first_own_ordinal)
        if payload.type == "token_count":
            self._count(payload.info, is_replay)
        elif is_replay:
            self.recorder.session.inherited += 1
        elif payload.turn_attribution and payload.type == "task_started":
            self._triggered(at(payload.turn_attribution, "turn_trigger"))
        elif record.type == "token_usage_record" and payload.usage:  # these have compactions too, which totals lack
            self.is_metered = True
            self.recorder.spend(f"{payload.response_id}/{payload.usage.input_tokens}", _tokens(payload.usage))
        elif record.type == "response_item":
            self._item(payload, seconds(record.timestamp))
        elif record.type == "event_msg":
            self._event(payload.item if payload.type == "item_completed" else payload, seconds(record.timestamp))
        elif record.type == "turn_context":
            self.recorder.use(payload.model)
            self.cwd = payload.cwd or self.cwd
        elif record.type == "compacted":
            self.recorder.say("summary", text_of(value(payload.message)) or "Compacted.", seconds(record.timestamp))
        elif record.type not in OTHER_RECORDS:
            self.recorder.pass_over(record.type)

    def take_items_as_prompts(self) -> None:
        """Without events for them, the person's words are the user items that do not look injected."""
        session = self.recorder.session
        events, session.events, self.is_unasked = session.events, [], False
        for event in events:
            if isinstance(event, Message) and event.role == "machine" and (typed := typed_in(event.text)):
                self._prompt(typed, event.time)
            else:
                session.events.append(event)

    def _prompt(self, text: str, time: float) -> None:
        record_prompt(self.recorder, text, time, self.has_no_person or self.is_unasked)

    def _header(self, meta: Payload) -> None:
        if not self.has_header:
            self.has_header = True
            self.recorder.session.agent = _subagent(meta)[1]
            self.has_no_person, self.is_unasked = has_no_person(meta), is_unasked(meta)
            self.is_on_sdk = is_on_sdk(meta)
            self._triggered(meta.source)
            self.goes_on = meta.history_base != NULL
            self.first_own_ordinal = meta.subagent_history_start_ordinal or 0
            self.recorder.is_trimmed = self.goes_on or bool(self.first_own_ordinal)

    def _triggered(self, trigger: object) -> None:
        """Early versions say only how the thread began, and later ones how each turn did."""
        recorder = self.recorder
        recorder.session.headless &= not (recorder.by_script and trigger == "user")  # a person took it over
        if trigger:
            recorder.by_script = True if trigger == "exec" and not self.is_on_sdk else None

    def _turn(self, turn: str) -> None:
        session = self.recorder.session
        self.replaying = turn.startswith("external-import-turn")  # from another host, where it is counted
        # Version 7 ids start with their time, which a replay keeps although it gets new timestamps.
        if (session.parent or session.forked_from) and turn[14:15] == session.id[14:15] == "7":
            self.replaying = turn[:13] < session.id[:13]
            self.recorder.is_trimmed |= self.replaying

    def _count(self, counters: Counters | None, is_replay: bool) -> None:
        if not counters or not (total := counters.total_token_usage or counters.last_token_usage):
            return
        before, self.total = self.total, counters.total_token_usage
        if is_replay or total == before or self.is_metered:
            self.is_metered &= total == before
            return
        session, now = self.recorder.session, _tokens(total)
        if before is None:  # a fork may start from its parent's total
            is_heir = session.parent or session.forked_from or self.goes_on
            spent = _tokens(counters.last_token_usage or total) if is_heir else now
        elif now.output < (then := _tokens(before)).output and counters.last_token_usage in (total, None):
            spent = now  # the counter started again
        else:  # negative where Codex went back to an earlier total, which is then the one that it reports
            spent = Tokens(*(new - old for new, old in zip(astuple(now), astuple(then), strict=True)))
        self.counts += 1
        may_be_replayed = self.total and not self.goes_on
        self.recorder.spend(
            f"{self.counts}/{total.input_tokens}/{total.output_tokens}" if may_be_replayed else "", spent
        )

    def _event(self, event: Payload | None, time: float) -> None:
        if event is None:
            return
        if event.type in PROMPTS:
            self.has_prompt_events = True
            text = text_of(value(event.message) or value(event.content))
            if echo := self._echo("machine", text):
                echo.text = ""
            mark, events = zlib.crc32(text.strip().encode(errors="replace")), self.recorder.session.events
            if self.prompted != (mark, len(events)):  # some versions write both events
                self._prompt(text, time)
                self.prompted = mark, len(events)
        elif event.type in ("agent_message", "AgentMessage"):
            self._answer(text_of(value(event.message) or value(event.content)), time)
        elif event.type in ("exec_command_end", "CommandExecution"):
            self._command(event, time)
        elif event.type == "thread_goal_updated":  # `/goal` starts work with no prompt
            self.recorder.open_task(text_of(at(event.goal, "objective")), "", time)
        elif event.type in _REVIEWS:  # the reviewer's prompt is written here too
            self.is_unasked = True
        elif event.type == "turn_aborted" and event.reason in ("interrupted", None):
            self.recorder.say("interruption", "", time)
            self.is_unasked = False
        elif (event.message, event.content) != (NULL, NULL) and event.type not in OTHER_EVENTS:
            self.recorder.pass_over(event.type)

    def _item(self, item: Payload, time: float) -> None:
        if item.type in ("function_call", "custom_tool_call", "local_shell_call"):
            self._call(item, time)
        elif item.type in ("function_call_output", "custom_tool_call_output"):
            self._output(item, time)
        elif item.type == "message" and item.role == "assistant":
            self._answer(text_of(value(item.content)), time)
        elif item.type == "agent_message":
            self.recorder.say("machine", f"<agent_message>{text_of(value(item.content))}</agent_message>", time)
        elif item.type == "message" and item.role == "user":
            text = text_of(value(item.content))
            if skill := _SKILL.match(text):
                self.recorder.say("command", f"/{skill[1]}", time)
            elif not self._echo("user", split_prompt(text)[1]):
                self.recorder.foretell(typed_in(text) if self.is_unasked else "")
                self.recorder.say("machine", text, time)
        elif item.type not in OTHER_ITEMS:
            self.recorder.pass_over(item.type)

    def _answer(self, text: str, time: float) -> None:
        self.is_unasked = False
        if not self._echo("assistant", without_thought(text)):
            self.recorder.say("assistant", text, time)

    def _echo(self, role: Role, text: str) -> Message | None:
        """The last message, if this is the same one again: most are written as an item and as an event."""
        last, start = self.recorder.session.events[-1:], text.strip()[:100]
        if last and isinstance(last[0], Message) and last[0].role == role and last[0].text[:100] == start:
            return last[0]
        return None

    def _call(self, item: Payload, time: float) -> None:
        self.is_unasked = False
        call_id, name = item.call_id or item.id or "", item.name or "local_shell"
        given = value(item.arguments) or value(item.input) or value(item.action)
        if item.type == "custom_tool_call" and name == "exec":
            call, awaited = read_script(call_id, text_of(given))
            self.script = call_id
        else:
            arguments = (value(given) or given) if item.type == "function_call" and isinstance(given, str) else given
            if item.namespace and item.namespace.startswith("mcp__"):
                name = f"{item.namespace.rstrip('_')}__{name.lstrip('_')}"
            call, awaited = describe(call_id, name, arguments), ""
            if name in ("write_stdin", "wait") and isinstance(arguments, dict):
                awaited = (
                    f"cell {arguments.get('cell_id')}" if name == "wait" else f"session {arguments.get('session_id')}"
                )
        call.cwd = call.cwd or self.cwd
        if self.recorder.call(call, time, len(item.arguments) + len(item.input)) and awaited in self.running:
            self.polls[call.id] = self.running[awaited]

    def _output(self, item: Payload, time: float) -> None:
        if not (call := self.recorder.find(item.call_id or "")):
            return
        result = read_result(value(item.output))
        if call.id in self.polls and result.status in ("unknown", "cancelled"):
            self.recorder.finish(call, "", "ok", time)
            while call.id in self.polls and (awaited := self.recorder.find(self.polls[call.id])):
                call = awaited
            result.output = call.output + result.output
        if result.running:
            self.running[result.running] = call.id
        if call.id not in self.itemised:
            self._finish(call, result, time)
            if call.asks:
                self.recorder.hear(call, answers_in(result.output))
        elif result.status in ("denied", "rejected", "failed"):  # why the last of its commands did not start
            last = self.recorder.session.events[-1]
            last = last if isinstance(last, Call) and last.id == call.id else call
            if last.exit_code is None and (last.status == "unknown" or result.status == "denied"):
                self._finish(last, result, time)

    def _finish(self, call: Call, result: Result, time: float) -> None:
        if result.status == "unknown" and call.kind != "shell" and not result.running:
            result.status = "ok"
        if result.status == "rejected" and self.recorder.session.headless:
            result.status = "denied"  # nobody was there to ask
        self.recorder.finish(call, result.output, result.status, time, result.exit_code)

    def _command(self, event: Payload, time: float) -> None:
        call = self.recorder.find(event.call_id or event.id or "")
        if call is None:
            script = self.recorder.find(self.script)
            if script is None or event.source == "user_shell":
                return
            line = command_line(event.command) if isinstance(event.command, list) else text_of(event.command)
            call = self._scripted(script, line, time)
        if call.kind == "shell":
            self.itemised[call.id] = True
            output = text_of(value(event.aggregated_output))
            if event.status == "declined":
                self._finish(call, Result(output, "rejected"), time)
            else:
                self.recorder.finish(call, output, "unknown", time, event.exit_code)

    def _scripted(self, script: Call, line: str, time: float) -> Call:
        """The call for one command that a script ran."""
        for started in map(self.recorder.find, list(self.running.values())[-20:]):
            if started and started.status == "unknown" and started.subject == line:
                return started
        if script.kind == "shell" and script.id not in self.itemised:
            script.subject = line
            return script
        call = Call(script.id, "exec_command", "shell", line, cwd=script.cwd, escalated=script.escalated)
        return self.recorder.add(call, script.time or time)


def _subagent(meta: Payload) -> tuple[str, str]:
    """The parent and the type of a subagent, or nothing for a session that a person or a script started."""
    if not isinstance(meta.source, dict) or "subagent" not in meta.source:
        return "", ""
    kind = meta.source["subagent"]
    spawn = kind.get("thread_spawn") if isinstance(kind, dict) else None
    spawn = spawn if isinstance(spawn, dict) else {}
    parent = meta.parent_thread_id or text_of(spawn.get("parent_thread_id")) or meta.forked_from_id
    return parent or f"parent-of-{meta.id}", text_of(kind) or text_of(spawn.get("agent_role"))


def _tokens(usage: Usage) -> Tokens:
    return Tokens.of_request(
        usage.input_tokens, usage.output_tokens, usage.cached_input_tokens, usage.cache_write_input_tokens
    )


READER = Reader(recognises, survey, read, templates=templates, is_self_contained=True)
