"""What Claude Code's wording means, in a tool's result and in a user's message."""

import re

from afterwit.session import CallKind, CallStatus, Role

INTERRUPTED = "[Request interrupted by user"
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
_REJECTED = ("The user doesn't want to", "User rejected", "User chose to stay in plan mode")
_FEEDBACK = re.compile(r"[Tt]he user said:|reason for the rejection:")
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
    "Implement the following plan:",
    "Operation stopped by hook",
    "Stop hook feedback",
    "Base directory for this skill",
    "Unknown slash command",
    "Unknown skill:",
    "Continue from where you left off.",
    "[Image: source:",
    "[Image: original",
)
_SUMMARY = "This session is being continued from a previous conversation"
# Commands that steer the program and ask nothing of the agent.
_BUILT_IN = frozenset(
    "add-dir agents bashes bug clear compact config context copy cost doctor effort exit export fast feedback help "
    "hooks ide login logout mcp memory model output-style permissions plan plugin plugins quit release-notes "
    "reload-plugins remote-control remote-env rename resume rewind sandbox skills stats status statusline tasks "
    "terminal-setup theme todos upgrade usage vim".split()
)


def read_error(text: str, kind: CallKind, denial: str | None) -> tuple[CallStatus, str, int | None, str]:
    """The status, output, exit code and the person's feedback in a result that is flagged as an error."""
    output = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    if code := _EXIT_CODE.match(output):
        output = output[code.end() :]
        return "cancelled" if output.startswith(INTERRUPTED) else "failed", output, int(code[1]), ""
    denied = _DENIED.match(output)
    if (denied or denial or output.startswith(_REJECTED)) and (said := _FEEDBACK.search(output, 0, 600)):
        return "rejected", "", None, output[said.end() :].partition(_AFTER_FEEDBACK)[0].strip()
    if output.startswith(_REJECTED) or (denial or "").startswith("user"):
        return "rejected", "", None, ""
    if output.startswith(_CANCELLED):
        return "cancelled", output, None, ""
    if denied or denial:
        return "denied", output, None, ""
    if kind == "edit" and output == text and text.strip() and not _EDIT_ERROR.search(text, 0, 300):
        return "rejected", "", None, text
    return "failed", output, None, ""


def read_prompt(text: str) -> tuple[Role, str]:
    """Who wrote something that is stored as the user's, and what it says."""
    text = text.lstrip()
    if text.startswith(INTERRUPTED):
        return "interruption", ""
    if text.startswith(_SUMMARY):
        return "summary", text
    if text.startswith(("<command-name>", "<command-message>")):
        name = _inside(text, "command-name").removeprefix("/")
        if not name or name in _BUILT_IN:
            return "machine", text
        return "command", f"/{name} {_inside(text, 'command-args')}"
    return "machine" if text.startswith(_MACHINE) or text == "Warmup" else "user", text


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
