"""Splits a shell line into the commands that it runs."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import force_setattr

from afterwit.mine.wording import vocabulary
from afterwit.redact import redact

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Parser

MAX_LINE = 4000  # past this a line is a script or a here-document, and its start says what it runs
_WORD = r"""(?:[\w./:@%+,=*~^?-]++|'[^']*+'|"(?:[^"\\$`]++|\\.|\$(?![({]))*+"|\$\w|\{\})++"""
_REDIRECT = r"(?: ++[12]?+>(?:&[12]|>?+ *+[\w./-]++))*+"
_SIMPLE_COMMAND = re.compile(rf" *+({_WORD}(?: ++(?![12]>){_WORD})*+){_REDIRECT} *+(&&|\|\||[|;\n]|\Z)")
_DOCUMENT = re.compile(r"""<<(?<!<<<)-? ?["']?([A-Z_]{2,30})["']?[^\n]{0,200}+\n""")
_DOCUMENT_AS_WORD = re.compile(r""""\$\(cat <<'?[A-Z_]{2,30}'?\n…\n[A-Z_]{2,30}\s{0,9}\)\"""")  # as a commit's message
_MAX_DOCUMENTS = 20
_WORDS = re.compile(_WORD)
_KEYWORDS = frozenset({"if", "for", "while", "until", "case", "function", "export", "local", "declare", "unset"})
_NAME = re.compile(r"[a-z][a-z0-9]*(?:[:_-][a-z0-9]+)*")
_SHELLS = {"sh", "bash", "zsh", "dash"}
_WRAPPERS = {"time", "timeout", "gtimeout", "env", "nice", "nohup", "command", "exec", "xargs"}
_WRAPPER_ARGUMENT = re.compile(r"-.*|\d+[smh]?|\{\}|\w+=.*", re.S)
# Programs whose first word is an operand, never a subcommand.
_NO_SUBCOMMANDS = vocabulary(
    "awk basename cat cd chmod chown cmake cp ctest curl cut date diff dirname du echo egrep fd file find grep head "
    "jq kill ln ls lsof mkdir mv nl node open perl pgrep pkill printf ps pwd pytest rg rm rmdir sed sleep sort "
    "source stat tail tar tee test touch tr tree type uniq wc wget which yq"
)
# After these words the real command is still to come: `npm run build`, `uv run pytest`, `python -m pytest`.
_LEADS_ON = {"run", "exec", "x", "dlx", "tool", "compose", "mod", "workspace", "-m"}
# Tools that are started through a runner, as in `npx prisma python migrate`, and do many jobs.
_HAS_SUBCOMMANDS = vocabulary(
    "alembic artisan biome drizzle-kit ef expo next playwright prisma python ruff tauri wrangler"
)
_LEVELS = {"gh": 2, "glab": 2, "aws": 2, "az": 3, "gcloud": 3}  # of subcommands, where there is more than one
FROM_SOURCE = ("go run", "cargo run", "dotnet run", "swift run")  # what follows these is the program's own
_OPTIONS_WITH_VALUE = vocabulary(
    "-C -c -F -pl --filter --prefix --cwd --project --git-dir --directory --dir --group --extra --with --package "
    "--python --env-file --bin"
)
_SWITCHES = ("-q", "-B")  # short options that are known to take no value


class Command(Struct, frozen=True, gc=False):
    words: tuple[str, ...]  # without quotes, wrappers and redirections
    text: str  # as it was typed
    variables: tuple[str, ...] = ()  # `NAME=value`, set for this command
    filter: bool = False  # it reads the output of the command before it
    program: str = ""  # worked out from the words, as is `head`
    head: str = ""  # the program and its subcommands: what it is, whatever it was run on

    def __post_init__(self) -> None:
        program = self.words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe") if self.words else ""
        force_setattr(self, "program", program)
        force_setattr(self, "head", program if program in _NO_SUBCOMMANDS else _head(program, self.words[1:7]))

    @property
    def operands(self) -> list[str]:
        named = self.head.split()
        return [word for word in self.words[1:] if word[:1] != "-" and word not in named]

    @property
    def flags(self) -> list[str]:
        return [word.partition("=")[0] for word in self.words[1:] if word[:1] == "-" and word.strip("-")]


@lru_cache(maxsize=4096)
def _head(program: str, arguments: tuple[str, ...]) -> str:
    head = [program]
    wanted = _LEVELS.get(program, 1)
    words = iter(arguments)
    for word in words:
        if not wanted or " ".join(head) in FROM_SOURCE:
            break
        if (word in _LEADS_ON and program not in _LEVELS) or (word == "--" and head[-1] in _LEADS_ON):
            head.append(word)
        elif word in _OPTIONS_WITH_VALUE:
            next(words, None)
        elif (_NAME.fullmatch(word) or head[-1] == "-m" or word == "manage.py") and len(word) < 30:
            head.append(word)
            wanted -= word not in _HAS_SUBCOMMANDS and head[-2] != "workspace"
        elif not word.startswith("--") and word not in _SWITCHES:
            break
    return " ".join(head)


@lru_cache(maxsize=2048)
def commands(line: str) -> tuple[Command, ...]:
    """Redacted, since a secret is known by the words around it and these are about to be taken apart."""
    line = redact(_without_documents(line) if "<<" in line else line)[:MAX_LINE].strip()
    return _split(line) or _parsed(line)


def _without_documents(line: str) -> str:
    """The body of a here-document is most of a line's length, and says nothing of what it runs."""
    kept: list[str] = []
    position = 0
    while (opening := _DOCUMENT.search(line, position)) and len(kept) < _MAX_DOCUMENTS:
        if (end := line.find(f"\n{opening[1]}", opening.end() - 1)) < 0:
            break
        kept.append(f"{line[position : opening.end()]}…")
        position = end
    return _DOCUMENT_AS_WORD.sub('"…"', "".join((*kept, line[position:])))


def _split(line: str) -> tuple[Command, ...]:
    """Most lines are simple commands in a row, which a pattern reads in a third of the parser's time. Else empty."""
    found: list[Command] = []
    position, joint = 0, ""
    while position < len(line):
        match = _SIMPLE_COMMAND.match(line, position)
        if not match:
            return ()
        text = match[1]
        words = list(map(_unquoted, _WORDS.findall(text))) if "'" in text or '"' in text else text.split()
        if words[0] in _KEYWORDS:
            return ()
        found += _unwrapped(words, text, joint == "|")
        position, joint = match.end(), match[2]
    return tuple(found)


def _parsed(line: str) -> tuple[Command, ...]:
    found: list[Command] = []
    pending = [(_parser().parse(line.encode(errors="replace")).root_node, False)]
    while pending:
        node, is_filter = pending.pop()
        kind = node.type
        if kind == "declaration_command":
            found.append(Command(tuple(map(_text, node.children)), _text(node)))
        elif kind == "command":
            words = [_unquoted(_text(child)) for child in node.named_children if not child.type.endswith("redirect")]
            found += _unwrapped(words, _text(node), is_filter)
        elif kind == "pipeline":
            pending += reversed([(child, is_filter or i > 0) for i, child in enumerate(node.named_children)])
        elif kind not in ("file_redirect", "heredoc_body", "function_definition"):
            pending += [(child, is_filter) for child in reversed(node.named_children)]
    return tuple(found)


def _unwrapped(words: list[str], text: str, is_filter: bool) -> tuple[Command, ...]:
    start, wrapped = 0, False
    while start < len(words):
        word = words[start]
        if word in _WRAPPERS and words[start : start + 2] != ["command", "-v"]:
            wrapped = True
        elif not ("=" in word and word.partition("=")[0].isidentifier()) and not (
            wrapped and _WRAPPER_ARGUMENT.fullmatch(word)
        ):
            break
        start += 1
    if start == len(words):
        return ()
    variables = tuple(word for word in words[:start] if "=" in word and word[0] != "-") if start else ()
    command = Command(tuple(words[start:]), text, variables, is_filter)
    if len(command.words) > 2 and command.program in _SHELLS and command.words[1] in ("-c", "-lc", "-ic"):
        return commands(command.words[2])
    return (command,) if command.program.strip() else ()


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] in "'\"" and word[0] == word[-1] else word


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _parser() -> "Parser":
    from tree_sitter import Parser

    return Parser(_bash())  # one for each line, since threads cannot share one


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
