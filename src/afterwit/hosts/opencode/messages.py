"""OpenCode's messages, of either generation, in the database or in an export."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import Raw, Struct, field

from afterwit.hosts.documents import at, items
from afterwit.hosts.parsing.decoding import NULL, parse, seconds, text_of, value
from afterwit.hosts.parsing.prompts import LONG_CHARS
from afterwit.hosts.parsing.recorder import TEXT_CHARS, Count, Recorder, abridged, count
from afterwit.hosts.parsing.tools import describe, status_without_code
from afterwit.session import CallStatus, Tokens

_EXIT_CODE = re.compile(r"(?:^|\n)(?:Command e|E)xited with code (-?\d{1,10})\.?(?:\n|$)")
_CANNED = (  # the built-in commands
    "Please analyze this codebase and create an AGENTS.md file",
    "Create or update `AGENTS.md` for this repository",
    "You are a code reviewer. Your job is to review code changes",
)
_FEEDBACK = "with the following feedback:"
_ERRORS: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    (
        "denied",
        re.compile(r"(?i)specified a rule which|permission\.denied|^Permission denied: [\w-]+$|cannot ask the user"),
    ),
    ("rejected", re.compile(r"(?i)user (?:rejected|declined|dismissed)|permission\.rejected")),
    ("cancelled", re.compile(r"(?i)execution (?:was )?(?:aborted|interrupted)|^aborted|operation was aborted")),
)
TRAILER_CHARS = 2000  # a plugin may add to a result, after its exit code
_ROWS = "system idle agent-switched model-switched location-switched".split()
_PARTS = "text reasoning step-start step-finish file patch snapshot agent subtask compaction retry".split()
_DATED_ID = re.compile(r"[a-z]{3}_([0-9a-f]{9})[0-9a-f]{3}[0-9A-Za-z]{14}")  # with the low bits of a time in ms
_USER_ABORTED = "User aborted the command"


class Times(Struct, gc=False):
    created: float | None = None
    completed: float | None = None
    streamed: float | None = None  # only in what the second generation wrote itself
    start: float | None = None
    end: float | None = None


class Usage(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    total: Count = 0
    cache: Any = None


class Metadata(Struct, gc=False):
    exit: int | None = None


class State(Struct, gc=False):
    status: str = ""
    input: Raw = NULL
    output: Raw = NULL
    content: Raw = NULL
    error: Any = None
    metadata: Raw = NULL
    structured: Raw = NULL
    time: Times | None = None


class Entry(Struct, gc=False):
    """A message or one of its parts: the generations and their early builds draw that line in different places."""

    type: str = ""
    role: str = ""
    id: str = ""
    time: Times | float | None = None
    text: str | None = None
    synthetic: bool | None = None
    ignored: bool | None = None
    content: Raw = NULL
    parts: list[Raw] | None = None
    agent: Any = None
    model: Any = None
    model_id: str | None = field(default=None, name="modelID")
    tokens: Usage | None = None
    summary: Raw = NULL
    error: Any = None
    tool: str = ""
    name: str = ""
    call_id: str = field(default="", name="callID")
    state: State | str | None = None
    status: str = ""
    input: Raw = NULL
    output: Raw = NULL
    metadata: Raw = NULL
    prompt: Any = None
    command: Any = None


def record(
    recorder: Recorder,
    data: bytes | Raw,
    parts: Iterable[bytes | Raw],
    kind: str = "",
    name: str = "",
    created: Any = 0,
) -> None:
    """Add one message. Its kind, name and time are those of its row, where it has one."""
    if (message := parse(data, Entry)) is None:
        recorder.session.damaged += 1
        return
    recorder.records += 1
    kind = kind or message.role or message.type
    time = _times(message.time)[0] or seconds(created)
    summary = value(message.summary) if kind != "user" else None  # a user's holds whole diffs
    if kind in ("tool", "tool-call", "tool_call", "tool-result", "tool_result"):
        _tool(recorder, message, time)
    elif kind in ("compaction", "summary"):
        recorder.say("summary", text_of(summary) or message.text or text_of(value(message.content)), time)
    elif kind == "skill":
        recorder.say("command", f"/{message.name}", time)
    elif kind in ("synthetic", "shell"):
        recorder.say("machine", message.text or text_of(message.command), time)
    elif kind in ("user", "assistant"):
        for part in _parts(recorder, message, parts):
            part.synthetic = part.synthetic or (kind == "user" and _is_expanded(message.id or name, part, time))
            _part(recorder, "summary" if summary is True else kind, part, time)
    elif kind not in _ROWS:
        recorder.pass_over(kind)
    if kind == "assistant":
        model = message.model if isinstance(message.model, dict) else {"id": message.model}
        recorder.use(message.model_id or text_of(model.get("id") or model.get("modelID")))
        if summary is not True:
            recorder.session.agent = recorder.session.agent or text_of(message.agent)
        if "abort" in str(message.error)[:200].lower():
            recorder.say("interruption", "", _times(message.time)[1] or time)
    if used := message.tokens:
        recorder.spend(f"{time}/{len(recorder.usage)}", _tokens(used))  # a fork keeps the time, but not the id
    recorder.tick(_times(message.time)[1])
    # The end of a turn. The second generation dates a queued prompt at its delivery, which is before `idle`.
    if isinstance(message.time, Times) and not message.time.streamed:
        recorder.cue(time if kind == "idle" else seconds(message.time.completed))


def _tokens(used: Usage) -> Tokens:
    counts = used.input or 0, used.output or 0, count(used.cache, "read"), count(used.cache, "write")
    is_within_output = used.total == sum(counts)  # as early versions had it
    return Tokens(*counts, reasoning=0 if is_within_output else used.reasoning or 0)


def _parts(recorder: Recorder, message: Entry, apart: Iterable[bytes | Raw]) -> Iterable[Entry]:
    content = parse(message.content, list[Raw])
    if text := message.text or (content is None and text_of(value(message.content))):
        noted = value(message.metadata)
        if comments := [text_of(at(each, "comment")) for each in items(noted, "comments")]:  # without the app's wording
            text = "\n\n".join([text_of(at(noted, "displayText")), *comments])
        yield Entry("text", text=text, synthetic=message.synthetic)
    for raw in content or message.parts or apart:
        if part := parse(raw, Entry):
            yield part
        else:
            recorder.session.damaged += 1


def _is_expanded(message: str, part: Entry, stored: float) -> bool:
    """Whether the client named the message and the server its text, as early versions did for a stored command.

    Some other clients leave that to the server for every prompt, so a short text is never taken for a command.
    """
    named = [int(found[1], 16) for name in (message, part.id) if (found := _DATED_ID.fullmatch(name))]
    now = round(stored * 1000) % 16**9
    return len(named) == 2 and named[0] + 1 < now <= named[1] and len(part.text or "") >= LONG_CHARS


def _part(recorder: Recorder, kind: str, part: Entry, time: float) -> None:
    recorder.records += 1
    if part.type == "tool":
        _tool(recorder, part, time)
    elif part.type not in _PARTS:
        recorder.pass_over(part.type)
    elif part.type == "subtask" and part.command:
        recorder.say("command", f"/{text_of(part.command)}", time)
    elif part.type != "text" or not part.text:
        return
    elif kind != "user":
        recorder.say("summary" if kind == "summary" else "assistant", part.text, time)
    elif comment := text_of(at(value(part.metadata), "opencodeComment", "comment")):
        recorder.say("user", comment, time)
    elif part.synthetic or part.ignored:
        recorder.say("machine", part.text, time)
    else:
        text = part.text.strip()
        is_quoted = text.startswith('"') and text.endswith('"') and '"' not in text[1:-1].replace('\\"', "")
        text = text[1:-1].replace('\\"', '"') if is_quoted else text  # as `opencode run` stores it
        recorder.prompt(text, time, text.startswith(_CANNED) or recorder.is_on_cue(time))


def _tool(recorder: Recorder, part: Entry, time: float) -> None:
    state = part.state
    if not isinstance(state, State):
        status = state or part.status or ("error" if part.error else "completed" if part.output != NULL else "")
        state = State(status, part.input, part.output, part.content, part.error, part.metadata)
    started, ended = _times(state.time or part.time)
    call_id = part.call_id or part.id
    call = recorder.find(call_id)
    if call is None or call.status != "unknown":
        described = describe(call_id if call is None else "", part.tool or part.name, value(state.input))
        call = recorder.call(described, started or time, len(state.input))
    if call is None or state.status not in ("completed", "error"):
        return
    output = text_of(value(state.output)) or text_of(value(state.content))
    if state.status == "error":
        error = state.error if isinstance(state.error, dict) else {"message": state.error}
        output = text_of(error.get("message")).removeprefix("Error: ") or output
        said = (output[:300], text_of(error.get("type")))
        ending: CallStatus = next((kind for kind, signs in _ERRORS if any(map(signs.search, said))), "failed")
        call.feedback = abridged(output.partition(_FEEDBACK)[2].strip(), TEXT_CHARS) if ending == "rejected" else ""
        if ending == "failed":
            ending = status_without_code(call, output)
        elif ending == "rejected" and recorder.session.headless and not call.feedback:
            ending = "denied"  # nobody was there to ask
        recorder.finish(call, output, ending, ended or time)
    elif call.kind == "shell":
        outcome = parse(state.metadata, Metadata) or parse(state.structured, Metadata) or Metadata()
        code = [None, *_EXIT_CODE.finditer(output, max(0, len(output) - TRAILER_CHARS))][-1]
        if code and outcome.exit in (None, int(code[1])):
            output = output[: code.start()]
        exit_code = int(code[1]) if code and outcome.exit is None else outcome.exit
        recorder.finish(call, output, "cancelled" if _USER_ABORTED in output[-200:] else "ok", ended or time, exit_code)
    else:
        recorder.finish(call, output, "ok", ended or time)
        if call.asks:
            recorder.hear(call, at(value(state.metadata) or value(state.structured), "answers"))


def _times(times: Times | float | None) -> tuple[float, float]:
    if isinstance(times, Times):
        return seconds(times.created or times.start), seconds(times.completed or times.end)
    return seconds(times), 0
