"""Splits what people type into clauses, tells their mood, and reduces them to terms that can be compared.

The word lists are English. In other languages, only the likeness of the words themselves is left.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from afterwit.mine.wording import vocabulary

Mood = Literal["rule", "wish", "request", "other"]  # a wish says "should", but maybe only of the task in hand
NOT = "!"  # marks a term that the person does not want: "pnpm, not npm" is `pnpm !npm`

_STOP = vocabulary(
    """a about above actually after again against all almost already also am an and another any anything anyway are
    as at back be because been being below better bit both but by can cant could did do does doing done down each
    either else etc even ever every everything few fine for from get gets getting give go going good got great had
    has have having he her here hey him his hmm how i id if ill im in into is it its itself ive just kind know let
    lets like little lot looks make makes making many may maybe me might mind more most much must my need needs new
    next nice now of off oh ok okay on once one ones only or other our out over own please pls pretty probably quick
    quickly quite re really right said same say see seem seems should so some something sorry sort still stuff such
    sure take tell than thank thanks that thats the their them then there theres these they thing things think this
    those though through to told too try two under until up us very via want wanted was way we well were weve what
    whats when where whether which while who why will with wonder wondering would yeah yep yes yet you youre your
    youve always remember ensure repo repository time times ahead current latest last since"""
)
_NEGATION = vocabulary("not no never dont doesnt shouldnt mustnt without avoid stop instead rather quit nor")
_AFFIRMS = vocabulary("but just only always prefer")
_VERBS = vocabulary(
    """add address analyze analyse answer apply archive audit backport benchmark build bump capture change check
    checkout cherry-pick clean cleanup close commit compare configure convert copy create cut debug delete deploy
    describe do document double-check draft explain export extract fetch file fill find finish fix format generate
    give go grab handle implement import increment inspect install investigate launch lint list log look make mark
    measure merge migrate move open package plan prepare profile proofread provision publish pull push put read
    rebase rebuild record refactor refresh regenerate release remove rename replace reply report rerun reset resolve
    respond restart retry revert review rewrite run scan scrape screenshot seed send set setup ship show simplify sort
    split squash start submit summarize summarise sync tag take test translate triage update upgrade upload validate
    verify work write"""
)
# Too common to show by themselves that two clauses mean the same.
WEAK = vocabulary(
    "us add run fix chang cod fil work look check creat updat keep writ put set start mov call find show try"
)
_SYNONYMS = {
    "feedback": "comments",
    "mr": "pr",
    "prs": "pr",
    "documentation": "docs",
    "doc": "docs",
    "ticket": "issue",
    "tickets": "issue",
    "linting": "lint",
    "linter": "lint",
    "translation": "translate",
    "translations": "translate",
    "wrote": "write",
    "written": "write",
    "ran": "run",
    "broken": "fail",
    "failure": "fail",
    "failures": "fail",
}
_LEAD_IN = re.compile(
    r"(?:(?:ok(?:ay)?|alright|yes|yeah|yep|no|nope|now|so|and|then|also|but|please|pls|just|hmm+|great|cool|good|nice"
    r"|perfect|thanks|actually|maybe|next|first|finally|again|wait|hey|oh|sure|well|lastly|one more thing|go ahead and"
    r"|let[’']?s|(?:can|could|would|will|shall) (?:you|we|u)|i(?:[’']d| would) like (?:you |us )?to|i (?:want|need) "
    r"(?:you |us )?to|(?:you|we) (?:need|have) to|time to|help me|(?:like|as) i said|i (?:already )?(?:told you|said)"
    r"(?: (?:this )?(?:before|already|again))?(?: to)?|for the last time|remember(?: to| that)?|reminder|once again"
    r"|from now on|how many times)(?![\w-])(?<!\bno(?= [\w`]))[\s,.:;!—–-]*"
    r"|[-*•>❯]\s+|\d{1,2}[.)]\s+)*",
    re.I,
)
_REMINDS = re.compile(r"\b(?:told you|i said|remember|reminder|last time|from now on|how many times)\b|^again\b")
PASSING = re.compile(r"\b(?:for now|don.?t bother|this (?:time|once)|(?:separate|another) (?:ticket|issue|task))\b")
_RULE = re.compile(
    r"^(?:don.?t|do not|never|always|stop \w+ing|avoid|prefer|use|only \w+|keep|make sure|ensure|be sure|no `?\w+"
    r"|stick)\b"
    r"|^(?:we|i|you|this \w+) (?:should |must )?(?:always|never|only|prefer|uses?"
    r"|do(?:n.?t| not) (?:use|want|do|put))\b"
    r"|^\w+(?: \w+)? only(?: please| pls)?$|^you \w+ed .{0,60} again\b"
    r"|^you (?:forgot|keep)\b|^please (?:don.?t|stop)\b",
    re.I,
)
_RULE_WITHIN = re.compile(r", (?:not|never) \w|please (?:don.?t|stop)\b")
_WISH = re.compile(
    r"\b(?:should(?:n.?t)?|must|ha(?:s|ve) to|needs? to|instead|rather than|always|never)\b"
    r"|\b(?:goes?|belongs?|lives?) in\b|\w{3}s (?:go|belong) (?:to|on|through)\b"
    r"|^why (?:did|are|do) you\b|^you didn.?t\b"
)
_QUESTION = re.compile(r"do (?:we|you|i|they)\b|\w+ (?:is|are|fail\w*|was)\b", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_JOINT = re.compile(r"(?:, | and |; | - | then | & | so )(?!not |never |no )")
_WORD = re.compile(r"[^\W\d_][\w+#]*(?:[.:/-]\w+)*|[,;:]")
_NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|\w{2,8}://\S+|(?<!\S)@?[~.]?/\S+|\[(?:Image|Pasted)[^\]]{0,80}\]", re.S)
_SLASHED = re.compile(r"(?<!\S)([a-z]+)/([a-z]+)\b(?![/.]\w)")
_SUFFIX = re.compile(r"(?<=\w\w)(?:ing|ed|(?<![su])s)$")


class Clause(NamedTuple):
    text: str  # without its lead-in
    sentence: str  # verbatim
    mood: Mood
    terms: tuple[str, ...]


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    word = _SYNONYMS.get(word, word)
    if not word.isalpha():
        return word
    word = word[:-3] + "y" if word.endswith(("ies", "ied")) and len(word) > 4 else word
    root = _SUFFIX.sub("", word)
    root = root if re.search("[aeiouy]", root) else word
    root = root[:-1] if len(root) > 3 and root[-1] == root[-2] and root[-1] not in "lsf" else root
    return root[:-1] if root.endswith("e") and len(root) > 2 else root


def unslashed(text: str) -> str:
    """ "commit/push" is two orders, not a path."""
    return _SLASHED.sub(lambda m: f"{m[1]} and {m[2]}" if m[1] in _VERBS and m[2] in _VERBS else m[0], text)


def terms_of(text: str) -> list[str]:
    terms, negated = [], False
    text = text.lower().replace("pull request", "pr").replace("merge request", "pr").replace("set up", "setup")
    for word in _WORD.findall((unslashed(text) if "/" in text else text).replace("’", "").replace("'", "")):
        if word in _NEGATION:
            negated = True
        elif word in _AFFIRMS or word in ",;:":
            negated = False
        elif word not in _STOP and len(word) > 1:
            term = stem(word)
            terms.append(NOT + term if negated and term != "us" else term)
    return list(dict.fromkeys(terms))


def clauses(message: str, max_terms: int) -> Iterator[Clause]:
    for sentence in _SENTENCE_END.split(message):
        prose = (_NOT_PROSE.sub("…", sentence) if any(map(sentence.__contains__, "`/[")) else sentence).strip()
        lower = prose.lower()
        shared: Mood | None = "other" if PASSING.search(lower) else "rule" if _REMINDS.search(lower) else None
        for text in _parts(_without_lead_in(prose)):
            if 0 < len(terms := terms_of(text)) <= max_terms:
                yield Clause(text, sentence.strip(), shared or _mood(text), tuple(terms))


def _mood(text: str) -> Mood:
    lower = text.lower()
    if _RULE.match(text) or _RULE_WITHIN.search(lower):
        return "rule"
    if _WISH.search(lower):
        return "wish"
    return "request" if is_order(text) and not _QUESTION.match(text) else "other"


def is_order(text: str) -> bool:
    return text.partition(" ")[0].partition("/")[0].lower().rstrip(",.:") in _VERBS


def _without_lead_in(text: str) -> str:
    lead_in = _LEAD_IN.match(text)
    return text[lead_in.end() if lead_in else 0 :].strip(" ,.!?;:")


def _parts(sentence: str) -> list[str]:
    """Cut where a new order starts. A rule, or a lone verb, keeps what follows it: "don't use npm, use pnpm"."""
    parts, start = [], 0
    for joint in _JOINT.finditer(sentence):
        head, rest = sentence[start : joint.start()], _without_lead_in(sentence[joint.end() :])
        if not (is_order(rest) or _RULE.match(rest)):
            continue
        if not _RULE.match(opening := _without_lead_in(head)) and opening.lower() not in _VERBS:
            parts.append(head)
            start = joint.end()
    return [text for part in (*parts, sentence[start:]) if (text := _without_lead_in(part))]


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


# The routine work around code, as opposed to the code itself: what is worth a command, and what is done all day.
CHORES = _stems(
    """review release deploy deployment publish pr changelog comments benchmark docs description readme setup version
    bump dependencies migration tag backport triage audit notes staging upgrade environment screenshot translation"""
)
PRACTICES = CHORES | _stems("commit branch push merge rebase test issue message import")
_VERB_TERMS = frozenset(map(stem, _VERBS))
_MANNER = re.compile(r".{3,}(?:ful|ual|onal|ical|iv|ic|ly|abl|ous)$|first|small|separat|singl|short|sign|minimal|plain")


def is_manner(term: str) -> bool:
    """It says how something is to be done: "small commits", "tests first"."""
    return term not in PRACTICES and bool(_MANNER.fullmatch(term))


def is_verb(term: str) -> bool:
    return term in _VERB_TERMS
