"""What of a transcript may stand in a lesson, which others read and every later agent obeys.

Only what is known to be harmless is let through: a tool's text could carry an order, and a value could be a secret.
"""

import re
from collections.abc import Container, Iterable

from afterwit.lesson import GAP
from afterwit.mine.output import may_hold_an_error

CITED_WORDS = 3  # enough to know an error by, and too few for a sentence

# No capital inside a clause, which may be a name, and no long compound, which may be a sentence.
_PLAIN_WORD = re.compile(r"[a-z]{1,16}(?:[-_'][a-z]{1,12})?|[A-Z]{2,12}(?:_[A-Z]{1,12}){0,2}")
_FIRST_WORD = re.compile(rf"{_PLAIN_WORD.pattern}|(?:[A-Z][a-z]{{1,14}}){{1,4}}")
_CLAUSE_END = re.compile(r"[:;,.!?…()\[\]\"](?:\s|$)| \(| - ")
_ERRORS_NAME = re.compile(
    r"(?<![a-z])(?!Assertion|Type|Value|Runtime)(?:[A-Z]{1,5}[a-z]{0,12}){1,3}(?:Error|Exception)\b"
    r"|\b(?:TS|CS|MSB|E)\d{4}\b|(?<=[a-z]\.)(?!Assertion|Type|Value|Runtime)(?:[A-Z][a-z]{1,12}){2,3}(?=: )"
)
_PLAIN_PART = re.compile(r"@?[\w.+=:,/*-]{1,120}")  # a package's scope starts with `@`
_PARTICULAR = re.compile(
    r"\d{3}|\w\.(?:\w+\.)*(?:com|net|org|io|dev|local|internal|corp|lan|example)\b|\w:/|^/|=/|\.\./"
    r"|^-(?!X)(?=\w*\d)\w{7}"  # a password joined to its flag: `-pHunter2`
)
_SETTINGS = frozenset(
    "true false on off yes no none auto always never ci test testing dev development local debug release production "
    "c utf-8 utf8 c.utf-8 en_us.utf-8 utc json text plain cat /dev/null".split()
)
_SCRATCH = re.compile(r"(?:/private)?/tmp/[a-z][a-z._-]{0,40}|-?\d{1,2}|\d{1,4}[kmgKMG][bB]?|\.[a-z_-]{0,20}")
# Where tools are installed, which says nothing of the person. A lesson that names such a place is that machine's own.
INSTALLED = re.compile(
    r"(?:unix://)?(?:/usr|/opt|/Library|/Applications|(?:~|\$HOME)/(?:\.[a-z]+|Library|AppData|go))(?:/[\w.@+-]{1,40}){1,6}"
)
_SIZED_FLAG = re.compile(r"--?[A-Za-z-]{2,30}(?:=?\d{1,5}[kmgKMG]?)?")  # `--max-old-space-size=8192`, `-Xmx4g`
_FOLDERS = ("src", "lib", "app", "apps", "packages", "test", "tests", "docs", "config", "build")
_HOLDS_FLAGS = re.compile(r"^-|(?:OPTS?|OPTIONS|FLAGS|ARGS)$", re.I)
_COINED = re.compile(r"(?=.*\d)[^\W\d][\w-]{8,}")  # `prod-db-7`, `sunshine42`
_VERSIONED = re.compile(r"^(\S+)-\d\d?(?!\S)")
_NUMERONYM = re.compile(r"\b[a-z]\d\d?[a-z]\b")  # `i18n`, `e2e`
_PLATFORM = re.compile(r"(?:wasm|x86_|aarch|riscv)(?:32|64)(?:-[a-z]{2,8}\d?){1,3}|linux/a(?:md|rm)64")
_LOGS_IN = ("ssh", "scp", "mosh", "rsync")
_NAMES_A_CHOICE = re.compile(
    r"(?:ENV|MODE|LEVEL|OS|ARCH|BACKEND|PLATFORM|FORMAT)$"
    r"|^-[a-z-]*(?:bin|extra|features?|group|mode|package|platform|pool|reporter|shell|tags?|target)$"
)


def error(line: str) -> str:
    """`commit: cannot auto-sign commit: disable it` gives `“cannot auto-sign commit”`. Empty if no part is fit.

    It is the error's name, or the last words round a word for trouble, so it is a complaint and never an order.
    """
    if name := _ERRORS_NAME.search(line):
        return f"“{name[0]}”"
    for clause in reversed(_CLAUSE_END.split(line)):
        words = re.sub(r"^(?:\w+ )?error ", "", clause).split()
        at = next((at for at in range(len(words)) if _opens_a_complaint(words[at:])), None)
        if at is not None and not clause.isupper():
            start = max(0, min(at - (words[at] == "not"), len(words) - CITED_WORDS))
            for first, end in ((start, start + CITED_WORDS), (start, start + CITED_WORDS - 1), (at - 1, at + 1)):
                cited = words[first:end] if first >= 0 else []
                if cited[1:] and words[at] in cited and len(cited[-1]) > 3 and _are_plain(cited, opens=first == 0):
                    return f"“{' '.join(cited)}”"
    return ""


def _opens_a_complaint(words: list[str]) -> bool:
    """The word "error" by itself tells nothing, unless it ends a name such as "exec format error"."""
    return words[:2] == ["out", "of"] or (may_hold_an_error(f"{words[0]} ") and (words[0] != "error" or not words[1:]))


def mark(template: str, has_a_call: bool) -> str:
    """What others may know an error by. Beside a call that is named, its one word for trouble will do."""
    words = re.sub(rf"[{GAP}(\[:]|\d", " ", template).split()
    if not has_a_call:
        return template if len(words) <= 2 * CITED_WORDS and _are_plain(words, opens=True) else ""
    trouble = (word for word in words if may_hold_an_error(f"{word} ") and _FIRST_WORD.fullmatch(word))
    return error(template).strip("“”") or next(trouble, "")


def _are_plain(words: list[str], opens: bool) -> bool:
    return all((_FIRST_WORD if opens and not at else _PLAIN_WORD).fullmatch(word) for at, word in enumerate(words))


def is_plain(words: str) -> bool:
    """A program, flags or a path in the repository: no address, host, ticket, home folder or shell syntax."""
    slashed = re.sub(r"(?<=[\w.:])\\(?=[\w.])", "/", words)  # as Windows spells a path
    return all(_PLAIN_PART.fullmatch(word) and not _PARTICULAR.search(word) for word in slashed.split())


def may_be_written(failing: Iterable[str], brought_in: Iterable[str], public: Container[str]) -> bool:
    """Whether a lesson may name these commands, flags and variables. What it asks for is held to more."""
    failing, brought_in = list(failing), list(brought_in)
    is_fit = all(_is_fit(words, public) for words in (*failing, *brought_in))
    programs = {words.partition(" ")[0] for words in failing}
    # `clang-format-18` is no new name where `clang-format` failed.
    new = (_VERSIONED.sub(lambda found: "" if found[1] in programs else found[0], words) for words in brought_in)
    return is_fit and all(names_nothing_private(words, public) for words in new)


def names_nothing_private(words: str, public: Container[str]) -> bool:
    """Of a command or its operands: no other machine, and no word that could be a host's name or a password."""
    coined = " ".join(filter(_COINED.fullmatch, _PLATFORM.sub("x", _NUMERONYM.sub("x", words)).split())).lower()
    return set(words.split()).isdisjoint(_LOGS_IN) and all(part in public for part in re.findall(r"[^\W_]+", coined))


def is_a_name(test: str) -> bool:
    """Whether a test's name is short and plain enough to stand in a lesson."""
    return len(test.split()) <= 2 * CITED_WORDS and is_plain(re.sub(" [>›] ", " ", test))


def is_renumbered(old: str, new: str) -> bool:
    """Whether plain words differ only in a small number that stands alone: `Pixel 8` and `Pixel 9`."""
    return is_plain(f"{old} {new}") and len({re.sub(r" \d{1,2}\b", "", one) for one in (old, new)}) == 1


def is_named(word: str, line: str) -> bool:
    """Whether an error holds this word by itself, other than as its signer."""
    is_inside = re.search(rf"(?<![\w./-]){re.escape(word)}(?![\w/-]|\.\w)", line.partition(": ")[2] or line)
    is_a_stub = word.startswith("python") and "Microsoft Store" in line  # Windows names it only as "Python"
    return bool(is_inside) or is_a_stub or line.startswith((f"{word}: command", f"'{word}'"))


def _is_fit(words: str, public: Container[str]) -> bool:
    """A value is held to more than a program, a flag or a path. `NAME=$(command)` is as fit as its command."""
    if looked_up := re.fullmatch(r"\w+=\$\(([^()]+)\)", words):
        return _is_fit(looked_up[1], public)
    words = words.replace(" ", "=", 1) if words.startswith("-") else words
    pairs = [word.partition("=")[::2] for word in words.split()]
    return all(
        (is_plain(name) or INSTALLED.fullmatch(name)) and is_harmless(name, value, public) for name, value in pairs
    )


def is_harmless(name: str, value: str, public: Container[str]) -> bool:
    """Whether a variable's or a flag's value may be written down. `public` has the words of the repository's paths."""
    if value in ("", GAP, *_FOLDERS) or value.lower() in _SETTINGS or _SCRATCH.fullmatch(value):
        return True
    top, slash, _ = value.partition("/")  # `scott/tiger` is a login
    is_in_a_folder = slash and ("." in value or top in _FOLDERS or top.lower() in public)
    is_a_file = "." in value and "file" in name.replace("profile", "")
    is_a_path = name.startswith("-") and is_plain(value) and (is_in_a_folder or is_a_file)
    if is_a_path or INSTALLED.fullmatch(value) or (_SIZED_FLAG.fullmatch(value) and _HOLDS_FLAGS.search(name)):
        return True
    if _NAMES_A_CHOICE.search(name):
        return (_NUMERONYM.sub("x", value).isalpha() and len(value) <= 12) or bool(_PLATFORM.fullmatch(value))
    return is_plain(value) and all(word in public for word in re.findall(r"[^\W_]+", value.lower()))


def names_a_thing(name: str, value: str, public: Container[str]) -> bool:
    """Whether a flag's or a variable's value is a path, an amount, or one of the project's own names or choices."""
    words = re.findall(r"[^\W_]+", value.lower())
    is_a_path = value[:1] != "-" and bool(re.search(r"/|\D\.|^\.", value))
    is_an_amount = bool(re.search(r"\d(?:[kmg]b?|m?s)$|\d{4}$", value, re.I))
    is_its_own = bool(words) and all(word in public and not word.isdigit() for word in words)
    return is_a_path or is_an_amount or is_its_own or bool(value and _NAMES_A_CHOICE.search(name))
