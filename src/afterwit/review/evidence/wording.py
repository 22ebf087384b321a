"""Tells from its words what a text is about, and whether it is of a passing fault, one occasion or a broken tool.

What a person orders, forbids or allows once is read in the miner's languages. The phrases for faults are English.
"""

import re

from afterwit.mine.speech import cues
from afterwit.mine.speech import sentences as speech
from afterwit.skills import terms

QUESTION_MARKS = ("?", "？", "؟")
_SENTENCE_END = re.compile(r"(?<=[.!?;؟।])\s|(?<=[。！？；])|\n")
_FILLER = frozenset(
    terms.of(
        "about after all also always am any been before but can could did does don had has have he her his instead its "
        "just me more must my never no not only our please she should so than their them there these they us used "
        "user using was we were what which who will would your"
    )
)
# What a "not" reaches: from the word itself to the end of its clause.
_DENIED = re.compile(
    r"(?:n't|\b(?:not|no|never|nor|dont|without|avoid|stop|instead of|rather than))\b(?![,.!])"
    r"((?:(?!\b(?:but|just|only|always|prefer)\b|\.\s)[^,;:!?\n])*)",
    re.IGNORECASE,
)
_TRANSIENT = re.compile(
    r"\b(?:timed? out|timeouterror|(?:read|connect|gateway|request) ?timeout|rate.?limit|too many requests|overloaded"
    r"|temporar(?:y failure|ily)|try again (?:later|in)|service unavailable|bad gateway|internal server error"
    r"|connection (?:reset|closed|aborted)|network (?:is unreachable|error)|could not resolve host|socket hang up"
    r"|e(?:connreset|timedout|ai_again)|(?:http|status|error|code|returned|returns)\W{1,3}(?:429|50[0234])\b)",
    re.IGNORECASE,
)
_MISSING = re.compile(
    r"command not found|not installed|no module named|cannot find module|not recognized as|connection refused"
    r"|no space left|is not running",
    re.IGNORECASE,
)
_STORY = re.compile(
    r"\b(?:yesterday|earlier today|this (?:morning|time|session|conversation))\b|^\W*today\b", re.IGNORECASE
)
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|until|without|whether)\b", re.IGNORECASE)
_ABOUT_A_PERSON = re.compile(
    r"^\W*(?:(?:the )?user|i|we|he|she|they)\s+(?:do|does|never|is|are|am)(?:n't)?\b", re.IGNORECASE
)
_NEGATIVE = re.compile(
    r"\b(?:(?:does|do|did|will|wo)(?: not|n't) (?:work|function)(?! (?:on )?(?:\w+days?|weekends?|nights?)\b)"
    r"|never works|always fails|keeps failing|(?:can(?:not|'t)|can not) be (?:used|trusted|relied)"
    r"|(?:is|are|was|seems|appears)(?: \w+)? (?:broken|unreliable|unavailable|useless|flaky|down|offline)"
    r"|(?:is|are|was)(?: not|n't) (?:working|available|installed|functional|reliable))\b",
    re.IGNORECASE,
)


def stems(text: str) -> set[str]:
    """The words that carry its subject."""
    return set(stems_in_order(text))


def stems_in_order(text: str) -> list[str]:
    return [term for term in terms.of(text) if term not in _FILLER and not (len(term) == 1 and term.islower())]


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text.replace("’", "'")) if (sentence := part.strip())]


def contradicts(forbidding: str, other: str) -> bool:
    """Whether the second text asks for something that the first forbids.

    The miner's reader passes over a "not" that it is unsure of, as in "I don't like tables". A safety check must not,
    so this one takes every English "not" for a ban.
    """
    (wanted, denied), (asked, denied_too) = _wanted_and_denied(forbidding), _wanted_and_denied(other)
    return bool((denied - wanted) & (asked - denied_too))


def turns_round(said: str, text: str) -> bool:
    """Whether one text bans what the other asks for, in any language: "never use npm" and "use npm"."""
    spoken = list(speech.sentences(said))
    for written in speech.sentences(text):
        claimed = _sides(written.order or written.mentions).items()
        is_said = any(claimed <= _sides(one.mentions).items() for one in spoken)
        if not is_said and any(_undoes(one, written) or _undoes(written, one) for one in spoken):
            return True
    return False


def _undoes(other: speech.Sentence, ban: speech.Sentence) -> bool:
    """Whether `other` asks for what `ban` forbids. "Dislikes npm" does not: a further word may carry the ban."""
    ordered, theirs = _sides(ban.order), _sides(other.mentions)
    banned = {term for term, is_banned in ordered.items() if is_banned}
    # "Never commit before the tests" and "test before you commit" are one rule.
    if not banned or "before" in ban.roles or any(theirs.get(term) == side for term, side in ordered.items()):
        return False
    adds_nothing = theirs.keys() <= _sides(ban.mentions).keys()
    return not banned.isdisjoint(theirs) if adds_nothing else banned <= _sides(other.order).keys()


def _sides(mentions: tuple[speech.Mention, ...]) -> dict[str, bool]:
    return {one.root[: speech.ROOT_LENGTH - 1]: one.is_banned for one in reversed(mentions)}


def _wanted_and_denied(text: str) -> tuple[set[str], set[str]]:
    """`Use pnpm, not npm` gives `pnpm`, and `npm`."""
    parts = _DENIED.split(text.replace("’", "'"))
    return stems(" ".join(parts[::2])), stems(" ".join(parts[1::2]))


def is_transient(text: str) -> bool:
    return bool(_TRANSIENT.search(text))


def lacks_setup(output: str) -> bool:
    return bool(_MISSING.search(output))


def is_one_off(text: str) -> bool:
    return _says(text, "once") and not is_standing(text)


def is_standing(text: str) -> bool:
    return _says(text, "always", "usually", "never")


def _says(text: str, *roles: str) -> bool:
    return any(word.has(*roles) for sentence in sentences(text) for word in cues.read(sentence)[1])


def tells_a_story(text: str) -> bool:
    return any(_STORY.search(sentence) for sentence in sentences(text))


def negative_claim(text: str) -> str | None:
    """The words that call a tool broken, if any do. "If the build is broken, …" is a condition, and no claim."""
    for sentence in sentences(text):
        if not (_CONDITION.search(sentence) or _ABOUT_A_PERSON.match(sentence)) and (
            claim := _NEGATIVE.search(sentence)
        ):
            return claim[0]
    return None
