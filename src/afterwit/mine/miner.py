"""Digests in, findings out."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

from msgspec.structs import replace

from afterwit import cores
from afterwit.gate.asset import Asset
from afterwit.mine import delivery, detectors, instructions, judging
from afterwit.mine.detector import Candidate, Detector
from afterwit.mine.detectors import delegation, repeated_words, unchecked_work
from afterwit.mine.history import History, grouped, sessions_of
from afterwit.mine.records import Digest, Finding
from afterwit.mine.speech.sentences import sentences
from afterwit.text import terms

ALSO_NAMED = 2  # words; a rule that names more than the fix and what it replaces is about something else
MANY_REMARKS = 300  # fewer are mined before a second process would have paid for itself
SAME_EVENTS = 0.5  # of a candidate's events, the share that makes it a repeat of a better one
# These read sentences where the others read commands, and take about as long. They run on a second core.
_OF_WORDS: tuple[Detector, ...] = (delegation, repeated_words, unchecked_work)


OnFailure = Callable[[str], object]  # is given the name of a detector that met something it was not written for
_Found = dict[str, list[Candidate] | None]  # by detector; None for one that failed


def find(digests: Iterable[Digest], assets: Sequence[Asset] = (), on_failure: OnFailure | None = None) -> list[Finding]:
    """Best first. The order of `digests` does not matter."""
    history = History.of(digests, assets)
    findings = [_judged(candidate, history) for candidate in _across_projects(candidates(history, on_failure))]
    order = ("recommend", "needs_evidence", "skip")
    return sorted(findings, key=lambda f: (order.index(f.verdict), f.sessions < 2, -judging.worth(f), f.id))


def candidates(history: History, on_failure: OnFailure | None = None) -> Iterator[Candidate]:
    """With `on_failure`, a detector that raises leaves the others' candidates standing."""
    run = partial(_found, history, goes_on=bool(on_failure) and not os.environ.get("AFTERWIT_DEBUG"))
    with _meanwhile(partial(run, _OF_WORDS), history) as spoken:
        by_detector = run(each for each in detectors.every() if each not in _OF_WORDS) | spoken()
    for name, own in by_detector.items():
        if own is None and on_failure:
            on_failure(name)
    found = [candidate for own in by_detector.values() for candidate in own or ()]
    return _one_change_a_line(_agreeing(list(_each_once(found))))


def _meanwhile(find: Callable[[], _Found], history: History) -> AbstractContextManager[Callable[[], _Found]]:
    if sum(len(digest.remarks) for digest in history.digests) < MANY_REMARKS:
        return nullcontext(find)
    return cores.meanwhile(find, (one for d in history.digests for one in (d, *d.remarks, *d.attempts)))


def _found(history: History, chosen: Iterable[Detector], goes_on: bool) -> _Found:
    found: _Found = {}
    for detector in chosen:
        found[name := detector.find.__module__.rpartition(".")[2]] = None
        with suppress(Exception) if goes_on else nullcontext():
            found[name] = list(detector.find(history))
    return found


def _judged(candidate: Candidate, history: History) -> Finding:
    finding = judging.judge(candidate, history)
    return replace(finding, delivery=delivery.advised(finding, candidate, history))


def _each_once(candidates: list[Candidate]) -> Iterator[Candidate]:
    """One failure may show several errors, and two detectors may see it. The better explanation keeps it."""
    aspects: dict[int, set[str]] = defaultdict(set)  # of each event, those that are explained; empty is all of it
    keys: set[tuple[str, str]] = set()
    for candidate in sorted(candidates, key=_explains_best):
        events, key = [aspects[id(signal.event)] for signal in candidate.signals], (candidate.key, _project(candidate))
        taken = sum(bool(known & {"", candidate.aspect} if candidate.aspect else known) for known in events)
        if key not in keys and taken < SAME_EVENTS * len(events):
            keys.add(key)
            for known in events:
                known.add(candidate.aspect or ("" if _is_ready(candidate) or candidate.covered_by else candidate.key))
            yield candidate


def _agreeing(candidates: list[Candidate]) -> Iterator[Candidate]:
    """A failure's fix that the person also asks for is said once, in their words. One that they ban is a lead."""
    spoken = [one for one in candidates if one.draft and one.draft.form == "rule" and one.trigger and one.trigger.said]
    said = {id(rule): list(sentences(rule.fix.advice)) for rule in spoken if rule.fix and not rule.fix.before_done}
    joined: set[int] = set()
    for candidate in candidates:
        trigger, form = candidate.trigger, candidate.fix and candidate.fix.form
        if not (candidate.draft and trigger and trigger.errors and form):
            continue
        novelty = set(terms(" ".join((*form.commands, *form.has)))) - set(terms(" ".join(trigger.commands)))
        for rule in (one for one in spoken if _project(one) == _project(candidate) and id(one) in said):
            named = [one for one in said[id(rule)] if novelty & {mention.term for mention in one.mentions}]
            if any(instructions.bans(sentence, novelty) for sentence in named):
                candidate.fix, candidate.needs = None, "a choice between that rule and what works"
                candidate.reason = "The user has a rule against what worked."
            elif named and _is_ready(rule) and rule.draft and len(named[0].mentions) <= len(novelty) + ALSO_NAMED:
                candidate.draft = candidate.draft if candidate.draft.corrections else rule.draft
                candidate.signals += rule.signals
                joined.add(id(rule))
    return (candidate for candidate in candidates if id(candidate) not in joined)


def _one_change_a_line(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """A second correction would not find the line once the first is made. The next reflection has it."""
    changed: set[tuple[str, str]] = set()
    for candidate in candidates:
        lines = {(one.path, one.old) for one in candidate.draft.corrections} if candidate.draft else set()
        if lines & changed:
            candidate.reason, candidate.needs = "Another finding corrects the same line.", "that correction first"
        elif _is_ready(candidate):
            changed |= lines
        yield candidate


def _project(candidate: Candidate) -> str:
    return candidate.signals[0].digest.project.key


def _is_ready(candidate: Candidate) -> bool:
    return bool(candidate.draft) and not candidate.needs and sessions_of(candidate.signals) >= candidate.least


def _explains_best(candidate: Candidate) -> tuple[object, ...]:
    sessions = sessions_of(candidate.signals)
    is_ready = bool(candidate.covered_by) or _is_ready(candidate)
    is_amendment = bool(candidate.draft and candidate.draft.corrections)
    return (
        not is_ready,
        not is_amendment,
        not candidate.needs and not candidate.draft,
        -sessions,
        -candidate.stability,
        candidate.key,
    )


def _across_projects(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """The same friction with the same lesson, in several repositories, is one finding."""
    for first, *others in grouped(candidates, lambda c: (c.key, c.reason, c.draft.text if c.draft else "")).values():
        if first.draft and first.draft.corrections:
            yield from (first, *others)
        else:
            yield replace(first, signals=[signal for one in (first, *others) for signal in one.signals])
