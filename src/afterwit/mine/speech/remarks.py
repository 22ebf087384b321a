"""What the person typed, clause by clause, with where it stood and what the agent did next."""

import re
from collections.abc import Iterator
from itertools import islice

from afterwit.mine import wording
from afterwit.mine.commands import steps
from afterwit.mine.records import Cost, Signal
from afterwit.mine.speech.topics import topic_of
from afterwit.mine.speech.words import clauses
from afterwit.mine.trail import Trail, cost_of
from afterwit.redact import redact
from afterwit.session import CHARACTERS_PER_TOKEN, Call, Message

NAME = "remark"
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
    found = list(islice(clauses(redact(text), MAX_TERMS), MAX_CLAUSES))
    # A question or a statement can only support what others asked for, and only if it is short.
    found = [
        clause._replace(terms=(*clause.terms, topic)) if topic else clause
        for clause in found
        if (topic := topic_of(clause.text, clause.terms))
        or clause.mood != "other"
        or place == "objection"
        or 1 < len(clause.terms) <= MAX_TERMS // 2
    ]
    did = steps.outline(trail, trail.steps[start:end]) if found else ""
    undone = cost_of(trail.steps[max(0, start - 1) : start] if place != "opening" else [])
    edited = "yes" * any(step.call.kind == "edit" for step in trail.steps[max(0, start - RECENT) : start])
    for clause in found:
        facts = {"clause": wording.impersonal(clause.text), "terms": " ".join(clause.terms), "mood": clause.mood}
        typing = Cost(tokens=len(clause.text) // CHARACTERS_PER_TOKEN)
        cost = undone if clause.mood == "rule" or place == "objection" else typing
        yield trail.signal(NAME, "", event, clause.sentence, "user", cost, place=place, did=did, edited=edited, **facts)
