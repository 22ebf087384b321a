"""What the person typed, clause by clause, with where it stood and what the agent did next."""

import re
from collections.abc import Iterator
from itertools import islice

from afterwit.mine import wording
from afterwit.mine.commands import steps
from afterwit.mine.records import Cost, Signal
from afterwit.mine.speech.topics import topic_of
from afterwit.mine.speech.words import Clause, clauses
from afterwit.mine.trail import Trail, cost_of
from afterwit.redact import redact
from afterwit.session import CHARACTERS_PER_TOKEN, Call, Message

NAME = "remark"
ASIDE = "aside"  # the rest of a message, which shows only what the person speaks of
MAX_TYPED = 600  # characters; a longer message is mostly pasted, and only its opening is the person's own
MAX_TERMS = 10  # a longer clause is about this task alone
MAX_CLAUSES = 8
RECENT = 40  # calls; an edit this near may be what the person speaks of
_GENERATED = re.compile(
    r"\s*(?:[<#{\[]|You are\b|Your (?:task|job|role)\b|This session is being|/?(?:reflect|afterwit)\b)"
)


def observe(trail: Trail) -> Iterator[Signal]:
    if trail.is_subagent:
        return
    for turn, (message, start) in enumerate(trail.said):
        if message.role != "user" or (trail.session.headless and turn == 0):
            continue
        interrupted = turn > 0 and trail.said[turn - 1][0].role == "interruption"
        place = "objection" if interrupted else "reply" if start or turn else "opening"
        end = trail.said[turn + 1][1] if turn + 1 < len(trail.said) else len(trail.steps)
        yield from _remarks(trail, message, message.text, place, start, end)
    for index, step in enumerate(trail.steps):
        if step.call.feedback:
            yield from _remarks(trail, step.call, step.call.feedback, "objection", index + 1, index + 6)


def _remarks(trail: Trail, event: Call | Message, text: str, place: str, start: int, end: int) -> Iterator[Signal]:
    if _GENERATED.match(text):
        return
    if len(text) > MAX_TYPED or "```" in text:
        text = text.strip().partition("\n")[0].partition("```")[0]
        if len(text) > MAX_TYPED:
            return
    found, rest = [], []
    for clause in islice(clauses(redact(text), MAX_TYPED), MAX_CLAUSES):
        topic = topic_of(clause.text, clause.terms) if len(clause.terms) <= MAX_TERMS else ""
        if topic or _may_repeat(clause, place):
            found.append(clause._replace(terms=(*clause.terms, topic)) if topic else clause)
        else:
            rest.append(clause)
    answer = trail.steps[start:end]
    then = {"place": place, "changed": "yes" * any(step.call.kind == "edit" for step in answer)}
    then["did"] = steps.outline(trail, answer) if found or (rest and place != "opening") else ""
    if rest:
        words = " ".join(dict.fromkeys(term for clause in rest for term in clause.terms))
        yield trail.signal(ASIDE, "", event, rest[0].sentence, "user", Cost(), words=words, **then)
    undone = cost_of(trail.steps[max(0, start - 1) : start] if place != "opening" else [])
    edited = "yes" * any(step.call.kind == "edit" for step in trail.steps[max(0, start - RECENT) : start])
    for clause in found:
        facts = {"clause": wording.impersonal(clause.text), "terms": " ".join(clause.terms), "mood": clause.mood}
        typing = Cost(tokens=len(clause.text) // CHARACTERS_PER_TOKEN)
        cost = undone if clause.mood == "rule" or place == "objection" else typing
        yield trail.signal(NAME, "", event, clause.sentence, "user", cost, edited=edited, **then, **facts)


def _may_repeat(clause: Clause, place: str) -> bool:
    """A question or a statement can only support what others asked for, and only if it is short."""
    if clause.mood != "other" or place == "objection":
        return len(clause.terms) <= MAX_TERMS
    return 1 < len(clause.terms) <= MAX_TERMS // 2
