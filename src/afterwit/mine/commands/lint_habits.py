"""What well-known lint rules want, put as a habit. Their own messages only say what is wrong with one line."""

_HABITS = {
    # Go
    "errcheck": "Check every returned error, in tests and deferred calls too",
    "wrapcheck": 'Wrap errors from other packages and from interfaces, as in `fmt.Errorf("doing x: %w", err)`',
    "errorlint": "Compare errors with `errors.Is` and `errors.As`, and wrap them with `%w`",
    "goconst": "Make a string that is repeated a constant",
    "noctx": "Pass a context to every request and command",
    "nilerr": "Never return a nil error from a branch that has just seen one",
    "exhaustive": "List every member of an enum in a `switch`",
    "bodyclose": "Close the body of every HTTP response",
    "forcetypeassert": "Check the second result of every type assertion",
    "paralleltest": "Call `t.Parallel()` in every test",
    "thelper": "Start test helpers with `t.Helper()`",
    # Python
    "B904": "In an `except` block, raise with `from error` or `from None`",
    "B905": "Give `zip` its `strict` argument",
    "B006": "Use no mutable value as an argument's default",
    "B008": "Call no function in an argument's default",
    "E402": "Keep imports at the top of the file",
    "PLC0415": "Keep imports at the top of the file",
    "E722": "Name the exception in every `except`",
    "I001": "Keep imports sorted",
    "T201": "Leave no `print` in the code",
    "G004": "Give the logger arguments, not an f-string",
    "RUF012": "Annotate a mutable class attribute with `ClassVar`",
    "no-untyped-def": "Annotate the arguments and the result of every function",
    "type-arg": "Give generic types their parameters",
    # JavaScript and TypeScript
    "no-explicit-any": "Never use `any`: give the real type, or `unknown`",
    "no-floating-promises": "Await every promise, or mark it with `void`",
    "no-non-null-assertion": "Check for null in place of asserting with `!`",
    "consistent-type-imports": "Import types with `import type`",
    "use-import-type": "Import types with `import type`",
    "prefer-nullish-coalescing": "Give defaults with `??`, not `||`",
    "prefer-const": "Declare with `const` whatever is not assigned again",
    "no-console": "Leave no `console` call in the code",
    "exhaustive-deps": "List all of a hook's dependencies",
    "use-exhaustive-dependencies": "List all of a hook's dependencies",
    "no-unescaped-entities": "Escape quotes and apostrophes in JSX text",
    "organizeImports": "Keep imports sorted",
    "TS1484": "Import types with `import type`",
    "TS2835": "End every relative import with its extension",
    **dict.fromkeys(("TS2375", "TS2379", "TS2412"), "Leave an optional property out, never set to `undefined`"),
    # Rust, Ruby, the JVM and shell
    "uninlined_format_args": 'Put variables inside the format string, as in `format!("{name}")`',
    "collapsible_if": "Join nested `if`s into one",
    "unwrap_used": "Handle errors in place of calling `unwrap`",
    "FrozenStringLiteralComment": "Start each file with `# frozen_string_literal: true`",
    "MagicNumber": "Give a number that is not obvious a named constant",
    "SC2086": "Put double quotes round every variable",
}


def _plain(rule: str) -> str:
    """Linters spell one rule in several ways: `plugin/no-console`, `suspicious/noConsole`, `eslint(no-console)`."""
    name = rule.rstrip(")").replace("(", "/").rpartition("/")[2]
    return "".join(filter(str.isalnum, name)).lower()


_BY_NAME = {_plain(rule): habit for rule, habit in _HABITS.items()}


def habit_for(rule: str) -> str:
    return _BY_NAME.get(_plain(rule), "")
