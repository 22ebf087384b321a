"""The commands and tools that afterwit may ever propose to allow. Whatever is not known here keeps its prompt."""

import re
from typing import NamedTuple


class Allowance(NamedTuple):
    only_reads: bool = False  # changes nothing and prints no secret; any other must have been approved often
    may_leave_sandbox: bool = False  # it runs none of a repository's code, and no argument makes it write
    exact: bool = False  # a further word would be another task, as in `make test deploy`


def _each(words: str, after: str = "") -> frozenset[str]:
    return frozenset(f"{after} {word}".strip() for word in words.split())


# Not `cat`, `grep` or `ps`, which show keys, nor `find`, `sed` or `git branch`, which have flags that write.
_READERS = frozenset().union(
    _each("ls pwd wc df du uname whoami"),
    _each("status ls-files ls-tree rev-parse merge-base describe", "git"),
    _each("view list checks diff status", "gh pr"),
    _each("view list status", "gh issue"),
    _each("view list", "gh run"),
    _each("view list", "gh release"),
    _each("view list", "gh repo"),
    _each("images", "docker"),
)
_READERS_WITH_OUTPUT = _each("log diff show blame", "git")  # `--output` names a file, so they stay in the sandbox
_CHECKERS = _each(
    "pytest unittest mypy pyright flake8 pylint black isort tsc eslint prettier jest vitest mocha rspec rubocop "
    "phpunit phpstan golangci-lint shellcheck ctest gofmt rustfmt"
)
_TOOLCHAINS = _each(
    "cargo go mix dotnet swift zig dart flutter deno bun npm pnpm yarn composer ruff biome playwright bazel"
)
_TASK_RUNNERS = _each("make just task rake mvn mvnw gradle gradlew sbt")
# These run a program that the project has installed. `npx` would fetch one.
_LAUNCHER = re.compile(r"(?:(?:uv|poetry|pdm|pipenv) run |(?:pnpm|yarn|bundle) exec |python3? -m |(?:pnpm|yarn) )*")
_CHECKS = _each("test tests spec lint check typecheck vet clippy fmt format build compile analyze credo nextest")
_QUALIFIERS = _each("unit all fast quick type types ts js py css web frontend backend client server coverage cov")

_LOOKS = _each("list get search read find view show describe lookup resolve")
# A second verb, or something that a reader should not see.
_NOT_ONLY_LOOKS = re.compile(
    r"and|or|then|(?:secret|token|password|credential|key|vault|env|environment|variable|cookie|auth|config)s?"
    r"|replace|delete|remove|update|create|write|modify|set|run|exec|execute|apply|send|1password|onepassword|bitwarden"
)


def allowance(subject: str) -> Allowance | None:
    """For a command's first words, or `mcp__SERVER__TOOL`. None if it may change, publish, run or reveal anything."""
    if subject.startswith("mcp__"):
        return Allowance() if _only_looks(subject) else None
    words = subject.split()
    starts = {" ".join(words[:length]) for length in (1, 2, 3)}
    if starts & (_READERS | _READERS_WITH_OUTPUT):
        return Allowance(only_reads=True, may_leave_sandbox=bool(starts & _READERS))
    return _check(words) or _check(_LAUNCHER.sub("", " ".join(words), count=1).split())


def _check(words: list[str]) -> Allowance | None:
    """The allowance for a command that builds, tests, lints or formats the project."""
    program, *rest = words or [""]
    if program.removeprefix("./") in _TASK_RUNNERS:
        return Allowance(exact=True) if rest and all(map(_names_a_check, rest)) else None
    if program in _TOOLCHAINS:
        is_script = rest[:1] == ["run"] and program in ("npm", "pnpm", "yarn", "bun", "composer")
        return Allowance() if any(map(_names_a_check, rest[is_script:][:1])) else None
    folder, _, name = program.rpartition("/")
    is_own = folder and not program.startswith(("/", "~", ".."))  # a script of the project, or what it installed
    is_check = name in _CHECKERS if not is_own else name in _CHECKERS or _names_a_check(name.removesuffix(".sh"))
    return Allowance() if is_check and (is_own or not folder) else None


def _names_a_check(name: str) -> bool:
    """`test:unit` does, but neither `db:wipe-latest` nor `build-and-deploy`."""
    parts = set(re.split(r"[:_-]", name))
    return bool(parts & _CHECKS) and parts <= _CHECKS | _QUALIFIERS


def _only_looks(tool: str) -> bool:
    server, _, name = tool.removeprefix("mcp__").rpartition("__")
    servers, words = (
        re.findall(r"[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", part).lower()) for part in (server, name)
    )
    verb = next((word for word in words if word not in servers), "")
    return verb in _LOOKS and not any(map(_NOT_ONLY_LOOKS.fullmatch, servers + words))
