"""How linters and formatters report."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.attempt import Violation


class Format(NamedTuple):
    pattern: str  # with the groups `rule` and `file`, where the line has them
    hint: str  # is in every output that the pattern can match, and is far quicker to look for
    example: str
    counter_example: str


UNFORMATTED = "format"  # the rule of a formatter's complaint
_PLACE = r"(?P<file>[^\s:(]{1,200}\.\w{1,6})(?::\d+(?::\d+)?|\(\d+,\d+\))"
_START = r"^(?:\[[^\]\n]{1,60}\] |\S{1,60}: )? {0,4}"  # a task runner may put its name before each line
FORMATS = (
    Format(  # golangci-lint, Pylint, SwiftLint, ktlint
        rf"{_START}{_PLACE}(?::| -)? .{{5,300}} \((?P<rule>[a-z][\w:/@-]{{2,50}})\)$",
        ")\n",
        "cart.go:9:2: Error return value is not checked (errcheck)",
        "cart.go:9:2: undefined: total",
    ),
    Format(  # mypy, detekt, Checkstyle, clang-tidy, GCC
        rf"{_START}{_PLACE}: .{{5,300}} \[(?:-Werror[=,])?(?P<rule>[a-zA-Z-][\w@/-]{{2,60}})\]$",
        "]\n",
        "cart.py:4: error: Function is missing a type annotation  [no-untyped-def]",
        "cart_test.go:4: got [1 2]",
    ),
    Format(  # Ruff, Flake8, markdownlint, RuboCop, TypeScript, .NET
        rf"{_START}{_PLACE}:? (?:- )?(?:error |warning |[CWER]: (?:\[\w+\] )?)?"
        r"(?P<rule>[A-Z]{1,5}\d{3,4}|[A-Z]\w+/[A-Z]\w+)[:/ ].*",
        ":",
        "cart.py:3:1: E402 Module level import not at top of file",
        "cart.py:3: in total",
    ),
    Format(  # Ruff's long form
        rf"^(?P<rule>[A-Z]{{1,5}}\d{{3,4}}) .{{5,300}}(?=\n {{0,9}}--> {_PLACE})",
        "--> ",
        "B904 Within an `except` clause, raise with `from`\n --> cart.py:8:5",
        "B904 is the rule that we turned off",
    ),
    Format(  # ESLint, Stylelint: the file stands alone, above its complaints
        r"^ {0,8}\d+:\d+ {1,6}(?:[Ee]rror:?|[Ww]arning:?|✖) {1,4}\S.{4,300}? {2,150}(?P<rule>[@a-z][\w@/-]{2,70})$",
        "  ",
        "/shop/cart.ts\n  12:3  error  Unexpected console statement  no-console",
        "  12:30  error budget review",
    ),
    Format(  # Biome
        rf"^{_PLACE} (?:lint|assist)/(?P<rule>\w+/\w+)",
        "━",
        "src/cart.ts:3:9 lint/suspicious/noExplicitAny ━━━",
        "src/cart.ts:3:9 parse ━━━",
    ),
    Format(  # Dart
        r"^ {0,8}(?:error|warning|info) [•-] .{5,300} [•-] (?P<file>\S{1,200}\.dart):\d+:\d+ [•-] (?P<rule>\w{3,60})$",
        ".dart:",
        "info • Don't invoke 'print' • lib/cart.dart:3:5 • avoid_print",
        "Linux • linux-x64 • Ubuntu",
    ),
    Format(  # ShellCheck
        r"^In (?P<file>\S{1,200}) line \d+:\n.{0,300}\n {0,200}\^-{0,200}\^? (?P<rule>SC\d{4}).*",
        " SC",
        "In a.sh line 5:\ncp $a b\n   ^-- SC2086 (info): Double quote",
        "In a.sh line 5: see SC2086",
    ),
    Format(  # commitlint
        r"^✖ {1,4}.{5,300} \[(?P<rule>[a-z-]{5,30})\]$",
        "✖",
        "✖   subject may not be empty [subject-empty]",
        "✖   found 1 problems, 0 warnings",
    ),
    Format(  # Ruff, Black
        r"^[Ww]ould reformat:? (?P<file>.{1,200})$", "ould reformat", "Would reformat: cart.py", "1 file would reformat"
    ),
    Format(r"^\[warn\] (?P<file>\S{1,200}\.\w{1,6})$", "[warn] ", "[warn] src/cart.ts", "[warn] No files."),  # Prettier
    Format(r"^(?P<file>\S{1,200}) format ━", "━", "src/cart.ts format ━━━", "check ━━━"),  # Biome
    Format(r"^Diff in (?P<file>.{1,200}\.rs)\b.*", "Diff in ", "Diff in src/cart.rs:3:", "Diff in size"),  # rustfmt
    Format(  # Clippy
        rf"^(?:error|warning): .{{5,300}}(?=\n {{0,9}}--> {_PLACE}\n(?:[ \d.].{{0,300}}\n){{1,40}}?"
        r".{0,90}rust-clippy/\S{1,40}#(?P<rule>\w+))",
        "rust-clippy",
        "error: used `unwrap()`\n --> a.rs:2:5\n  |\n  = help: see rust-clippy/master/index.html#unwrap_used",
        "error: mismatched types\n --> a.rs:2:5\n  |",
    ),
)
# A search finds a line feed several times sooner than it finds a `^`.
_COMPILED = [(one.hint, re.compile(rf"\n{one.pattern}", re.M)) for one in FORMATS]
_FILE_ALONE = re.compile(r"^\S[^\n:]{0,300}\.\w{1,6}$", re.M)


def violations(output: str) -> Iterator[Violation]:
    output = "\n" + output.replace("\r\n", "\n") + "\n"
    claimed: set[int] = set()  # a message may start with a code that a later format would take for another rule
    for hint, pattern in _COMPILED:
        for match in pattern.finditer(output) if hint in output else ():
            if match.start() not in claimed:
                claimed.add(match.start())
                found, line = match.groupdict(), match[0].strip().rpartition("\n")[2].lstrip(" ^-")
                above = "".join(_FILE_ALONE.findall(output, 0, match.start())[-1:]) if line[0].isdigit() else ""
                file = found.get("file", above)
                yield Violation(found.get("rule", UNFORMATTED), file, line if file in line else f"{file} … {line}")
