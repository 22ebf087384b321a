"""Corrections that say the same thing in words too different for the miner to group."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from afterwit.attempt import Remark
from afterwit.errors import RefusedError
from afterwit.mine import judging
from afterwit.mine.detector import MIN_SESSIONS, Candidate
from afterwit.mine.history import History, Signal, sessions_of
from afterwit.mine.records import Digest, Draft, Finding
from afterwit.mine.speech.rules import file_saying
from afterwit.models import Message, Request
from afterwit.models.answers import parse, schema_of
from afterwit.models.prompts import prompt
from afterwit.models.transcript import escape
from afterwit.reflect.drafts.checking import check
from afterwit.reflect.model_pass.reading import QuotedRule
from afterwit.review.evidence.quotes import comparable
from afterwit.review.evidence.wording import contradicts, turns_round
from afterwit.text import clip, terms

MAX_RULES = 200  # the newest; a longer list is sorted badly, and every prompt needs a cap
STABILITY = 0.7  # code has checked each quote, but only a model says that they agree


class DrawnRule(NamedTuple):
    """A rule that a model drew from one remark."""

    text: str
    signal: Signal


class _Group(Struct):
    numbers: list[int]


class _Answer(Struct):
    groups: list[_Group]


def ungrouped(read: Sequence[tuple[Digest, Sequence[QuotedRule]]], findings: Sequence[Finding]) -> list[DrawnRule]:
    """The model's rules, oldest first, without those that the miner has already recommended or skipped."""
    settled = [finding for finding in findings if finding.verdict != "needs_evidence"]
    rules = [
        DrawnRule(one.rule, Signal(digest, _remark(digest, one.quote), one.quote))
        for digest, corrections in sorted(read, key=lambda pair: (pair[0].started, pair[0].session))
        for one in corrections
    ]
    return [one for one in rules if not any(_is_in(one, finding) for finding in settled)][-MAX_RULES:]


def request(rules: Sequence[DrawnRule]) -> Request:
    lines = "\n".join(f"{number}. {one.text}" for number, one in enumerate(rules, 1))
    data = f"<data>\n{escape(lines)}\n</data>"
    return Request(prompt(__file__, "group"), [Message("user", data)], schema=schema_of(_Answer))


def groups(text: str) -> list[list[int]]:
    return [group.numbers for group in parse(text, _Answer).groups]


def with_groups(
    findings: Sequence[Finding], numbered: list[list[int]], rules: Sequence[DrawnRule], history: History
) -> list[Finding]:
    """The findings with one added for each group, in place of any lead about the same words."""
    found = list(_members(numbered, rules))
    grouped = [one for members in found for one in members]
    kept = [finding for finding in findings if not any(_is_in(one, finding) for one in grouped)]
    added = (judging.judge(_candidate(members, history), history) for members in found)
    return [*kept, *{finding.id: finding for finding in added}.values()]


def _remark(digest: Digest, quote: str) -> Remark:
    cited = comparable(quote).strip(".…")
    return next((remark for remark in digest.remarks if cited in comparable(remark.text)), Remark(quote))


def _members(numbered: list[list[int]], rules: Sequence[DrawnRule]) -> Iterator[list[DrawnRule]]:
    free = dict(enumerate(rules, 1))
    for numbers in numbered:
        members = [free.pop(number) for number in numbers if number in free]
        disagree = any(_disagree(one.text, other.text) for one in members for other in members)
        if sessions_of(one.signal for one in members) >= MIN_SESSIONS and not disagree:
            yield members


def _candidate(members: list[DrawnRule], history: History) -> Candidate:
    """A group as a candidate. Its text is the first member's rule, so grouping brings in no unchecked words.

    It has no trigger: code cannot tell the next paraphrase, and would count its absence as a success.
    """
    rule, signals = members[0].text, [one.signal for one in members]
    oldest = min(signals, key=lambda one: (one.digest.started, one.digest.session)).quote
    candidate = Candidate(
        kind="user_correction",
        key=" ".join(["said", *(terms(oldest) or [oldest])]),
        title=f"The user keeps saying: “{clip(rule, 100)}”",
        signature=" / ".join(list(dict.fromkeys(clip(one.quote, 70) for one in signals))[:3]),
        signals=signals,
        stability=STABILITY,
        risk=0.3,
    )
    own = history.around(signals)
    if covering := file_saying(rule, own):
        candidate.covered_by, candidate.reason = covering.path, "An instruction file already says this."
    else:
        is_one_of_several = (
            len({one.digest.person for one in signals}) == 1 < len({d.person for d in own.digests} - {""})
        )
        draft = Draft("rule", rule, personal=is_one_of_several)
        try:
            check(draft, own, signals)
        except RefusedError as refusal:
            candidate.reason, candidate.needs = str(refusal), "another wording"
        else:
            candidate.draft = draft
            candidate.reason = "A model grouped and worded these corrections, and code found each quote in its session."
    return candidate


def _disagree(one: str, other: str) -> bool:
    return contradicts(one, other) or turns_round(one, other)


def _is_in(rule: DrawnRule, finding: Finding) -> bool:
    return bool(finding.trigger and finding.trigger.hears(terms(rule.signal.quote)))
