"""The chats of VS Code: a JSON document in early versions, then a first state and its changes in JSON Lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from afterwit.hosts.copilot.dialect import AWAY, DIALECT
from afterwit.hosts.documents import Document, at, items, table
from afterwit.hosts.parsing.decoding import PEEK_BYTES, Lines, opened, parse_document, seconds, text_of, value
from afterwit.hosts.parsing.editors import path_of, workspace_of
from afterwit.hosts.parsing.recorder import Recorder, count
from afterwit.hosts.parsing.tools import describe
from afterwit.hosts.source import Source, file_source
from afterwit.session import CallStatus, Tokens

PART = 1  # marks a source as one of these
_STATE, _SET, _PUSH, _DELETE = range(4)
_DENIED, _BY_PERSON, _SKIPPED = 0, 4, 5  # how a call was confirmed
_CANCELLED = 2  # the state of a reply
_CREATED = re.compile(rb'"creationDate":\s*(\d{10,14})')
_FIRST_REQUEST = re.compile(rb'"requestId":\s*"([^"]{1,100})"')
_LINK = re.compile(r"\]\(([a-z-]+://[^)\s]+)\)")
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\n]*\x07)|\r")
# A reply names a tool by its id, and the model by another name.
_TOOLS = {
    "copilot_runInTerminal": "run_in_terminal",
    "copilot_readFile": "read_file",
    "copilot_createFile": "create_file",
    "copilot_replaceString": "replace_string_in_file",
    "copilot_multiReplaceString": "multi_replace_string_in_file",
    "copilot_insertEdit": "insert_edit_into_file",
    "copilot_applyPatch": "apply_patch",
    "copilot_findTextInFiles": "grep_search",
    "copilot_findFiles": "file_search",
    "copilot_listDirectory": "list_dir",
}


def survey(path: Path) -> Iterator[Source]:
    source = file_source("copilot", path)
    with opened(path) as (file, _):
        start = file.read(16 * PEEK_BYTES)
    first, created = _FIRST_REQUEST.search(start), _CREATED.search(start)
    if not first and source.size <= len(start) and not _state(source)[0].get("requests"):
        return  # VS Code saves every chat that was opened, used or not
    source.part, source.opening = PART, first[1].decode(errors="replace") if first else ""
    source.started = seconds(int(created[1]) if created else _state(source)[0].get("creationDate"))
    source.cwd = workspace_of(path.parent.parent)
    yield source


def read(source: Source) -> Recorder:
    recorder = Recorder.of(source)
    state, recorder.session.damaged = _state(source)
    for number, request in enumerate(_tables(state.get("requests"))):
        # A fork's copies get new ids, and are dated a millisecond apart from its creation, with no time for the reply.
        times = request.get("timestamp"), at(request, "modelState", "completedAt")
        if times == (round(source.started * 1000) + number,) * 2:
            recorder.session.inherited += 1
        else:
            _request(recorder, request)
    return recorder


def _state(source: Source) -> tuple[Document, int]:
    """The chat as it stands, and how many changes could not be made."""
    if ".jsonl" not in Path(source.path).suffixes:
        return parse_document(source.path, dict), 0
    state: Document = {}
    lines, failed = Lines(source.path, dict), 0
    for change in lines:
        try:
            state = table(change, "v") if change["kind"] == _STATE else _changed(state, change)
        except (LookupError, TypeError, ValueError, AttributeError):
            failed += 1
    return state, failed + lines.damaged


def _changed(state: Document, change: Document) -> Document:
    *way, last = change["k"]
    holder: Any = state
    for key in way:
        holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder[key]
    if change["kind"] == _SET:
        holder[last] = change.get("v")
    elif change["kind"] == _PUSH:
        grown = holder.setdefault(last, []) if isinstance(holder, dict) else holder[last]
        grown[change.get("i", len(grown)) :] = change.get("v") or []
    elif change["kind"] == _DELETE:
        with suppress(KeyError):
            del holder[last]
    else:
        raise ValueError(change["kind"])
    return state


def _request(recorder: Recorder, request: Document) -> None:
    time, text = seconds(request.get("timestamp")), text_of(request.get("message"))
    recorder.records += 1
    recorder.use(text_of(request.get("modelId")).removeprefix("copilot/"))
    is_sent = request.get("isSystemInitiated") or request.get("confirmation")  # the second is the label of a button
    recorder.prompt_or_command(text, time, bool(is_sent))
    metadata, said = table(request, "result", "metadata"), ""
    rounds = _tables(metadata.get("toolCallRounds"))
    asked = {_short(call.get("id")): call for each in rounds for call in _tables(each.get("toolCalls"))}
    results = {_short(name): result for name, result in table(metadata, "toolCallResults").items()}
    # A call may be written again when it ends.
    parts = {text_of(part.get("toolCallId")) or n: part for n, part in enumerate(_tables(request.get("response")))}
    recorder.records += len(parts)
    if not text and not table(request, "message"):
        recorder.pass_over("request")
    for part in parts.values():
        if part.get("kind") in (None, "markdownContent"):
            said += text_of(part.get("value") or at(part, "content", "value"))
        elif part.get("kind") == "toolInvocationSerialized":
            recorder.say("assistant", said, time)
            name, said = _short(part.get("toolCallId")), ""
            _call(recorder, part, asked.get(name, {}), _text_in(results.get(name)), time)
        elif "toolCallId" in part:  # the many other kinds of part are for the eye
            recorder.pass_over(part.get("kind"))
    recorder.say("assistant", said, time)
    if request.get("isCanceled") or at(request, "modelState", "value") == _CANCELLED:
        recorder.say("interruption", "", time)
    used = table(request, "result", "usage") | metadata | request
    counts = (used.get("promptTokens"), used.get("completionTokens") or used.get("outputTokens"))
    recorder.spend(text_of(request.get("requestId")), Tokens(*map(count, counts)))
    recorder.tick(seconds(at(request, "modelState", "completedAt")))


def _call(recorder: Recorder, part: Document, asked: Document, result: str, time: float) -> None:
    tool, terminal = text_of(part.get("toolId")), table(part, "toolSpecificData")
    arguments = table(value(text_of(asked.get("arguments"))))
    if command := text_of(at(terminal, "commandLine", "original") or terminal.get("command")):
        arguments = {"command": command, "cwd": path_of(terminal.get("cwd"))}
    elif not arguments and (link := _LINK.search(text_of(at(part, "invocationMessage", "value")))):
        arguments = {"path": path_of(link[1])}
    described = describe(
        text_of(part.get("toolCallId")), text_of(asked.get("name")) or _TOOLS.get(tool, tool), arguments, DIALECT
    )
    if not (call := recorder.call(described, time)):
        return
    confirmed = at(part, "isConfirmed", "type")
    call.escalated = confirmed == _BY_PERSON
    output = _ESCAPES.sub(
        "", text_of(terminal.get("terminalCommandOutput")) or result or text_of(part.get("resultError"))
    )
    code = at(terminal, "terminalCommandState", "exitCode")
    status: CallStatus = "unknown" if call.kind == "shell" or part.get("isComplete") is False else "ok"
    if confirmed in (_DENIED, _SKIPPED) or part.get("isConfirmed") is False:
        status = "denied" if "hook" in output[:200] else "rejected"
    elif part.get("resultError") or at(part, "resultDetails", "isError") or output.startswith("ERROR while calling"):
        status = "failed"
    recorder.finish(call, output, status, time, code if isinstance(code, int) else None)
    if call.asks and AWAY not in output:
        recorder.hear(call, [at(answer, "freeText") for answer in table(value(output), "answers").values()])


def _text_in(node: object, depth: int = 30) -> str:
    """A tool's result is a tree of prompt elements."""
    if isinstance(node, str):
        return node
    inner = (
        [node.get(key) for key in ("content", "value", "node", "children", "text")] if isinstance(node, dict) else node
    )
    return "".join(_text_in(each, depth - 1) for each in inner) if isinstance(inner, list) and depth else ""


def _short(call_id: object) -> str:
    return text_of(call_id).partition("__vscode-")[0]


def _tables(listed: object) -> list[Document]:
    return [item for item in items(listed) if isinstance(item, dict)]
