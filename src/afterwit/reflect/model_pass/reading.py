"""A model's reading of one session: its goal, its outcome and the user's corrections."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.mine.records import Digest
from afterwit.mine.summary import INFERRED
from afterwit.models import Message, Request
from afterwit.models.answers import parse, schema_of
from afterwit.models.prompts import prompt
from afterwit.models.transcript import render
from afterwit.review.evidence import quotes
from afterwit.review.evidence.rules import backing
from afterwit.review.evidence.wording import sentences, stems
from afterwit.session import Message as Said
from afterwit.session import Session
from afterwit.store import answers
from afterwit.text import quote

DIGEST_CHARACTERS = 12_000  # holds the user's words of all but the longest sessions, and fits a local model
MAX_CORRECTIONS = 5  # of one session; more is a model that calls everything a correction
GOAL_LENGTH = 120
RULE_LENGTH = 240  # a longer one is a procedure, not a rule
_OUTCOMES = {"succeeded": True, "failed": False, "unclear": None}


class QuotedRule(Struct, frozen=True):
    quote: str = ""
    rule: str = ""


class _Answer(Struct):
    goal_quote: str = ""  # each quote comes before its claim, so that the claim is drawn from it
    goal: str = ""
    outcome_quote: str = ""
    outcome: str = ""
    corrections: list[QuotedRule] = []


class Reading(Struct, frozen=True):
    """What a model said of a session, without the claims that the transcript does not back."""

    goal: str
    success: bool | None
    corrections: list[QuotedRule]
    dropped: int


def question(model: str, digest: Digest) -> str:
    """The cache key of a reading. It changes when the session grows, and not when its summary is improved."""
    size = digest.started, digest.ended, digest.summary.tool_calls, digest.summary.tokens
    said = [remark.text for remark in digest.remarks]
    return answers.question(model, prompt(__file__, "read"), digest.host, digest.session, size, said)


def request(session: Session) -> Request:
    schema = schema_of(_Answer)
    schema["properties"]["outcome"]["enum"] = list(_OUTCOMES)
    return Request(prompt(__file__, "read"), [Message("user", render(session, DIGEST_CHARACTERS))], schema=schema)


def checked(text: str, session: Session) -> Reading:
    answer = parse(text, _Answer)
    has_goal = any(found.role in ("user", "machine") for found in quotes.locate(session, answer.goal_quote))
    success = _OUTCOMES.get(answer.outcome)
    has_outcome = any(_is_after_work(found) for found in quotes.locate(session, answer.outcome_quote))
    claimed = answer.corrections[:MAX_CORRECTIONS]
    corrections = [held for one in claimed if (held := _backed(one, session))]
    dropped = (bool(answer.goal) and not has_goal) + (success is not None and not has_outcome)
    goal = quote(answer.goal, GOAL_LENGTH) if has_goal else ""
    return Reading(goal, success if has_outcome else None, corrections, dropped + len(claimed) - len(corrections))


def summarised(digest: Digest, reading: Reading) -> Digest:
    """The digest with the model's goal, and its outcome unless the miner saw one clearly."""
    summary = replace(digest.summary, goal=reading.goal or digest.summary.goal)
    if reading.success is not None and summary.confidence <= INFERRED:
        summary = replace(summary, success=reading.success, confidence=INFERRED)
    return replace(digest, summary=summary)


def _backed(claim: QuotedRule, session: Session) -> QuotedRule | None:
    rule = " ".join(claim.rule.split())
    with suppress(RefusedError):
        found = backing(session, claim.quote, rule).found
        is_reply = any(one.role == "user" and _is_after_work(one) for one in quotes.locate(session, claim.quote))
        if is_reply and len(rule) <= RULE_LENGTH and stems(rule) & stems(found.text):
            # The transcript's own spelling, not the model's copy of it.
            cited = quotes.comparable(claim.quote).strip(".")
            holding = (sentence for sentence in sentences(found.text) if cited in quotes.comparable(sentence))
            return QuotedRule(quote(next(holding, found.text)), quote(rule, RULE_LENGTH))
    return None


def _is_after_work(found: quotes.Found) -> bool:
    """Whether the agent had acted by then. The opening request is neither a correction nor an outcome."""
    return any(not isinstance(one, Said) or one.role == "assistant" for one in found.member.events[: found.index + 1])
