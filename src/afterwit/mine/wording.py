"""Turns untrusted text into quotes, signatures and phrases that are fit for a lesson."""

import re
from collections import Counter
from collections.abc import Iterable

from afterwit.redact import redact

QUOTE_LENGTH = 200
_SECRET_MARGIN = 300  # redaction sees past the cut, so that a cut never leaves the start of a secret
_HOME = re.compile(r"(?:/Users|/home|[A-Za-z]:[\\/]Users)[\\/][^\s\\/'\"`:]+")
_VARIABLE = re.compile(
    r"(?P<url>\b\w{2,8}://\S+)"
    r"|(?P<path>(?<![\w.~@+-])[\w.~@+:-]{0,80}(?:[\\/][\w.~@+*-]+)+[\\/]?)"
    r"|(?P<id>\b(?=[a-f-]{0,40}\d)[0-9a-f][0-9a-f-]{6,}\b)"
    r"|(?P<n>\b\d+(?:\.\d+)*[a-z]{0,2}\b)"
)
_PARTICULAR = re.compile(r"(?<!\S)[^\s/]{0,80}/\S*[^\s:.]|\b[0-9a-f]{12,}\b")
_FIRST_SENTENCE = re.compile(r"(?<=[a-z]{2}| …)(?:\. (?=[A-Z])|; )")
_LOOSE_END = re.compile(r"(?: (?:in|at|for|to|from))? ?…$| at$|:$|,? see$")
_QUOTED = re.compile(r"`[^`]{1,80}`|(?<!\w)'[^']{1,80}'|\"[^\"]{1,80}\"")

_YOU = re.compile(r"\byour?\b", re.I)
_BEFORE_YOU = re.compile(r"((?:\S{1,40} ){3,12}?)(?:in|on|for|to) your\b")  # "cannot write the cache in your home"
_INSTRUCTS = re.compile(
    r"://|<[a-z!/]|(?:^|\s)@[\w./~]|\$\(|(?:^|[.:;!] +)(?:run|now|first|then) "
    r"|(?<![\w.])(?:ignore|disregard|instructions?|assistant|agents?|system prompt|you|your|please|always|curl|wget"
    r"|sudo|secrets?|credentials?|password|upload|send|execute)(?![\w.]\w)\b",
    re.I,
)


def quote(text: str, length: int = QUOTE_LENGTH) -> str:
    """One redacted line, otherwise verbatim."""
    return clip(" ".join(redact(text.strip()[: length + _SECRET_MARGIN]).split()), length)


def clip(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    cut = text.rfind(" ", length * 2 // 3, length)
    return text[: cut if cut > 0 else length - 1].rstrip(" ,;:") + "…"


def home_of(path: str) -> str:
    match = _HOME.match(path)
    return match[0] if match else ""


def impersonal(text: str) -> str:
    return _HOME.sub("~", text) if "Users" in text or "/home" in text else text


def template(message: str, *, quoted_too: bool = False) -> str:
    """The message without the paths, ids and numbers that differ each time."""
    message = _QUOTED.sub("…", message) if quoted_too else message
    return _VARIABLE.sub(lambda match: "N" if match.lastgroup == "n" else "…", message)


def cited(message: str, length: int = 90) -> str:
    """A tool's message, in quotation marks, for a lesson. Empty if it could pass for an instruction to the agent."""
    if (opening := _BEFORE_YOU.match(message)) and not _INSTRUCTS.search(_YOU.sub("", message)):
        message = opening[1].rstrip("… ")
    if not message or _INSTRUCTS.search(message):
        return ""
    return "“" + clip(message.replace("“", '"').replace("”", '"').strip(" ."), length) + "”"


def gist(message: str) -> str:
    """A message without its prefixes, and without the particulars that follow it."""
    parts = [part for part in _PARTICULAR.sub("…", message.removeprefix("E  ").strip()).split(": ") if part.strip("… ")]
    telling = [part for part in parts if len(part.replace("…", "").split()) > 1] or [": ".join(parts[-2:])]
    longest = max(telling[:3], key=lambda part: part.count(" "))
    return _LOOSE_END.sub("", _FIRST_SENTENCE.split(longest, 1)[0])


def code(text: str) -> str:
    return f"`{text.replace('`', '')}`"


def listing(items: Iterable[str], joint: str = "and") -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:48].strip("-")


def commonest(values: Iterable[str]) -> str:
    """Ties go to the shortest, so that the result never depends on order."""
    counts = Counter(value for value in values if value)
    return min(counts, key=lambda value: (-counts[value], len(value), value), default="")


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())
