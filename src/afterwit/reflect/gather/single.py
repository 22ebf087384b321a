"""One session, by its id or its transcript."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from afterwit.errors import NotFoundError
from afterwit.hosts import reading
from afterwit.hosts.documents import is_file
from afterwit.hosts.source import Source, TranscriptError
from afterwit.mine.records import Digest
from afterwit.reflect.gather.refreshing import refresh
from afterwit.reflect.gather.selection import candidates
from afterwit.session import Session, timestamp
from afterwit.store import Store, conversations, digests
from afterwit.store.conversations import LIBRARY
from afterwit.store.digests import Entry


def digest_of(store: Store, name: str | Path, host: str | None = None) -> Digest:
    """The digest as of now, read and stored if the session has changed."""
    entry, source = _entry(store, name, host), None
    with suppress(NotFoundError):
        source = _source(name, host, entry)
    if source and source.problem and not entry:
        raise TranscriptError(reading.explain(source, source.problem))
    sources = [source] if source and not source.problem else []
    for candidate in candidates(store, sources, with_stored=True):
        if candidate.source or (not sources and candidate.entry.session == (entry.session if entry else name)):
            (result,) = refresh(store, [candidate])
            if result.digest:
                return result.digest
            if source and not entry:
                raise TranscriptError(reading.explain(source, result.problem))
    if entry and (stored := dict(digests.fetch(store, Digest, [entry]))):
        return stored[entry.seq]
    raise NotFoundError(f"There is no session {name}. `afterwit sessions` lists them.")


def session_of(store: Store, name: str | Path, host: str | None = None) -> Session:
    """The session itself, raw, from wherever it was last read. Not found once its transcript is gone."""
    entry = _entry(store, name, host)
    if entry and is_file(Path(entry.source)):
        return reading.find_session(entry.session, within=Path(entry.source))
    if not entry or entry.source.startswith(LIBRARY):
        for one in conversations.stored(store) if host in (None, "chat") else ():
            is_it = entry.source == LIBRARY + one.identity.key if entry else name == one.identity.id
            if is_it:
                return conversations.session(store, one.identity)
    return reading.find_session(name, host)


def summary(digest: Digest) -> dict[str, Any]:
    """What `afterwit sessions` and `afterwit show` print of a session."""
    own = digest.summary
    return {
        "session": digest.session,
        "host": digest.host,
        "project": digest.project.root or digest.project.remote,
        "timestamp": timestamp(digest.started),
        "goal": own.goal,
        "success": own.success,
        "confidence": own.confidence,
        "frictions": own.frictions,
        "recommendations": own.recommendations or _what_worked(digest),
        "duration_minutes": round(max(0, digest.ended - digest.started) / 60),
        "models_used": own.models_used,
        "agents_used": own.agents_used,
        "tools_used": own.tools_used,
        "skills_used": own.skills_used,
        "tool_calls": own.tool_calls,
        "tokens": own.tokens,
    }


def _what_worked(digest: Digest) -> list[str]:
    """Worked out when it is asked for, since most sessions are never looked at by themselves."""
    from afterwit.mine import hints, history, summary

    fixes = hints.solved(history.History([digest])) if digest.summary.frictions else ()
    return list(dict.fromkeys(f"Rule: {fix.advice}" for _, fix in fixes))[: summary.MAX_LINES]


def _entry(store: Store, name: str | Path, host: str | None) -> Entry | None:
    """The stored row for an id, or for the start of just one."""
    if isinstance(name, Path):
        return None
    found = digests.entries(store, session=name)
    if not found and len(name) >= reading.MIN_PREFIX_CHARS:
        found = [entry for entry in digests.entries(store) if entry.session.startswith(name)]
    found = [entry for entry in found if host in (None, entry.host) and not entry.reading.problem]
    return found[0] if len({entry.session for entry in found}) == 1 else None


def _source(name: str | Path, host: str | None, entry: Entry | None) -> Source:
    if entry and is_file(Path(entry.source)):
        return reading.find_source(entry.session, within=Path(entry.source))
    return reading.find_source(name, host)
