"""Reads a written rule's clauses, and tells for each piece of code in it whether it is asked for, banned or only named.

Where the language or the turn of phrase is unknown, the code counts as only named.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from afterwit.gate.formats import markdown
from afterwit.mine.speech import cues
from afterwit.mine.speech.cues import Word
from afterwit.mine.speech.sentences import LONGEST_SENTENCE, sentences
from afterwit.text import terms

Stance = Literal["asked", "banned", "named"]

CODE = re.compile(r"`+([^`\n]+)`+")
_LISTED_CODE = re.compile(rf"{CODE.pattern}(?:[,/、] ?(?:or |and )?{CODE.pattern})*")
_MARK = re.compile(r"`zq(\d+)`")  # stands for code while its sentence is read
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_CLAUSE_END = re.compile(r"[,;:!]\s|[，；：—()（）]| [-–] ")
_LEAD_IN = re.compile(r"^([^:：`]{1,40})[:：] ?(?=`zq)")
_PREFERRED_OVER = re.compile(r"(\bprefer `zq\d+`) (?:over|to)\b", re.I)
_RULED_OUT = re.compile(
    r" (?:(?:is|are) (?:(?:not|never) (?:allowed|to be)|forbidden|banned|prohibited)|(?:must|should) n)"
)
_LABELS_A_BAN = re.compile(r"\W*(?:forbidden|banned|prohibited|wrong|bad)\b", re.I)
_BANS = ("never", "dont", "instead")
_DENIALS = ("never", "dont", "negations", "trouble")


class Clause(NamedTuple):
    text: str  # with a mark for each piece of code
    words: list[Word]
    banned: list[Word]  # those that a "not" governs
    code: list[tuple[str, Stance]]

    def spelling(self, words: Iterable[Word]) -> list[str]:
        """Of those that are prose."""
        return [self.text[word.start : word.end] for word in words if not _mark_of(self.text, word)]

    @property
    def wanted(self) -> list[Word]:
        return [word for word in self.words if word not in self.banned]

    @property
    def is_narrowed(self) -> bool:
        """Its ban holds only in part, as in "never use `X` for the slow suite" and "never run `X` without `Y`"."""
        after = [word for word in self.words if self.banned and word.start >= self.banned[0].start]
        more = [word for word in after if word.is_telling and not _mark_of(self.text, word)]
        return bool(more) or any(word not in self.banned and _mark_of(self.text, word) for word in after)


def clauses(text: str) -> list[Clause]:
    spans: list[list[str]] = []

    def marked(listed: re.Match[str]) -> str:
        spans.append(CODE.findall(listed[0]))
        return f"`zq{len(spans) - 1}`"

    return [
        clause
        for _, line in statements(text.replace("zq", "z q"))
        for sentence in _SENTENCE_END.split(_PREFERRED_OVER.sub(r"\1 rather than", _LISTED_CODE.sub(marked, line)))
        for part in _CLAUSE_END.split(_LEAD_IN.sub(_joined, sentence))
        if (clause := _clause(part.strip(), spans))
    ]


def prose(text: str) -> str:
    return " ".join(CODE.sub(" ", line) for _, line in statements(text))


def as_code(text: str, commands: Iterable[str]) -> str:
    """With backticks round these commands, where it names one without."""
    if not (known := sorted(set(commands), key=lambda command: (-len(command), command))):
        return text
    named = re.compile(rf"```.*?```|`[^`\n]*`|(?<![\w./=-])({'|'.join(map(re.escape, known))})(?![\w/=:-])", re.S)
    return named.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its number. A list's item or a line of code goes on from its lead-in, such as "Never run:"."""
    for line in markdown.read(text.replace("**", "")):
        own, lead_in = line.text.strip(), _CLAUSE_END.split(_SENTENCE_END.split(line.lead_in)[-1].rstrip(":："))[-1]
        if own and line.kind == "code":
            yield line.number, f"{lead_in} `{own.replace('`', '').removeprefix('$ ')}`"
        elif line.kind == "item":
            yield line.number, f"{lead_in} {markdown.ITEM.sub('', line.text, count=1).strip()}"
        elif own and line.kind != "fence":
            yield line.number, own


def heads_bans(label: str) -> bool:
    """Whether a heading or a lead-in bans what it lists. "Never:" does, and "Never do that; use these:" does not."""
    words = cues.read(label)[1]
    opens_with_a_ban = bool(words) and (words[0].has("never", "dont") or bool(_LABELS_A_BAN.match(label)))
    return opens_with_a_ban and not any(word.has("orders", "running", "instead") for word in words[2:])


def ban_between(before: str, after: str) -> Literal["order", "statement", ""]:
    """How a "not" governs the name between two halves of a sentence: "never use X", or "it does not use X"."""
    for clause in clauses(f"{before}`<name>`{after}"):
        if ("<name>", "banned") in clause.code:
            roles = frozenset[str]().union(*(word.roles for word in clause.words))
            is_a_choice = "negations" not in roles and roles & {"orders", "running"}  # "run X instead of Y"
            opens_with_it = clause.words[0].has("negations", "instead", "orders", "always")
            is_order = roles & {"never", "dont"} or is_a_choice or opens_with_it or _RULED_OUT.search(clause.text)
            return "order" if is_order and not clause.text.endswith("?") else "statement"
    return ""


def _joined(lead_in: re.Match[str]) -> str:
    """The ban of "Never run: `X`" reaches over the colon. That of "No npm: `X` is the way" does not."""
    return lead_in[0] if any(word.is_telling for word in cues.read(lead_in[1])[1]) else f"{lead_in[1]} "


def _clause(text: str, spans: list[list[str]]) -> Clause | None:
    language, words = cues.read(text)
    if not words:
        return None
    denied = {one.term for read in sentences(text[:LONGEST_SENTENCE]) for one in read.mentions if one.is_banned}
    banned = [word for at, word in enumerate(words) if _is_banned(text, words, at, denied)]
    code: list[tuple[str, Stance]] = []
    for at, word in enumerate(words):
        if mark := _mark_of(text, word):
            stance: Stance = "named"
            if word in banned or _RULED_OUT.match(text, mark.end()):
                stance = "banned"
            elif _is_asked(text, words, at, language.verb == "first"):
                stance = "asked"
            code += [(span, stance) for span in spans[int(mark[1])]]
    return Clause(text, words, banned, code)


def _mark_of(text: str, word: Word) -> re.Match[str] | None:
    return _MARK.match(text, word.start - 1) if word.start else None


def _is_banned(text: str, words: list[Word], at: int, denied: set[str]) -> bool:
    """The "not" of "if the hooks do not pass use X" belongs to its condition."""
    if denied.isdisjoint(terms(text[words[at].start : words[at].end])):
        return False
    first = next((number for number, word in enumerate(words) if word.has(*_BANS, "negations")), 0)
    is_ordered_anew = any(word.has("orders", "always") for word in words[first + 2 : at])
    return not (is_ordered_anew and words[0].has("conditions"))


def _is_asked(text: str, words: list[Word], at: int, is_verb_first: bool) -> bool:
    """As in "Run X before you push", and not "Run Y before X", "Use Y as X hangs" or "X should go"."""
    before, after = words[:at], words[at + 1 :]
    near = before if is_verb_first else words
    if any(word.has(*_DENIALS) for word in words) or any(word.has("conditions") for word in before[1:] or before):
        return False
    if is_verb_first and any(word.has("asking") for word in before[1:]):  # "… where you would use X"
        return False
    is_its_object = bool(before) and all(word.has("orders", "always", "running") for word in before)
    if is_verb_first and after and not is_its_object and (after[0].has("asking") or after[0].is_telling):
        return False
    return any(word.has("orders", "always") for word in near) or text[:4].lower() == "run "
