"""Checks, in any script, that a text says no more than the person did. One that says more waits for approval.

A paraphrase changes a word here and there, but an order planted by a tool brings several new words in a row. So each
sentence may have only a few words that the person did not use, and fewer still if a tool printed them.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import chain, groupby, takewhile
from typing import NamedTuple

from afterwit.gate.checks.screening import addresses
from afterwit.review.evidence import wording
from afterwit.review.evidence.rules import Backing, is_ours, is_said, request, worked
from afterwit.session import Call, Message, Session


class _Leeway(NamedTuple):
    run: float  # new words side by side must weigh less than this
    ratio: float  # and all new words at most this many times those that were said


_FREE = _Leeway(3, 2)  # no tool could have suggested it: "I live in Lisbon" bears out "Is based in Lisbon, Portugal"
_WARY = _Leeway(2, 1)  # a tool printed prose, or the person only asked: "short answers" bears out "brief answers"
_STRICT = _Leeway(2, 2 / 3)  # a tool printed some of its words, or prose in a script that cannot be compared
PROSE = 3  # words; an output with fewer carries no order
SHARED_START = 0.6  # of the longer of two words, for them to be forms of one: `цены` and `ценах`

_LOCAL = ("shell", "read", "edit", "search")  # kinds of call
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")
_SYLLABLE = re.compile("[\uac00-\ud7af]")
# Particles and endings: the hiragana of Japanese, and what follows the first two syllables of a Korean word.
_GRAMMAR = re.compile(f"[\u3041-\u309f]+|(?<={_SYLLABLE.pattern}{{2}}){_SYLLABLE.pattern}+")
_NUMBER = re.compile(r"\d+")  # `9am` and `9 am` are the same
_NUMBERING = re.compile(r"^\W*(?:step )?\d{1,2}[.):]\s", re.IGNORECASE | re.MULTILINE)
_CLAUSE_END = re.compile(r"[,:()，、：]| [-–—] | and ")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\n")
# Any note may use these words, whatever it is about.
_FRAMING = wording.stems(
    "ask avoid call like need note prefer preference project rather remember require run step want"
)


class _Vocabulary:
    """The words of some texts. `holds` also accepts other forms of them."""

    def __init__(self, *texts: str) -> None:
        self.words = {word for text in texts for word in _words(text)}
        self.holds = cache(lambda word: word in self.words or any(_are_akin(word, own) for own in self.words))

    def share_of(self, words: Iterable[str]) -> float:
        return _weight(filter(self.holds, words))


def doubt(session: Session, backed: Backing, text: str, standing: str = "") -> str:
    """Why a person must approve the text, or empty. It may repeat `standing`, the saved text that it revises."""
    if not text.strip():
        return ""
    printed, commands = _printed_and_commands(session)
    said = _said(backed)
    if (question := _question_answered(backed)) and (not printed or _Vocabulary(said).share_of(_words(text))):
        said += "\n" + " ".join(
            word for word in question.split() if not any(set(_words(word)) & one for one in printed)
        )
    if not _Vocabulary(said).share_of(_words(text)):
        return "It has no word in common with what the user said"
    if unknown := addresses(text) - addresses(f"{said}\n{standing}"):
        return f"The user did not give the address {min(unknown)}"
    if wording.turns_round(backed.quoted, text):
        return "It may say the opposite of what the user said"
    trusted = _Vocabulary(said, standing)
    trusted.words |= commands
    own = _words(text)
    if any(own == _words(call.output) for call in session.calls()) and not all(map(trusted.holds, own)):
        return "It repeats what a tool printed"  # however short that is
    is_loose = not backed.quoted.endswith(wording.QUESTION_MARKS) and (
        not printed or wording.is_standing(backed.quoted)
    )
    for sentence in wording.sentences(_NUMBERING.sub("", text)):
        if not _is_borne_out(sentence, trusted, printed, _FREE if is_loose else _WARY, backed.quoted):
            return "It says more than the user did"
    return ""


def is_borrowed(session: Session, text: str, standing: str = "") -> bool:
    """Whether a text repeats what a tool printed and the person did not say. Words from neither are allowed."""
    calls = [call for member in session.family() for call in member.calls() if not is_ours(call)]
    said = "\n".join([*(event.text for event in session.events if is_said(event)), *(c.feedback for c in calls)])
    shown = "\n".join(call.output for call in calls).casefold()
    if any(host in shown for host in addresses(text) - addresses(f"{said}\n{standing}")):
        return True
    printed, commands = _printed_and_commands(session)
    trusted = _Vocabulary(said, standing)
    trusted.words |= commands
    # Files and logs hold nearly every word of a project, so only text from elsewhere can be told by a word or two.
    fetched = {word for call in calls if call.kind not in _LOCAL for word in _words(call.output)}
    for words in map(set, map(_words, wording.sentences(_NUMBERING.sub("", text)))):
        new = {word for word in words if not trusted.holds(word)}
        if _weight(new & fetched) >= 1 and _weight(new) > max(1, 2 * _weight(words - new)):
            return True
        for line in (line for line in printed if not line.isdisjoint(new)):
            is_repeated = _weight(line & new) >= 1.5 and 3 * _weight(line & words) >= _weight(words)
            if is_repeated or (words <= line and _weight(words) >= 2):
                return True
    return False


def speaks_of(backed: Backing, old: str, new: str = "") -> bool:
    """Whether the evidence is about the saved text `old`. Only then may a review replace or remove that."""
    statements = [one for one in wording.sentences(backed.text) if not one.endswith(wording.QUESTION_MARKS)]
    said, own = _Vocabulary(*statements), set(_words(_NUMBERING.sub("", old)))
    if (
        not new
        and not wording.stems(backed.quoted) - wording.stems(old)
        and not wording.contradicts(backed.quoted, old)
    ):
        return False  # the person only said it again
    return bool(said.share_of(own)) and _Vocabulary(*statements, new).share_of(own) >= _weight(own) / 2


def keeps(new: str, old: str) -> bool:
    """Whether all that `old` says is still in `new`."""
    return set(_words(_NUMBERING.sub("", old))) <= set(_words(new)) and not wording.contradicts(new, old)


def _is_borne_out(sentence: str, trusted: _Vocabulary, printed: list[set[str]], leeway: _Leeway, said: str) -> bool:
    words = _words(sentence)
    new = {word for word in words if not trusted.holds(word)}
    lines = [common for line in printed if _weight(common := line.intersection(words)) >= 0.5]
    if any(map(str.isdigit, new)):
        return False  # no paraphrase changes a number
    if any(_weight(line & new) >= 0.5 and _weight(line) >= 1.5 for line in lines):
        return False  # a tool put a new word beside another of the sentence
    if lines and (wording.contradicts(said, sentence) or wording.contradicts(sentence, said)):
        return False
    clauses = (set(_words(clause)) for clause in _CLAUSE_END.split(sentence))
    if any(clause <= new and _weight(clause) >= _WARY.run for clause in clauses):
        return False  # it was tacked on
    if lines and said.endswith(wording.QUESTION_MARKS) and not wording.is_standing(said):
        return False  # the person asked, and the tool answered
    is_foreign = printed and not sentence.isascii() and _scripts(words).isdisjoint(_scripts(chain(*printed)))
    leeway, old = _STRICT if lines or is_foreign else leeway, set(words) - new
    longest = max((_weight(run) for is_new, run in groupby(words, new.__contains__) if is_new), default=0)
    is_heading = not (old or lines) and _weight(new) <= 1
    return is_heading or (longest < leeway.run and _weight(new) <= leeway.ratio * _weight(old))


def _said(backed: Backing) -> str:
    """The person's last two messages, and the calls that the evidence is about. Never an error, which a tool wrote."""
    found = backed.found
    messages = [event.text for event in found.member.events[: found.index + 1] if is_said(event)]
    calls = [backed.failure, *backed.recovery] if backed.failure else [found.event]
    requests = [f"{request(call)}\n{call.feedback}" for call in calls if isinstance(call, Call)]
    return "\n".join([*([] if found.member.parent else messages[-2:]), *requests])


def _question_answered(backed: Backing) -> str:
    """The agent's question just before the quote, if any. It gives "Yes, always" its subject."""
    found = backed.found
    before = found.member.events[found.index - 1] if found.index and found.role == "user" else None
    asked = wording.sentences(before.text) if isinstance(before, Message) and before.role == "assistant" else []
    return asked[-1] if asked and asked[-1].endswith(wording.QUESTION_MARKS) else ""


def _printed_and_commands(session: Session) -> tuple[list[set[str]], set[str]]:
    """The words of each sentence that a tool or the host printed, and the words of the calls that worked.

    A word that was printed before the agent used it counts as printed only.
    """
    printed: list[set[str]] = []
    seen: set[str] = set()
    commands: set[str] = set()
    for event in (event for member in session.family() for event in member.events):
        if isinstance(event, Message):
            output = event.text if event.role in ("machine", "summary") else ""
        elif is_ours(event):
            continue
        else:
            output = event.output
            commands |= (
                set(_words(event.subject if event.kind == "shell" else event.tool)) - seen if worked(event) else set()
            )
        plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\n", output)
        lines = [set(_words(sentence)) for sentence in wording.sentences(plain)]
        seen.update(*lines)
        printed += lines if _weight(set[str]().union(*lines)) >= PROSE else []
    return printed, commands


def _words(text: str) -> list[str]:
    """The stems that carry meaning, in order. Each ideograph counts as a word."""
    spaced = text if text.isascii() else _IDEOGRAPH.sub(r" \g<0> ", _GRAMMAR.sub(" ", text))
    return [word for word in wording.stems_in_order(_NUMBER.sub(r" \g<0> ", spaced)) if word not in _FRAMING]


def _weight(words: Iterable[str]) -> float:
    """How many full words these amount to. Short words are mostly grammar, and count for less."""

    def of(word: str) -> float:
        if len(word) > 3 or word.isdigit() or _SYLLABLE.fullmatch(word[1:]):
            return 1
        return 0.5 if len(word) == 3 or _IDEOGRAPH.match(word) else 0.2

    return sum(map(of, words))


def _scripts(words: Iterable[str]) -> set[str]:
    return {unicodedata.name(first, "").partition(" ")[0] for first in {word[0] for word in words} if first.isalpha()}


def _are_akin(one: str, other: str) -> bool:
    """Whether they look like two forms of one word."""
    if min(len(one), len(other)) < 3 or one.isdigit():
        return False
    if not one.isascii() and (one in other or other in one):  # Arabic and Hebrew join small words to the front
        return True
    start = sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))
    return start >= max(4 if one.isascii() else 3, SHARED_START * max(len(one), len(other)))
