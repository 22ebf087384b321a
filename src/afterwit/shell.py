"""Splits a shell line into the commands that it runs. The hook uses it, so it needs only the standard library."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

MAX_NESTING = 20  # of `$(…)` and `sh -c`; what lies deeper stays text
MOST_REMEMBERED = 100  # exported variables, sourced scripts and exact endings of documents; each slows what follows

_CLOSERS = re.compile(r"""<<(?<!<<<)(?!<)(-?) {0,9}(["'\\]?)([A-Za-z_][\w-]{0,40}|(?<=["'])[^"'\s]{1,40})""")
_DOCUMENT = re.compile(rf"{_CLOSERS.pattern}[^\n]{{0,400}}\n")
_FEEDS_A_SHELL = re.compile(r"(?:^|[;&|(\n]) *(?:ba|z|da)?sh(?: -\w*)* *\Z")
_TOKEN = re.compile(
    r"""(?:[ \t\r]|\\\n)*+(?:
        \#[^\n]*+
      | (?P<redirect>\d?(?:[<>]&|>>|>\||<<<|<<-?|<(?!\()|>(?!\())|&>>?)
      | (?P<operator>&&|\|\||\|&?|;;?|[&\n()])
      | (?P<plain>[^\s'"\\$`;&|()<>]++)(?=[\s;&|)<>]|\Z)
      | (?P<quoted>'[^'$]*+'|"[^"\\$`]*+")(?=[\s;&|)]|\Z)
      | (?P<word>)(?=\S)
    )""",
    re.VERBOSE,
)
# Most of a command: words that are what they spell.
_SIMPLE_WORDS = re.compile(r"""(?: [^\s'"\\$`;&|()<>*?\[#=][^\s'"\\$`;&|()<>*?\[]*+(?=[\s;&|)]|\Z))++""")
_PART = re.compile(
    r"""[^\s'"\\$`;&|()<>]++|'[^']*+'?|\\.?|\$\{[^}]*+\}?|\$'(?:[^'\\]|\\.)*+'?|\$(?!\()|`[^`]*+`?""", re.S
)
_QUOTED_PART = re.compile(r'`?(?:[^"\\$`]|\\.|\$(?!\())*+', re.S)
_BACKTICKS = re.compile(r"`([^\s`][^`]*+)`")  # before a space or a line's end, it is PowerShell's escape
_SUBSTITUTION = re.compile(r"\\.|\$\((?!\()|`[^`]*+`", re.S)
_IN_A_WINDOWS_PATH = re.compile(r"\\[\w.]")  # nobody escapes a letter inside a word
# What only looks like a command: a test, a function's name, and the patterns of a `case`.
_NO_CALL = re.compile(
    r"""(?<=;;)\s*+(?!esac)[^\s;()]{1,200}\)|[ \t]*+(?:\[\[ (?:[^$`\n]|\$(?!\()){1,400}? \]\]|[\w-]{1,40} ?\(\)"""
    r"""|case [^\s`(]{1,80} in\s++[^\s;()]{1,200}\))"""
)
_ARRAY = re.compile(r"[^()`]*+\)")
_ESCAPE = re.compile(r'\\(["$`\\])')
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_REFERENCE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_BEFORE_TEXT = re.compile(r"-[a-z]?m|-e|--(?:message|title|body|grep)")
_EXPANDED = re.compile(r"[*?\[]|^=.")
_BEFORE_A_COMMAND = frozenset(("if", "then", "else", "elif", "while", "until", "do", "!", "{", "time", "-p"))
_NO_COMMAND = frozenset(("for", "case", "select", "function", "fi", "done", "esac", "}"))
CHANGING_FOLDER = ("cd", "pushd", "Set-Location")
SHELLS = frozenset(("sh", "bash", "zsh", "dash"))
WRAPPERS = frozenset(("timeout", "gtimeout", "env", "nice", "nohup", "command", "exec", "xargs", "sudo", "stdbuf"))
_WITH_A_VALUE = frozenset(("env -u", "env -C", "timeout -s", "sudo -u", "sudo -g", "xargs -I", "xargs -d", "exec -a"))
_SCRIPT_FOLLOWS = re.compile(r"(?:-[a-z]*o \w+ |--?[a-z]+ ){0,6}?-[a-z]*c[a-z]* ")  # `-lc`, `-euo pipefail -c`
_WRAPPERS_OWN = re.compile(r"-.*|[\d.]+[smh]?|\{\}", re.S)

# The name and the words of each `for` round a command, the nearest first.
Loops = tuple[tuple[str, tuple[str, ...]], ...]


class Command(NamedTuple):
    words: tuple[str, ...]  # without quotes and redirections; the first is empty where it only sets a variable
    text: str  # as it was typed
    variables: tuple[str, ...] = ()  # `NAME=value`, set for it or exported earlier in the line
    expanded: tuple[str, ...] = ()  # its words that the shell would expand: `*.py`, `--include=*.go`, `===`
    folder: str = ""  # where the line's own `cd`s have led
    joint: str = ""  # what joins it to the command before: `&&`, `||`, `|` or `;`
    silenced: bool = False  # its errors go nowhere or through a filter, or `||` takes over when it fails
    sourced: tuple[str, ...] = ()  # `source=FILE`, for each script that has set up its shell earlier in the line
    texts: tuple[tuple[str, str], ...] = ()  # each flag whose quoted value looks like another: `-m "--force"`
    outputs: tuple[tuple[str, str], ...] = ()  # `>` or `>>`, and the file that its output goes to
    given: str = ""  # what was typed into its here-document or here-string
    read: str = ""  # the file after `<`
    loops: Loops = ()

    @property
    def arguments(self) -> tuple[str, ...]:
        """Its flags and operands, without those that are only text."""
        if not self.texts:
            return self.words[1:]
        values = set(self.texts)
        return tuple(word for before, word in pairwise(self.words) if (before, word) not in values)

    @property
    def program(self) -> str:
        """Its name, wherever it lies."""
        return _name(self.words[0])


@lru_cache(maxsize=1024)
def _name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


@lru_cache(maxsize=16_384)
def commands(line: str) -> tuple[Command, ...]:
    """In the order that they run. `timeout 9 make` is two: the wrapper, then what it wraps. It never raises."""
    reader = _Reader(*_cut(line, keeps_substitutions=True))
    reader.read(0, 0)
    return tuple(reader.found)


def without_documents(line: str) -> str:
    """A here-document's body stays only if a shell is given it.

    Its `$(…)` are run too, but must not be stored: without the words round them, a secret in one cannot be told.
    """
    return _cut(line, keeps_substitutions=False)[0]


def _cut(line: str, keeps_substitutions: bool) -> tuple[str, dict[int, str]]:
    """The line without its documents, and the text of each by the place of its `<<` in what is left."""
    kept, texts, position, count = "", {}, 0, 0
    while "<<" in line and (opening := _DOCUMENT.search(line, position)):
        *others, (is_indented, is_quoted, last) = _CLOSERS.findall(opening[0])
        count += 1
        if not (closing := _closing(line, opening.end(), last, bool(is_indented), count <= MOST_REMEMBERED)):
            break
        body = text = line[opening.end() : closing]
        if not _FEEDS_A_SHELL.search(line, max(0, opening.start() - 40), opening.start()):
            is_run = keeps_substitutions and not is_quoted
            body = f"…{''.join(_substitutions(text)) if is_run else ''}\n"
            texts[len(kept) + opening.start() - position] = "…" if others else typed_part(text) if is_run else text
        kept += line[position : opening.end()] + body
        position = closing
    return kept + line[position:], texts


def _closing(line: str, start: int, word: str, is_indented: bool, is_exact: bool) -> int:
    """Where a document ends: at its word on a line alone or, as agents are careless, at any line that opens with it."""
    alone = rf"^\t{{0,{99 * is_indented}}}{re.escape(word)}[ \t\r]*(?:$|[)\"'])"
    patterns = (re.compile(one, re.M) for one in (*[alone] * is_exact, rf"^[ \t]*{re.escape(word)}(?![\w-])"))
    return next((found.start() for pattern in patterns if (found := pattern.search(line, start))), 0)


def typed_part(text: str) -> str:
    """Without its `$(…)`, whose place a program's output takes."""
    parts, position = [], 0
    for substitution in _substitutions(text):
        start = text.index(substitution, position)
        parts.append(text[position:start])
        position = start + len(substitution)
    return "".join([*parts, text[position:]])


def _substitutions(text: str) -> Iterator[str]:
    """Each `$(…)` and pair of backticks that is not escaped."""
    position = 0
    while found := _SUBSTITUTION.search(text, position):
        position = _Reader(text).read(found.end(), 1) if found[0] == "$(" else found.end()
        whole = text[found.start() : position]
        if _BACKTICKS.fullmatch(whole) or (found[0] == "$(" and whole.endswith(")")):
            yield whole


class _Notes:
    """What is seen of a command while its words are read, in `Command`'s terms."""

    def __init__(self) -> None:
        self.expanded: list[str] = []
        self.texts: list[tuple[str, str]] = []
        self.outputs: list[tuple[str, str]] = []
        self.given = self.read = ""
        self.silenced = False

    def redirect(self, sign: str, word: str) -> None:
        self.silenced |= word == "/dev/null" and sign in ("2>", "&>")
        if (plain := sign.lstrip("1&").rstrip("|")) in (">", ">>"):
            self.outputs.append((plain, word))
        elif sign == "<<<":
            self.given = typed_part(word)
        elif sign == "<":
            self.read = word


class _Reader:
    def __init__(self, line: str, documents: dict[int, str] | None = None) -> None:
        self.line, self.documents = line, documents or {}
        self.found: list[Command] = []
        self.folder = ""
        self.previous = ""  # where `cd -` leads
        self.pushed: tuple[str, ...] = ()  # and `popd`
        self.values: dict[str, str] = {}
        self.exported: dict[str, str] = {}
        self.sourced: tuple[str, ...] = ()
        self.loop: Loops = ()  # the one whose `do` comes next
        self.loops: Loops = ()
        self.groups: list[tuple[int, Loops]] = []  # for each open `{` or `do`, its first command and the loops round it

    def read(self, position: int, depth: int) -> int:
        """Up to the line's end, or past the `)` that closes a nested list. Returns where it stopped."""
        words: list[str] = []
        notes = _Notes()
        line, start, end = self.line, position, position
        joint, redirect, documents, subshell = "", "", 0, len(self.found)
        while token := _TOKEN.match(line, position):
            if not words and (label := _NO_CALL.match(line, position)):
                position = label.end()
                continue
            position, kind = token.end(), token.lastgroup
            if kind == "redirect":
                redirect = token[kind]
                if redirect in ("<<", "<<-"):
                    documents, notes.given = documents + 1, self.documents.get(token.start(kind), "…")
            elif kind == "operator":
                operator = token[kind]
                if words:
                    notes.silenced |= operator == "||"
                    self._add(words, line[start:end], joint, notes, depth)
                    words, joint = [], ";"
                else:
                    self._redirect(subshell, notes)
                notes, subshell = _Notes(), len(self.found)
                if operator in ("&&", "||", "|", "|&"):
                    joint = operator.replace("|&", "|")
                elif operator == ")" and depth:
                    return position
                elif line[position - 2 : position] == "=(" and (array := _ARRAY.match(line, position)):
                    position = array.end()  # its words are text
                elif operator == "(" and depth < MAX_NESTING:
                    position = self._nested(position, depth)
                elif operator == "\n" and documents and line.startswith("…", position):
                    closer = self._word(position, depth)[2] + 1
                    position, documents = at if (at := line.find("\n", closer)) >= 0 else len(line), 0
            elif kind:
                word = bare = token[kind]
                if kind == "word":
                    word, bare, position = self._word(position, depth)
                elif kind == "quoted":
                    word, bare = word[1:-1], ""
                if redirect:
                    notes.redirect(redirect, word)
                    redirect = ""
                elif words or word not in _BEFORE_A_COMMAND:
                    start = start if words else token.start(kind)
                    if kind == "quoted" and word[:1] == "-" and words and _BEFORE_TEXT.fullmatch(words[-1]):
                        notes.texts.append((words[-1], word))
                    words.append(word)
                    if _EXPANDED.search(bare) and not _ASSIGNMENT.match(bare) and word.strip("[]"):
                        notes.expanded.append(word)
                    if simple := _SIMPLE_WORDS.match(line, position):
                        words += simple[0].split()
                        position = simple.end()
                    end = position
                elif word in ("{", "do"):
                    self.groups.append((len(self.found), self.loops))
                    self.loops, self.loop = (*self.loop, *self.loops[:MAX_NESTING]), ()
        if words:
            self._add(words, line[start:end], joint, notes, depth)
        else:
            self._redirect(subshell, notes)
        return len(line)

    def _nested(self, position: int, depth: int) -> int:
        outer = self.folder, self.previous, self.pushed
        position = self.read(position, depth + 1)
        self.folder, self.previous, self.pushed = outer
        return position

    def _script(self, script: str, variables: dict[str, str], depth: int) -> None:
        outer = self.line, self.exported, self.documents
        self.line, self.exported, self.documents = script, variables, {}
        self._nested(0, depth)
        self.line, self.exported, self.documents = outer

    def _word(self, position: int, depth: int) -> tuple[str, str, int]:
        """Its value, the part of it that stands outside quotes, and its end."""
        line, value, bare, start, in_quotes = self.line, list[str](), list[str](), position, False
        while position < len(line):
            if line.startswith("$(", position) or (not in_quotes and line.startswith(("<(", ">("), position)):
                is_list = depth < MAX_NESTING and not line.startswith("$((", position)
                end = self._nested(position + 2, depth) if is_list else line.find("))", position) + 2
                value.append(line[position : (position := end if end > position else len(line))])
            elif line[position] == "`" and depth < MAX_NESTING and (ticked := _BACKTICKS.match(line, position)):
                self._script(ticked[1], dict(self.exported), depth)
                value.append(line[position : (position := ticked.end())])
            elif line[position] == '"':
                in_quotes, position = not in_quotes, position + 1
                bare.append('"')
            elif part := (_QUOTED_PART if in_quotes else _PART).match(line, position):
                text, position = part[0], max(part.end(), position + 1)
                if in_quotes:
                    value.append(_ESCAPE.sub(r"\1", text))
                elif text[0] in "'\\" and not (value and _IN_A_WINDOWS_PATH.fullmatch(text)):
                    value.append(text[1:].removesuffix("'") if text[0] == "'" else text[1:])
                    bare.append('"')
                else:
                    bare.append("" if text[0] in "$`" or value[-1:] == ["$"] else text)
                    value.append(text)
            else:
                break
        word = "".join(value)
        if self.values and "$" in word:
            word = _REFERENCE.sub(lambda named: self.values.get(named[1] or named[2], named[0]), word)[: len(line)]
        return word, "".join(bare), max(position, start + 1)

    def _add(self, words: list[str], text: str, joint: str, notes: _Notes, depth: int) -> None:
        words = words[3:] if words[0] == "function" and words[3:] else words
        if text[:1] == "$" and words[0] in self.values.values():  # unquoted, so it is split
            words[:1] = words[0].split() or [""]
        if words[0] in _NO_COMMAND:
            self._frame(words, notes)
            return
        variables, at = dict(self.exported), 0
        while at < len(words):
            if "=" in words[at] and _ASSIGNMENT.match(words[at]):
                variables[words[at].partition("=")[0]] = words[at]
                at += 1
            elif _name(words[at]) in WRAPPERS and words[at : at + 2] != ["command", "-v"] and at + 1 < len(words):
                first, at = at, at + 1
                while at < len(words) and _WRAPPERS_OWN.fullmatch(words[at]):
                    at += 1 + (f"{_name(words[first])} {words[at]}" in _WITH_A_VALUE)
                self.found.append(Command(tuple(words[first:at]), text, (), (), self.folder, joint, notes.silenced))
            else:
                break
        own = tuple(words[at:]) or ("",)
        command = Command(
            own,
            text,
            tuple(variables.values()),
            tuple(notes.expanded),
            self.folder,
            joint,
            notes.silenced,
            self.sourced,
            tuple(notes.texts),
            tuple(notes.outputs),
            notes.given,
            notes.read,
            self.loops,
        )
        if depth < MAX_NESTING and (script := _script_of(command)):
            self._script(script, variables, depth)
            return
        if joint == "|" and self.found and command.program in ("grep", "rg", "wc") and "-v" not in own:
            self.found[-1] = self.found[-1]._replace(silenced=True)
        self.found.append(command)
        if own[0] in (*CHANGING_FOLDER, "popd", "", "export"):
            self._remember(command)
        elif own[0] in ("source", ".", "eval") or own[1:2] == ("activate",) or own[:2] == ("nvm", "use"):
            self.sourced = (*self.sourced[-MOST_REMEMBERED:], f"source={own[-1]}")
        elif own[0] == "find" and "-exec" in own[:-1]:
            found = tuple(takewhile(lambda word: word not in (";", "+"), own[own.index("-exec") + 1 :]))
            self.found.append(command._replace(words=found or ("",), expanded=(), joint="|"))

    def _frame(self, words: list[str], notes: _Notes) -> None:
        """A loop's words, where it spells them out, and the end of a loop or a group."""
        if words[0] == "for" and words[2:3] == ["in"]:
            spelt = tuple(word for word in words[3 : 3 + MOST_REMEMBERED] if "$(" not in word and "`" not in word)
            self.loop = ((words[1], spelt),) if spelt else ()
        elif words[0] in ("}", "done") and self.groups:
            first, self.loops = self.groups.pop()
            self._redirect(first, notes)

    def _redirect(self, first: int, notes: _Notes) -> None:
        """A file takes the output of a whole group. With a program's in it, it is no longer only what was typed."""
        group = self.found[first : first + MOST_REMEMBERED] if notes.outputs else []
        if all(one.program in ("echo", "printf") or one.given or f"$({one.text}" in self.line for one in group):
            outputs = tuple(notes.outputs)
            self.found[first : first + len(group)] = [one._replace(outputs=one.outputs or outputs) for one in group]

    def _remember(self, command: Command) -> None:
        """What the rest of the line inherits."""
        first, *rest = command.words
        if first == "popd":
            self.folder, self.pushed = (*self.pushed, self.folder)[0], self.pushed[1:]
        elif command.words == ("cd", "-"):
            self.folder, self.previous = self.previous, self.folder
        elif first in CHANGING_FOLDER:
            self.previous, self.pushed = self.folder, ((self.folder,) * (first == "pushd") + self.pushed)[:MAX_NESTING]
            target = next((word for word in rest if word[:1] != "-"), "~").replace("\\", "/")
            self.folder = posixpath.normpath(target if is_rooted(target) else posixpath.join(self.folder, target))
        elif first in ("", "export"):
            for assignment in filter(_ASSIGNMENT.match, rest or command.variables):
                name, _, self.values[name] = assignment.partition("=")
                is_exported = first or name == "PATH"  # which is so already
                if is_exported and (name in self.exported or len(self.exported) < MOST_REMEMBERED):
                    self.exported[name] = assignment


def _script_of(command: Command) -> str:
    """What `sh -c` or `eval` is given to run. `eval "$(mise env)"` runs what nobody can know beforehand."""
    words = command.words
    if words[0] == "eval":
        return "" if any(sign in word for word in words for sign in ("$(", "`")) else " ".join(words[1:])
    flags = _SCRIPT_FOLLOWS.match(" ".join(words[1:])) if command.program in SHELLS else None
    return "".join(words[1:][flags[0].count(" ") :][:1]) if flags else ""


def is_rooted(path: str) -> bool:
    """It names one place, whatever the current folder."""
    return path.startswith(("/", "~", "$")) or path[1:2] == ":"
