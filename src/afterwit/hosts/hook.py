"""What a host's `hook.py` answers: what its payloads mean, and how it wants to be answered.

A host may wait for this before every tool call. At their top, it and each host's part import only `os` and `sys`.
"""

from afterwit.hosts import PROGRAMS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Literal

    Kind = Literal[
        "start",  # a session starts, or goes on after a compaction
        "delegation",  # a subagent starts, on a host that does not pass the session's context on
        "call",  # a tool is about to run
        "result",  # it has run
        "ending",  # a turn is about to finish, on a host where "turn" comes too late to go on
        "turn",  # a turn has finished
        "subagent",  # a subagent has finished
        "notices",  # a host whose screen is another process than its agent asks what to show
        "sieve",  # a plugin asks for the files by which it can tell that a call needs no hook
    ]
    Call = tuple[str, str, str]  # `shell` and a command line, or `edit`, a path and the text that it writes

Payload = dict[str, "Any"]
OWN_CALL = "AFTERWIT_INTERNAL"  # our hooks and plugins do nothing where this is set
_PATHS = ("file_path", "filePath", "path", "notebook_path")
_WHOLE_TEXTS = ("content", "file_text")
_NEW_TEXTS = ("new_string", "newString", "newText", "new_str", "new_source", "code", *_WHOLE_TEXTS)
_OLD_TEXTS = ("old_string", "oldString", "oldText", "old_str")
_FOLDERS = ("workdir", "dir_path", "cwd", "working_directory")
_IN_BACKGROUND = ("run_in_background", "is_background", "background")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Event:
    """One payload, in the same terms for every host."""

    def __init__(self, kind: "Kind", session: str, cwd: str) -> None:
        self.kind = kind
        self.session = session
        self.cwd = cwd  # empty if the host does not say
        self.transcript = ""
        self.subagent = ""
        self.resumed = False
        self.is_first_ending = False  # the host says that no hook has sent this turn round yet
        self.unattended = False  # a script started the host; round a call, `Hook.is_unattended` tells
        self.has_screen = True  # a notice in the answer would be shown
        self.tool = ""
        self.call = ""  # its id, if the host gives one
        self.calls: list[Call] = []  # one for each file of a patch
        self.is_whole_file = False  # the edit's text takes the place of all that its file holds
        self.folder: str | None = ""  # where a command runs, from `cwd`; None if the host does not say
        self.status = "unknown"  # or `ok` or `failed`
        self.output = ""


class Hook:
    """The defaults are what Claude Code began, others follow, and our own plugins send."""

    kinds: "ClassVar[dict[str, Kind]]" = {  # noqa: RUF012
        "SessionStart": "start",
        "SubagentStart": "delegation",
        "PreToolUse": "call",
        "PostToolUse": "result",
        "PostToolUseFailure": "result",
        "BeforeStop": "ending",
        "Stop": "turn",
        "SubagentStop": "subagent",
        "ShowNotices": "notices",
        "FindSieve": "sieve",
    }
    shell_tools: "ClassVar[tuple[str, ...]]" = ("Bash",)
    edit_tools: "ClassVar[tuple[str, ...]]" = ("Edit", "Write", "MultiEdit", "NotebookEdit")

    def __init__(self, host: str) -> None:
        self.host = host

    def is_caller(self, payload: Payload) -> bool:
        """Whether a payload that came through another host's hook, with the key of `Host.borrows`, is this one's."""
        return True

    def event(self, payload: Payload) -> Event | None:
        """None for an event that afterwit does not act on."""
        if not (kind := self.kinds.get(text(payload, "hook_event_name"))):
            return None
        event = Event(kind, text(payload, "session_id"), text(payload, "cwd"))
        event.transcript, event.subagent = text(payload, "transcript_path"), text(payload, "agent_id")
        event.resumed = payload.get("source") == "resume"
        event.is_first_ending = payload.get("stop_hook_active") is False
        event.has_screen = payload.get("screen") is not False
        if kind in ("call", "result"):
            event.call = text(payload, "tool_use_id")
            self.read_call(event, text(payload, "tool_name"), payload.get("tool_input"))
            if kind == "result":
                event.status, event.output = self.result(payload)
            return event if event.calls and not payload.get("is_interrupt") else None
        event.unattended = self.is_unattended(payload)
        return event

    def read_call(self, event: Event, tool: str, arguments: object) -> None:
        """It leaves `calls` empty for a tool that neither runs a command nor edits a file."""
        fields = arguments if isinstance(arguments, dict) else {"input": arguments}
        event.tool = tool
        if event.kind == "result" and any(fields.get(name) is True for name in _IN_BACKGROUND):
            return  # it has only begun
        if tool in self.shell_tools:
            event.calls, event.folder = [("shell", text(fields, "command"), "")], text(fields, *_FOLDERS)
        elif tool in self.edit_tools:
            event.calls, event.is_whole_file = edits_in(fields), is_whole_file(fields)

    def result(self, payload: Payload) -> tuple[str, str]:
        """A finished call's status and output."""
        if "error" in payload:
            return "failed", text(payload, "error")
        response = payload.get("tool_response")
        fields = response if isinstance(response, dict) else {"stdout": response}
        return "ok", f"{text(fields, 'stdout')}\n{text(fields, 'stderr')}"

    def is_unattended(self, payload: Payload) -> bool:
        return payload.get("unattended") is True

    def answer(self, payload: Payload, context: str, notice: str) -> Payload:
        """What to print so that the model gets `context` and the user alone sees `notice`. Either may be empty."""
        answer: Payload = {"systemMessage": notice} if notice else {}
        if context:
            answer["hookSpecificOutput"] = {"hookEventName": payload["hook_event_name"], "additionalContext": context}
        return answer

    def stop(self, payload: Payload, reason: str) -> Payload:
        """What to print so that the call does not run. No answer ever allows one: that skips the user's prompt."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **decision}}

    def carry_on(self, payload: Payload, reason: str) -> Payload:
        """What to print so that the turn goes on, with `reason` for the model."""
        return {"decision": "block", "reason": reason}


def hook_for(name: str, payload: Payload) -> Hook:
    """The hook of the host that really sent a payload to `afterwit hook NAME`."""
    others = (host.hook for host in PROGRAMS.values() if name in host.borrows and host.borrows[name] in payload)
    return next((hook for hook in others if hook.is_caller(payload)), None) or PROGRAMS[name].hook


def edits_in(arguments: Payload) -> "list[Call]":
    """Each file that an edit tool's arguments change, with the text that it gains."""
    if isinstance(several := arguments.get("replacements"), list):
        return [call for one in several if isinstance(one, dict) for call in edits_in(one | {"replacements": None})]
    if path := text(arguments, *_PATHS):
        listed = arguments.get("edits")
        parts = [arguments, *(listed if isinstance(listed, list) else ())]
        return [("edit", path, "\n".join(_gained(part) for part in parts if isinstance(part, dict)))]
    added: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in text(arguments, "command", "input", "patch", "patchText").splitlines():
        if line.startswith(_PATCHED):
            lines = added.setdefault(line.partition(": ")[2].strip(), [])
        elif line.startswith("+"):
            lines.append(line[1:])
    return [("edit", path, "\n".join(lines)) for path, lines in added.items()]


def is_whole_file(arguments: Payload) -> bool:
    return bool(text(arguments, *_WHOLE_TEXTS))


def _gained(edit: Payload) -> str:
    """An edit repeats the lines round its change, and those are not new."""
    kept = set(map(str.strip, text(edit, *_OLD_TEXTS).split("\n")))
    return "\n".join(line for line in text(edit, *_NEW_TEXTS).split("\n") if line.strip() not in kept)


def text(payload: Payload, *keys: str) -> str:
    """The first of these that is text."""
    return next((value for key in keys if isinstance(value := payload.get(key), str)), "")
