"""Text in any script: its words and their stems, and the forms in which it is quoted and counted."""

import hashlib
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

import Stemmer

from afterwit.redact import redact
from afterwit.redact.patterns import compiled
from afterwit.session import CHARACTERS_PER_TOKEN

CODE_SPAN = re.compile(r"`([^`\n]+)`")
QUOTE_LENGTH = 200
LONGEST_TERM = 40  # a longer run of letters is a hash or encoded data
SECRET_MARGIN = 300  # redaction sees past the cut, so that a cut never leaves the start of a secret
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean, where spaces do not mark off words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_VOWEL_SIGNS = "\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # part of a word, though `\w` leaves them out
_LETTERS = f"(?:[a-z0-9]++|[^\\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])++"
_WORD, _PIECE = f"([{_UNSPACED}]+)|({_LETTERS})", f"([{_UNSPACED}])|{_LETTERS}"
_ACCENTS = re.compile("[\u0300-\u036f]")
_stemmer, _STEMMING = lru_cache(Stemmer.Stemmer), threading.Lock()  # a stemmer serves one thread at a time


def fold(text: str) -> str:
    """Without case, accents or full-width forms: `Café` gives `cafe`."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))


def terms(text: str) -> list[str]:
    """What texts are compared and searched by, in order: stems, or pairs of characters where words have no spaces.

    `Verified cookies` gives `verifi`, `cooki`; `迁移文件` gives `迁移`, `移文`, `文件`.
    """
    return list(chain.from_iterable(map(_terms, text.split())))


@lru_cache(maxsize=50_000)
def _terms(chunk: str) -> tuple[str, ...]:
    found: list[str] = []
    for unspaced, word in compiled(_WORD).findall(fold(chunk)):
        if unspaced:
            found += (unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))
        elif len(word) <= LONGEST_TERM:
            found.append(stem(word))
    return tuple(found)


def pieces(text: str) -> Iterator[re.Match[str]]:
    """Each word or, where words have no spaces, each character, which is then group 1."""
    return compiled(_PIECE).finditer(text)


@lru_cache(maxsize=50_000)
def stem(word: str, language: str = "english") -> str:
    with _STEMMING:
        return str(_stemmer(language).stemWord(word))


def quote(text: str, length: int = QUOTE_LENGTH) -> str:
    """One redacted line, otherwise verbatim."""
    return clip(" ".join(redact(text.strip()[: length + SECRET_MARGIN]).split()), length)


def clip(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    cut = text.rfind(" ", length * 2 // 3, length)
    return text[: cut if cut > 0 else length - 1].rstrip(" ,;:") + "…"


def code(text: str) -> str:
    return f"`{text.replace('`', '')}`"


def tokens_in(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


def listing(items: Iterable[str], joint: str = "and") -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", fold(text)))[:48].strip("-")


def commonest(values: Iterable[str]) -> str:
    """The most frequent value. Ties go to the shortest, so that the result never depends on order."""
    counts = Counter(value for value in values if value)
    return min(counts, key=lambda value: (-counts[value], len(value), value), default="")


def fingerprint(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=5).hexdigest()
