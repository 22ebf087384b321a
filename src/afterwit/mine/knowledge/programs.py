"""What well-known programs are for."""

import re
from functools import lru_cache

from afterwit.shell import CHANGING_FOLDER, Command

_GLUE = frozenset(
    "popd echo printf export set unset source . true false sleep pwd read wait exit : [ [[ test env exec nice nohup "
    "timeout gtimeout break continue Push-Location Pop-Location Write-Output Write-Host Start-Sleep".split()
) | {"", *CHANGING_FOLDER}
_READERS = frozenset(
    "cat head tail less sed awk grep egrep rg ag find fd ls tree wc nl stat file diff cmp sort uniq cut tr jq yq which "
    "type command du ps pgrep lsof date basename dirname realpath xxd od strings column tee xargs printenv bat "
    "Get-Content Get-ChildItem Select-String Select-Object Where-Object ForEach-Object Sort-Object Measure-Object "
    "Out-String Out-Null Format-Table Format-List Test-Path".split()
)
# As the last subcommand of any program: `git log`, `gh run view`, `kubectl logs`.
_LOOKS = frozenset(
    "status diff log logs show view list ls ps info version help blame grep branch ls-files ls-tree rev-parse rev-list "
    "cat-file checks".split()
)
_ASKING = ("--help", "--version", "-version", "--list")
_FILE_CHORES = frozenset("mkdir cp mv rm touch chmod ln rmdir mktemp kill pkill open".split())
_GLUE_IN_A_PIPE = _GLUE | _READERS
_PLAIN = _GLUE | _READERS | _FILE_CHORES  # they have no subcommands, and do none of a project's work
_CHECK = re.compile(
    r"test|spec\b|lint|check|fmt|format|\bvet\b|build|compile|clippy|\btsc\b|mypy|pyright|ruff|biome|prettier"
    r"|rubocop|jest|mocha|e2e|phpunit|verify|analy[sz]e\b|\bci\b",
    re.I,
)
_MAKES = re.compile(
    r"(?i:build|compile|generate|codegen)(?![a-z])|\b(?:gen|install|ci|tidy|get|download|start|setup|bootstrap|prepare)\b"
    r"|\b(?:compose up|make up|upgrade head|submodule)\b|^\S+ (?:sync|init)\b|(?::up|\bmigrate)$"
)
_FIXES = re.compile(r"(?i:fmt|format|fix|tidy|spotless:?apply)$|^black$|^isort$")
_FIXING_FLAGS = frozenset("--write --fix --apply --autocorrect --auto-correct -w".split())
_DRY_FLAGS = frozenset("--check --diff --dry-run --verify-no-changes --set-exit-if-changed -l".split())
_NAME = re.compile(r"(?::|@[a-z-]+/)?[a-z][a-zA-Z0-9]*(?:[:_-][a-zA-Z0-9]+)*")
_SCRIPT = re.compile(r"[\w./-]{1,40}\.(?:py|js|mjs|ts|rb|php|sh)")
_INTERPRETERS = ("python", "node", "ruby", "php")
MOST_NAMES = 4  # after any runner: `python -m pytest` and `gh pr review list` are as long as they come
_RUNNER = re.compile(
    r"(?:npx|bunx|pnpx|uvx|fvm|(?:uv|poetry|pipenv|pdm|hatch|pixi|rye) run|(?:conda|mamba) run -n \S+"
    r"|(?:bundle|pnpm|yarn|npm|asdf) exec(?: --)?|mise (?:exec|x) --"
    r"|docker(?:[ -]compose)? (?:exec|run) [a-z][\w-]*) (?!-)"
)
_SWITCHES = ("--no-", "-q", "--quiet")  # they take no value
_IDLE_FLAGS = frozenset("-T -it -i -t --rm --no-capture-output".split())  # of a runner


def is_glue(command: Command) -> bool:
    """It only ties other commands together, or filters their output."""
    return command.program in (_GLUE_IN_A_PIPE if command.joint == "|" else _GLUE)


@lru_cache(maxsize=16_384)
def only_looks(command: Command) -> bool:
    """It changes nothing, and checks nothing."""
    asks = command.words[-1] in _ASKING or command.words[1:] in (("-v",), ("-V",), ("tasks",))
    asks = asks or (command.program in ("npm", "pnpm", "yarn", "bun") and command.words[1:] == ("run",))
    return asks or prints_text(command) or any(name.endswith("-help") for name in command.words[1:2])


def prints_text(command: Command) -> bool:
    """It prints files or state, so an error in its output may just be text that it found."""
    return command.program in _READERS or not _LOOKS.isdisjoint(_parts(command.words[:12])[1][1:3])


def does_work(command: Command) -> bool:
    return command.program not in _PLAIN and not only_looks(command)


def sources(command: Command) -> bool:
    """It runs a script in the shell itself."""
    return command.program in ("source", ".")


def prepares(command: Command) -> bool:
    """It may be a step that another command needs first."""
    return does_work(command) or sources(command)


def runs_source(command: Command) -> bool:
    """It runs the very program that is being written, whose flags change by the hour."""
    return command.program in ("go", "cargo", "dotnet", "swift") and command.words[1:2] == ("run",)


def is_interpreter(words: str) -> bool:
    return words.rpartition("/")[2].rstrip("0123456789.") in _INTERPRETERS


def is_system_tool(program: str) -> bool:
    """Its flags differ between macOS and Linux."""
    return program in _READERS or program in _FILE_CHORES


@lru_cache(maxsize=16_384)
def is_check(command: Command) -> bool:
    """It builds, tests, lints or formats."""
    return command.program not in ("git", "gh") and does_work(command) and bool(_CHECK.search(head(command)))


def is_fixer(command: Command) -> bool:
    """It rewrites files as a check would have them: `ruff format`, `eslint --fix`."""
    is_asked = not _FIXING_FLAGS.isdisjoint(command.words) and is_check(command)
    return (
        does_work(command)
        and command.program not in ("git", "gh")
        and (is_asked or any(map(_FIXES.search, _parts(command.words[:12])[1])))
        and _DRY_FLAGS.isdisjoint(command.words)
    )


def makes_what_is_missing(command: Command) -> bool:
    """It builds, fetches, starts or migrates what the project declares."""
    return sources(command) or bool(_MAKES.search(" ".join(command.words[: len(runner(command)) + 3])))


def only_checks(command: Command) -> bool:
    """It leaves nothing behind that another command could need."""
    makes = ("build", "compile", "generate")
    return is_check(command) and not is_fixer(command) and not any(word in head(command).lower() for word in makes)


def is_a_name(word: str) -> bool:
    """It may be a subcommand."""
    return len(word) < 30 and bool(_NAME.fullmatch(word))


def names_a_check(word: str) -> bool:
    return bool(_CHECK.fullmatch(word) or (word.isalpha() and _CHECK.search(word) and word != "checkout"))


def head(command: Command, most: int = MOST_NAMES) -> str:
    """What it is, whatever it was run on: `git -C api push -f origin` gives `git push`. A runner's words are extra."""
    runner, own = _parts(command.words[:12])
    return " ".join((*runner, *own[:most]))


def runner(command: Command) -> tuple[str, ...]:
    """The words that only start its program: `uv run`, `npx`."""
    return _parts(command.words[:12])[0]


def is_a_runner(words: list[str]) -> bool:
    return bool(_RUNNER.fullmatch(f"{' '.join(words)} ")) or words[1:] == ["dlx"]


def names(command: Command) -> tuple[str, ...]:
    """Any runner, the program, and the words after it that may be subcommands."""
    runner, own = _parts(command.words[:12])
    return runner + own


@lru_cache(maxsize=8192)
def _parts(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    telling = [word for word in words if word not in _IDLE_FLAGS]
    if (
        words[1:]
        and (runner := _RUNNER.match(" ".join(telling)))
        and (rest := tuple(telling[len(runner[0].split()) :]))
    ):
        inner, own = _parts(rest)
        return (*runner[0].split(), *inner), own
    return (), words[:1] if words[0].rpartition("/")[2] in _PLAIN else _names(words[:8])


def _names(words: tuple[str, ...]) -> tuple[str, ...]:
    found, after_option = [words[0]], False
    for word in words[1:]:
        name = re.split(r"[/\\]", found[-1])[-1]
        is_interpreted = (name.startswith(_INTERPRETERS) or name in ("sh", "bash")) and (
            word == "-m" or _SCRIPT.fullmatch(word)
        )
        if (
            is_interpreted
            or (found[-1] == "-m" and word.replace(".", "_").isidentifier())
            or (is_a_name(word) and not after_option)
        ):
            found.append(word)
        elif len(found) > 1 or not (word.startswith("-") or after_option):
            break
        is_a_switch = word.startswith(_SWITCHES) or (words[0] == "pnpm" and word in ("-r", "-w", "--recursive"))
        after_option = word[:1] == "-" and not is_a_switch and "=" not in word and found[-1] != word
    return tuple(found[:MOST_NAMES])
