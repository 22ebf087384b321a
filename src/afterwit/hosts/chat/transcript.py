"""Message lists in the shapes of OpenAI's Chat Completions and Responses APIs and of Anthropic's Messages API."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from afterwit.hosts.chat.results import finish
from afterwit.hosts.parsing.checkpoints import Checkpoints
from afterwit.hosts.parsing.decoding import MAX_RECORD_BYTES, Lines, document, parse, seconds, text_of, value
from afterwit.hosts.parsing.recorder import Recorder, count
from afterwit.hosts.parsing.tools import describe_in_any_dialect
from afterwit.hosts.reader import Reader
from afterwit.hosts.source import Source, TranscriptError, file_source, without_messages
from afterwit.session import Project, Session, Tokens

Fields = Mapping[str, Any]
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "shell_call", "tool_use", "mcp_call", "mcp_tool_use")
_RESULTS = ("tool_result", "mcp_tool_result", *(f"{kind}_output" for kind in _CALLS))
_ROLES = ("user", "assistant", "system", "developer", "tool", "function")


def from_messages(messages: Iterable[Any], session_id: str = "", project: Project | None = None) -> Session:
    """A conversation held in memory, as dicts or as the SDKs' own objects."""
    recorder = Recorder(Session(session_id, "chat", project=project or Project()))
    for message in messages:
        _record(recorder, _plain(message))
    return recorder.close()


def recognises(fields: Fields) -> bool:
    if isinstance(messages := fields.get("messages"), list):
        return not messages or any(isinstance(message, dict) and _is_message(message) for message in messages[:20])
    return _is_message(fields)


def survey(path: Path) -> Iterator[Source]:
    file = file_source("chat", path)
    conversations, damaged = _conversations(file.path, file.stamp)
    if not conversations:
        file.problem = without_messages(damaged)
        yield file
    for index, raw in enumerate(conversations):
        fields = _fields(raw)
        given = next((fields[key] for key in ("session_id", "conversation_id", "id") if fields.get(key)), "")
        name = str(given) or (file.id if len(conversations) == 1 else f"{file.id}-{index + 1}")
        times = map(_time, (fields, *fields["messages"][:5]))
        yield msgspec.structs.replace(
            file,
            id=name,
            part=index,
            size=len(raw),
            started=next(filter(None, times), path.stat().st_mtime),
            cwd=text_of(fields.get("cwd") or fields.get("project")),
        )


def read(source: Source, checkpoints: Checkpoints | None) -> Recorder:
    conversations, damaged = _conversations(source.path, source.stamp)
    fields, recorder = _fields(conversations[source.part]), Recorder.of(source)
    recorder.session.damaged = 0 if source.part else damaged
    recorder.session.agent = text_of(fields.get("agent"))
    for message in fields["messages"]:
        _record(recorder, message)
    recorder.use(text_of(fields.get("model")))
    if recorder.session.tokens == Tokens():
        _spend(recorder, fields.get("usage"))
    return recorder


@lru_cache(maxsize=1)
def _conversations(path: str, stamp: str) -> tuple[list[bytes], int]:
    """Each conversation in a file that holds one or many, as a document or a line each, and the damaged lines."""
    items: list[bytes] = []
    lines = Lines(path, Raw)
    if ".jsonl" not in Path(path).suffixes and (whole := parse(document(path), Raw)):
        items = [bytes(item) for item in parse(whole, list[Raw]) or [whole]]
    else:
        size = 0
        for line in lines:
            items.append(bytes(line))
            if (size := size + len(line)) > 2 * MAX_RECORD_BYTES:
                raise TranscriptError(f"it holds more than {2 * MAX_RECORD_BYTES >> 20} MB of messages; split it")
    if any(isinstance(first := value(item), dict) and _is_message(first) for item in items[:20]):
        return [b"[%s]" % b",".join(items)], lines.damaged
    return items, lines.damaged


def _fields(raw: bytes) -> Fields:
    found = value(raw)
    fields = found if isinstance(found, dict) else {"messages": found}
    return fields if isinstance(fields.get("messages"), list) else {**fields, "messages": []}


def _is_message(fields: Fields) -> bool:
    has_body = "content" in fields or "tool_calls" in fields
    return (fields.get("role") in _ROLES and has_body) or fields.get("type") in (*_CALLS, *_RESULTS)


def _record(recorder: Recorder, message: Any) -> None:
    if not isinstance(message, dict):
        recorder.session.damaged += 1
        return
    role, content, time = message.get("role"), message.get("content"), _time(message)
    if role in ("tool", "function"):
        _result(recorder, message, time)
        return
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    for block in (message, *blocks):
        if block.get("type") in _RESULTS:
            _result(recorder, block, time)
    if role in ("user", "assistant"):
        recorder.say(role, text_of(content), time)
    listed = message.get("tool_calls") or [message.get("function_call")]
    typed = [block for block in (message, *blocks) if block.get("type") in _CALLS]
    for call in (*typed, *(listed if isinstance(listed, list) else ())):
        if isinstance(call, dict):
            _call(recorder, call, time)
    recorder.use(text_of(message.get("model")))
    _spend(recorder, message.get("usage"))


def _call(recorder: Recorder, fields: Fields, time: float) -> None:
    inner = fields.get("function") or fields.get("custom")
    inner = inner if isinstance(inner, dict) else fields
    arguments = next((inner[key] for key in ("arguments", "input", "args", "action") if key in inner), None)
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        arguments = value(arguments) or arguments
    call_id = text_of(fields.get("call_id") or fields.get("id"))
    name = text_of(inner.get("name")) or ("shell" if "action" in inner else "unknown")
    call = recorder.call_anew(describe_in_any_dialect(call_id, name, arguments), time)
    if call and fields.get("type") == "mcp_call":
        finish(recorder, call, fields.get("error") or fields.get("output"), bool(fields.get("error")), time)


def _result(recorder: Recorder, fields: Fields, time: float) -> None:
    call_id = text_of(fields.get("tool_call_id") or fields.get("tool_use_id") or fields.get("call_id"))
    call = recorder.find(call_id) if call_id else recorder.unanswered()
    if call:
        is_error = bool(fields.get("is_error")) or fields.get("status") in ("error", "failed")
        finish(recorder, call, fields.get("content", fields.get("output")), is_error, time)


def _spend(recorder: Recorder, usage: Any) -> None:
    cached = max(count(usage, f"{sent}_tokens_details", "cached_tokens") for sent in ("prompt", "input"))
    sent = count(usage, "prompt_tokens") or count(usage, "input_tokens")
    output = count(usage, "completion_tokens") or count(usage, "output_tokens")
    cache = cached or count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    recorder.spend("", Tokens(max(0, sent - cached), output, *cache))


def _time(fields: Any) -> float:
    if not isinstance(fields, dict):
        return 0
    return seconds(fields.get("timestamp") or fields.get("created_at") or fields.get("created"))


def _plain(message: Any) -> Any:
    """The message as JSON's own types, or None if it cannot be one."""
    try:
        return value(json.dumps(message, default=_dump, skipkeys=True))
    except (ValueError, RecursionError):
        return None


def _dump(thing: Any) -> Any:
    if isinstance(thing, Mapping):
        return dict(thing)
    return thing.model_dump(exclude_none=True) if hasattr(thing, "model_dump") else str(thing)


READER = Reader(recognises, survey, read)
