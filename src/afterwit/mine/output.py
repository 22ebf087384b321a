"""Reads a command's output: whether it really failed, and the lines that say why."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from afterwit.attempt import Outcome
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.shell import Command

MOST_LINES = 8
LINE_LENGTH = 240
UNSURE_CHARS = 1500  # read at each end of an output whose status was good: an error stands first or last

SHELL_SAYS = re.compile(r"(?:\(eval\)|(?:/[\w/]+/)?(?:ba|z|da)?sh|\w+(?=:(?:cd:)?\d))(?::\w+)*(?:: line \d+|: \d+)?: ")
FAILED_TEST = re.compile(
    r"(?:\[[^\]]+\] )?\s*(?:(?:--- )?FAIL: |FAILED (?!\()|ERROR (?=\S+\.py\b)"
    r"|FAIL +\S+\.\w+ |[✕●] (?!Test suite failed|Console$|.*:$)|\(fail\) |not ok |\d+\) "
    r"|(?!> Task)(?=.* FAILED$))\S"
)
DIAGNOSTIC = re.compile(
    r"(?:\[[^\]]+\] |\w+: )?\s*[^\s:(]+\.\w{1,8}(?::\d+(?::\d+)?|\(\d+,\d+\))(?::| -) (?!.*[Ww]arning|in \S+$)"
    r"|error\[E\d+\]|\s*error • "
)
# A search is several times quicker if every alternative starts with a plain character. So what must start a line has a
# pattern of its own, and a word's boundary is looked back at.
_TROUBLE = re.compile(
    r"e(?:rr(?:or|o\b|[!_])|xce(?:ption|ed)|xclude)|fa(?:tal|il)|panic|n(?:ot |'t |o (?<!\wno ))|cannot|denied|block"
    r"|un(?:able|known|recogni|expected|supported)|i(?:nvalid|llegal|s a directory)|m(?:issing|ust )|timed? ?out"
    r"|re(?:ad-only|fus|ject|quir)|a(?:mbiguous|lready)|wrong|modified by|out of |\.\w{1,6}[:(]\d"
    r"|: \*\*\* |错误|失败|失敗|エラー|오류|실패|ошибк|fehler"
)
_TROUBLE_START = re.compile(r"\s*(?:[✕●]|\d+\) )")
_LOUD = re.compile(
    r"(?:\[[^\]]+\] |E +|│ )?\s*(?:\[\w+Error\] |(?:error|fatal(?: error)?|panic)(?:\[\w+\]| \w+\d)?: "
    r"|npm (?:error|ERR!) |ERR_|\*\* \("
    r"|[\w.]+(?:Error|Exception)(?: \[\w+\])?: |failed to |unknown (?:\w+ )?(?:flag|option|command|field))",
    re.I,
)
# How tools sum up a run that failed.
_VERDICT = re.compile(
    r"\n(?:[^\w\n]*+(?:FAIL|BUILD FAIL|Build FAILED)|make.{0,60} Error \d|Traceback )|ELIFECYCLE|task failed"
    r"|[Tt]ests? failed(?<!\b0 tests failed)(?<![Nn]o tests failed)"
    r"|\nDiff in |ould reformat|\.\.Failed\n|Code style issues"
    r"|exit(?:ed with)? (?:status|code) [1-9]"
)
_FAILURES_COUNTED = re.compile(r"[1-9](?<!\w.)\d* (?:fail(?:ed|ing|ures?|s?$)|errors?\b|issues?:$)", re.M)
# What is printed round any error, and so says nothing of this one. In small letters.
_BANNER = re.compile(
    r"exit(?:ed)? (?:with )?(?:code|status)|task failed|command failed|build failed|elifecycle|due to \d"
    r"|: warning\b|--help|complete log|to see the|no test files|no (?:fixes applied|issues|problems|errors)"
    r"|failed to push some|see above|went wrong:$|run with --|above exception|no output\)"
)
_BANNER_START = re.compile(
    r"\W*+(?:(?:warn(?:ing)?|hint|help|note|info|usage|task(?!: task)|traceback|at|raise|throw|ok|pass|success)\b"
    r"|\w*errors?\W*$|$)"
    r"|fail(?:\s+\S+(?:\s+[\[(\d].*)?)?$|npm (?:error|err!)(?: (?:code|path|errno|syscall|lifecycle)\b|$)"
    r"|make.*\*\*\* \[|[#>+]|\$ |file \"|===+ "
)
_TOTAL = re.compile(r"[0-9](?<!\w.)\d* (?:fail(?!ed: )|errors?\b|passed|problems?|tests failed)")
_SIGNED = re.compile(r"\n([\w/().-]{2,30}+(?::\w{1,9}+){0,2}: .{1,600})")
# The second form is the same in every language.
_UNKNOWN_TO_POWERSHELL = re.compile(
    r"The term '([^']{1,80})' is not recognized.*|ObjectNotFound: \((.{1,80}):String\).*"
)
_POWERSHELLS_ID = re.compile(r"FullyQualifiedErrorId : (?!Native)\w+")  # whatever language the message is in
_HEADING = re.compile(r":\r?\n *(\S.*)")
_BAD_STATUS = re.compile(r"(?<![\w.])[1-9]\d{0,2}\W*$")  # as a last `echo "exit=$?"` prints it
_PATH_ALONE = re.compile(r"[\w.-]*/[\w./-]+", re.A)  # such as `lib/errors.rb`
_FRAME = re.compile(r'at \S.*:\d|File ".*\d')
_TERSE = 3  # lines; a program that only looks and prints more than this is listing what it found
_LONG_WORD = 60
_SHORT_LINE = 20  # characters, which say little
_VARIES = re.compile(r"(?<![^\s'\"`])[^\s'\"`/\\]*+[/\\][^\s'\"`]*|\b[^\W\d]*+\d\w*")
_LINES_REMEMBERED = 4096  # tools print the same lines run after run


def judged(status: str, output: str, commands: Sequence[Command]) -> tuple[Outcome, list[str]]:
    """A shell call's outcome and error lines. `status` is the host's: `ok`, `failed` or `unknown`."""
    acting = [command for command in commands if not programs.is_glue(command)]
    if status != "failed" and commands and "$?" in commands[-1].text and _BAD_STATUS.search(output[-30:]):
        status = "failed"
    if unknown := _unknown_program(output[:UNSURE_CHARS], commands):
        return "failed", [unknown]
    if status == "failed":
        lines = error_lines(output, commands)
        if any(map(programs.does_work, acting)) or any(map(_LOUD.match, lines)):
            return "failed", [
                *(lines or _on_a_flag(output, commands) or _ends(output)),
                *_POWERSHELLS_ID.findall(output)[:1],
            ]
        is_terse = output.count("\n") < _TERSE and not any(command.program == "which" for command in commands)
        lines = [line for line in _with_a_signer(output) if _is_signed(line, commands)] or lines * is_terse
        # Searches and comparisons answer "no" with a failing status.
        answers = any(programs.is_system_tool(one.program) or one.program in ("git", "test", "[") for one in commands)
        answers = answers or any(programs.head(one, 3) == "gh pr checks" for one in commands)
        if not lines and (answers or (acting and not output.strip())):
            return "worked", []
        return "failed", _one_of_each(lines) or _ends(output)
    if status == "ok" and len(commands) == 1:
        return "worked", []
    signed = _signed(output, commands)
    is_looking = any(map(programs.prints_text, acting))
    if is_looking or not acting:
        # What it printed may be a file or a log, so only a last check's verdict, or a complaint of this line, counts.
        if acting and programs.is_check(acting[-1]) and _has_a_verdict(output[-300:]):
            return "failed", _one_of_each([*signed, *error_lines(output[-UNSURE_CHARS:], commands)])
        own = signed or [line for line in _with_a_signer(output) if _LOUD.match(line) and _names_a_flag(line, commands)]
        if own or status == "ok" or any(programs.is_system_tool(command.program) for command in acting):
            return ("failed", _one_of_each(own)) if own else ("worked", _opening_complaint(output, acting))
    if status == "unknown" and output.count("\n") < _TERSE and (lines := error_lines(output, commands)):
        return "failed", lines  # with no status to go by, a complaint that stands alone is a failure
    if is_looking:
        return "worked", _opening_complaint(output, acting)
    if len(output) > 2 * UNSURE_CHARS:
        output = output[:UNSURE_CHARS].rpartition("\n")[0] + "\n" + output[-UNSURE_CHARS:].partition("\n")[2]
    lines = _one_of_each([*signed, *error_lines(output, commands)])
    is_reported = any(map(DIAGNOSTIC.match, lines)) and any(map(programs.is_check, acting))
    has_failed = signed or is_reported or any(map(_LOUD.match, lines)) or _has_a_verdict(output)
    return ("failed", lines or _ends(output)) if has_failed else ("worked", lines or _opening_complaint(output, acting))


def _opening_complaint(output: str, acting: Sequence[Command]) -> list[str]:
    """The error with which `make; git status` opens. History tells whether it is a failure.

    After any other look round, the line might come from a file, of which nothing may be kept.
    """
    looks = [programs.head(one, 2) for one in acting if programs.prints_text(one)]
    if not (acting and programs.does_work(acting[0]) and set(looks) <= {"git status", "ls"}):
        return []
    first = output.lstrip()[:1000].partition("\n")[0].strip()
    if _has_a_verdict(first):  # a traceback names its error last
        return error_lines(output[:UNSURE_CHARS])[:1]
    return [shortened(first)] if _LOUD.match(first) or DIAGNOSTIC.match(first) or cause_of(first) else []


def failed_test(line: str) -> str:
    """Its name, without how long it took or why it failed. Empty for any other line."""
    test = FAILED_TEST.match(line)
    return (
        re.sub(r" [(\[][\d.]+ ?m?s[)\]]| - .*|(?: \.\.\.)? FAILED$", "", line[test.end() - 1 :]).removeprefix("test ")
        if test
        else ""
    )


def is_a_heading(line: str) -> bool:
    """Such as "The following commands failed:", which stands above any error."""
    return (line.endswith(":") and len(line) < _LONG_WORD) or line.startswith("Execution failed for task")


def is_a_log(text: str) -> bool:
    """Whether pasted text is a program's output: it has an error, a diagnostic or a stack frame."""
    lines = map(str.strip, text.split("\n"))
    return any(_LOUD.match(line) or DIAGNOSTIC.match(line) or _FRAME.match(line) for line in lines)


def may_hold_an_error(output: str) -> bool:
    return bool(_TROUBLE.search(output.lower()) or _TROUBLE_START.match(output))


def error_lines(output: str, commands: Sequence[Command] = ()) -> list[str]:
    """Those that speak of trouble, the most telling first, and one of each shape."""
    lines = dict.fromkeys(map(str.strip, filter(_complains, _HEADING.sub(_with_its_text, output).split("\n"))))
    return _one_of_each(sorted(lines, key=lambda line: _rank(line, commands))) if lines else []


def shortened(line: str) -> str:
    """A long path gives way first. A long message names its cause at the end."""
    if len(line) > LINE_LENGTH:
        line = " ".join(word if len(word) <= _LONG_WORD else f"…{word[-_LONG_WORD:]}" for word in line.split(" "))
    return line if len(line) <= LINE_LENGTH else f"{line[: LINE_LENGTH * 2 // 3]}…{line[-LINE_LENGTH // 3 + 1 :]}"


@lru_cache(maxsize=_LINES_REMEMBERED)
def _complains(line: str) -> bool:
    start = line.strip()[:200]
    return may_hold_an_error(line[:1000]) and not (_is_a_banner(start) or _PATH_ALONE.fullmatch(start))


def _with_its_text(heading: re.Match[str]) -> str:
    """ "What went wrong:" says nothing without the line below it."""
    above = heading.string[heading.string.rfind("\n", 0, heading.start()) + 1 : heading.start()]
    return f": {heading[1]}" if _complains(above) and not _complains(heading[1]) else heading[0]


def _is_a_banner(line: str) -> bool:
    is_a_cause = line.startswith("> ") and (line[2:3].isupper() or _LOUD.match(line, 2))  # as Gradle puts them
    line = line[2 * bool(is_a_cause) :].lower()
    return bool(_BANNER_START.match(line) or _BANNER.search(line) or _TOTAL.search(line))


def _unknown_program(output: str, commands: Sequence[Command]) -> str:
    """PowerShell spreads this error over several lines, and goes on with the next command."""
    found = _UNKNOWN_TO_POWERSHELL.search(output)
    is_its_own = found and any(command.words[0] in found.groups() for command in commands)
    return shortened(found[0].strip()) if found and is_its_own else ""


def _has_a_verdict(output: str) -> bool:
    return bool(_VERDICT.search(f"\n{output}") or _FAILURES_COUNTED.search(output))


def _with_a_signer(output: str) -> list[str]:
    return _SIGNED.findall(f"\n{output}") if ": " in output else []


def _rank(line: str, commands: Sequence[Command]) -> int:
    if is_a_heading(line) or (line.startswith("[ERROR]") and not may_hold_an_error(line[7:])):
        return 5
    if _is_signed(line, commands):
        return 0
    if _LOUD.match(line):
        return 1
    return 2 if FAILED_TEST.match(line) or DIAGNOSTIC.match(line) else 3 if line[0] not in '{"+-/*|' else 4


def _signed(output: str, commands: Sequence[Command]) -> list[str]:
    lines = [line.strip() for line in _with_a_signer(output) if _is_signed(line, commands)]
    return _one_of_each([line for line in lines if may_hold_an_error(line) and not _is_a_banner(line)])


def _is_signed(line: str, commands: Sequence[Command]) -> bool:
    """The shell or one of these programs said it, as in `cat: illegal option`. An alias may sign with another name."""
    signer, colon, _ = line.partition(": ")
    if not colon:
        return False
    signer = signer.rpartition("/")[2]
    if SHELL_SAYS.match(line) or ("option" in line and programs.is_system_tool(signer)):
        return True
    return signer in [command.program for command in commands]


def _names_a_flag(line: str, commands: Sequence[Command]) -> bool:
    return any(word in line for command in commands for word in command.words if word.startswith("--") and word[2:])


def _on_a_flag(output: str, commands: Sequence[Command]) -> list[str]:
    """The first line that quotes the name of a flag which was given."""
    names = {word[2:].partition("=")[0] for command in commands for word in command.words if word.startswith("--")}
    quoted = [f"{mark}{name}{mark}" for name in names if name for mark in "\"'`"]
    return [shortened(line.strip()) for line in output.split("\n") if any(one in line for one in quoted)][:1]


def _one_of_each(lines: Iterable[str]) -> list[str]:
    kept: dict[str, str] = {}
    for line in lines:
        line = shortened(line)
        kept.setdefault(_shape(line), line)
        if len(kept) == MOST_LINES:
            break
    return list(kept.values())


@lru_cache(maxsize=_LINES_REMEMBERED)
def _shape(line: str) -> str:
    return _VARIES.sub("", line)


def _ends(output: str) -> list[str]:
    """With no known word for trouble, as in another language, the last line and the first are the best guess."""
    every = list(filter(None, map(str.strip, output.split("\n"))))
    lines = [line for line in every if not _is_a_banner(line[:200])] or every[:1] * (len(every) < _TERSE)
    return [
        shortened(line)
        for line in sorted(dict.fromkeys([*lines[-1:], *lines[:1]]), key=lambda line: len(line) < _SHORT_LINE)
    ]
