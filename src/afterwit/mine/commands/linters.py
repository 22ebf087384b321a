"""Reads the reports of linters and formatters."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.redact import strip_escapes

_START = r"^(?:\S{1,60}(?: \w{1,20}:)? )?"  # a task runner may put its name before each line
_PLACE = r"(?P<file>[^\s:]{1,200}\.\w{1,6}):\d+(?::\d+)?"
_TEXT = r"(?P<text>.{5,300}?)"
_STRICT = "TS(?:1294|1484|2375|2379|2412|2835|4111|4114)"
# Each format has hints, of which one must be in the output for the pattern to be worth trying.
_FORMATS = [
    (hints.split("|"), re.compile(pattern, re.M))
    for hints, pattern in (
        # golangci-lint, Pylint, Pyright, SwiftLint, ktlint
        (
            ")\n",
            rf"{_START} {{0,4}}{_PLACE}(?::| -) (?:error: |warning: )?{_TEXT} \((?P<rule>[a-z][\w:/@-]{{2,50}})\)$",
        ),
        # Ruff and Flake8, then Ruff's long form
        (".py", rf"{_START}{_PLACE}: (?P<rule>[A-Z]{{1,5}}\d{{2,4}}):? (?:\[\*\] )?{_TEXT}$"),
        ("-->", rf"^(?P<rule>[A-Z]{{1,5}}\d{{3,4}}) (?:\[\*\] )?{_TEXT}\n {{0,9}}--> {_PLACE}"),
        # RuboCop
        (".rb", rf"^{_PLACE}: [CWER]: (?:\[\w+\] )?(?P<rule>\w+/\w+): {_TEXT}$"),
        # mypy, detekt, Checkstyle, clang-tidy
        ("]\n", rf"{_START}{_PLACE}: (?:\w+: )?{_TEXT} {{1,2}}\[(?P<rule>[\w@/-]{{3,60}})\]$"),
        # ESLint, Stylelint, and ESLint as Next.js prints it
        (
            "rror |arning |rror: |arning: |✖ ",
            rf"{_START} {{0,8}}\d+:\d+ {{1,6}}(?:[Ee]rror|[Ww]arning|✖):? {{1,4}}(?P<text>\S.{{4,300}}?) {{2,150}}"
            r"(?P<rule>[@a-z][\w@/-]{2,70})$",
        ),
        # Biome, Oxlint
        (" lint/", rf"^{_PLACE} lint/(?P<rule>\w+/\w+).{{0,200}}\n\s{{0,9}}[×✖!i⚠] {_TEXT}$"),
        (" assist/", rf"^{_PLACE} assist/(?P<rule>\w+/\w+).{{0,200}}\n\s{{0,9}}[×✖!i⚠] {_TEXT}$"),
        ("): ", rf"^ {{0,4}}[×x!⚠] (?P<rule>[\w-]{{1,40}}\([\w-]{{1,60}}\)): {_TEXT}$"),
        # TypeScript, where an option of the project asks for a way of writing
        (" error TS", rf"{_START}(?P<file>[^\s:(]{{1,200}})\S{{1,20}}(?: -)? error (?P<rule>{_STRICT}): {_TEXT}$"),
        # .NET's analysers; a CS code is the compiler's
        (
            ".cs(",
            rf"^ {{0,4}}(?P<file>[^\n(]{{1,300}})\(\d+,\d+\): (?:error|warning) "
            rf"(?P<rule>(?!CS)[A-Za-z]{{1,5}}\d{{3,4}}): {_TEXT}(?: \(https:\S{{1,200}}\))?(?: \[.{{1,300}}\])?$",
        ),
        # PHPStan
        (
            "🪪",
            rf"^ {{1,3}}:?\d+ {{2,9}}{_TEXT} {{0,200}}\n(?: {{5,12}}[^🪪\n]{{1,300}}\n){{0,4}} +🪪 +(?P<rule>[\w.]+)",
        ),
        # GCC's and Clang's warnings, Dart
        ("[-W", rf"^{_PLACE}: (?:error|warning): {_TEXT} \[(?:-Werror[=,])?(?P<rule>[\w+-]{{3,60}})\]$"),
        (" • ", rf"^ {{0,6}}(?:info|warning) • {_TEXT} • {_PLACE} • (?P<rule>\w+)$"),
        # Clippy
        (
            "rust-clippy",
            rf"^(?:error|warning): {_TEXT}\n {{0,9}}--> {_PLACE}\n(?:[ \d.].{{0,300}}\n){{1,40}}?"
            r".{0,90}rust-clippy/\S{1,40}#(?P<rule>\w+)",
        ),
        # ShellCheck, markdownlint, commitlint
        ("^ SC", rf"\^ (?P<rule>SC\d{{4}})(?: \(\w+\))?: {_TEXT}$"),
        (" MD", rf"^{_PLACE} (?:error )?(?P<rule>MD\d{{3}})/\S{{1,80}} {_TEXT}(?: \[.{{0,200}})?$"),
        ("✖   ", rf"^✖   {_TEXT} \[(?P<rule>[a-z-]{{3,40}})\]$"),
    )
]
# A formatter has one rule, and says only which file breaks it.
_FORMATTERS = {
    "prettier": ("[warn] ", re.compile(r"\[warn\] (?P<file>\S{1,200}\.\w{1,6})$", re.M)),
    "rustfmt": ("Diff in ", re.compile(r"^Diff in (?P<file>\S{1,200}\.rs)\b.{0,40}", re.M)),
    "format": ("eformat", re.compile(r"^[Ww]ould reformat:? (?P<file>\S{1,200})$", re.M)),
    "pre-commit": ("by this hook", re.compile(r"^- files were modified by this hook(?P<file>)", re.M)),
    "biome format": (" format ━", re.compile(r"^(?P<file>\S{1,200}) format ━", re.M)),
}
_SUB_RULE = re.compile(r"^(?:[A-Z]{1,3}\d{3,4}|[a-z]+(?:-[a-z]+)+|[a-z]+[A-Z]\w+): ")


class Violation(NamedTuple):
    rule: str
    text: str
    line: str  # verbatim
    file: str  # empty where the format names it elsewhere


def violations(output: str) -> Iterator[Violation]:
    if len(output) < 30:
        return
    output = strip_escapes(output).replace("\r\n", "\n") + "\n"
    claimed: set[int] = set()  # a message may start with a code that a later format would take for another rule
    for hints, pattern in _FORMATS:
        for match in pattern.finditer(output) if any(map(output.__contains__, hints)) else ():
            if match.start() not in claimed:
                claimed.add(match.start())
                text = match["text"].strip()
                line = next(line for line in match[0].split("\n") if text in line)
                yield Violation(match["rule"], _SUB_RULE.sub("", text), line, match.groupdict().get("file") or "")
    for name, (hint, pattern) in _FORMATTERS.items():
        for match in pattern.finditer(output) if hint in output else ():
            yield Violation(name, match[0], match[0], match["file"])
