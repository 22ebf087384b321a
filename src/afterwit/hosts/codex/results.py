"""What Codex's tool results and scripts say about the commands that it ran."""

import re
from typing import Any

from msgspec import Struct

from afterwit.hosts.parsing.decoding import parse, text_of, value
from afterwit.hosts.parsing.tools import describe, patched_file, patched_text, start_of
from afterwit.session import Call, CallStatus

_HEADERS = ("Chunk ID: ", "Command: ", "Wall time", "Exit code: ", "Process ", "Script ")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process|Script) running with (session|cell) ID (\w{1,40})", re.MULTILINE)
_CANCELLED = ("aborted", "Script terminated")
_REJECTED = re.compile(r"rejected by (?:the )?user")
_DENIED = re.compile(r"Rejected\(|rejected: |blocked by policy|approval policy is|^patch rejected")
_HOOK = re.compile(r"(?:Command|Tool call) blocked by \w+ hook")
_FAILED = re.compile(r"[\w/ ]{0,40}\bfailed\b|unsupported (?:custom tool )?call|execution error|Script error|err: ")
# What a command printed before the sandbox ended it, as a string inside a string in Rust's notation.
_IN_A_DENIAL = re.compile(r'aggregated_output: StreamOutput \{ text: \\"(.*)\\", truncated_after_lines', re.DOTALL)
_LITERAL = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
_ARGUMENT = re.compile(rf"""["']?\b(cmd|command|workdir)["']?\s{{0,9}}:\s{{0,9}}({_LITERAL})""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_TOOL = re.compile(r"\btools\.(\w+)\(")
_POLLED = re.compile(r"session_id[\"']?\s{0,9}:\s{0,9}(\d{1,20})")
SCRIPT_CHARS = 20_000  # of a script, searched for commands; the rest of a longer one is a patch or data


class Result(Struct):
    output: str
    status: CallStatus = "unknown"
    exit_code: int | None = None
    running: str = ""  # the session or cell that a later call will ask about


class Printed(Struct):
    """A command's result, as a script or an early version printed it."""

    output: str
    exit_code: int | None = None
    session_id: int | None = None
    metadata: dict[str, Any] = {}


def read_result(content: Any) -> Result:
    text = text_of(content.get("content") if isinstance(content, dict) else content)
    if _FAILED.match(text) and (denial := _IN_A_DENIAL.search(text)):
        return Result(_unescape(_unescape(denial[1])), "failed")
    if not text.startswith(_HEADERS):
        return _printed(text) or Result(text, _status(text))
    header, _, output = text.partition("\nOutput:")
    output = output.lstrip("\n")
    if running := _RUNNING.search(header):
        return Result(output, running=f"{running[1]} {running[2]}")
    if code := _EXIT_CODE.search(header):
        return Result(output, exit_code=int(code[1]))
    if header.startswith("Script completed"):  # which says nothing of the commands in it
        return _printed(output) or Result(output)
    if "aborted by user" in header or header.startswith(_CANCELLED):
        return Result(output, "cancelled")
    if header.startswith("Script failed"):
        return Result(output, status if (status := _status(output)) != "ok" else "failed")
    return Result(output)


def read_script(call_id: str, script: str) -> tuple[Call, str]:
    """The call that a JavaScript `exec` amounts to, and the running command that it asks about, if that is all."""
    tools = _TOOL.findall(script)
    if "apply_patch" in tools and "exec_command" not in tools:
        return Call(
            call_id,
            "apply_patch",
            "edit",
            patched_file(script),
            start_of(patched_text(_unescape(script[script.find("*** Update") :][: SCRIPT_CHARS // 10]))),
        ), ""
    arguments = [(name, _unquote(literal)) for name, literal in _ARGUMENT.findall(script[:SCRIPT_CHARS])]
    if commands := [text for name, text in arguments if name != "workdir"]:
        folder = next((text for name, text in arguments if name == "workdir"), "")
        escalated = "require_escalated" in script
        return Call(call_id, "exec_command", "shell", "\n".join(commands), cwd=folder, escalated=escalated), ""
    polled = _POLLED.search(script) if tools == ["write_stdin"] else None
    name = tools[0] if tools and tools[0] != "exec_command" else "exec"
    return describe(call_id, name, script), f"session {polled[1]}" if polled else ""


def _status(text: str) -> CallStatus:
    if text.startswith(_CANCELLED):
        return "cancelled"
    if _HOOK.match(text.removeprefix("Script error:").lstrip()) or text.startswith("This action was rejected"):
        return "denied"
    failed = _FAILED.match(text)
    if failed or len(text) < 300:
        ends = f"{text[:300]}\n{text[-300:]}"
        if _REJECTED.search(ends):
            return "rejected"
        if _DENIED.search(ends):
            return "denied"
    return "failed" if failed else "ok"


def _printed(text: str) -> Result | None:
    if not text.startswith("{") or not (printed := parse(text, Printed)):
        return None
    code = printed.metadata.get("exit_code", printed.exit_code)
    if isinstance(code, int):
        return Result(printed.output, exit_code=code)
    return Result(printed.output, running=f"session {printed.session_id}" if printed.session_id else "")


def _unquote(literal: str) -> str:
    if literal.startswith('"') and isinstance(text := value(literal), str):
        return text
    return _unescape(literal[1:-1])


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)
