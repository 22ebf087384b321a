"""Cursor's messages, as its transcripts and its CLI's database hold them."""

import re
import zlib
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct

from afterwit.hosts.documents import at, items, table
from afterwit.hosts.parsing.decoding import text_of, value
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.parsing.tools import Dialect, describe
from afterwit.session import Call, CallStatus

DIALECT = Dialect(
    {
        "shell": "run_terminal_command run_terminal_command_v2",
        "read": "read_file_v2",
        "edit": "strreplace applypatch editnotebook search_replace edit_file_v2",
        "search": "glob_file_search ripgrep_raw_search codebase_search semantic_search semanticsearch list_dir_v2",
        "agent": "task_v2",
    },
    dict.fromkeys(("relativeWorkspacePath", "target_directory", "target_notebook", "targetFile", "target_file"), "file")
    | {"glob_pattern": "query", "globPattern": "query", "search_term": "query"},
    questions="AskQuestion ask_question",
)
_TIME = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d\d?, \d{4}, \d\d?:\d\d [AP]M) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_CANNED = (
    "Briefly inform the user about the task result",
    "The beginning of the above subagent result",
    "Perform any necessary follow-up actions",
    "Execute the selected diff-tab",
)
_COMMAND = re.compile(r"--- Cursor Command: (\S{1,200}?)(?:\.md)? ---.*?(?:--- End Command ---|\Z)", re.DOTALL)
_PLAN = "Implement the plan as specified, it is attached for your reference"
_EXIT_CODE = re.compile(r"Exit code: (-?\d{1,10})\s*(?:Command output:\s*```\n)?")
_BEFORE_ANSWER = re.compile(
    r"\nQuestion \S+: (?:Selected option\(s\) .*?(?:, freeform: |$)|No answer provided)?", re.MULTILINE
)
_ENDINGS: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    ("denied", re.compile(r"(?i)[^\n]{0,100}(?:blocked|denied) by (?:a |the )?(?:\w+ )?(?:hook|permissions|policy)")),
    (
        "rejected",
        re.compile(r"(?i)Rejected\b|[^\n]{0,100}(?:rejected by (?:the )?user|user (?:rejected|chose to skip))"),
    ),
    ("cancelled", re.compile(r"(?i)(?:Error: )?(?:Aborted|Cancell?ed|Command was aborted)")),
    ("failed", re.compile(r"Error\b")),
)


class Conversation(Struct):
    recorder: Recorder
    time: float = 0  # only prompts have one, to the minute
    marks_prompts: bool = False  # so that text outside the marks is the host's
    asked: tuple[float, str] = 0, ""  # after a summary, the last prompt is written again,
    is_summarised: bool = False  # behind the host's own context, which has no marks
    so_far: int = 0  # a checksum of the messages, which names a call as a copy of the transcript would

    def take(self, role: object, content: object) -> None:
        recorder = self.recorder
        recorder.records += 1
        self.so_far = zlib.crc32(ascii(content).encode(), self.so_far)
        if role == "user":
            self._prompt(text_of(content))
        elif role in ("assistant", "tool"):
            recorder.say("assistant", text_of(content).replace("[REDACTED]", "") if role != "tool" else "", self.time)
            for number, block in enumerate(items(content)):
                self._block(table(block), f"{self.so_far:08x}{number:04}")
        elif role != "system":
            recorder.pass_over(role)

    def _prompt(self, stored: str) -> None:
        before, mark, rest = stored.rpartition("<user_query>")
        self.time = time_in(before) or self.time
        text = rest.partition("</user_query>")[0].strip()
        self.marks_prompts |= bool(mark)
        follows_notice = before.rstrip().endswith("</system_notification>") and not rest.startswith("\n")
        if (self.marks_prompts and not mark) or follows_notice:
            self.recorder.say("machine", text, self.time)
        elif (self.time, text) != self.asked or not (self.is_summarised or time_in(before) or self._is_mid_turn()):
            record_prompt(self.recorder, text, self.time)
        self.asked, self.is_summarised = (self.time, text) if mark else self.asked, not mark and self.marks_prompts

    def _is_mid_turn(self) -> bool:
        return any(isinstance(last, Call) for last in self.recorder.session.events[-1:])

    def _block(self, block: dict[str, Any], place: str) -> None:
        kind, call_id = block.get("type"), text_of(block.get("toolCallId") or block.get("id")) or place
        if kind in ("tool_use", "tool-call"):
            name, arguments = text_of(block.get("name") or block.get("toolName")), block.get("input", block.get("args"))
            self.recorder.call(described(call_id, name, arguments), self.time)
        elif kind == "tool-result" and (call := self.recorder.find(call_id)):
            finish(self.recorder, call, text_of(block.get("result")), bool(block.get("isError")), self.time)
        elif kind not in ("text", "reasoning", "redacted-reasoning", "thinking", "image", "tool-result"):
            self.recorder.pass_over(kind)


def record_prompt(recorder: Recorder, text: str, time: float) -> None:
    if _PLAN in text[:500]:
        recorder.open_task(text.partition(_PLAN)[0], text, time)
    elif (command := _COMMAND.search(text)) and not text.startswith("/"):
        recorder.say("command", f"/{command[1]} {_COMMAND.sub('', text).strip()}", time)
    else:
        recorder.prompt_or_command(text, time, text.startswith(_CANNED))


def described(call_id: str, name: str, arguments: Any) -> Call:
    if name == "CallMcpTool":
        name, arguments = f"mcp__{at(arguments, 'server')}__{at(arguments, 'toolName')}", at(arguments, "arguments")
    return describe(call_id, name, arguments, DIALECT)


def finish(recorder: Recorder, call: Call, output: str, is_error: bool, time: float) -> None:
    """A command whose exit code is not there is not known to have worked."""
    if code := call.kind == "shell" and _EXIT_CODE.match(output):
        output = output[code.end() :]
        recorder.finish(call, output.rpartition("\n```")[0].rstrip() or output, "unknown", time, int(code[1]))
        return
    usual: CallStatus = "failed" if is_error else "unknown" if call.kind == "shell" else "ok"
    recorder.finish(call, output, next((status for status, sign in _ENDINGS if sign.match(output)), usual), time)
    if call.asks:  # the editor keeps the answers as JSON, and the CLI as the model read them
        typed = [at(answer, "freeformText") for answer in items(value(output), "answers")]
        recorder.hear(call, typed or _BEFORE_ANSWER.split(output)[1:])


def time_in(text: str) -> float:
    if found := _TIME.search(text):
        with suppress(ValueError):
            hours, month = int(found[3] or 0), _MONTHS.index(found[1]) + 1
            zone = f"{hours:+03}{found[4] or '00'}"
            return datetime.strptime(f"{month} {found[2]} {zone}", "%m %d, %Y, %I:%M %p %z").timestamp()
    return 0
