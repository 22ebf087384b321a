"""What Claude Code's wording means, in a tool's result and in a user's message."""

import re
from typing import Literal

from afterwit.session import CallKind, CallStatus, Role

Refuser = Literal["person", "host", ""]

PLAN = "Implement the following plan:"
INTERRUPTED = "[Request interrupted by user"
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_BACKGROUND = re.compile(r"Command [^\n]{0,80}?background[^\n]{0,20}?ID: ([\w-]{1,40})")
_TASK_CODE = re.compile(r"<exit_code>(-?\d{1,10})<|exit code (-?\d{1,10})\)?</summary>")
_REJECTED = ("The user doesn't want to", "User rejected", "User chose to stay in plan mode")
_FEEDBACK = re.compile(r"[Tt]he user said:|reason for the rejection:")
_ON_BEHALF = ("The user wants to ", "The user has indicated ")  # what a button says for the person
_AFTER_FEEDBACK = "\n\nNote: The user's next message"
_CANCELLED = (INTERRUPTED, "Sibling tool call errored", "Cancelled: parallel tool call", "Interrupted by user")
_DENIED = re.compile(
    r"Permission (?:to use|for this)|Claude requested permissions|This (?:Bash )?command (?:requires|contains)"
    r"|Blocked: |(?:PreToolUse|PermissionRequest)\S{0,99} hook|Hook \S{1,99} denied|[^\n]{0,300} was blocked\. For sec"
)
# The edit tools' own errors are few. Early versions gave the person's words, with no preamble, in the same place.
_EDIT_ERROR = re.compile(
    r"(?i)error|fail|invalid|cannot|denied|not (?:found|exist|been read)|no such|no changes|modified since"
    r"|found \d+ matches|already exists|old_string|read-only|(?-i:\bE[A-Z]{4,}\b)"
)
_MACHINE = (
    "Caveat: The messages below",
    PLAN,
    "<task-notification>",
    '{"task_id":',
    "Another Claude session sent a message",
    "The coordinator sent a message",
    "A session-scoped Stop hook",
    "Operation stopped by hook",
    "Base directory for this skill",
    "Unknown slash command",
    "Unknown skill:",
    "Continue from where you left off.",
    "[Image: source:",
    "[Image: original",
)
_RESUMED = re.compile(r"[^\n]{0,160} while you were working\b[^\n]{0,80}Please continue from where you left off\.?\s*$")
_HOOK_FEEDBACK = re.compile(
    r"[A-Z]\w{2,30}(?::\S{1,60})? (?:hook (?:feedback|blocking error)|operation blocked by hook)"
)
_PASTED = re.compile(r"</?pasted_content\b[^<>\n]{0,100}>\n?")
_SUMMARY = "This session is being continued from a previous conversation"
# Commands that steer the program and ask nothing of the agent.
_BUILT_IN = frozenset(
    "add-dir agents bashes bug clear compact config context copy cost doctor effort exit export fast feedback help "
    "hooks ide login logout mcp memory model output-style permissions plan plugin plugins quit release-notes "
    "reload-plugins remote-control remote-env rename resume rewind sandbox skills stats status statusline tasks "
    "terminal-setup theme todos upgrade usage vim".split()
)


def read_error(text: str, kind: CallKind, refuser: Refuser) -> tuple[CallStatus, str, int | None, str]:
    """The status, output, exit code and the person's feedback in a result that is flagged as an error."""
    output = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    if code := _EXIT_CODE.match(output):
        output = output[code.end() :]
        return "cancelled" if output.startswith(INTERRUPTED) else "failed", output, int(code[1]), ""
    denied = _DENIED.match(output)
    if (denied or refuser or output.startswith(_REJECTED)) and (said := _FEEDBACK.search(output, 0, 600)):
        feedback = output[said.end() :].partition(_AFTER_FEEDBACK)[0].strip()
        return "rejected", "", None, "" if feedback.startswith(_ON_BEHALF) else feedback
    if output.startswith(_REJECTED) or (refuser == "person" and not denied):
        return "rejected", "", None, ""
    if output.startswith(_CANCELLED):
        return "cancelled", output, None, ""
    if denied or refuser:
        return "denied", output, None, ""
    if kind == "edit" and output == text and text.strip() and not _EDIT_ERROR.search(text, 0, 300):
        return "rejected", "", None, text
    return "failed", output, None, ""


def read_prompt(text: str) -> tuple[Role, str]:
    """Who wrote something that is stored as the user's, and what it says."""
    text = _PASTED.sub("", text).lstrip()
    if text.startswith(INTERRUPTED):
        return "interruption", ""
    if text.startswith(_SUMMARY):
        return "summary", text
    if text.startswith(("<command-name>", "<command-message>")):
        name = _inside(text, "command-name").removeprefix("/")
        if not name or name in _BUILT_IN:
            return "machine", text
        return "command", f"/{name} {_inside(text, 'command-args')}"
    is_hosts = text.startswith(_MACHINE) or text == "Warmup" or _RESUMED.match(text) or _HOOK_FEEDBACK.match(text)
    return "machine" if is_hosts else "user", text


def background_task(output: str) -> str:
    """The id under which a command goes on running, if that is all that its result says."""
    found = _BACKGROUND.match(output)
    return found[1] if found else ""


def read_task_end(text: str) -> tuple[str, str, int] | None:
    """The id, output and exit code in a later word on such a command. The id may be missing."""
    head = text.partition("<output>")[0][:2000]
    if not (code := _TASK_CODE.search(head)):
        return None
    output = "\n".join(filter(None, (_inside(text, tag) for tag in ("output", "stdout", "stderr"))))
    return _inside(head, "task_id") or _inside(head, "task-id"), output, int(code[1] or code[2])


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
