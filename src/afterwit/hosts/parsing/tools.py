"""Tells what a tool call is, whatever its host calls the tool and its arguments."""

import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from afterwit.hosts import PROGRAMS
from afterwit.hosts.parsing.answers import asking
from afterwit.session import CHARACTERS_PER_TOKEN, Call, CallKind, CallStatus


class Dialect(NamedTuple):
    """Names that only one host uses, for its tools and for their arguments."""

    tools: Mapping[CallKind, str] = {}  # in small letters, with spaces between
    arguments: Mapping[str, str] = {}  # each with its common name
    questions: str = ""  # the tools that ask the person, spelt as they are

    def kind_of(self, tool: str) -> CallKind | None:
        return next((kind for kind, names in self.tools.items() if tool in names.split()), None)


_NAMES: dict[CallKind, str] = {
    "shell": "bash shell sh powershell exec_command shell_command local_shell container.exec run_shell_command "
    "run_command run_shell run_bash run_terminal_cmd execute_bash execute_command bash_command terminal pty_spawn",
    "read": "read read_file read_many_files view view_file view_image open_file notebookread readfile",
    "edit": "edit multiedit write notebookedit apply_patch patch replace write_file edit_file create_file "
    "str_replace str_replace_editor str_replace_based_edit_tool",
    "search": "grep glob ls list find rg grep_search grep_files file_search search_file_content search_files "
    "list_directory list_dir",
    "fetch": "webfetch websearch web_fetch web_search google_web_search fetch",
    "skill": "skill slashcommand activate_skill",
    "agent": "task agent subagent spawn_agent invoke_agent delegate_to_agent",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_QUESTIONS = ("AskUserQuestion", "request_user_input", "request_user_input_async", "question", "ask_user")
_PATH = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "dir_path", "filename", "file")
_SUBJECT: dict[CallKind, tuple[str, ...]] = {
    "shell": ("command", "cmd", "keystrokes", "commands", "script", "input"),
    "read": (*_PATH, "paths"),
    "edit": _PATH,
    "search": ("pattern", "query", *_PATH),
    "fetch": ("url", "query", "prompt"),
    "skill": ("skill", "name", "id", "command"),
    "agent": ("subagent_type", "agent", "agent_name", "agent_type"),
}
_DETAIL: dict[CallKind, tuple[str, ...]] = {
    "search": (*_PATH, "paths", "glob", "include"),
    "skill": ("args",),
    "agent": ("prompt", "message", "task", "objective", "description"),
}
_FOLDER = ("workdir", "cwd", "dir_path", "directory", "working_directory")
_OLD_TEXT = ("old_string", "oldString", "old_str", "oldText", "old_text")
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")
# In a script the patch is a string literal, whose lines end in a backslash and an `n`.
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\r]{1,1000}?)(?:\\n(?=[@+*])|[\r\n]|$)")
_PATCHED_LINES = re.compile(r"^\*\*\* Update File: .*\n(?:(?:@@|\*\*\* Move).*\n)*+((?:[- +].*\n){1,20})", re.MULTILINE)
# A shell tool reports a command's failure by its exit code. These are the few ways in which the tool itself fails.
_SHELL_BROKE = re.compile(
    r"(?i)timed? ?out|terminated|killed|\bspawn\b|(?-i:\bE[A-Z]{4,}\b)|does not exist|no such file|not ?found"
    r"|invalid (?:arg|input|timeout)|validation failed|unavailable tool"
)
_ABSOLUTE = re.compile(r'(?<=")(?:/|[A-Za-z]:\\\\)[^"\n]{1,300}+(?=")')
MAX_PATHS = 200
IMAGE_TOKENS = 1500  # about what a screenshot costs, however long its encoding
REPLACED_CHARS = 300  # enough to see how the text was indented and its lines were ended


def describe(call_id: str, tool: str, arguments: Any, dialect: Dialect | None = None) -> Call:
    """A call that has no result yet."""
    kind = _KINDS.get(tool.lower()) or ("mcp" if tool.startswith("mcp_") else "other")
    fields = arguments if isinstance(arguments, dict) else {"input": arguments}
    if dialect:
        kind = dialect.kind_of(tool.lower()) or kind
        fields = {common: fields[own] for own, common in dialect.arguments.items() if fields.get(own)} | fields
    if kind in ("mcp", "other"):
        detail = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments or {}).decode()
        is_a_question = tool in _QUESTIONS or bool(dialect and tool in dialect.questions.split())
        return Call(call_id, tool, kind, detail=detail, asks=asking(detail) if is_a_question else "")
    call = Call(call_id, tool, kind, _first(fields, _SUBJECT[kind]))
    if kind == "shell":
        call.cwd = _first(fields, _FOLDER)
        call.escalated = bool(
            fields.get("dangerouslyDisableSandbox")
            or fields.get("with_escalated_permissions")
            or fields.get("sandbox_permissions") == "require_escalated"
        )
        if words := _first(fields, ("args",)):
            call.subject += f" {words}"
    elif kind == "edit":
        patch = _first(fields, ("input", "patch", "patchText"))
        edits = fields.get("edits") or fields.get("replacements")
        first = edits[0] if isinstance(edits, list) and edits and isinstance(edits[0], dict) else fields
        call.subject = call.subject or _first(first, _PATH) or patched_file(patch)
        call.detail = start_of(_first(first, _OLD_TEXT) or patched_text(patch))
        if fields.get("command") == "view":
            call.kind = "read"
    elif kind in _DETAIL:
        call.detail = _first(fields, _DETAIL[kind])
    return call


def describe_in_any_dialect(call_id: str, tool: str, arguments: Any) -> Call:
    """Where the host is not known. A dialect counts if the arguments fit too: anyone may call a tool `create`."""
    if not (plain := describe(call_id, tool, arguments)).subject:
        for dialect in filter(None, (host.reader.dialect for host in PROGRAMS.values())):
            if (call := describe(call_id, tool, arguments, dialect)).subject or (call.kind == "agent" and call.detail):
                return call
    return plain


def command_line(words: list[Any]) -> str:
    """What was typed, without the `bash -lc` around it."""
    if len(words) >= 3 and words[-2] in _SHELL_FLAGS and all(str(word).startswith("-") for word in words[1:-2]):
        return str(words[-1])
    return shlex.join(map(str, words))


def folders_named_in(calls: str) -> Iterator[str]:
    """The absolute paths in this JSON, and every folder above them."""
    paths = (found[0].replace("\\\\", "\\") for found in islice(_ABSOLUTE.finditer(calls), MAX_PATHS))
    return (path[: end.start()] for path in paths for end in re.finditer(r"[/\\]|\Z", path))


def patched_file(patch: str) -> str:
    found = _PATCHED_FILE.search(patch)
    return found[1].strip() if found else ""


def patched_text(patch: str) -> str:
    """The lines that a patch expects to find first."""
    found = _PATCHED_LINES.search(patch)
    return "\n".join(line[1:] for line in found[1].split("\n")[:-1] if line[0] != "+") if found else ""


def start_of(text: str) -> str:
    """The start of an edit's text. It is cut between lines or words, so that no secret is left in half."""
    if len(text) <= REPLACED_CHARS:
        return text
    end = text.rfind("\n", 1, REPLACED_CHARS) + 1 or text.rfind(" ", 0, REPLACED_CHARS) + 1
    return text[:end]


def status_without_code(call: Call, error: str) -> CallStatus:
    """For hosts that pass on a plugin's refusal as a bare error: a command that has no exit code never ran."""
    return "denied" if call.kind == "shell" and not _SHELL_BROKE.search(error[-200:]) else "failed"


def tokens_in(content: msgspec.Raw) -> int:
    """An estimate for a result that is not decoded. Each escape is one character."""
    raw = bytes(content)
    if raw.startswith(b"[") and b'"base64"' in raw[:200]:
        return IMAGE_TOKENS
    return (len(raw) - raw.count(b"\\")) // CHARACTERS_PER_TOKEN


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        if found := fields.get(name):
            if isinstance(found, str):
                return found
            if isinstance(found, list):
                return "\n".join(map(str, found)) if name in ("commands", "paths") else command_line(found)
    return ""
