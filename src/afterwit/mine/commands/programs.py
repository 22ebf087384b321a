"""What well-known commands are for, and which ones a lesson must never recommend."""

import re
from functools import lru_cache

from afterwit.mine.commands.shell import Command
from afterwit.mine.wording import vocabulary

_GLUE = vocabulary(
    "cd pushd popd echo printf export set unset source . true false sleep pwd read wait exit : [ [[ test"
)
_READERS = vocabulary(
    "cat head tail less more sed awk grep egrep rg ag find fd ls tree wc nl stat file diff cmp sort uniq cut tr jq yq "
    "which type whereis command du df ps pgrep lsof date basename dirname realpath readlink xxd od strings column tee "
    "uname whoami printenv bat Get-Content Get-ChildItem Select-String"
)
_GIT_READERS = frozenset(
    f"git {subcommand}"
    for subcommand in vocabulary(
        "status diff log show branch blame grep ls-files ls-tree rev-parse rev-list cat-file remote merge-base reflog "
        "describe shortlog for-each-ref show-ref check-ignore"
    )
)
_FILE_CHORES = vocabulary("mkdir cp mv rm touch chmod ln rmdir mktemp kill pkill open")
_IDLE = _GLUE | _READERS | _FILE_CHORES
_IDLE_FLAGS = vocabulary("-v -vv -vvv --verbose -q --quiet --silent -x -k --tb --color --no-color --debug --stacktrace")
_CHECK = re.compile(
    r"test|spec\b|lint|check|fmt|format|\bvet\b|build|compile|clippy|\btsc\b|mypy|pyright|ruff|biome|prettier|black"
    r"|rubocop|jest|mocha|e2e|cypress|phpunit|verify|validate|\bci\b"
)
_INSTALL = vocabulary("install add i get")
_UNSAFE = re.compile(
    r"--no-gpg-sign|gpg\.?sign\W{0,3}false|\bsudo\b|\bdoas\b|--force\b|\bgit\b.{0,80} -[fD]\b"
    r"|\bcurl\b.{0,80} -\w{0,4}k\b|--no-check-certificate|(?:ssl|tls)\w{0,12}\W{0,3}(?:false|0)\b"
    r"|reject_unauthorized|strict-ssl|--trusted-host|hookspath|\b(?:husky|lefthook)=0|\bskip\w{0,20}=|--dangerous"
    r"|--no-sandbox|--break-system-packages|\bchmod\b.{0,12}777|\brm +-\w{0,3}[rf]|reset +--hard|\bclean +-\w{0,3}f"
    r"|\| *(?:ba|z)?sh\b|--admin\b|--yolo|--privileged|stricthostkeychecking|\bcommit\b.{0,80} -n\b|sumdb=off"
    r"|skip-?tests|--no-hooks|--skip-(?:hooks|checks)|--allow-unauthenticated|--legacy-peer-deps"
    r"|--no-frozen|--ignore-engines|--disable-sandbox|--allow-dirty|--accept-data-loss|\byes \|"
    r"|[-_]insecure|auto-?approve|skip[-_](?:\w{1,9}[-_])?(?:tls|ssl|verif|valid|sign|auth|lock|confirm)|-unsafe|-bypass"
    r"|(?:\b|_)(?:no|disable|ignore)[-_](?:\w{1,9}[-_])?(?:tls|ssl|verif|cert|audit|auth|signature|security)|verify=(?:false|0)",
    re.I,
)
_UNSAFE_IN_WORDS = re.compile(
    r"force.?push|\b(?:skip|bypass|disable|turn off)(?: \S{1,30}){0,2} "
    r"(?:hooks?|tests|checks|ci|review|signing|sandbox)\b",
    re.I,
)
_BAN = re.compile(r"(?:never|do not|don.?t|avoid|no)\b(?!.{0,200}\b(?:forget|omit|without|unless|hesitate)\b)", re.I)
UNSAFE_WORKAROUND = "The workaround turns a safeguard off or destroys something, so it must not become a rule."
# An allowed prefix covers whatever follows it, so these are never allowed by a lesson.
_OPEN_ENDED = vocabulary(
    "sh bash zsh pwsh node deno ruby perl php eval xargs sudo ssh curl wget find sed awk tee docker"
)
_RUNS_A_PACKAGE = re.compile(r"^(?:pnpm|yarn|bundle) exec (?=\w)")  # one that the project has installed
_LOOKS = vocabulary(
    "list ls view show status diff log search read get describe find lookup resolve docs outdated version"
)
_ACTS = vocabulary(
    "rm remove delete destroy drop prune clean reset push publish deploy release apply kill exec execute install add "
    "create edit close write update set send post migrate upload secret secrets token password env config"
)


def is_glue(command: Command) -> bool:
    return command.program in _GLUE


def only_reads(command: Command) -> bool:
    """It prints files or state, so an error in its output may just be text that it found."""
    return is_reader(command.program) or command.head in _GIT_READERS


def is_reader(head: str) -> bool:
    return head in _READERS or head in _GIT_READERS


def is_chore(command: Command) -> bool:
    return command.program in _FILE_CHORES


def only_looks(command: Command) -> bool:
    """By its last subcommand, as in `gh pr view`."""
    return " " in command.head and command.head.rpartition(" ")[2] in _LOOKS


def does_work(command: Command) -> bool:
    return not (command.filter or command.program in _IDLE or command.head in _GIT_READERS)


@lru_cache(maxsize=1024)
def is_check(head: str) -> bool:
    """It builds, tests, lints or formats."""
    return bool(_CHECK.search(head)) and not head.startswith(("git ", "gh "))


def is_idle_flag(flag: str) -> bool:
    """It changes what is printed or picked, so it mends nothing."""
    return flag.partition("=")[0] in _IDLE_FLAGS


def installs_a_package(command: Command) -> bool:
    """`brew install jq` mends a machine once; a bare `npm install` is a step that every checkout needs."""
    operands = [word for word in command.words[1:] if not word.startswith("-")]
    at = next((i for i, word in enumerate(operands[:3]) if word in _INSTALL), None)
    return at is not None and any(not word.startswith(".") and not word.endswith(".txt") for word in operands[at + 1 :])


@lru_cache(maxsize=1024)
def is_unsafe(text: str) -> bool:
    """It turns a safeguard off, or destroys something."""
    return bool(_UNSAFE.search(text))


def recommends_unsafe(lesson: str) -> bool:
    """ "Never use `--no-verify`" names such a thing too, and is the opposite."""
    asked = ", ".join(part for part in re.split(r"[,.;:] |\n| and | but ", lesson) if not _BAN.match(part))
    return is_unsafe(asked) or bool(_UNSAFE_IN_WORDS.search(asked))


def acts(line: str) -> bool:
    """By its words, the command changes or publishes something."""
    return not _ACTS.isdisjoint(line.split()[:4]) or line.startswith("git commit")


def is_system_tool(program: str) -> bool:
    """Its flags differ between macOS and Linux."""
    return program in _READERS or program in _FILE_CHORES


def is_safe_to_allow(head: str) -> bool:
    """Whatever arguments follow it, the command only looks or runs the project's checks."""
    head = _RUNS_A_PACKAGE.sub("", head)
    program, *subcommands = head.split()
    if program in _OPEN_ENDED or not _ACTS.isdisjoint(re.split(r"[ :_-]", head)):
        return False
    if not subcommands:
        return is_check(program)
    return is_check(head) or (subcommands[-1] in _LOOKS - {"get"} or head.endswith(" checks"))


def is_safe_tool(name: str) -> bool:
    """An MCP tool whose name says that it only looks."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.rpartition("__")[2]).lower())
    return not _LOOKS.isdisjoint(words) and _ACTS.isdisjoint(words)
