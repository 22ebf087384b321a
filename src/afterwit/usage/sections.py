"""An instruction file's sections and passages, and which of them must stay where they are."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from afterwit.gate.asset import LESSONS_HEADING
from afterwit.gate.formats import generated, markdown
from afterwit.gate.formats.markdown import ITEM, is_heading
from afterwit.mine.knowledge.hazards import is_unsafe
from afterwit.mine.speech import cues
from afterwit.text import CODE_SPAN

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\w\.\w\.)\s+|(?<=[。！？])")
_NO_STATEMENT = re.compile(r"\d+[.)]\s|[|#<@]|```|~~~")
# No list has every wording of a ban, so one word that negates, restricts, or names a secret or a loss is enough.
_GUARDING = ("never", "dont", "negations", "instead", "always", "consent", "skipping")
_BANNING = re.compile(
    r"n['’]t\b|\b(?:no(?:t|ne|r|body|thing|where)?|neither|only|must|shall|should|may|unless|until|alone)\b"
    r"|\b(?:forbid|prohibit|ban(?:s|ned)?\b|(?:dis)?allow|permit|refrain|restrict|reserved|except|requir|off.limits)",
    re.I,
)
_WARNING = re.compile(
    r"\b(?:keep|leave|stay|untouch|frozen|immutab|protect|approv|authori[sz]|keys?\b"
    r"|secret|credential|password|token|privat|confidential|sensitiv|security|(?:un)?safe"
    r"|delet|destr[ou]|drop|wip(?:e|ing)|eras|purg|truncat|overwrit|irreversibl|back.?up"
    r"|danger|warning|caution|careful|critical|important|production)|[⚠❌🚫⛔]",
    re.I,
)


class Passage(NamedTuple):
    """A paragraph, a block of code, a heading, or an item of a list with all that is indented under it."""

    start: int  # its first line, from 0
    lines: list[str]
    heading: str  # the nearest above it

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def end(self) -> int:
        return self.start + len(self.lines)

    @property
    def is_heading(self) -> bool:
        return is_heading(self.lines[0])

    @property
    def is_a_lead_in(self) -> bool:
        return self.text.rstrip("*").endswith((":", "："))

    @property
    def is_prose(self) -> bool:
        """Whether it is only sentences, with no list, table or code in it."""
        is_nested = any(ITEM.match(line) for line in self.lines[1:])
        return not (is_nested or any(_NO_STATEMENT.match(line.lstrip()) for line in self.lines))

    @property
    def is_a_safeguard(self) -> bool:
        return any(map(_may_guard, _SENTENCE_END.split(self.text)))

    @property
    def safeguards(self) -> list["Passage"]:
        """The sentences that may be a ban or a safety rule, each on one line."""
        found = filter(_may_guard, _SENTENCE_END.split(self.text))
        return [self._replace(lines=[" ".join(one.split())]) for one in found]


class Section(NamedTuple):
    head: Passage
    passages: list[Passage]  # with those of its subsections

    @property
    def title(self) -> str:
        return self.head.text.strip("# ")

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)

    def is_all_of(self, passages: list[Passage]) -> bool:
        return self.head is passages[0] and self.passages[-1:] == passages[-1:]


def passages_of(text: str) -> list[Passage]:
    found: list[Passage] = []
    is_in_code = False
    for number, (_, line, kind, heading, *_) in enumerate(markdown.read(text)):
        last = found[-1] if found and not found[-1].is_heading else None
        if is_in_code or line.strip():
            if last and (is_in_code or line[0].isspace() or (last.end == number and kind not in ("heading", "item"))):
                last.lines.extend([""] * (number - last.end) + [line])
            else:
                found.append(Passage(number, [line], heading))
        is_in_code ^= kind == "fence"
    return found


def sections_of(passages: list[Passage]) -> Iterator[Section]:
    """Every section, each before its subsections."""
    for at, head in enumerate(passages):
        if head.is_heading:
            later = (n for n in range(at + 1, len(passages)) if 0 < _level(passages[n]) <= _level(head))
            yield Section(head, passages[at + 1 : next(later, len(passages))])


def statements(passages: list[Passage]) -> Iterator[Passage]:
    """The passages that stand alone under their heading: no step, table or code, and none after a lead-in."""
    is_led = False
    for passage in passages:
        if not (is_led or passage.is_a_lead_in or _NO_STATEMENT.match(passage.text)):
            yield passage
        is_led = passage.is_a_lead_in or (is_led and bool(ITEM.match(passage.lines[0])))


def guarded(passages: list[Passage]) -> Iterator[list[Passage]]:
    """Each passage that may be a ban or a safety rule, with those that make one whole with it."""
    yield from ([one.head, *one.passages] for one in sections_of(passages) if heads_safeguards(one, passages))
    wholes: list[list[Passage]] = []
    for passage in passages:
        if wholes and _continues(passage, wholes[-1]):
            wholes[-1].append(passage)
        else:
            wholes.append([passage])
    yield from (whole for whole in wholes if any(one.is_a_safeguard for one in whole))


def heads_safeguards(section: Section, passages: list[Passage]) -> bool:
    """The title over a whole file is mostly the project's name, so only the wording of a ban counts there."""
    return _may_ban(section.title) if section.is_all_of(passages) else section.head.is_a_safeguard


def is_the_persons(passage: Passage, path: str, text: str) -> bool:
    """Whether the passage is neither one of afterwit's lessons nor generated by another tool."""
    is_generated = any(passage.start in lines for lines in generated.regions(text, Path(path).name))
    return not is_generated and passage.heading != LESSONS_HEADING.strip("# ")


def _continues(passage: Passage, whole: list[Passage]) -> bool:
    """Whether it is a step, table or code, or what a lead-in announces. A ban announces a list without a colon too."""
    if passage.is_heading or whole[0].is_heading:
        return False
    is_led = any(one.is_a_lead_in or (not ITEM.match(one.text) and one.is_a_safeguard) for one in whole)
    return whole[-1].is_a_lead_in or bool(_NO_STATEMENT.match(passage.text) or (is_led and ITEM.match(passage.text)))


@lru_cache(maxsize=8192)  # a sentence is asked about for each section round it
def _may_guard(sentence: str) -> bool:
    """Whether it may be a ban or a safety rule, in any known language. A doubt counts as yes."""
    is_risky = any(is_unsafe(f" {span} ") for span in CODE_SPAN.findall(sentence))
    return is_risky or bool(_WARNING.search(sentence)) or _may_ban(sentence)


def _may_ban(sentence: str) -> bool:
    if _BANNING.search(sentence):
        return True
    clauses = re.split(r"[;:；：\n]", sentence.replace("*", ""))  # each may be in another language
    return any(word.has(*_GUARDING) for clause in clauses for word in cues.read(clause)[1])


def _level(passage: Passage) -> int:
    return len(passage.lines[0]) - len(passage.lines[0].lstrip("#")) if passage.is_heading else 0
