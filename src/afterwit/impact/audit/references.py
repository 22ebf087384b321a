"""Finds the commands, paths and skills that each line of an instruction file names, and what it asks about them."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from afterwit import shell
from afterwit.gate.formats import markdown
from afterwit.mine.knowledge import programs
from afterwit.mine.speech import cues, stances

MAX_LINE = 2000  # characters that are searched; a longer line is data
TO_READ = "used to read a file"
_SHELL_FENCES = {"bash", "sh", "shell", "zsh", "console", "powershell"}
_NAMED = re.compile(r"`([^`]{1,300})`|\]\(([^)\s]{1,200})\)|(?<![^\s(])([@/.~\w][\w./*@-]{1,200})")
_PROGRAM = re.compile(r"(?:\.{0,2}/[\w.][\w./-]{0,80}|[a-z][\w.+-]{0,40}(?:/[\w.-]{1,40}){0,4})")
_PLACEHOLDER = re.compile(r"<[^<>\s][^<>]{0,80}>|\[[^\[\]]{1,80}\]|(?<!\S)\.\.\.(?!\S)")
_EXAMPLE = re.compile(r"ARG|path/to|[A-Z_]{1,30}$|.{0,80}\s")
_PATH = re.compile(r"[\w.*~@/-]+")
_FILE = re.compile(
    r"(?:^|/)(?:\.[a-z][\w.-]{1,40}|Makefile|Dockerfile|[Jj]ustfile)$|[\w*]\.(?:md|txt|rst|jsonc?|toml|ya?ml|ini|cfg|xml"
    r"|lock|mod|env|sql|proto|html|css|sh|py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|c|h|cpp|exs?|gradle|tf|vue)$"
)
_SENTENCE_END = re.compile(r"[.;!](?:\s|$)|\s[-–—]\s")
_DEED = re.compile(
    r"\b(?:(?P<edited>edit|modify|change|touch|write)|(?P<read>read|open|print)|(?P<committed>commit|stage))\b"
)
_OCCASION = re.compile(r"\bbefore (?:\w{1,8} ){0,2}(commit|push)")
_EXCEPTION = re.compile(
    r"\b(?:unless|except|without (?:asking|approval|permission)"
    r"|(?:not|never) use [\w/`]{1,40} (?:to(?! read| view)|for))\b"
)
_TO_READ = re.compile(r"\bto (?:read|view)\b")
_ORDERS = ("always", "never", "dont", "orders", "running", "instead", "before")  # roles, as in `languages.py`
_BARE_PROGRAMS = re.compile(r"[a-z][a-z/-]{1,40}(?:[.,;]|$| (?:to|for|in|here|directly)\b)")
_BRANCH = re.compile(r"`([\w/-]{1,80})` branch|branch `([\w/-]{1,80})`")


class Reference(NamedTuple):
    kind: Literal["command", "path", "skill"]
    words: tuple[str, ...]  # of a command, up to its first placeholder; else the one name
    forbidden: bool = False
    deed: str = "run"  # what is forbidden: `run`, TO_READ, `edited`, `read`, `committed`, or nothing that shows
    occasion: str = ""  # the command that it must come before
    described: bool = False  # the line speaks of it, and does not ask for it
    listed: bool = False  # it is one of the things that can be run, and nothing says that it must be
    doubtful: bool = False  # a command only if its program is known from elsewhere

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def command(self) -> shell.Command:
        return shell.Command(self.words, self.name)


class Line(NamedTuple):
    number: int
    text: str
    references: list[Reference]
    is_prose: bool
    has_exception: bool  # whether the person asked for it cannot be seen


def lines_of(text: str, skills: Collection[str]) -> Iterator[Line]:
    """Every line with words on it. `skills` are the names of the skills, commands and agents that exist."""
    branches = {first or second for first, second in _BRANCH.findall(text)}
    comment = ""  # the latest in a block of code, which takes the place of its lead-in
    for line in markdown.read(text):
        own = line.text[:MAX_LINE].strip()
        if line.kind == "fence":
            comment = ""
        elif own and line.kind == "code":
            comment = own if own.startswith("#") else comment
            is_shell = line.language in _SHELL_FENCES or not line.language
            references = _in_code(own.removeprefix("$ "), line, comment or line.lead_in) if is_shell else []
            yield Line(line.number, line.text, references, False, False)
        elif own:
            above = [line.lead_in, line.heading] if line.kind == "item" else []
            references = list(dict.fromkeys(_in_prose(own, above, skills, branches)))
            has_exception = bool(_EXCEPTION.search(own.replace("*", "").casefold()))
            yield Line(line.number, line.text, references, not own.startswith("#"), has_exception)


def check_of(command: shell.Command) -> str:
    """The words that make it a check: `cargo test`, of `cargo test cart`. Empty if it is none."""
    names = programs.names(command)
    starts = (shell.Command(names[:length], "") for length in range(1, len(names) + 1))
    return next((" ".join((one.program, *one.words[1:])) for one in starts if programs.is_check(one)), "")


def _in_code(code: str, line: markdown.Line, lead_in: str) -> list[Reference]:
    # `make test  # go test ./...` says what the command runs, and running that follows the line too.
    commented = _commands(code.partition(" # ")[2], doubtful=True)
    same = [one._replace(described=True) for one in commented if programs.is_check(one.command)]
    found = _commands(code, doubtful=not line.language) + same
    asked = _asked(found, stances.heads_bans(lead_in), f"{line.heading} {lead_in}") if found else []
    # Under "Run the tests:", `pytest --watch` is a further way to run them, and not the only one.
    return [one._replace(listed=one.listed or one.name != check_of(one.command)) for one in asked]


def _in_prose(line: str, above: list[str], skills: Collection[str], branches: Collection[str]) -> Iterator[Reference]:
    """`above` is the lead-in and heading of a list's item."""
    words = re.sub(r"`[^`]*`", lambda span: " " * len(span[0]), line.replace("*", " "))
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(words)), len(line) + 1]
    for match in _NAMED.finditer(line):
        start, end = max(at for at in ends if at <= match.start()), min(at for at in ends if at > match.start())
        before = " ".join(words[start : match.start()].casefold().split())
        if match[1]:
            named = _named(match[1].strip(), skills, before)
        elif before.endswith((" use", " run")) and _BARE_PROGRAMS.match(line, match.start()) and _ends_in_a_ban(before):
            named = [one for word in match[3].rstrip(".").split("/") for one in _commands(word, doubtful=True)]
        else:
            named = _bare(match[2] or match[3].rstrip(".*"), skills, is_link=bool(match[2]))
        if not named or (named[0].kind == "path" and ((line[0] == "#" and not match[1]) or named[0].name in branches)):
            continue
        ban = stances.ban_between(line[start : match.start()], line[match.end() : end])
        is_ordered = _gives_an_order(before)
        is_listed = any(map(stances.heads_bans, above)) and not _SENTENCE_END.search(words, 3, start + 1)
        forbidden = ban == "order" or (is_listed and not is_ordered)
        if ban and not forbidden and named[0].kind == "command":
            continue  # "Rewinding does not use `git reset`" tells of the code, and is no order to the agent
        if named[0].kind == "path":
            # Under "Do not:", an item that starts with "Read" is more likely about the code than the agent.
            verb = _DEED.search(before if is_ordered else f"{before} {' '.join(above).casefold()}")
            deed = str(verb.lastgroup) if verb and (is_ordered or verb.lastgroup != "read") else ""
            named = [named[0]._replace(deed=deed)]
        elif forbidden and _TO_READ.search(words, match.end(), end):
            named = [one._replace(deed=TO_READ) for one in named]
        is_first = not any(map(str.isalpha, before))
        described = not (forbidden or is_ordered or is_first or before.endswith((":", " with")))
        named = [one._replace(described=described) for one in named]
        yield from _asked(named, forbidden, " ".join([words[start:end], *(above if is_first else ())]))


def _ends_in_a_ban(text: str) -> bool:
    """As in "Never use sed/cat", where the programs need no backticks."""
    return any(word.has("never", "dont") for word in cues.read(text)[1][-2:])


def _gives_an_order(text: str) -> bool:
    return any(word.has(*_ORDERS) for word in cues.read(text)[1])


def _asked(references: list[Reference], forbidden: bool, context: str) -> list[Reference]:
    context = context.replace("*", "").casefold()
    occasion = None if forbidden or "user" in context else _OCCASION.search(context)
    return [
        one._replace(
            forbidden=forbidden,
            occasion=f"git {occasion[1]}" if occasion and one.kind == "command" else "",
            listed=not _gives_an_order(context),
        )
        for one in references
    ]


def _named(span: str, skills: Collection[str], before: str) -> list[Reference]:
    if span.lstrip("/@$") in skills or re.fullmatch(r"/[a-z][\w-]{0,40}:[\w:-]{1,60}", span):
        return [Reference("skill", (span.lstrip("/@$"),))]
    is_run = before.rstrip(":").endswith("run")
    if " " not in span and not is_run and ("/" in span or _FILE.search(span)):
        return _path(span)
    is_ordered = is_run or before.endswith("not") or _gives_an_order(before[-16:])
    return _commands(span, doubtful=not is_run) if " " in span or is_ordered else []


def _bare(word: str, skills: Collection[str], is_link: bool) -> list[Reference]:
    """Outside a code span, only what cannot be anything else: "and/or" and "Node.js" are not paths."""
    if word.startswith(("/", "@")) and word[1:] in skills:
        return [Reference("skill", (word[1:],))]
    is_marked = is_link or "/" in word or word.endswith(".md")
    is_folder = word.endswith("/") or (word.startswith("/") and word[1:2].isalpha())
    return _path(word.partition("#")[0]) if is_marked and (_FILE.search(word) or is_folder) else []


def _path(text: str) -> list[Reference]:
    path = text.removeprefix("./").strip("/")
    is_symbol = re.match(r"[a-z]{1,40}\.[A-Z]", path) or re.match(r"@|[a-z]{1,40}\.(?:com|org|io|dev|net)/", path)
    is_suffix = path[:1] == "." and path != ".env" and _FILE.fullmatch(f"x{path}")
    is_path = _PATH.fullmatch(path) and any(map(str.isalpha, path)) and not is_symbol and not is_suffix
    return [Reference("path", (path,))] if is_path else []


def _commands(text: str, doubtful: bool) -> list[Reference]:
    commands = shell.commands(_PLACEHOLDER.sub("ARG", text))
    return [
        Reference("command", (first, *takewhile(lambda word: not _EXAMPLE.match(word), rest)), doubtful=doubtful)
        for command in commands
        for first, *rest in [command.words]
        if _PROGRAM.fullmatch(first) and command.joint != "|" and not programs.is_glue(command)
    ]
