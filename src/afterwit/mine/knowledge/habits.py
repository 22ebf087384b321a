"""How to write so as to keep a linter's well-known rules. Its own message says only what is wrong with one line."""

import re
from collections.abc import Sequence

from afterwit.text import code, listing

MOST_CHOICES = 20
_NUMBER = re.compile(r"(?<![\w:.])\d{2,3}(?![\w:.]\w)")
_CHOICES = re.compile(rf"\[((?:[a-z][a-z-]{{0,15}}, ){{1,{MOST_CHOICES}}}[a-z][a-z-]{{0,15}})\]")

# By the rules' names and, after a colon, by what most of their messages must say.
HABITS = {
    "errcheck": "Check returned errors, in tests and deferred calls too: assigning one to `_` may not be enough",
    "wrapcheck": 'Wrap errors from other packages and interfaces, but never `io.EOF`: `fmt.Errorf("x: %w", err)`',
    "errorlint": "Compare errors with `errors.Is` and `errors.As`, and wrap them with `%w`",
    "noctx": "Use the variants that take a context, such as `exec.CommandContext` and `http.NewRequestWithContext`",
    "ireturn": "Return concrete types, not interfaces",
    "nilerr": "Return an error that was just checked, or say in a `//nolint:nilerr` comment why nil is meant",
    "exhaustive": "List every member of an enum in a `switch`",
    "bodyclose": "Close the body of every HTTP response",
    "forcetypeassert": "Check the second result of every type assertion",
    "paralleltest": "Call `t.Parallel()` in every test",
    "thelper": "Start test helpers with `t.Helper()`",
    "goconst": "Use a named constant for a string that is repeated",
    "nolintlint: should": "Give each `//nolint` its linter and a reason",
    "usetesting": "In tests, use `t.Context()`, `t.TempDir()` and `t.Setenv()`",
    "lll E501 max-len line_length LineLength MaxLineLength MD013": "Keep lines within {limit} characters",
    "RUF001 RUF002 RUF003": "Use ASCII punctuation in comments, docstrings and strings, not its full-width look-alikes",
    "UP006 UP035": "Write `list` and `dict` in annotations, not `List` and `Dict` from `typing`",
    "UP007 UP045": "Write `X | None` in annotations, not `Optional` or `Union`",
    "BLE001": "Catch the exceptions that can occur, never a bare `Exception`",
    "DTZ001 DTZ003 DTZ005": "Give every `datetime` a time zone",
    "SIM117": "Join nested `with` statements into one",
    "D100 D101 D102 D103 missing-function-docstring": "Give every public module, class and function a docstring",
    "B904": "In an `except` block, raise with `from error` or `from None`",
    "B905": "Give `zip` its `strict` argument",
    "B006": "Use no mutable value as an argument's default",
    "B008": "Call no function in an argument's default",
    "E402 PLC0415": "Keep imports at the top of the file",
    "E722": "Name the exception in every `except`",
    "T201 avoid_print": "Leave no `print` in the code",
    "G004": "Give the logger arguments, not an f-string",
    "RUF012": "Annotate a mutable class attribute with `ClassVar`",
    "no-untyped-def ANN001 ANN201": "Annotate the arguments and the result of every function, in tests too",
    "type-arg": "Give generic types their parameters",
    "no-explicit-any": "Never use `any`: give the real type, or `unknown`",
    "no-floating-promises": "Await every promise, or mark it with `void`",
    "no-non-null-assertion": "Check for null in place of asserting with `!`",
    "consistent-type-imports use-import-type TS1484": "Import types with `import type`",
    "prefer-nullish-coalescing": "Give defaults with `??`, not `||`",
    "no-console": "Leave no `console` call in the code",
    "exhaustive-deps use-exhaustive-dependencies": "List all of a hook's dependencies",
    "explicit-function-return-type explicit-module-boundary-types": "Give every function its return type",
    "set-state-in-effect": "Set no state straight from an effect: derive it, or set it in a handler",
    "no-array-index-key": "Key a list's items by their ids, not by their index",
    "use-button-type button-has-type": "Give every `<button>` its `type`",
    "no-for-each no-array-for-each": "Loop with `for…of`, not `forEach`",
    "no-img-element": "Show images with `next/image`, not `<img>`",
    "no-unescaped-entities": "Escape quotes and apostrophes in JSX text",
    "TS2834 TS2835": "End every relative import as its compiled file ends, such as in `.js` for a `.ts` file",
    "TS2375 TS2379": "Leave an optional property out, never set to `undefined`",
    "uninlined_format_args": 'Put variables inside the format string, as in `format!("{name}")`',
    "collapsible_if SIM102": "Join nested `if`s into one",
    "unwrap_used": "Handle errors in place of calling `unwrap`",
    "cast_possible_truncation cast_sign_loss cast_possible_wrap": "Convert integers with `try_from`, not `as`",
    "indexing_slicing": "Read a slice with `get`, not by an index",
    "doc_markdown": "Put identifiers in doc comments between backticks",
    "missing_errors_doc": "Give every public function that returns a `Result` an `# Errors` section",
    "force_unwrapping force_cast force_try": "Unwrap, cast and try safely, never with `!`",
    "no-wildcard-imports WildcardImport AvoidStarImport": "Import each name by itself, never with `*`",
    "CA1304 CA1305": "Give a culture to whatever formats or parses text",
    "CA2007": "Await with `ConfigureAwait(false)`",
    "CS1591": "Give every public member an XML comment",
    "SC2086": "In shell scripts, put variables between double quotes",
    "MD040": "Name the language of every fenced block in Markdown",
    "header-max-length": "Keep the first line of a commit message within {limit} characters",
    "body-max-line-length": "Wrap the body of a commit message at {limit} characters",
    "subject-case: must not be sentence-case": "Start the subject of a commit message with a small letter",
    "type-empty subject-empty": "Write the first line of a commit message as `type: subject`",
    "scope-empty": "Write the first line of a commit message as `type(scope): subject`",
    "scope-enum": "Give a commit message one of the scopes {choices}",
    "type-enum": "Give a commit message one of the types {choices}",
    "FrozenStringLiteralComment": "Start each file with `# frozen_string_literal: true`",
    "MagicNumber PLR2004 mnd no-magic-numbers": "Give a number that is not obvious a named constant",
}


def habit_for(rule: str, messages: Sequence[str]) -> str:
    """Empty for an unknown rule, and where its messages do not agree on the limit or the choices that it names."""
    for key, habit in HABITS.items():
        rules, _, said = key.partition(": ")
        if _plain(rule) in map(_plain, rules.split()) and 2 * sum(said in message for message in messages) > len(
            messages
        ):
            limits = set.intersection(*(set(_NUMBER.findall(message)) for message in messages))
            choices = [code(one) for listed in _CHOICES.findall(messages[-1]) for one in listed.split(", ")]
            for gap, filling in (("{limit}", min(limits, key=int, default="")), ("{choices}", listing(choices, "or"))):
                habit = habit.replace(gap, filling) if filling or gap not in habit else ""
            return habit
    return ""


def _plain(rule: str) -> str:
    """`plugin/no-console`, `set:no-console` and `suspicious/noConsole` are one rule."""
    return "".join(filter(str.isalnum, re.split("[/:]", rule)[-1])).lower()
