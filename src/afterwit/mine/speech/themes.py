"""What the person keeps coming back to, in words of which none can be quoted as a rule. Each is a lead."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import permutations

from afterwit.attempt import Remark
from afterwit.mine.detector import MIN_SESSIONS, Candidate
from afterwit.mine.history import History, Signal, grouped, sessions_of
from afterwit.mine.speech.sentences import EDIT, ROOT_LENGTH, TROUBLE, Sentence
from afterwit.mine.speech.wordings import Wording, hearing, roots_of, signals_of, signature
from afterwit.text import clip, stem, terms

LEAST = 3  # sessions; two share a pair of words by chance, unless each gives it as an order
MOST_THEMES = 12  # of one project
MOST_COMPARED = 60  # of a theme's sentences
ALIKE = 0.5  # of their words, what two sentences share if they ask for the same
REACH = 4  # words of a subject, between the two that make a theme
SHORT = 5  # a sentence with no more words of a subject is about each of them
LEAST_WEIGHT = 1.5  # in sessions that say little else
DWELLING = 1.5  # sentences a session; a word that comes more often is what the session is about
OF_THE_PRODUCT = 0.3  # the weight left to two words that both stand in the repository's paths
ALONE = 0.7  # the weight left to a theme of one word
# What a reminder follows, as shares of all reminders. A word's odds are those of these against the project's own.
AS_A_REMINDER = {"edit": 0.5, "interruption": 0.25, "answer": 0.22, "nothing": 0.03}
MOST_REMINDERS = 8  # sessions; what comes in more has a pair of words too
OBJECTION = 2  # by which each plain objection to a word multiplies its odds
LUCK = 0.1  # the odds that a word needs, for each word that could have had them

Key = tuple[str, ...]  # one root or two


def find(wordings: list[Wording], history: History) -> Iterator[Candidate]:
    """A theme is two words that come together in many sessions, where each alone seldom comes; or one reminder."""
    by_key: dict[Key, list[Wording]] = defaultdict(list)
    for wording in wordings:
        for key in _pairs(wording.sentence):
            by_key[key].append(wording)
    words = Words(wordings, history)
    roots = {root for wording in wordings for root in roots_of(wording.sentence.mentions)}
    by_key |= {(root,): members for root in roots if (members := words.reminders(root))}
    often = (key for key, members in by_key.items() if sum(len(one.signals) for one in members) > 1)
    weights = {key: weight for key in often if (weight := words.weight(key, by_key[key])) >= LEAST_WEIGHT}
    taken: set[int] = set()
    named: set[str] = set()
    for key in sorted(weights, key=lambda key: (-weights[key], key)):
        rarer, members = words.rarer(key), by_key[key]
        free = [wording for wording in members if id(wording) not in taken]
        if rarer not in named and words.weight(key, free) >= max(LEAST_WEIGHT, weights[key] * 2 / 3):
            taken.update(map(id, members))
            named.add(rarer)
            yield _candidate(key, members, weights[key])
            if len(named) == MOST_THEMES:
                return


class Words:
    """Tells the words for a way of working from those for the product, which its paths hold and its talks dwell on."""

    def __init__(self, wordings: list[Wording], history: History) -> None:
        self._holding: dict[str, list[Wording]] = defaultdict(list)
        self._uses: dict[str, Counter[str]] = defaultdict(Counter)
        for wording in wordings:
            for root in roots_of(wording.sentence.mentions):
                self._holding[root].append(wording)
                self._uses[root].update(signal.digest.origin for signal in wording.signals)
        self._in_paths = {stem(word)[:ROOT_LENGTH] for word in history.public}
        afters = Counter(map(_after, signals_of(wordings)))
        self._usually = {after: (afters[after] + 1) / (afters.total() + len(AS_A_REMINDER)) for after in AS_A_REMINDER}
        self._luck = max(2, sum(len(uses) >= LEAST for uses in self._uses.values()) * LUCK)

    def reminders(self, root: str) -> list[Wording]:
        """The sentences with a word that comes as a reminder does, more than some word of the project would by luck."""
        members, uses = self._holding.get(root, []), self._uses[root]
        if (
            not LEAST <= len(uses) <= MOST_REMINDERS
            or len(root) < 2
            or root in (TROUBLE, EDIT)
            or uses.total() > DWELLING * len(uses)
        ):
            return []
        # A wish that is stated as one may come with a new task too.
        objections = [one for one in members if _objects_to(root, one.sentence)]
        stated = {id(signal.event) for one in objections for signal in one.signals}
        afters = ((_after(signal), id(signal.event) in stated) for signal in signals_of(members))
        odds = math.prod(max(AS_A_REMINDER[after] / self._usually[after], is_stated) for after, is_stated in afters)
        odds *= OBJECTION ** len(objections) / (1 + (root in self._in_paths))
        return members if odds >= self._luck and len(members) > 1 else []  # one wording alone is small talk

    def rarer(self, key: Key) -> str:
        return min(key, key=lambda root: len(self._uses[root]))

    def weight(self, key: Key, members: list[Wording]) -> float:
        shares: dict[str, float] = {}
        for wording in members:
            share = min(1, SHORT / len(wording.sentence.mentions)) * (1 if key[1:] else ALONE)
            for signal in wording.signals:
                shares[signal.digest.origin] = max(share, shares.get(signal.digest.origin, 0))
        if len(shares) < (MIN_SESSIONS if all(one.sentence.order for one in members) else LEAST):
            return 0
        uses = self._uses[self.rarer(key)]
        cohesion, dwelling = len(shares) / len(uses), sum(uses[session] for session in shares) / len(shares)
        of_the_product = OF_THE_PRODUCT if key[1:] and self._in_paths.issuperset(key) else 1
        return sum(shares.values()) * math.sqrt(cohesion) * of_the_product * min(1, DWELLING / dwelling)


def _pairs(sentence: Sentence) -> set[Key]:
    """Without the parts of an address. Where words have no spaces, two terms that overlap are one word."""
    addresses = {
        term for word in sentence.text.split() if word.count("/") > 1 and word.isascii() for term in terms(word)
    }
    named = (one for one in sentence.mentions if len(one.term) > 1 and not any(map(str.isdigit, one.term)))
    mentions = [mention for mention in named if mention.term not in addresses]
    return {
        (min(one.root, other.root), max(one.root, other.root))
        for at, one in enumerate(mentions)
        for other in mentions[at + 1 : at + 1 + REACH]
        if one.root != other.root and (one.term.isascii() or one.term[1:] != other.term[0])
    }


def _is_loose(key: Key, members: list[Wording]) -> bool:
    """Its sentences share the two words and little else, and few object: a subject, and perhaps no one request."""
    objections = [one for one in members if any(_objects_to(root, one.sentence) for root in key)]
    if len(key) < 2 or sessions_of(signals_of(objections)) * LEAST >= sessions_of(signals_of(members)):
        return False
    said = [(signal.digest.origin, roots_of(one.sentence.mentions)) for one in members for signal in one.signals]
    best: dict[str, float] = defaultdict(float)
    for (session, ours), (other, theirs) in permutations(said[-MOST_COMPARED:], 2):
        if session != other:
            best[session] = max(best[session], 2 * len(ours & theirs) / (len(ours) + len(theirs)))
    return sum(best.values()) < ALIKE * len(best)


def _candidate(key: Key, members: list[Wording], weight: float) -> Candidate:
    shared = Counter(root for one in members for root in roots_of(one.sentence.mentions) for _ in one.signals)

    def typical(wording: Wording) -> float:
        roots = roots_of(wording.sentence.mentions)
        return (
            sum(shared[root] - 1 for root in roots) / (len(roots) + 2) / (1 + sum(shared[root] == 1 for root in roots))
        )

    members = sorted(members, key=lambda wording: -typical(wording))
    signals = signals_of(members)
    is_correction = 2 * len(signals_of(filter(_corrects, members))) >= len(signals)
    text, is_loose = members[0].sentence.text, _is_loose(key, members)
    if members[0].sentence.is_unsafe and not members[0].sentence.is_question:
        reason, needs = "As it stands, it may turn a safeguard off.", "the user's own decision, and its limits"
    elif is_loose:
        reason, needs = "They may share no more than a subject.", "one wish that several of them hold"
    elif is_correction:
        reason, needs = "No wording of it stands alone as a rule.", "one sentence that says what to do, and when"
    else:
        reason, needs = (
            "It is asked for in other words each time.",
            "the steps, written down once as a command or a rule",
        )
    opening = (
        "Several remarks share words with" if is_loose else f"The user keeps {'saying' if is_correction else 'asking'}"
    )
    return Candidate(
        kind="user_correction" if is_correction else "repeated_request",
        key=f"theme {' '.join(key)}",
        aspect=" ".join(key),
        title=f"{opening}: “{clip(text, 100)}”",
        signature=signature(one.sentence.text for one in [*_varied(members), *members]),
        signals=signals,
        trigger=hearing(_terms(one.sentence, key) for one in members),
        reason=reason,
        needs=needs,
        stability=min(1, weight / sessions_of(signals)) / (1 + is_loose),
        risk=0.2,
    )


def _after(signal: Signal) -> str:
    after = signal.event.after if isinstance(signal.event, Remark) else "nothing"
    return "interruption" if after == "rejection" else after


def _objects_to(root: str, sentence: Sentence) -> bool:
    """A short sentence that bans it, orders something of it, or says "again"."""
    is_named = any(one.root == root for one in sentence.order) or any(
        one.root == root and one.is_banned for one in sentence.mentions
    )
    return len(sentence.mentions) <= SHORT + 2 * (not sentence.text.isascii()) and (
        is_named or not sentence.roles.isdisjoint(("again", "usually"))
    )


def _corrects(wording: Wording) -> bool:
    sentence = wording.sentence
    is_objection = any(
        isinstance(s.event, Remark) and s.event.after in ("rejection", "interruption") for s in wording.signals
    )
    is_complaint = any(one.is_banned or one.root == TROUBLE for one in sentence.mentions) or "again" in sentence.roles
    return bool(sentence.order) or is_objection or is_complaint


def _varied(members: list[Wording]) -> list[Wording]:
    """The first of each set of words, so that a signature shows several ways of putting it."""
    return [same[0] for same in grouped(members, lambda one: roots_of(one.sentence.mentions)).values()]


def _terms(sentence: Sentence, key: Key) -> list[str]:
    return [mention.term for mention in sentence.mentions if mention.root in key]
