"""Gives a review's write a trigger, so that its effect can be measured."""

from afterwit.gate.changes import Lesson
from afterwit.lesson import Fix, Trigger
from afterwit.mine.digest import digest
from afterwit.mine.judging import finding_id, versioned
from afterwit.mine.quoted import trigger_for
from afterwit.mine.speech.rules import trigger_of
from afterwit.redact import redact
from afterwit.review.evidence.rules import Backing
from afterwit.session import Session
from afterwit.store.conversations import Identity
from afterwit.text import terms


def lesson(session: Session, conversation: Identity, backed: Backing, wording: str) -> Lesson | None:
    """The lesson, with a trigger made from the failure or the user's words that back it. None if they give none."""
    if backed.failure:
        trigger, form = trigger_for(digest(session), backed.failure.output)
    else:
        trigger, form = _trigger_of_orders(redact(backed.found.text), wording), None
    if not (trigger and wording):
        return None
    key, project = repr(trigger), conversation.project or ""
    return Lesson(
        finding=finding_id(key, project),
        key=versioned(key),
        wording=wording,
        scope="project" if project else "global",
        projects=(project,) if project else (),
        hosts=(session.host,),
        trigger=trigger,
        fix=Fix(wording, form),
    )


def _trigger_of_orders(remark: str, wording: str) -> Trigger | None:
    """The trigger for those orders in the remark that share a word with the lesson. A remark may hold several."""
    heard, own = trigger_of(remark), set(terms(wording))
    said = tuple(words for words in heard.said if own.intersection(words)) if heard else ()
    return Trigger(said=said) if said else None
