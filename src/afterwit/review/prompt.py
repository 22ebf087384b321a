"""Lays out a review's first request. Later ones only append to it, so that they all share one cached prefix."""

from functools import partial

from afterwit.models import Message, Request
from afterwit.models.prompts import prompt
from afterwit.models.transcript import escape, render
from afterwit.review.trigger import Decision
from afterwit.session import Session

_text = partial(prompt, __file__)


def opening(
    session: Session, system: str, decision: Decision, data: list[str], closing: list[str], limit: int
) -> Request:
    """`data` is what the model should know beside the transcript; `closing` names the files that say how to answer."""
    topics = ["decide", *(["memory"] if decision.memory else []), *(["skills"] if decision.skills else [])]
    instructions = "\n\n".join(map(_text, topics))
    parts = [
        render(session, limit),
        *(f"<data>\n{escape(text)}\n</data>" for text in data if text),
        instructions if system else "",
        " ".join(map(_text, closing)),
    ]
    # With no prompt of the agent's own to keep in front, the instructions go there: every review then starts alike.
    return Request(system[:limit] or instructions, [Message("user", "\n\n".join(filter(None, parts)))])
