"""Picks the person's own words for a lesson: a clause that still makes sense with no conversation around it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from afterwit.mine import wording
from afterwit.mine.records import Matcher
from afterwit.mine.speech.themes import Remark, Theme
from afterwit.mine.speech.words import CHORES, PASSING, PRACTICES, clauses, is_manner, is_order, terms_of, unslashed

_SOFTENER = re.compile(r"^(?:i think )?(?:you|we) (?:should|must|have to)(n.?t| not)? (?:be (?=\w+ing))?", re.I)
_ASIDE = re.compile(
    r",? (?:please|pls|again|here|now|then|too|as well|yeah|right|ok(?:ay)?|thanks|for me|this time|together)$", re.I
)
_LEANS_ON_CONTEXT = re.compile(
    r"\b(?:it|its|them|these|those|thats?|there|above|below|both|other|same|rest|one|for now|yet"
    r"|this(?! (?:repo|project|branch|codebase|pr|machine)))\b|(?<![\w.-])#?\d+\b|\[redacted|(?<!\S)[@~/]"
    r"|^(?:why|what|how|is|are|do (?:we|you)|you (?:forgot|keep|didn|\w+ed))\b|[<>…]",
    re.I,
)
# Without backticks, a host would take `@Override` for a file to import.
_ANNOTATION = re.compile(r"(?<!\S)@[A-Z][a-z]\w*(?![\w/-]|\.\w)")
_NO_APOSTROPHE = re.compile(r"\b(do|does|did|is|should)nt\b", re.I)
_PAUSE = re.compile(r"(?:, | - | and | so | because )(?!not |but |unless |except |only |if |when )")
_DANGLING = re.compile(r" (?:of|on|in|at|for|to|from|with)(?: …)?$| …$")
_PLAIN_WORD = re.compile(r"[a-z'’]+,? ")
_STOP_DOING = re.compile(r"^stop (\w+ing)\b", re.I)


def standalone(theme: Theme) -> str:
    """The most typical clause that stands by itself, with no full stop. Empty if there is none."""
    wanted = set(theme.pairs[0])
    keeping = wanted & CHORES if len(wanted & PRACTICES) == 1 and not any(map(is_manner, wanted)) else wanted
    whole = (remark for remark in theme.remarks if wanted.issubset(remark.terms))
    return next((text for remark in whole if (text := tidied(remark, keeping or wanted))), "")


def tidied(remark: Remark, keeping: set[str]) -> str:
    text = _ANNOTATION.sub(r"`\g<0>`", unslashed(remark.sighting.fact("clause")))
    text = _NO_APOSTROPHE.sub(r"\1n't", text)
    if remark.mood == "other":
        return ""
    if remark.mood == "request":
        opening = re.split(r"[,(…]| - | so | since | because | and ", text)[0].strip()
        text = opening if keeping and keeping.issubset(terms_of(opening)) else text
    text = _DANGLING.sub("", text)
    text = _SOFTENER.sub(lambda match: "do not " if match[1] else "", text)
    text = _STOP_DOING.sub(r"avoid \1", _ASIDE.sub("", _ASIDE.sub("", text))).strip(" ,.!?")
    if (
        _LEANS_ON_CONTEXT.search(text)
        or " " not in text
        or len(terms_of(text)) < 1 + is_order(text)
        or (remark.mood == "request" and not is_order(text))
    ):
        return ""
    return text[0].upper() + text[1:] if _PLAIN_WORD.match(text) else text


def parts_of(remark: Remark) -> Iterator[Remark]:
    """ "No chatter on stdout, it breaks pipes" leans on its conversation, and its first half does not."""
    whole = remark.sighting.fact("clause")
    for part in () if PASSING.search(whole.lower()) else _PAUSE.split(whole):
        for clause in clauses(part, len(remark.terms) - 1):
            signal = replace(remark.sighting.signal, facts={"clause": clause.text})
            yield Remark(remark.sighting._replace(signal=signal), clause.terms, clause.mood, remark.session)


def signature(theme: Theme) -> str:
    """Its commonest wordings."""
    clauses = dict.fromkeys(wording.clip(remark.sighting.fact("clause").lower(), 70) for remark in theme.remarks)
    return " / ".join(list(clauses)[:3])


def matcher(theme: Theme) -> Matcher:
    return Matcher(terms=[list(pair) for pair in theme.pairs[:3]])
