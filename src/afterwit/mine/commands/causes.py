"""Reads a command's output for the line that says why it failed."""

import re
from functools import lru_cache
from itertools import chain
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from afterwit.mine.commands import programs
from afterwit.mine.commands.shell import Command
from afterwit.redact import redact, strip_escapes
from afterwit.redact.patterns import compiled
from afterwit.session import Call

Cause = Literal[
    "unquoted_glob",
    "unquoted_parenthesis",
    "equals_word",
    "reserved_variable",
    "escaped_bang",
    "powershell_chain",
    "lost_backslashes",
    "blocked_sleep",
    "ignored_path",
    "protected_branch",
    "port_in_use",
    "time_limit",
    "missing_program",
    "unknown_flag",
    "unknown_task",
    "relative_cd",
    "missing_path",
    "sandbox",
    "network",
    "missing_module",
    "refused",  # by a hook or a permission rule
    "other",
    "ordinary",  # tests, compilers and merges failing, as they are meant to
]

_SHELL = r"^(?:\(eval\)|(?:/[\w/]+/)?(?:ba|z|da)?sh)(?::\w+)?(?:: line \d+|: ?\d+)?: "
_QUOTE = "[`'\"‘’]?"
# In order of precedence. The first group that matched, if any, is what the message is about.
_PATTERNS: dict[Cause, str] = {
    "unquoted_glob": _SHELL + r"no matches found: (.+)",
    "unquoted_parenthesis": r"syntax error near unexpected token `\('",
    "equals_word": _SHELL + r"(=\S*) not found",
    "reserved_variable": _SHELL + r"read-only variable: (\w+)",
    "powershell_chain": r"the token '&&' is not a valid statement separator",
    "lost_backslashes": r"cd: [A-Z]:\w+[^\s/\\]*: no such file",
    "ignored_path": r"paths are ignored by one of your \.gitignore",
    "protected_branch": r"(?:protected branch update failed|rule violations found) for refs/heads/([\w./-]*\w)",
    "port_in_use": r"address already in use(?: \S{0,40}:(\d+))?|port (\d+) is (?:already )?(?:in use|allocated)",
    "time_limit": r"^command timed out after",
    "relative_cd": (
        r"cd:(?:\d+:)? (?:no such file or directory: (\S+)|(\S+): no such file or directory|can't cd to (\S+))"
    ),
    "missing_program": (
        r"command not found: ([\w.+-]+)|(?:^|: )([\w.+-]+): (?:command )?not found$"
        r"|'([\w.+-]+)' is not recognized as|\"([\w.+-]+)\": executable file not found"
        r"|^env: ‘?([\w.+-]+)’?: no such file|failed to spawn: `([\w.+-]+)`"
    ),
    "unknown_flag": (
        r"(?:(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|bad) "
        r"(?:shorthand |command.line |compiler |json )?(?:flag|option|argument|switch|field|primary or operator)s?"
        rf"|flag provided but not defined)(?::| --(?= ))? {_QUOTE}(-{{0,2}}\w[\w-]*)"
        r"|option \"([\w-]+)\" (?:was replaced|has been removed)"
    ),
    "unknown_task": (
        r"missing script|no rule to make target|(?:unknown|no such|unrecogni[sz]ed) (?:sub)?(?:command|task|target)"
        r"|(?:script|task|command|recipe) \S+ (?:not found|does not exist)|script not found|no task \S+ found"
        r"|is not a \w+ command|does not contain recipe|don't know how to build task"
    ),
    "network": (
        r"could(?: not|n't) resolve (?:host|proxy)|no such host|error connecting to|\benotfound\b|\beai_again\b"
        r"|name resolution|network is unreachable|failed to lookup address|nodename nor servname|\beconnreset\b"
        r"|\betimedout\b|(?:i/o|handshake) timeout|connection (?:reset|timed out)|rate limit"
        r"|\b(?:http|error|e) ?50[234]\b|socket hang up|bad gateway|service unavailable|read timed out"
        r"|failed to connect to \S+ port 443"
    ),
    "missing_module": r"no module named '?([\w-]+)|cannot find (?:module|package) '([\w@][\w@/.-]*)'",
    "missing_path": (
        r"^\w+: (?:cannot access |can't read )?'?([^\s:']+)'?: (?:open: |read: |IO error for operation on \S+ )?"
        r"(?:no such file or directory|is a directory)|^fatal: pathspec '([^']+)' did not match"
    ),
}
_PRECEDENCE = {cause: rank for rank, cause in enumerate(_PATTERNS)}
# A pattern is tried only on a line that holds one of its hints, which a plain search finds many times sooner.
_HINTS: dict[Cause, str] = {
    "unquoted_glob": "no matches",
    "unquoted_parenthesis": "unexpected token",
    "equals_word": ": =",
    "reserved_variable": "read-only variable",
    "powershell_chain": "'&&'",
    "lost_backslashes": "cd: ",
    "ignored_path": ".gitignore",
    "protected_branch": "refs/heads",
    "port_in_use": "in use|allocated",
    "time_limit": "timed out after",
    "relative_cd": "cd:",
    "missing_program": "not found|not recognized|env: |to spawn",
    "unknown_flag": "flag|option|argument|switch|field|operator",
    "unknown_task": "script|target|command|task|recipe",
    "network": "resol|host|connect|enotfound|eai_again|network|lookup|nodename|econn|time|rate limit|50|hang up|gateway"
    "|unavailable",
    "missing_module": "module|package",
    "missing_path": "no such file|is a directory|pathspec",
}
_HINTED = {hint: cause for cause, hints in _HINTS.items() for hint in hints.split("|")}
_BLOCKED = ("peration not permitted", "ead-only file system")  # in either case
_BLOCKED_SLEEP = re.compile(r"Blocked: (?:standalone )?sleep\b")
_SHELL_LINE = re.compile(_SHELL)
_ERROR_WORDS = (
    "error", "fatal", "fail", "not ", "n't ", "no ", "cannot", "unable", "unknown", "unrecogni", "invalid", "illegal",
    "denied", "missing", "unexpected", "unsupported", "read-only", "refus", "err!", "requir", "must ", "time", "usage:",
    "exclude", "at most", "needed", "is a directory", "deprecated", "was replaced", "ignored by", "already",
    "in use",
)  # fmt: skip
_ORDINARY = re.compile(
    r"=== RUN|^ok  \S|\[no test files\]"
    r"|^E  +assert|AssertionError|panicked at|^panic:|\b\d+ passed\b|\t(?:fail|pending)\t|^Diff in "
    r"|^Found \d+ errors?|^(?:\S+ )?[^\s:]+\.\w+:\d+(?::\d+)?:? (?!\w*Warning)|\berror(?:\[E\d+\]| TS\d+| CS\d+)"
    r"|^ *--> \S+:\d+|^ +\d+:\d+ +error |^e: file:|COMPILATION ERROR|Compilation (?:error|failed)"
    r"|(?:Syntax|Name|Type|Key|Attribute|Index|JSONDecode|Indentation)Error"
    r"|files were modified by this hook|^✖   .{1,200}\]$"
    r"|^CONFLICT|could not apply|\[rejected\]|failed to push some|would be overwritten|nothing (?:added )?to commit",
    re.M,
)
_TESTS_FAILED = re.compile(
    r"--- FAIL|^FAILED |^ ?FAIL\s+\S+$|^ ?FAIL +\S+\.\w+|Tests? failed|\b[1-9]\d* fail(?:ed|ing|ures?)\b", re.M
)
_TEST_REASON = re.compile(
    r"^[ \t]{1,12}(?:\S{1,99}\.\w+:\d+: |(?=\w*Error: ))(.{20,300})|^E {1,9}(?=[\w.]+: )(.{20,300})", re.M
)
# What wrappers print around the real message.
_BANNER = re.compile(
    r"exit (?:code|status)|exited with|task failed|^warning|^hint|complete log|^make.*\*\*\*|ELIFECYCLE"
    r"|^FAIL(?:\s+\S+(?:\s+[\[(\d].*)?)?$|^FAIL +\S+\.\w+ |^FAILURE: |^BUILD FAILED"
    r"|^npm (?:error|ERR!) (?:code (?:ENOENT|\d+)|path|errno|syscall)\b"
    r"|^traceback|command failed|^at |^usage:|^raise |^throw |^\W*errors?\W*$|^[{\"#>$]|--help|^npm (?:error|ERR!)$"
    r"|^\(no output\)",
    re.I,
)
_LOUD = re.compile(
    r"(?:error|fatal)(?:\[\w+\])?: |npm (?:error|ERR!) |\w+Error: |failed to |unknown (?:json )?f|graphql: |ERR_", re.I
)
_GROUP_IN_PATH = re.compile(r"/\([\w.-]+\)")
_GRADLE_CAUSE = "* What went wrong:\n"
_FROM_SOURCE = ("go run", "cargo run", "dotnet run", "swift run")
_ENDS = 25  # lines read at each end of an output; an error stands first or last
_LINE_LENGTH = 400
_LEAD_UP = 170  # characters kept before a refusal, so that both fit a quote
_CONTEXT = 100  # characters on each side of a line that can mark a secret in it
_TERSE = 3  # lines; a check that prints more, and no error, is listing what it found


class Failure(Struct, frozen=True, gc=False):
    cause: Cause
    line: str  # raw
    command: Command
    thing: str = ""  # the flag, program, path or module that the line names


def diagnose(call: Call, commands: tuple[Command, ...]) -> Failure | None:
    """Why a shell call failed, also where a pipe hid its status. None if it did not, or found nothing and said so."""
    failure = _diagnosed(call, commands)
    if failure and (at := call.output.find(failure.line)) >= 0:
        around = call.output[max(0, at - _CONTEXT) : at + len(failure.line) + _CONTEXT]
        if failure.line not in redact(around):  # alone, the line might not show that it holds a secret
            return _diagnosed(replace(call, output=redact(call.output)), commands)
    return failure


def _diagnosed(call: Call, commands: tuple[Command, ...]) -> Failure | None:
    if call.status == "denied" and commands and call.output:
        line = strip_escapes(call.output[:_LINE_LENGTH]).strip().partition("\n")[0]
        if _BLOCKED_SLEEP.match(line):
            return Failure("blocked_sleep", line, commands[0])
        return Failure("refused", line, next(filter(programs.does_work, commands), commands[0]))
    flagged = call.status == "failed"
    may_hide = call.status == "unknown" or (call.status == "ok" and len(commands) > 1)
    if not (commands and call.output and (flagged or may_hide)):
        return None
    acting = [command for command in commands if not command.filter and not programs.is_glue(command)]
    prints_files = any(programs.only_reads(command) and command.head != "git status" for command in acting)
    if any(map(programs.does_work, acting)) and (blocked := _blocked_line(call.output, flagged or not prints_files)):
        return Failure("sandbox", blocked, _culprit(blocked, commands))
    if flagged or (call.status == "unknown" and call.output.count("\n") < _TERSE and not prints_files):
        lines = _error_lines(_ends(call.output, _ENDS))
    else:
        signed = [line for line in _ends(call.output, _ENDS // 4) if ": " in line or "npm " in line]
        lines = [line for line in _error_lines(signed) if _is_own_error(line, commands, prints_files)]
    for cause, match in sorted(chain.from_iterable(map(_causes_in, lines)), key=lambda found: _PRECEDENCE[found[0]]):
        if failure := _confirmed(cause, match, call, commands):
            return failure
    if not (flagged or lines or (not prints_files and _tests_failed(call.output[-1500:]))):
        return None
    return _unclassified(call, commands, lines)


@lru_cache(maxsize=4096)
def _causes_in(line: str) -> tuple[tuple[Cause, re.Match[str]], ...]:
    lower = line.lower()
    hinted = dict.fromkeys(_HINTED[hint] for hint in _HINTED if hint in lower)
    return tuple((cause, match) for cause in hinted if (match := compiled(f"(?i){_PATTERNS[cause]}").search(line)))


def _unclassified(call: Call, commands: tuple[Command, ...], lines: list[str]) -> Failure | None:
    line = next((line for line in sorted(lines, key=lambda x: not _LOUD.match(x)) if not _BANNER.search(line)), "")
    line = call.output.partition(_GRADLE_CAUSE)[2].partition("\n")[0][:_LINE_LENGTH] or line
    command = _culprit(line, commands)
    if "\\!" in call.output[:1000] and "!" in call.subject and "\\!" not in call.subject:
        return Failure("escaped_bang", line, next((c for c in commands if "!" in c.text), command))
    if _is_ordinary(call.output):
        reason = _TEST_REASON.search(call.output)
        return Failure("ordinary", strip_escapes(reason[1] or reason[2]) if reason else line, command)
    if not line and programs.is_check(command.head) and call.output.count("\n") > _TERSE:
        return Failure("ordinary", "", command)
    if not line and (programs.does_work(command) or call.output.startswith(f"{command.program}: ")):
        line = strip_escapes(call.output).strip().rpartition("\n")[2][:_LINE_LENGTH]
    return Failure("other", line, command) if line and not _BANNER.search(line) else None


def _blocked_line(output: str, trusted: bool) -> str:
    """A sandbox can stop a program anywhere, so its refusal may stand deep in a long output or a long line."""
    for phrase in _BLOCKED:
        if (at := output.find(phrase)) > 0 and (trusted or output[at - 3 : at - 1] == ": "):
            start = max(output.rfind("\n", 0, at) + 1, at - _LEAD_UP)
            line = output[start : at + len(phrase)].rpartition("\\n")[2]
            return strip_escapes(line).strip()
    return ""


def _ends(output: str, count: int) -> list[str]:
    first = output[:3000].split("\n", count)
    return (
        first if len(first) <= count and len(output) <= 3000 else first[:count] + output[-3000:].rsplit("\n", count)[1:]
    )


def _error_lines(lines: list[str]) -> list[str]:
    distinct = dict.fromkeys(line[:_LINE_LENGTH] for line in lines)
    return [strip_escapes(line).strip() for line in distinct if _has_error_word(line)]


@lru_cache(maxsize=4096)
def _has_error_word(line: str) -> bool:
    lower = line.lower()
    return bool([word for word in _ERROR_WORDS if word in lower])


def _tests_failed(output: str) -> bool:
    return any(_TESTS_FAILED.search(line) for line in output.split("\n") if "FAIL" in line or " fail" in line)


def _is_ordinary(output: str) -> bool:
    return _tests_failed(output) or bool(_ORDINARY.search(output[:3000]) or _ORDINARY.search(output[3000:][-3000:]))


def _is_own_error(line: str, commands: tuple[Command, ...], prints_files: bool) -> bool:
    """With no failing status, a line counts only if the shell or one of these programs can be seen to have said it."""
    signer, colon, message = line.partition(": ")
    if _SHELL_LINE.match(line) or (colon and any(command.program == signer for command in commands)):
        return True
    if _LOUD.match(line):
        return not prints_files or any(
            flag in message for command in commands for flag in command.flags if len(flag) > 3
        )
    operands = (word.strip("./") for command in commands if programs.does_work(command) for word in command.words[1:])
    return bool(colon) and not prints_files and any("/" in operand and signer.endswith(operand) for operand in operands)


def _confirmed(cause: Cause, match: re.Match[str], call: Call, commands: tuple[Command, ...]) -> Failure | None:
    line = match.string
    thing = next((group for group in match.groups() if group), "")
    named = [command for command in commands if thing and thing in command.text]
    if cause == "unknown_flag":
        # Run from source, a program is the work in progress, and its flags change from one hour to the next.
        for command in (command for command in commands if command.head not in _FROM_SOURCE):
            if flag := _flag_called(thing, command, "field" in match[0].lower()):
                return Failure(cause, line, command, flag)
        return None
    if cause in ("missing_path", "relative_cd") and not named:
        return None
    if cause == "unquoted_parenthesis" and not _GROUP_IN_PATH.search(call.subject):
        return None
    if cause == "ignored_path":
        thing = call.output.partition(line)[2].strip().partition("\n")[0]
    if cause == "time_limit" and not any(programs.is_check(command.head) for command in commands):
        return None  # a server or a watcher, which was never going to end
    if cause in ("network", "unknown_task", "port_in_use") and _is_ordinary(call.output):
        return None  # a test that prints such words
    if cause == "missing_program":
        named = [command for command in commands if thing in (command.program, command.text.partition(" ")[0])]
    if cause == "missing_path" and _repeats_folder(thing, call.cwd):
        cause = "relative_cd"
    return Failure(cause, line, named[0] if named else _culprit(line, commands), thing)


def _repeats_folder(path: str, cwd: str) -> bool:
    """`api/app.py`, asked for from inside `api`."""
    parts = path.split("/")
    return any(cwd.endswith("/" + "/".join(parts[:end])) for end in range(1, min(len(parts), 4)))


def _flag_called(name: str, command: Command, is_field: bool) -> str:
    """The flag, as it was typed, that a message names with or without its dashes."""
    if is_field:
        return name if any(name in word.split(",") for word in command.words) else ""
    bare = name.lstrip("-")
    for flag in command.flags:
        if flag.lstrip("-") == bare:
            return flag
    return f"-{bare}" if len(bare) == 1 and any(f[1] != "-" and bare in f for f in command.flags) else ""


def _culprit(line: str, commands: tuple[Command, ...]) -> Command:
    signer = line.partition(":")[0]
    signed = [command for command in commands if command.program == signer]
    working = [command for command in commands if programs.does_work(command)]
    others = [command for command in commands if not programs.is_glue(command) and not command.filter]
    mentioned = [
        c for c in working if any(len(word) > 3 and word in line for word in (c.words[-1], c.head.split()[-1]))
    ]
    return (signed or mentioned or working[-1:] or others[-1:] or commands)[0]
