"""Tells what a tool call is, whatever its host calls the tool and its arguments."""

import re
import shlex
from typing import Any

import msgspec

from afterwit.session import Call, CallKind

_NAMES: dict[CallKind, str] = {
    "shell": "bash shell sh powershell exec_command shell_command local_shell container.exec run_shell_command "
    "run_command run_shell run_bash run_terminal_cmd execute_bash execute_command bash_command terminal pty_spawn",
    "read": "read read_file read_many_files view view_file view_image open_file notebookread",
    "edit": "edit multiedit write notebookedit apply_patch patch replace write_file edit_file create_file "
    "str_replace str_replace_editor str_replace_based_edit_tool",
    "search": "grep glob ls list find grep_search grep_files search_file_content search_files list_directory list_dir",
    "fetch": "webfetch websearch web_fetch web_search google_web_search fetch",
    "skill": "skill slashcommand activate_skill",
    "agent": "task agent subagent spawn_agent invoke_agent delegate_to_agent",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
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
    "search": (*_PATH, "glob", "include"),
    "skill": ("args",),
    "agent": ("prompt", "message", "task", "objective", "description"),
}
_FOLDER = ("workdir", "cwd", "dir_path", "directory", "working_directory")
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")
# In a script the patch is a string literal, whose lines end in a backslash and an `n`.
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\r]{1,1000}?)(?:\\n(?=[@+*])|[\r\n]|$)")


def describe(call_id: str, tool: str, arguments: Any) -> Call:
    """A call that has no result yet."""
    kind = _KINDS.get(tool.lower()) or ("mcp" if tool.startswith("mcp_") else "other")
    fields = arguments if isinstance(arguments, dict) else {"input": arguments}
    if kind in ("mcp", "other"):
        detail = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments or {}).decode()
        return Call(call_id, tool, kind, detail=detail)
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
        call.subject = call.subject or patched_file(_first(fields, ("input", "patch", "patchText")))
        if fields.get("command") == "view":
            call.kind = "read"
    elif kind in _DETAIL:
        call.detail = _first(fields, _DETAIL[kind])
    return call


def command_line(words: list[Any]) -> str:
    """What was typed, without the `bash -lc` around it."""
    if len(words) >= 3 and words[-2] in _SHELL_FLAGS and all(str(word).startswith("-") for word in words[1:-2]):
        return str(words[-1])
    return shlex.join(map(str, words))


def patched_file(patch: str) -> str:
    found = _PATCHED_FILE.search(patch)
    return found[1].strip() if found else ""


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        if found := fields.get(name):
            if isinstance(found, str):
                return found
            if isinstance(found, list):
                return "\n".join(map(str, found)) if name in ("commands", "paths") else command_line(found)
    return ""
