"""Knows the messages that shells and tools print, one line or one output at a time."""

import re
from functools import lru_cache
from typing import Literal

from afterwit.redact.patterns import compiled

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
        r"|^env: ‘?([\w.+-]+)’?: no such file|failed to spawn: `?([\w.+-]+)"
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
PRECEDENCE = {cause: rank for rank, cause in enumerate(_PATTERNS)}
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
SHELL_LINE = re.compile(_SHELL)
_ERROR_WORDS = (
    "error", "fatal", "fail", "not ", "n't ", "no ", "cannot", "unable", "unknown", "unrecogni", "invalid", "illegal",
    "denied", "missing", "unexpected", "unsupported", "read-only", "refus", "err!", "requir", "must ", "time", "usage:",
    "exclude", "at most", "needed", "is a directory", "deprecated", "was replaced", "ignored by", "already",
    "in use",
)  # fmt: skip
_ORDINARY = re.compile(
    r"=== RUN|^ok  \S|\[no test files\]"
    r"|expect\(received\)|^E  +assert|AssertionError|panicked at|^panic:|\b\d+ passed\b|\t(?:fail|pending)\t|^Diff in "
    r"|^Found \d+ errors?|^(?:\S+ )?[^\s:]+\.\w+:\d+(?::\d+)?:? (?!\w*Warning)|\berror(?:\[E\d+\]| TS\d+| CS\d+)"
    r"|^ *--> \S+:\d+|^ +\d+:\d+ +error |^e: file:|COMPILATION ERROR|Compilation (?:error|fail)"
    r"|(?:Syntax|Name|Type|Key|Attribute|Index|JSONDecode|Indentation)Error"
    r"|files were modified by this hook|^✖   .{1,200}\]$"
    r"|^CONFLICT|could not apply|\[rejected\]|failed to push some|would be overwritten|nothing (?:added )?to commit",
    re.M,
)
_TESTS_FAILED = re.compile(
    r"--- FAIL|^FAILED |^ ?FAIL\s+\S+$|^ ?FAIL +\S+\.\w+|Tests? failed|are test failures"
    r"|\b[1-9]\d* fail(?:ed|ing|ures?)\b",
    re.M,
)
TEST_REASON = re.compile(
    r"^[ \t]{1,12}(?:\S{1,99}\.\w+:\d+: |(?=\w*Error: ))(.{20,300})|^E {1,9}(?=[\w.]+: )(.{20,300})"
    r"|^[ \t]{0,12}[\w.\\]{1,120}Exception: (.{20,300})",
    re.M,
)
# How tools sum up a run that failed, which is all there is to go by when a pipe hides the exit status.
_VERDICT = re.compile(
    r"BUILD FAIL|Build FAILED|ERR_PNPM_|ELIFECYCLE|^\[ERROR\] |^E {2,}\w+Error|^\*\* \(|^Traceback |aborted!$"
    r"|^\w[\w:.]{0,60}(?:Error|Exception):|\b[1-9]\d* errors? (?:in \d|occurred|during)|^No examples found"
    r"|^make.{0,60} Error \d|^(?:PHP )?Fatal error|Command failed|^ {0,3}ERROR ",
    re.M,
)
_VERDICT_HINTS = "FAIL|ERR|rror|ELIFE|** (|Traceback|aborted|Exception|No examples|and failed".split("|")
# Gradle and Maven say why after a line that is the same for any failure.
_BUILD_REASON = re.compile(
    r"\* What went wrong:\n(?:Execution failed for task [^\n]{1,200}\n> )?([^\n]{1,400})"
    r"|Failed to execute goal [^\n]{0,300}?on project [\w.-]{1,99}: ([^\n]{1,400})"
)
# What wrappers print around the real message.
BANNER = re.compile(
    r"exit (?:code|status)|exited with|task failed|^warning|^hint|complete log|^make.*\*\*\*|ELIFECYCLE"
    r"|^FAIL(?:\s+\S+(?:\s+[\[(\d].*)?)?$|^FAIL +\S+\.\w+ |^FAILURE: |^BUILD FAILED|^\[INFO\]|^an error occurred while"
    r"|^npm (?:error|ERR!) (?:code (?:ENOENT|ERESOLVE|\d+)|path|errno|syscall)\b"
    r"|^traceback|command failed|^at |^usage:|^raise |^throw |^\W*errors?\W*$|^[{\"#>$]|--help|^npm (?:error|ERR!)$"
    r"|^\(no output\)|^Failure/Error: |^\S+Error:$|^no examples found|^\d+ examples?, ",
    re.I,
)
LOUD = re.compile(
    r"(?:error|fatal)(?:\[\w+\])?: |npm (?:error|ERR!) |\w+Error: |failed to |unknown (?:json )?f|graphql: |ERR_", re.I
)


@lru_cache(maxsize=4096)
def causes_in(line: str) -> tuple[tuple[Cause, re.Match[str]], ...]:
    lower = line.lower()
    hinted = dict.fromkeys(_HINTED[hint] for hint in _HINTED if hint in lower)
    return tuple((cause, match) for cause in hinted if (match := compiled(f"(?i){_PATTERNS[cause]}").search(line)))


@lru_cache(maxsize=4096)
def has_error_word(line: str) -> bool:
    lower = line.lower()
    return bool([word for word in _ERROR_WORDS if word in lower])


def tests_failed(output: str) -> bool:
    if "FAIL" not in output and " fail" not in output:
        return False
    return any(_TESTS_FAILED.search(line) for line in output.split("\n") if "FAIL" in line or " fail" in line)


def is_ordinary(output: str) -> bool:
    return tests_failed(output) or bool(_ORDINARY.search(output[:3000]) or _ORDINARY.search(output[3000:][-3000:]))


def sums_up_a_failure(ending: str) -> bool:
    return any(map(ending.__contains__, _VERDICT_HINTS)) and bool(_VERDICT.search(ending))


def build_reason(output: str) -> str:
    found = ("went wrong:" in output or "execute goal" in output) and _BUILD_REASON.search(output)
    return (found[1] or found[2]).partition(" -> [Help")[0] if found else ""
