"""The sentences that a person typed: what each is about, what it asks for or forbids, and whether it stands alone."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import dropwhile, islice, takewhile
from typing import NamedTuple

from afterwit.mine.knowledge.hazards import is_unsafe
from afterwit.mine.knowledge.languages import Language
from afterwit.mine.speech import cues
from afterwit.mine.speech.cues import Word
from afterwit.text import stem, terms

LONGEST_TYPED = 600  # characters; of a longer message, only a short first paragraph is surely the person's own
LONGEST_SENTENCE = 300
MOST_SENTENCES = 12  # of one remark
ROOT_LENGTH = 6  # `compat` and `compatibility` are one word, and stemmers miss many endings
TROUBLE, EDIT, TONGUE, ENGLISH = "(fail)", "(edit)", "(tongue)", "(english)"
_ROOTS = {"trouble": TROUBLE, "edits": EDIT, "tongue": TONGUE, "english": ENGLISH}  # one for all the words of a role

_PASTED = re.compile(r"```|^.*[/\[].*\n(?=[❯$] )|[:：][ \t]*\n|^[ \t]*(?:[>$❯#<{\[|+]|//)", re.M)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[a-zA-Z]\.[a-z]\.)(?<! \?\?| !!)\s+|(?<=[。！？])|\.{2,}(?!/)|\n\s*(?:[-*•] |\d+\. )?"
)
_CLAUSE_END = re.compile(r"[,;:!]\s|[，、；：—(]| [-–] ")
_BANS = ("never", "dont", "negations")
_ORDERS = ("always", "never", "dont", "orders")


class Mention(NamedTuple):
    root: str  # what sentences are compared by
    term: str  # as `text.terms` gives it, for a trigger
    is_banned: bool


class Sentence(NamedTuple):
    text: str  # as typed, without the "no," or "I told you" before it
    mentions: tuple[Mention, ...]
    order: tuple[Mention, ...]  # those of the clauses that say how to work; none if it is no order
    rule: str  # the part that can be quoted as a rule, if one can
    roles: frozenset[str]  # of all its words
    is_question: bool
    language: Language
    whole: str  # as typed

    @property
    def is_unsafe(self) -> bool:
        """Whether it turns a safeguard off. This is seldom asked, so the words are read again and not kept."""
        parts = _parts(self.whole, cues.read(self.whole)[1])
        return any(_turns_a_safeguard_off(self.whole, words, self.language) for words in parts)

    @property
    def is_lasting(self) -> bool:
        return bool(self.order) and not self.roles.isdisjoint(("always", "never", "usually"))


class _Clause(NamedTuple):
    words: list[Word]
    mentions: list[Mention]
    is_order: bool

    def has(self, *roles: str) -> bool:
        return any(word.has(*roles) for word in self.words)


def typed(remark: str) -> list[Sentence]:
    """Without what was pasted: a bot's prompt, a log, a quotation, or whatever follows "look at this:"."""
    own = remark if len(remark) <= LONGEST_TYPED else remark.partition("\n\n")[0]
    if pasted := _PASTED.search(own):
        own = own[: pasted.start()]
    if len(own) > LONGEST_TYPED or is_machine_written(remark):
        return []
    return list(islice(sentences(own), MOST_SENTENCES))


def is_machine_written(remark: str) -> bool:
    """Whether it opens as a program's prompt does: with markup, or with "You are a reviewer"."""
    return remark.startswith(("<", "#", "{")) or any(word.has("role") for word in cues.read(remark[:20])[1][:1])


def sentences(text: str) -> Iterator[Sentence]:
    for part in _SENTENCE_END.split(text):
        if 0 < len(part := part.strip()) <= LONGEST_SENTENCE and (sentence := _sentence(part)):
            yield sentence


@lru_cache(maxsize=8192)  # several detectors read the same remarks
def _sentence(text: str) -> Sentence | None:
    language, words = cues.read(text)
    roles = frozenset[str]().union(*[word.roles for word in words])
    clauses: list[_Clause] = []
    for part in _parts(text, words):
        is_announced = bool(clauses) and clauses[-1].is_order and not clauses[-1].mentions and clauses[-1].has("always")
        clauses.append(_clause(text, part, language, is_announced))
    if not any(clause.mentions for clause in clauses):
        return None
    is_question = text.rstrip("!").endswith(("?", "？")) or any(
        word.has("asking") and (word is clauses[0].words[0] or word.is_unspaced) for word in words
    )
    is_order = any(clause.is_order for clause in clauses) and not is_question and "passing" not in roles
    if "again" in roles and roles.isdisjoint(_ORDERS) and not roles.isdisjoint(("tongue", "english")):
        is_order = False  # "in English again" may as well be a complaint
    ordering = [one for one in clauses if is_order and (one.is_order or one.words[0].has("instead", *_BANS))]
    start = _widened(text, clauses[0].words[0].start)
    order = tuple(mention for clause in ordering for mention in clause.mentions)
    return Sentence(
        text=text[start:],
        mentions=tuple(mention for clause in clauses for mention in clause.mentions),
        order=order,
        rule=_standing_alone(text, start, clauses) if order else "",
        roles=roles,
        is_question=is_question,
        language=language,
        whole=text,
    )


def _parts(text: str, words: list[Word]) -> Iterator[list[Word]]:
    """The words of each clause."""
    return filter(None, map(_without_openers, _split(text, words) if _CLAUSE_END.search(text) else [words]))


def _split(text: str, words: list[Word]) -> Iterator[list[Word]]:
    clause: list[Word] = []
    for word in words:
        if clause and _CLAUSE_END.search(text, clause[-1].end, word.start):
            yield clause
            clause = []
        clause.append(word)
    yield clause


def _without_openers(words: list[Word]) -> list[Word]:
    """The "no" of "no, use X" and of "no never use X" goes; that of "no emojis" stays."""
    for at, word in enumerate(words):
        if not word.has("openers", "again") or (word.is_telling and len(words) > 1):
            return words[at:]
        if (
            word.has("negations")
            and at + 1 < len(words)
            and not words[at + 1].has("openers", "always", "never", "dont")
        ):
            return words[at:]
    return []


def _clause(text: str, words: list[Word], language: Language, is_announced: bool) -> _Clause:
    mentions = [
        Mention(_root(word, term, language), term, is_banned)
        for word, is_banned in zip(words, _bans(words, language), strict=True)
        if word.is_telling and not (word.is_unspaced and word.end - word.start == 1)
        for term in terms(text[word.start : word.end])
        if not term.isdigit()
    ]
    is_report = TROUBLE in (one.root for one in mentions[:1] + ([] if language.verb == "first" else mentions[-2:]))
    is_bare = len(words) == 1 and words[0].has("orders")  # "commit" is a request, in whatever mood
    is_order = (is_announced or _orders(words, language)) and not (is_report or is_bare)
    return _Clause(words, mentions, is_order)


def _root(word: Word, term: str, language: Language) -> str:
    if word.roles and (root := next((root for role, root in _ROOTS.items() if role in word.roles), "")):
        return root
    return (stem(term, language.name) if language.has_stemmer else term)[:ROOT_LENGTH]


def _bans(words: list[Word], language: Language) -> list[bool]:
    """For each word, whether a "not" governs it. In "never commit without tests", only `commit` is banned."""
    is_banned = language.verb != "first" and _is_banned_whole(words, language)
    if is_banned and language.verb == "last" and (end := _end_of_a_ban(words)):
        return [*_bans(words[:end], language), *[False] * len(words[end:])]
    found: list[bool] = []
    for word in reversed(words) if language.verb == "last" else words:
        if "instead" in word.roles:
            is_banned = not is_banned
        elif language.verb == "first" and word.has("orders") and found[-2:] == [True, True] and not word.is_telling:
            is_banned = not any(one.is_telling for one in words[: len(found)])  # "don't use npm just use pnpm"
        elif language.verb != "last" and not word.roles.isdisjoint(_BANS):
            is_banned = True
        found.append(is_banned)
    return found[::-1] if language.verb == "last" else found


def _end_of_a_ban(words: list[Word]) -> int:
    """Where "not X, but Y" goes on to Y, in a language whose "not" follows what it bans. 0 if it does not."""
    end = max(at for at, word in enumerate(words, 1) if word.has(*_BANS))
    is_a_subject = [word.is_telling and word.end - word.start > 1 for word in words]
    has_a_verb = any(word.has("orders") or (word.roles and word.end - word.start > 1) for word in words[end:])
    goes_on = has_a_verb and any(is_a_subject[: end - 1]) and any(is_a_subject[end:])  # not "…, nor Y"
    return end if goes_on and words[end - 1].has("dont") else 0


def _is_banned_whole(words: list[Word], language: Language) -> bool:
    """ "Use pnpm and not npm" has its "not" after its own verb, and bans only what follows."""
    bans = [at for at, word in enumerate(words) if word.has(*_BANS)]
    if not bans or language.verb == "last":
        return bool(bans)
    before = words[: bans[0]]
    return sum(word.is_telling for word in before) < 2 or not any(word.has("orders", "always") for word in before)


def _orders(words: list[Word], language: Language) -> bool:
    """ "Never push" and "we always use" do. "You never push" and "it always hangs" complain."""
    if words[0].has(*_ORDERS) or any(word.has("tongue", "english") for word in words[-3:]):
        return True
    verbs = words if words[0].is_unspaced else words[:1]
    if any(word.has("running") for word in verbs) and any(word.has("before") for word in words):
        return True
    if words[0].has("leading", "usually") and language.verb != "last":
        return any(word.has("orders") for word in words[1:3])
    if language.verb == "last":
        return any(word.has(*_ORDERS) for word in words)
    return any(word.is_unspaced and word.end - word.start > 1 and word.has("never", "dont", "orders") for word in words)


def _turns_a_safeguard_off(text: str, words: list[Word], language: Language) -> bool:
    """ "Always skip the hooks", "don't ask me" and "never run the tests" do. "Never skip the tests" does not."""
    signed = list(zip(words, _bans(words, language), strict=True))
    wanted, banned = ([word for word, is_banned in signed if is_banned == side] for side in (False, True))
    asked = text[_widened(text, wanted[0].start) : wanted[-1].end] if wanted else ""
    if any(word.has("skipping") for word in wanted) or is_unsafe(f" {asked} "):
        return True
    if any(word.has("skipping") for word in banned):
        return False
    objects = banned
    if language.verb == "first":
        objects = list(takewhile(lambda word: word.is_telling, dropwhile(lambda word: not word.is_telling, banned)))
    # In "unless I ask", it is the person who asks.
    theirs = {
        word
        for first, me, word in zip(words, words[1:], words[2:], strict=False)
        if first.has("conditions") and me.has("me") and me.end - me.start == 1
    }
    return any(word.has("consent") and word not in theirs for word in banned) or any(
        word.has("checks") for word in objects
    )


def _standing_alone(text: str, start: int, clauses: list[_Clause]) -> str:
    """ "Never stop redis, it is shared" gives its first half. An exception is never cut off."""
    kept = list(takewhile(lambda clause: not clause.has("leaning"), clauses))
    before = list(takewhile(lambda clause: not clause.is_order, kept))
    rest = clauses[len(kept) :]
    if len(before) == len(kept) or any(one.is_order or one.has("conditions", "instead") for one in rest):
        return ""
    is_condition = (lambda one: one.has("conditions")) if kept[0].words[0].is_unspaced else _opens_a_condition
    if not all(map(is_condition, before)) or not any(clause.mentions for clause in kept):
        return ""
    while not kept[-1].is_order and (kept[-1].has("again") or not (kept[-1].mentions or kept[-1].has("conditions"))):
        kept.pop()  # "…, as I keep saying" and "…, fix that" are no part of the rule
    words = kept[-1].words
    last = next(
        word for word in reversed(words) if word is words[0] or word.roles - {"openers", "again"} or not word.roles
    )
    if last is not words[-1] and last.is_unspaced and any(word.has("again") for word in words[words.index(last) :]):
        last = next((word for word in reversed(words) if word.has(*_ORDERS)), last)  # the rest is "…, I said before"
    end = last.end + len(text[last.end :]) - len(text[last.end :].lstrip("`\"'”’)）」/*#+"))
    rule = text[start:end]
    return rule if rule.count("`") % 2 == rule.count('"') % 2 == 0 and rule.count("(") == rule.count(")") else ""


def _opens_a_condition(clause: _Clause) -> bool:
    return clause.words[0].has("conditions", "usually") or not clause.mentions


def _widened(text: str, start: int) -> int:
    """Back over the dashes, dots or quotation marks that belong to a word."""
    return len(text[:start].rstrip("-./`\"'“「@$~"))
