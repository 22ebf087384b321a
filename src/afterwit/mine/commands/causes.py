"""Reads a command's output for the line that says why it failed."""

import re
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from afterwit.mine.commands import messages, programs
from afterwit.mine.commands.messages import Cause
from afterwit.mine.commands.shell import FROM_SOURCE, Command
from afterwit.redact import redact, strip_escapes
from afterwit.session import Call

_BLOCKED = ("peration not permitted", "ead-only file system")  # in either case
_BLOCKED_SLEEP = re.compile(r"Blocked: (?:standalone )?sleep\b")
_NAMED_AFTER = re.compile(r"[:,] (?:\w{1,9} )?'/[^'\n]{1,300}'")  # where Python and Node put the path
_GROUP_IN_PATH = re.compile(r"/\([\w.-]+\)")
_TRIMMERS = ("tail", "head", "tee")
_VERDICT_CHARS = 1500  # at the end of an output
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
    prints_files = any(_prints_what_it_finds(command) for command in acting)
    if not (flagged or prints_files) and commands[-1].filter and commands[-1].program in _TRIMMERS:
        flagged = messages.sums_up_a_failure(call.output[-_VERDICT_CHARS:])
    if any(map(programs.does_work, acting)) and (blocked := _blocked_line(call.output, flagged or not prints_files)):
        return Failure("sandbox", blocked, _culprit(blocked, commands))
    if flagged or (call.status == "unknown" and call.output.count("\n") < _TERSE and not prints_files):
        lines = _error_lines(_ends(call.output, _ENDS))
    else:
        signed = [line for line in _ends(call.output, _ENDS // 4) if ": " in line or "npm " in line]
        lines = [line for line in _error_lines(signed) if _is_own_error(line, commands, prints_files)]
    for cause, match in sorted(
        chain.from_iterable(map(messages.causes_in, lines)), key=lambda found: messages.PRECEDENCE[found[0]]
    ):
        if failure := _confirmed(cause, match, call, commands):
            return failure
    if not (flagged or lines or (not prints_files and messages.tests_failed(call.output[-_VERDICT_CHARS:]))):
        return None
    return _unclassified(call, commands, lines)


def _prints_what_it_finds(command: Command) -> bool:
    """A file or a log, in which an error is not this command's."""
    is_log = command.head in ("gh run view", "docker logs", "docker compose logs", "kubectl logs")
    return is_log or (programs.only_reads(command) and command.head != "git status")


def _unclassified(call: Call, commands: tuple[Command, ...], lines: list[str]) -> Failure | None:
    line = next(
        (line for line in sorted(lines, key=lambda x: not messages.LOUD.match(x)) if not messages.BANNER.search(line)),
        "",
    )
    line = messages.build_reason(call.output) or line
    command = _culprit(line, commands)
    if "\\!" in call.output[:1000] and "!" in call.subject and "\\!" not in call.subject:
        return Failure("escaped_bang", line, next((c for c in commands if "!" in c.text), command))
    if messages.is_ordinary(call.output):
        reason = messages.TEST_REASON.search(call.output)
        return Failure("ordinary", strip_escapes(reason[reason.lastindex or 0]) if reason else line, command)
    if not line and "No examples found" in call.output:  # RSpec did not start, and its first line says why
        line = strip_escapes(call.output).strip().partition("\n")[0][:_LINE_LENGTH]
    if not line and programs.is_check(command.head) and call.output.count("\n") > _TERSE:
        return Failure("ordinary", "", command)
    if not line and (programs.does_work(command) or call.output.startswith(f"{command.program}: ")):
        line = strip_escapes(call.output).strip().rpartition("\n")[2][:_LINE_LENGTH]
    return Failure("other", line, command) if line and not messages.BANNER.search(line) else None


def _blocked_line(output: str, trusted: bool) -> str:
    """A sandbox can stop a program anywhere, so its refusal may stand deep in a long output or a long line."""
    for phrase in _BLOCKED:
        if (at := output.find(phrase)) > 0 and (trusted or output[at - 3 : at - 1] == ": "):
            start = max(output.rfind("\n", 0, at) + 1, at - _LEAD_UP)
            path = _NAMED_AFTER.match(output, end := at + len(phrase))
            line = output[start : path.end() if path else end].rpartition("\\n")[2]
            return strip_escapes(line).strip()
    return ""


def _ends(output: str, count: int) -> list[str]:
    first = output[:3000].split("\n", count)
    return (
        first if len(first) <= count and len(output) <= 3000 else first[:count] + output[-3000:].rsplit("\n", count)[1:]
    )


def _error_lines(lines: list[str]) -> list[str]:
    distinct = dict.fromkeys(line[:_LINE_LENGTH] for line in lines)
    return [strip_escapes(line).strip() for line in distinct if messages.has_error_word(line)]


def _is_own_error(line: str, commands: tuple[Command, ...], prints_files: bool) -> bool:
    """With no failing status, a line counts only if the shell or one of these programs can be seen to have said it."""
    signer, colon, message = line.partition(": ")
    if messages.SHELL_LINE.match(line) or (colon and any(command.program == signer for command in commands)):
        return True
    if messages.LOUD.match(line):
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
        for command in (command for command in commands if command.head not in FROM_SOURCE):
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
    if cause in ("network", "unknown_task", "port_in_use") and messages.is_ordinary(call.output):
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
