"""A standing rule: an order that the person gives again in other sessions, or gives once and for good."""

import re
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from afterwit.attempt import Remark
from afterwit.gate.asset import Asset
from afterwit.lesson import Trigger
from afterwit.mine.detector import MIN_SESSIONS, Candidate
from afterwit.mine.history import History, Signal, grouped, sessions_of
from afterwit.mine.records import Digest, Draft, Wish
from afterwit.mine.speech import cues, named_calls, quoting
from afterwit.mine.speech.sentences import ENGLISH, TONGUE, TROUBLE, Mention, Sentence, sentences, typed
from afterwit.mine.speech.themes import Words
from afterwit.mine.speech.wordings import Index, Wording, hearing, roots_of, signals_of, signature
from afterwit.text import clip, terms

HABIT = 3  # sessions, for an order with no "always", "never" or "again": twice can be one task, resumed
HABIT_SHARE = 0.1  # of the sessions, for the same; any order comes a few times among hundreds
OPENING = 20  # characters
MOST_SAID_ONCE = 3  # the newest are offered
MOST_ROOTS = 16  # a longer order is about one task
FRAGMENT = 5  # words
_TONGUES = frozenset((TONGUE, ENGLISH))
_ATTRIBUTION = re.compile(r"co-?authored|co-?author\b", re.I)  # the trailer's name is the same in every language


class Rule(NamedTuple):
    order: tuple[Mention, ...]  # the fewest words in which it was given
    stated: list[Wording]  # as an order, or with its "not"
    recalled: list[Wording]  # in a question or a complaint
    opposed: list[Wording]
    others: list[Wording]  # have its words in some other way, as in "lodash is fine now"


def find(wordings: list[Wording], history: History) -> tuple[list[Candidate], list[Wording]]:
    """The rules, and the wordings that belong to none."""
    index = Index(wording.sentence for wording in wordings)
    orders = {_key(order): order for one in reversed(wordings) if 0 < len(order := one.sentence.order) <= MOST_ROOTS}
    rules = [_rule(order, [wordings[at] for at in index.holding(roots_of(order))]) for order in orders.values()]
    words = Words(wordings, history)
    projects = {key: _Project(own) for key, own in history.projects.items()}
    taken: set[int] = set()
    repeated, once = [], []
    for rule in sorted(rules, key=lambda rule: (-_sessions(rule.stated), len(rule.order), _key(rule.order))):
        if any(id(wording) in taken for wording in rule.stated) or not (best := _clearest(rule)):
            continue
        members = [*rule.stated, *(one for one in rule.recalled if best.sentence.is_lasting or _is_again(one))]
        members += (reminders := _reminders(rule, best, words))
        rule.recalled.extend(reminders)
        if _sessions(members if best.sentence.is_lasting or reminders else rule.stated) >= MIN_SESSIONS:
            repeated.append((rule, best, members))
        elif best.sentence.is_lasting:
            once.append((rule, best, members))
        else:
            continue
        taken.update(map(id, members if _sessions(members) >= _least(rule, best) else ()))
        taken.update(id(wording) for wording in rule.stated if best.sentence.is_lasting)
    newest = sorted(once, key=lambda found: -found[1].signals[-1].time)[:MOST_SAID_ONCE]
    found = [
        _candidate(rule, best, signals, projects[key])
        for rule, best, members in [*repeated, *newest]
        if best.sentence.is_lasting or _sessions(members) >= _least(rule, best)
        for key, signals in grouped(signals_of([best, *members]), lambda one: one.digest.project.key).items()
    ]
    return found, [wording for wording in wordings if id(wording) not in taken]


def trigger_of(remark: str) -> Trigger | None:
    """One that hears the orders of this remark again, for a rule that someone drew from it alone."""
    heard = hearing(_heard(one, roots_of(one.order)) for one in typed(remark) if one.order)
    return heard if heard.said else None


def file_saying(rule: str, history: History) -> Asset | None:
    """An instruction file that says this already, judged as for a rule that the miner found itself."""
    project, orders = _Project(history), (one.order or one.mentions for one in sentences(rule))
    saying = [
        next((asset for asset, line in project.lines_on(order) if _agreement(order, line.mentions)), None)
        for order in orders
    ]
    return saying[0] if saying and all(saying) else None


class _Project:
    """What a project's files say, read only if a rule is found there."""

    def __init__(self, history: History) -> None:
        self.history = history

    @cached_property
    def _lines(self) -> tuple[list[tuple[Asset, Sentence]], Index]:
        loaded = (asset for asset in self.history.assets if asset.form in ("rule", "memory") and asset.hosts)
        lines = [(asset, one) for asset in loaded for one in sentences(asset.text.replace("**", ""))]
        return lines, Index(sentence for _, sentence in lines)

    def lines_on(self, order: tuple[Mention, ...]) -> list[tuple[Asset, Sentence]]:
        lines, index = self._lines
        near = (lines[at] for at in index.holding(roots_of(order)))
        return [(asset, line) for asset, line in near if len(roots_of(order)) > 1 or _is_close(order, line.order)]

    def sides_on(self, order: tuple[Mention, ...]) -> dict[bool | None, tuple[Asset, Sentence]]:
        """A line that agrees with the order, and one that does not, as one does that asks for what it bans."""
        lines, index = self._lines
        ours = {(one.root, one.is_banned) for one in order}
        banned = frozenset(root for root, is_banned in ours if is_banned and (root, False) not in ours)
        found: dict[bool | None, tuple[Asset, Sentence]] = {}
        for asset, line in (lines[at] for at in index.holding(banned)) if banned else ():
            asked = roots_of(line.order)  # with all that the order wants too, it may be its "not without"
            if (banned == asked or banned < asked < roots_of(order)) and not any(one.is_banned for one in line.order):
                found[False] = asset, line
        for asset, line in self.lines_on(order):
            is_said = ours <= {(one.root, one.is_banned) for one in line.mentions}
            found[is_said or _agreement(order, line.mentions)] = asset, line
        return found

    def knows(self, name: str) -> bool:
        """Whether a name is that of something in the repository, or of a program that is run there."""
        is_written = any(name in asset.text.lower() for asset in self.history.assets if asset.level == "project")
        return is_written or name in self.history.public or bool(self.history.matching(Trigger(commands=(name,))))


def _key(order: tuple[Mention, ...]) -> str:
    return " ".join(sorted({"-" * mention.is_banned + mention.root for mention in order}))


def _rule(order: tuple[Mention, ...], near: list[Wording]) -> Rule:
    rule = Rule(order, [], [], [], [])
    for wording in near:
        sentence = wording.sentence
        if "passing" in sentence.roles or not _is_close(order, sentence.order or sentence.mentions):
            continue
        agrees = _agreement(order, sentence.order or sentence.mentions)
        is_neglect = agrees is False and any(one.is_banned for one in sentence.mentions)  # "you didn't run it"
        is_complaint = sentence.is_question or (not sentence.order and (is_neglect or "again" in sentence.roles))
        is_demand = bool(sentence.order) or sentence.mentions[0].root == order[0].root
        is_denial = any(one.is_banned for one in order) and TROUBLE not in roots_of(sentence.mentions)
        if is_complaint:
            rule.recalled.append(wording)
        elif agrees and (sentence.order or is_denial):
            rule.stated.append(wording)
        elif agrees is None and sentence.order and _bans_part(order, sentence.order):
            rule.opposed.append(wording)
        elif is_demand and agrees is not None:
            (rule.recalled if agrees else rule.opposed).append(wording)
    sorted_out = set(map(id, (*rule.stated, *rule.recalled, *rule.opposed)))
    rule.others.extend(one for one in near if id(one) not in sorted_out)
    return rule


def _may_take_back(order: tuple[Mention, ...], sentence: Sentence) -> bool:
    """It says how things stand with what the order names, and neither agrees, complains nor speaks of one occasion."""
    roots, roles = roots_of(order), sentence.roles
    is_news = "passing" in roles or sentence.is_lasting or _speaks_of_from_now_on(sentence)
    is_about_it = is_news or ("asking" in roles and sentence.mentions[0].root in roots)  # "… is fine"
    is_kept = _agreement(order, sentence.order or sentence.mentions) and (
        sentence.order or not is_news or any(one.is_banned for one in order)
    )
    is_a_complaint = sentence.is_question or not roles.isdisjoint(("trouble", "skipping"))
    is_a_reminder = "again" in roles and not is_news
    return is_about_it and not (is_kept or is_a_complaint or is_a_reminder or "once" in roles or _TONGUES & roots)


def _speaks_of_from_now_on(sentence: Sentence) -> bool:
    """A bare "always" that gives no order only says how things are. Phrases of several words look ahead."""
    words = cues.read(sentence.whole)[1] if "always" in sentence.roles else []
    return any(word.has("always") and " " in sentence.whole[word.start : word.end] for word in words)


def _reminders(rule: Rule, best: Wording, words: Words) -> list[Wording]:
    """Other words on what an order bans, or asks for always, if they are many and one says "again"."""
    things = (one for one in rule.order if one.is_banned or one.root in _TONGUES or best.sentence.is_lasting)
    near = (words.reminders(one.root) for one in things)
    found = [one for one in max(near, key=_sessions, default=[]) if not _is_against(rule.order, one.sentence)]
    is_repeated = any(map(_is_again, found)) or _sessions(rule.stated) > 1
    return found if is_repeated and _sessions(found) >= HABIT else []


def _is_against(order: tuple[Mention, ...], sentence: Sentence) -> bool:
    return "passing" in sentence.roles or (bool(sentence.order) and _agreement(order, sentence.order) is False)


def _bans_part(order: tuple[Mention, ...], other: tuple[Mention, ...]) -> bool:
    """ "Use named exports, no more default exports" takes back "use default exports"."""
    wanted = {one.root for one in order if not one.is_banned} - {one.root for one in other if not one.is_banned}
    return any(one.is_banned and one.root in wanted for one in other)


def _is_close(order: tuple[Mention, ...], other: tuple[Mention, ...]) -> bool:
    """ "Don't commit" is not said again by "don't commit the lockfile", nor any order by a long sentence."""
    size = len(roots_of(order))
    return 0 < len(roots_of(other)) <= (1 if size == 1 else 2 * size + 1)


def _agreement(order: tuple[Mention, ...], other: tuple[Mention, ...]) -> bool | None:
    """True if they take the same side on all that both name, False if on none of it."""
    ours, theirs = ({one.root: one.is_banned for one in reversed(mentions)} for mentions in (order, other))
    sides = {ours[root] == theirs[root] for root in ours.keys() & theirs.keys()}
    return sides.pop() if len(sides) == 1 else None


def _clearest(rule: Rule) -> Wording | None:
    """The wording that is given for good, most often, and says least beyond what the others do."""
    roots = roots_of(rule.order)

    def rank(wording: Wording) -> tuple[object, ...]:
        sentence = wording.sentence
        usual = len(sentence.rule) if roots <= _TONGUES else len(wording.signals)  # a bare "in French" says too little
        return not sentence.is_lasting, sentence.rule.isupper(), -usual, len(sentence.mentions)

    near = (one for one in rule.stated if len(roots_of(one.sentence.order)) <= 1.5 * len(roots))
    return min((one for one in near if quoting.is_quotable(one.sentence)), key=rank, default=None)


def _least(rule: Rule, best: Wording) -> int:
    is_firm = best.sentence.is_lasting or _is_insisted_on(rule) or roots_of(rule.order) == {TONGUE}
    return MIN_SESSIONS if is_firm and _sessions(rule.stated) > 1 else HABIT


def _candidate(rule: Rule, best: Wording, signals: list[Signal], project: _Project) -> Candidate:
    sentence, roots = best.sentence, roots_of(rule.order)
    line = quoting.as_a_line(sentence.rule)
    heard = hearing(_heard(one.sentence, roots) for one in (best, *rule.stated))
    candidate = Candidate(
        kind="user_correction",
        key=f"rule {_key(rule.order)}",
        aspect=_key(rule.order),
        title=f"The user {'keeps saying' if sessions_of(signals) > 1 else 'said'}: “{clip(sentence.rule, 120)}”",
        signature=signature(one.sentence.text for one in (best, *rule.stated, *rule.recalled)),
        signals=signals,
        trigger=named_calls.with_banned_calls(heard, sentence, project.history),
        fix=named_calls.fix_of(line, sentence, signals, project.history),
        risk=0.2,
        least=_least(rule, best),
    )
    is_unsigned = all(one.is_banned for one in sentence.order) and _ATTRIBUTION.search(line)
    wish = Wish("no_attribution") if is_unsigned and "skipping" not in sentence.roles else None
    if not _is_held_back(candidate, rule, best, project) or (wish and candidate.covered_by):
        candidate.draft = Draft("rule", line, personal="me" in sentence.roles or roots == {TONGUE}, wish=wish)
        candidate.reason = candidate.reason or "The user's own words, once, in place of a reminder in each session."
    return candidate


def _is_held_back(candidate: Candidate, rule: Rule, best: Wording, project: _Project) -> bool:
    """Says on the candidate why it is not to be recommended, if it is not."""
    sentence, signals = best.sentence, candidate.signals
    written = project.sides_on(rule.order)
    against = [one for one in signals_of(rule.opposed) if one.digest.project.key in project.history.projects]
    first, last = min(one.time for one in signals), max(one.time for one in signals)
    is_contested = any(one.time > first for one in against) or sessions_of(against) > sessions_of(signals)
    if sentence.is_lasting:  # an exception does not undo it, unless that is an order too, or the last word
        orders = {id(one) for wording in rule.opposed if wording.sentence.order for one in wording.signals}
        is_contested = any(one.time > (first if id(one) in orders else last) for one in against)
    if True in written:
        candidate.covered_by = written[True][0].path
        candidate.reason = f"{PurePath(candidate.covered_by).name} already says so, and it was not followed."
    elif is_contested:
        is_replaced = any(one.sentence.order for one in rule.opposed) and min(one.time for one in against) > last
        candidate.reason = f"The user has {'since' if is_replaced else 'also'} asked for the opposite."
        candidate.needs = "" if is_replaced else "a sentence that says when each of the two holds"
    elif later := _unclear_last_word(rule, signals, project.history):
        candidate.reason = f"The user may since have taken it back: “{clip(later.quote, 100)}”"
        candidate.needs = "a word from the user that it still holds"
    elif 2 * sum(map(_goes_on_with_an_if, signals)) >= len(signals):
        candidate.reason = "The next sentence may hold an exception."
        candidate.needs = "one sentence that says when it holds"
    elif False in written:
        asset, line = written[False]
        candidate.reason = f"{PurePath(asset.path).name} says the opposite: “{clip(line.text, 100)}”"
        candidate.needs = "a choice between the two"
    elif not sentence.is_lasting and (_has_its_occasions(rule) or not _is_a_correction(rule, signals, project.history)):
        candidate.reason = "It may belong to the tasks in which it was said."
        candidate.needs = "a sentence that says when it holds"
    elif _is_about_the_product(rule, signals):
        candidate.reason = "The agent answered it by changing the code, so it may say what the product must do."
        candidate.needs = "a sentence that says what it is about"
    elif "me" not in sentence.roles and not all(map(project.knows, quoting.names_in(sentence.rule))):
        candidate.reason = "It holds a name that the repository does not, which may be a person's."
        candidate.needs = "a wording that is fit to share"
    return bool(candidate.reason)


def _unclear_last_word(rule: Rule, signals: list[Signal], history: History) -> Signal | None:
    doubtful = (one for one in rule.others if _may_take_back(rule.order, one.sentence))
    stated = {id(one.event) for one in signals_of(rule.stated)}
    own = (one for one in signals_of(doubtful) if one.digest.project.key in history.projects)
    unclear = [one for one in own if id(one.event) not in stated]
    last = max([*unclear, *signals], key=lambda one: one.time)
    return last if any(one is last for one in unclear) else None


def _goes_on_with_an_if(signal: Signal) -> bool:
    """As in "Never add comments. Except for public APIs.". A longer opening tells of a reason, or of the next task."""
    said = typed(signal.event.text) if isinstance(signal.event, Remark) else []
    following = (then for one, then in pairwise(said) if one.text == signal.quote and not then.order)
    openings = (cues.read(one.whole.partition(",")[0])[1] for one in following if "trouble" not in one.roles)
    return any(words[0].has("conditions") for words in openings if 0 < len(words) <= FRAGMENT and words[-1].is_telling)


def _has_its_occasions(rule: Rule) -> bool:
    """It stops an action, each time with that day's reason: "don't push, the server is down"."""
    more = [roots_of(one.sentence.mentions) - roots_of(one.sentence.order) for one in rule.stated for _ in one.signals]
    words = pairwise(cues.read(rule.stated[0].sentence.rule)[1])
    is_an_action = any(ban.has("dont") and (verb.is_telling or verb.has("running")) for ban, verb in words)
    return is_an_action and all(more) and len(set(more)) == len(more) and not _is_insisted_on(rule)


def _is_a_correction(rule: Rule, signals: list[Signal], history: History) -> bool:
    """It names a language. Or it mostly answered what the agent did, and is insisted on or often comes."""
    answers = [one for one in signals if isinstance(one.event, Remark) and one.event.after != "nothing"]
    is_often = sessions_of(signals) >= HABIT_SHARE * sum(bool(digest.remarks) for digest in history.digests)
    # Any other order that comes often is a request: "use a subagent".
    is_a_limit = any(one.is_banned for one in rule.order) or any("before" in w.sentence.roles for w in rule.stated)
    is_firm = _is_insisted_on(rule) or (is_often and is_a_limit)
    return _names_a_language(rule) or (2 * len(answers) > len(signals) and is_firm)


def _names_a_language(rule: Rule) -> bool:
    """One who writes another language, and says no more than "in English", means one text."""
    roots, is_foreign = roots_of(rule.order), any(one.sentence.language.name != "english" for one in rule.stated)
    return TONGUE in roots or (ENGLISH in roots and not (roots == {ENGLISH} and is_foreign))


def _is_about_the_product(rule: Rule, signals: list[Signal]) -> bool:
    """It never objects to what the agent did, and half the time it is all that a remark says, and edits follow."""
    remarks = [(one.digest, one.event) for one in signals if isinstance(one.event, Remark)]
    if any(one.after not in ("answer", "nothing") for _, one in remarks) or _TONGUES & roots_of(rule.order):
        return False
    built = [one for digest, one in remarks if len(typed(one.text)) == 1 and _edits_follow(digest, one)]
    return 2 * len(built) >= len(remarks)


def _edits_follow(digest: Digest, remark: Remark) -> bool:
    """Before the next remark. An agent may write a rule down in a document, which builds nothing."""
    end = next((one.position for one in digest.remarks if one.time > remark.time), None)
    return any(one.kind == "edit" and not one.subject.endswith(".md") for one in digest.attempts[remark.position : end])


def _is_insisted_on(rule: Rule) -> bool:
    """It is a choice between two things, or comes with an "again"."""
    is_choice = len({mention.is_banned for mention in rule.order}) > 1
    return is_choice or any(map(_is_again, [*rule.stated, *rule.recalled]))


def _is_again(wording: Wording) -> bool:
    """The "again" may stand by itself, before the sentence."""
    openings = (signal.event.text[:OPENING] for signal in wording.signals[:HABIT] if isinstance(signal.event, Remark))
    return "again" in wording.sentence.roles or any(
        word.has("again") for one in openings for word in cues.read(one)[1][:1]
    )


def _heard(sentence: Sentence, roots: frozenset[str]) -> list[str]:
    """One word alone would hear every mention of it, so then it takes the whole sentence."""
    own = [mention.term for mention in sentence.mentions if mention.root in roots]
    return own if len(set(own)) > 1 else terms(sentence.rule or sentence.text)


def _sessions(wordings: list[Wording]) -> int:
    return sessions_of(signal for wording in wordings for signal in wording.signals)
