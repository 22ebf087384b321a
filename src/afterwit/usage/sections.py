"""An instruction file's sections and passages, and which of them must stay where they are."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from afterwit.gate.asset import LESSONS_HEADING
from afterwit.gate.formats import generated, markdown
from afterwit.gate.formats.markdown import ITEM, is_heading
from afterwit.mine.knowledge.hazards import is_unsafe
from afterwit.mine.speech import cues
from afterwit.mine.speech.sentences import sentences
from afterwit.text import CODE_SPAN

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*(?:[-*+] )?")
_NO_STATEMENT = re.compile(r"\d+[.)]\s|[|#<@]|```|~~~")
_WARNING = re.compile(
    r"\b(?:forbid|prohibit|banned|danger|secret|credential|password|security|safety|irreversibl|destructiv|warning"
    r"|caution|critical|important|production)|[⚠❌🚫⛔]",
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
    def is_a_safeguard(self) -> bool:
        """A ban or a safety rule, in any language that has a record. A doubt counts as one."""
        if _WARNING.search(self.text) or any(map(is_unsafe, (f" {span} " for span in CODE_SPAN.findall(self.text)))):
            return True
        clauses = (cues.read(part)[1] for part in re.split(r"[.;:!。；：\n]", self.text.replace("*", "")))
        return any(
            words and (words[0].has("negations") or any(word.has("never", "dont", "consent") for word in words))
            for words in clauses
        )

    @property
    def safeguards(self) -> list[str]:
        """Its sentences that give an order, and are a ban or a safety rule."""
        parts = (Passage(self.start, [one.strip()], self.heading) for one in _SENTENCE_END.split(self.text))
        return [one.text for one in parts if one.is_a_safeguard and _gives_an_order(one.text)]


class Section(NamedTuple):
    head: Passage
    passages: list[Passage]  # with those of its subsections

    @property
    def title(self) -> str:
        return self.head.text.strip("# ")

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)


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
    """Each before those inside it."""
    for at, head in enumerate(passages):
        if head.is_heading:
            later = (n for n in range(at + 1, len(passages)) if 0 < _level(passages[n]) <= _level(head))
            yield Section(head, passages[at + 1 : next(later, len(passages))])


def statements(passages: list[Passage]) -> Iterator[Passage]:
    """Those that mean the same anywhere under their heading: no step, table or code, and none under a lead-in."""
    is_led = False
    for passage in passages:
        is_a_lead_in = passage.text.rstrip("*").endswith((":", "："))
        if not (is_led or is_a_lead_in or _NO_STATEMENT.match(passage.text)):
            yield passage
        is_led = is_a_lead_in or (is_led and bool(ITEM.match(passage.lines[0])))


def is_the_persons(passage: Passage, path: str, text: str) -> bool:
    """Neither afterwit's, whose lessons are retired by what they do, nor another tool's, which would write it anew."""
    is_generated = any(passage.start in lines for lines in generated.regions(text, Path(path).name))
    return not is_generated and passage.heading != LESSONS_HEADING.strip("# ")


def _gives_an_order(sentence: str) -> bool:
    """By its clauses, since a long sentence is not read whole."""
    return any(
        one.order for part in re.split(r"[;:；：(]| [—–] ", sentence.replace("*", "")) for one in sentences(part)
    )


def _level(passage: Passage) -> int:
    return len(passage.lines[0]) - len(passage.lines[0].lstrip("#")) if passage.is_heading else 0
