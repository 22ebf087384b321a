"""Reduces a session to what is worth keeping: a summary, its attempts and the person's remarks."""

from afterwit.attempt import HOME
from afterwit.mine.records import Digest
from afterwit.redact import redact
from afterwit.session import Project, Session
from afterwit.text import fingerprint, quote

VERSION = 10  # of what is extracted; raising it has every session read again


def digest(session: Session) -> Digest:
    from afterwit.mine.keeping import kept  # a run with nothing new to read needs only `VERSION`
    from afterwit.mine.summary import summarize

    attempts, remarks = kept(session)
    home = HOME.match(session.cwd)
    return Digest(
        session=quote(session.id),
        host=session.host,
        project=Project(redact(session.project.root), redact(session.project.remote)),
        started=session.started,
        ended=session.ended,
        summary=summarize(session, attempts, remarks),
        attempts=attempts,
        remarks=remarks,
        origin=_origin(session),
        parent=quote(session.forked_from or session.parent),
        person=fingerprint(home[0]) if home else "",
        headless=session.headless,
    )


def _origin(session: Session) -> str:
    """A copy begins with the very same call, at the very same time."""
    first = next(session.calls(), None)
    return fingerprint(f"{first.id} {first.time} {first.subject[:200]}" if first and first.time else session.id)
