"""Groups clauses that say the same thing in different words.

A theme grows from a pair of terms that stand together in several sessions. What tells a habit from a mere topic is
cohesion: a clause about a topic goes on to say something new each time, while a habit's clauses hold little else.
Only pairs that occur are ever compared, so the work grows in step with the text.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from afterwit.mine.candidate import MIN_SESSIONS, Sighting, grouped, sessions_of
from afterwit.mine.speech.topics import MARK
from afterwit.mine.speech.words import NOT, PRACTICES, WEAK, is_manner, is_verb

WINDOW = 4  # terms; further apart, two words are not one phrase
CORE_SHARE = 0.3  # of a pair's sessions, for another term to be part of its theme
MIN_COVER = 0.5  # of a clause's terms that are the theme's own
TYPO_LENGTH = 7  # shorter words that differ by a letter are usually different words
SHORT_RULE = 3  # telling terms
Pair = tuple[str, ...]  # two terms, or one that says it all


class Remark(NamedTuple):
    sighting: Sighting
    terms: tuple[str, ...]
    mood: str
    session: str


class Theme(Struct):
    pairs: list[Pair]  # the first is the one that it grew from
    core: frozenset[str]
    remarks: list[Remark]  # the most typical first
    cohesion: float  # the share of its first pair's uses that belong to it

    @property
    def sightings(self) -> list[Sighting]:
        return [remark.sighting for remark in self.remarks]

    @property
    def key(self) -> str:
        return " ".join(["words", *self.pairs[0]])

    @property
    def sessions(self) -> int:
        return sessions_in(self.remarks)

    @property
    def says_how(self) -> bool:
        """It gives a practice its manner and says little else, as in "make small commits"."""
        has_both = any(map(is_manner, self.pairs[0])) and not PRACTICES.isdisjoint(self.pairs[0])
        return has_both and self.share(remark for remark in self.remarks if len(remark.terms) <= SHORT_RULE) >= 0.4

    @property
    def topic(self) -> str:
        """The well-known topic that most of its sessions speak of, if there is one."""
        named = grouped(self.sightings, topic_in)
        return next((name for name, group in named.items() if name and 2 * sessions_of(group) > self.sessions), "")

    def share(self, holds: Iterable[Remark]) -> float:
        return sessions_in(holds) / self.sessions


def find_themes(sightings: list[Sighting]) -> list[Theme]:
    remarks = remarks_of(sightings)
    uses: dict[Pair, list[Remark]] = defaultdict(list)
    for remark in remarks:
        terms = remark.terms
        for at, term in enumerate(terms):
            for other in terms[at + 1 : at + WINDOW]:
                uses[(term, other) if term < other else (other, term)].append(remark)
    seeds = [seed for pair, used in uses.items() if len(used) >= MIN_SESSIONS and (seed := _seed(pair, used))]
    themes = _merged(sorted(seeds, key=lambda seed: (not seed.says_how, -seed.sessions * seed.cohesion, seed.pairs)))
    themes += _one_word_themes(themes, remarks)
    for theme in themes:
        theme.remarks.sort(key=partial(_typicality, theme.core), reverse=True)
    return sorted(themes, key=lambda theme: -theme.sessions * theme.cohesion)


def topic_in(sighting: Sighting) -> str:
    return sighting.fact("terms").partition(MARK)[2]


def remarks_of(sightings: list[Sighting]) -> list[Remark]:
    split = [sighting.signal.facts["terms"].partition(MARK)[0].split() for sighting in sightings]
    spelling = _spellings(Counter(term for terms in split for term in terms))
    return [
        Remark(s, tuple(dict.fromkeys(spelling.get(t, t) for t in terms)), s.signal.facts["mood"], s.digest.origin)
        for s, terms in zip(sightings, split, strict=True)
    ]


def _spellings(counts: Counter[str]) -> dict[str, str]:
    """A rare word that lacks one letter of a common one is a slip of the finger."""
    common = sorted(term for term, count in counts.items() if count > 2 and len(term) >= TYPO_LENGTH and term.isalpha())
    slips = ((term[:at] + term[at + 1 :], term) for term in common for at in range(1, len(term) - 1))
    return {slip: term for slip, term in slips if 0 < counts.get(slip, 0) < counts[term]}


def sessions_in(remarks: Iterable[Remark]) -> int:
    return len({remark.session for remark in remarks})


def _seed(pair: Pair, used: list[Remark]) -> Theme | None:
    sessions = sessions_in(used)
    if sessions < MIN_SESSIONS or all(term.lstrip(NOT) in WEAK for term in pair):
        return None
    if all(remark.mood == "other" for remark in used):
        return None
    counts = Counter(term for _, term in {(remark.session, term) for remark in used for term in remark.terms})
    core = frozenset(term for term, count in counts.items() if count >= max(MIN_SESSIONS, CORE_SHARE * sessions))
    members = [remark for remark in used if _cover(remark, core) >= MIN_COVER]
    if sessions_in(members) < MIN_SESSIONS or all(remark.mood == "other" for remark in members):
        return None
    return Theme([pair], core, members, sessions_in(members) / sessions)


def _cover(remark: Remark, core: frozenset[str]) -> float:
    telling = [term for term in remark.terms if term in core or term not in WEAK]
    return sum(term in core for term in telling) / len(telling)


def _typicality(core: frozenset[str], remark: Remark) -> float:
    return len(core.intersection(remark.terms)) / len(core.union(remark.terms)) + 0.3 * (remark.mood != "other")


def _merged(seeds: list[Theme]) -> list[Theme]:
    """A seed whose clauses mostly belong to a stronger theme is another wording of it."""
    themes: list[Theme] = []
    owner: dict[int, int] = {}
    for seed in seeds:
        taken = Counter(owner[id(remark)] for remark in seed.remarks if id(remark) in owner)
        free = [remark for remark in seed.remarks if id(remark) not in owner]
        index, shared = taken.most_common(1)[0] if taken else (0, 0)
        if shared * 2 >= len(seed.remarks):
            free = [remark for remark in free if _cover(remark, themes[index].core) >= MIN_COVER]
            themes[index].pairs += seed.pairs if themes[index].core.issuperset(seed.pairs[0]) else []
            themes[index].remarks += free
        elif sessions_in(free) >= MIN_SESSIONS:
            index, seed.remarks = len(themes), free
            themes.append(seed)
        else:
            continue
        owner.update(dict.fromkeys(map(id, free), index))
    return themes


def _one_word_themes(themes: list[Theme], remarks: list[Remark]) -> list[Theme]:
    """Short rules can share a single word: "no emojis", "stop putting emojis in". They join its theme, or make one."""
    owner = {id(remark): theme for theme in themes for remark in theme.remarks}
    uses, rules, alone = defaultdict(list), defaultdict(list), set()
    for remark in remarks:
        telling = [term for term in remark.terms if term.lstrip(NOT) not in WEAK]
        for term in (term for term in telling if not is_verb(term.lstrip(NOT)) and term not in PRACTICES):
            uses[term].append(remark)
            if remark.mood == "rule" and len(telling) <= SHORT_RULE:
                rules[term].append(remark)
                alone |= {term} if len(telling) == 1 else set()
    made = []
    for term, said in sorted(rules.items(), key=lambda item: (-sessions_in(item[1]), item[0].startswith(NOT), item[0])):
        cohesion = sessions_in(said) / sessions_in(uses[term])
        if term not in alone or sessions_in(said) < MIN_SESSIONS or cohesion <= MIN_COVER:
            continue
        home = next((owner[id(remark)] for remark in said if id(remark) in owner), None)
        if not home:
            made.append(home := Theme([(term,)], frozenset({term}), [], cohesion))
        if term in home.core:
            home.remarks += [remark for remark in said if id(remark) not in owner]
            owner |= dict.fromkeys(map(id, home.remarks), home)
    return made
