"""Errors that mean the same in every project, whichever command meets them."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from afterwit.lesson import Trigger, line_showing, telling_part

Sort = Literal[
    "shell",  # the shell's or the host's own objection to how a line is written: its advice needs no history
    "habit",  # a tool's objection to a usual way of working, whose advice needs no history either
    "format",
    "coverage",
    "sandbox",
    "program",  # one that is not installed, which the error names
    "flag",  # one that the program does not have, which the error names
    "task",  # a script, subcommand or module that is not there
    "path",
    "network",  # a name that is not known, or no way out
    "passing",
    "work",  # what tools are meant to say while work is under way
]


class Cause(NamedTuple):
    sort: Sort
    says: str  # in our own words, so that a lesson can hold it
    errors: tuple[str, ...]  # templates; many lack their first letter, which comes in either case
    example: str
    counter_example: str
    advice: str = ""
    calls: Trigger | None = None  # those that will meet it, where that can be told before they run
    mended: tuple[str, ...] = ()  # narrower templates, where the advice ends only some of its errors
    can_move: bool = False  # it is about a folder that a variable can put elsewhere
    only_in: str = ""  # a pattern that the line must hold, where the error alone could have another cause

    @property
    def trigger(self) -> Trigger:
        return Trigger(pattern=self.only_in, errors=self.errors)


CAUSES = (
    Cause(
        "shell",
        "zsh aborts on an unquoted glob: no matches found",
        (": no matches found: ",),
        "(eval):1: no matches found: --include=*.go",
        "No matches found",
        "zsh aborts a command whose pattern matches no file. Quote a `*`, `?` or `[` that it should not expand, as in "
        "`--include='*.txt'` and URLs, and use `find` for files that may not exist.",
        Trigger(unquoted=("-*=*[*?[]*", "*[?]*=*")),
        (": no matches found: -", ": no matches found: …?", ": no matches found: …["),  # else no such file exists
    ),
    Cause(
        "shell",
        "zsh rejects a bare word that starts with `=`: == not found",
        (": =… not found",),
        "zsh:1: == not found",
        "error: key=value not found",
        "Quote a word that starts with `=`, as in `echo '==='`: zsh takes it for a program's name and aborts the line.",
        Trigger(unquoted=("==*",), commands=("echo",)),
    ),
    Cause(
        "shell",
        "zsh rejects an assignment: read-only variable",
        (": read-only variable: status",),
        "(eval):3: read-only variable: status",
        "status: read-only",
        "Never name a shell variable `status`: it is read-only in zsh.",
        Trigger(pattern=r"(?:^|[;&\n]|\bdo|\bthen)\s*status="),
    ),
    Cause(
        "shell",
        "fish syntax in a POSIX shell: parse error near `end'",
        (": parse error near `end'", "syntax error near unexpected token `end'"),
        "(eval):1: parse error near `end'",
        "parse error near `}'",
        "Write loops and conditions in POSIX syntax (`do … done`, `fi`): commands do not run in fish.",
    ),
    Cause(
        "shell",
        "PowerShell 5 has no `&&`",
        ("token '&&' is not a valid statement separator", "ErrorId : InvalidEndOfLine"),
        "The token '&&' is not a valid statement separator in this version.",
        "unexpected token '&&'",
        "Join commands with `;` or `if ($?) { … }`: this PowerShell has no `&&`.",
    ),
    Cause(
        "shell",
        "A here-document is sent to PowerShell: missing file specification",
        ("Missing file specification after redirection operator", "ErrorId : MissingFileSpecification"),
        "Missing file specification after redirection operator.",
        "Missing closing '}' in statement block",
        "PowerShell has no `<<`: pipe a here-string, as in `@'…'@ | python -` with each mark on its own line, "
        "or put the script in a file.",
    ),
    Cause(
        "shell",
        "PowerShell passes a `*` on unexpanded: os error 123",
        ("*…(os error 123)",),
        "rg: src/*.py: The filename, directory name, or volume label syntax is incorrect. (os error 123)",
        "rg: src/a.py: The system cannot find the file specified. (os error 2)",
        "PowerShell does not expand `*` for a program: give `rg` a folder and `-g '*.ext'`.",
    ),
    Cause(
        "shell",
        "A package's script sets a variable, and runs in `cmd.exe`: is not recognized",
        ("_…' is not recognized as an internal",),
        "'NODE_ENV' is not recognized as an internal or external command,",
        "'jest' is not recognized as an internal or external command,",
        "On this machine a package's scripts run in `cmd.exe`, where one that starts with `NAME=value` fails: "
        "set the variable and run the script's command yourself.",
        only_in=r"\b(?:p?npm|yarn) ",
    ),
    Cause(
        "shell",
        "PowerShell's commands are sent to Bash: command not found",
        tuple(f": {verb}-…: command not found" for verb in ("Get", "Set", "New", "Remove", "Select", "Test", "Copy")),
        "bash: line 1: Get-ChildItem: command not found",
        "bash: get-poetry: command not found",
        "The shell is Bash, though this is Windows: use POSIX commands, not PowerShell's.",
        Trigger(pattern=r"(?:^|[;&|] *)(?:Get|Set|New|Remove|Select|Test|Copy)-[A-Z]"),
    ),
    Cause(
        "shell",
        "Bash drops the backslashes of a Windows path: No such file or directory",
        ("C:Users…o such file", *(f"cd: {drive}:…o such file" for drive in "DEF")),
        "bash: line 1: cd: C:Usersadashop: No such file or directory",
        "bash: cd: docs: No such file or directory",
        "Write Windows paths with forward slashes in Bash, as in `C:/src`: it drops unquoted backslashes.",
    ),
    Cause(
        "shell",
        "`cd /d` is sent to Bash: too many arguments",
        ("cd: too many arguments",),
        "bash: line 1: cd: too many arguments",
        "test: too many arguments",
        "The shell is Bash, though this is Windows: write `cd` without `/d`, and paths with forward slashes.",
        only_in=r"\bcd /[dD] ",
    ),
    Cause(
        "shell",
        "Git Bash turns a `/flag` into a path",
        ("'C:/Program Files/Git/",),
        "ERROR: Invalid argument/option - 'C:/Program Files/Git/PID'.",
        "C:/Program Files/nodejs/npm: not found",
        "Git Bash turns an argument that starts with `/` into a path: double the slash, as in `taskkill //F`, "
        "or set `MSYS_NO_PATHCONV=1`.",
    ),
    Cause(
        "habit",
        "`cargo test` is given two filters: unexpected argument",
        ("error: unexpected argument '…' found",),
        "error: unexpected argument 'cart' found",
        "error: unexpected token",
        "`cargo test` takes one filter: put several after `--`.",
        only_in=r"\bcargo test(?: -p \S+| --?[a-z-]+)* [\w:]+ [a-z_][\w:]*",
    ),
    Cause(
        "shell",
        "Python prints in a legacy code page: UnicodeEncodeError",
        tuple(f"UnicodeEncodeError: '{page}" for page in ("charmap", "cp", "gbk", "shift_jis")),
        "UnicodeEncodeError: 'cp932' codec can't encode character",
        "UnicodeEncodeError: 'utf-8' codec can't encode character: surrogates not allowed",
        "Set `PYTHONUTF8=1` when you run Python: on this machine it prints in a code page that lacks most symbols.",
    ),
    Cause(
        "shell",
        "BSD sed takes the word after `-i` for a suffix",
        ('sed: 1: "', "sed: -I or -i may not be used with stdin"),
        'sed: 1: "src/cart.c": invalid command code c',
        "sed: -e expression #1, char 1: unknown command",
        "Write `sed -i ''`, not `sed -i`: this machine has BSD sed.",
        only_in=r"\bsed (?:-\w )*-i (?!''|\"\")",
    ),
    Cause(
        "shell",
        "A `!` reaches the program as `\\!`: syntax error",
        ("unexpected INVALID_CHARACTER", "after line continuation character", "xpected unicode escape", 'token "\\\\"'),
        "jq: error: syntax error, unexpected INVALID_CHARACTER",
        "jq: error: syntax error, unexpected end of file",
        "Keep `!` out of inline scripts and jq filters, where this host turns it into `\\!`: "
        "use a here-document, or `not`.",
        only_in="!",
    ),
    Cause(
        "habit",
        "A commit hook reformats files, and so fails: files were modified by this hook",
        ("files were modified by this hook",),
        "- files were modified by this hook",
        "no files were modified",
        "Format what you changed before `git commit`: a hook that reformats a file fails the commit. "
        "If it does, stage its changes and commit again.",
    ),
    Cause(
        "format",
        "files are not formatted",
        ("ould reformat", "[warn] ", " format ━", "Diff in ", "not properly formatted",
         "code style violations", "format violations"),
        "Would reformat: cart.py",
        "invalid format string",
    ),
    Cause(
        "coverage",
        "too little is covered",
        ("equired test coverage…not reached", "overage threshold", "minimum coverage",
         "overage related error", "overage failure"),
        "FAIL Required test coverage of 80% not reached.",
        "Required test coverage of 80% reached.",
    ),
    Cause(
        "work",
        "the host blocks a `sleep` and says what to use",
        ("Blocked: …sleep ",),
        "Blocked: sleep 30 followed by: gh run view",
        "Blocked: rm -rf",
        "Wait with a background task or an `until` loop: the host blocks a leading `sleep`.",
    ),
    Cause(
        "sandbox",
        "the sandbox lets nothing listen on a port",
        ("listen…peration not permitted", "listen EPERM", "bind…peration not permitted"),
        "listen tcp6 [::1]:0: bind: operation not permitted",
        "listen tcp :80: bind: address already in use",
    ),
    Cause(
        "sandbox",
        "the sandbox keeps `.git` read-only",
        (".git/…peration not permitted", ".git/…ead-only file system"),
        "fatal: Unable to create '/shop/.git/index.lock': Operation not permitted",
        "fatal: Unable to create '/shop/.git/index.lock': File exists.",
    ),
    Cause(
        "sandbox",
        "the sandbox keeps the usual cache read-only",
        ("ache…peration not permitted", "ache…ead-only file system", "peration not permitted…ache"),
        "open ~/Library/Caches/go-build/69: operation not permitted",
        "open ~/.cache/uv: no such file",
        can_move=True,
    ),
    Cause(
        "program",
        "is not on PATH: command not found",
        ("command not found", "sh: …: not found", " is not recognized as ",
         "executable file not found", "to spawn", "Python … Microsoft Store", "CommandNotFoundException"),
        "bash: rg: command not found",
        "error: package not found",
    ),
    Cause(
        "flag",
        "an unknown flag",
        (
            *(
                f"{word} {thing}"
                for word in ("nknown", "nrecognized", "nrecognised", "nvalid", "llegal", "nexpected", "o such")
                for thing in ("flag", "option", "argument", "switch", "shorthand flag")
            ),
            *("is not expected in this context", "option does not exist", "option …is ambiguous"),
        ),
        "grep: invalid option -- P",
        "error: unknown revision",
    ),
    Cause(
        "task",
        "is not there",
        (
            *("Missing script", "No rule to make target", "cript not found", "does not contain recipe"),
            *("nknown command", "nrecognized subcommand", "o such command", "No module named", 'Task "…" does not'),
        ),
        'npm error Missing script: "test"',
        "error: missing semicolon",
    ),
    Cause(
        "path",
        "no such file",
        ("o such file or directory", "s a directory", "EISDIR", "pathspec…did not match", "th does not exist",
         "ile does not exist", "ctory does not exist", "File not found", 'odule not found "'),
        "cat: docs/api.md: No such file or directory",
        'relation "orders" does not exist',
    ),
    Cause(
        "network",
        "the sandbox has no network",
        ("ould not resolve host", "no such host", "error connecting to", "ENOTFOUND", "EAI_AGAIN", "name resolution",
         "etwork is unreachable", "nodename nor servname"),
        "fatal: unable to access: Could not resolve host: example.com",
        "error: could not resolve module",
    ),
    Cause(
        "passing",
        "a server is down or busy",
        ("ECONNRESET", "ETIMEDOUT", "i/o timeout", "onnection reset", "onnection timed out", "rate limit",
         "Bad Gateway", "Service Unavailable", "network aborted"),
        "HTTP 503: Service Unavailable",
        "service web is not running",
    ),
    Cause(
        "work",
        "git stops for a person to decide",
        ("CONFLICT (", "merge failed", "could not apply",
         "(fetch first)", "(non-fast-forward)", "would be overwritten", "to commit", "nstaged"),
        "CONFLICT (content): Merge conflict in cart.py",
        "error: conflicting types for total",
    ),
)  # fmt: skip
_ERRORS = [(telling_part(error), error, cause) for cause in CAUSES if not cause.only_in for error in cause.errors]


@lru_cache(maxsize=20_000)  # each way of mending an error asks of the same lines
def cause_of(line: str) -> Cause | None:
    return next((cause for part, error, cause in _ERRORS if part in line and line_showing(error, line)), None)


def is_from_a_hook(refusal: str) -> bool:
    return bool(re.search(r"(?i)\bhook\b", refusal))


def of_sort(sort: Sort) -> Cause:
    """The first of that sort."""
    return next(cause for cause in CAUSES if cause.sort == sort)
