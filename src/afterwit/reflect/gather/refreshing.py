"""Gives each chosen session its digest: from the store while that is fresh, else from its transcript."""

from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from afterwit import hosts
from afterwit.attempt import Attempt
from afterwit.hosts.source import NO_MESSAGES, OUR_OWN_SESSION
from afterwit.mine.records import Digest
from afterwit.reflect.gather.selection import Listed
from afterwit.store import Store, conversations, digests
from afterwit.store.digests import Entry

if TYPE_CHECKING:
    from afterwit.reflect.gather.digesting import Digested

Progress = Callable[[int, int], None]  # how many sessions have been read, and how many are to be
_LASTING_PROBLEMS = (NO_MESSAGES, OUR_OWN_SESSION)  # any other may be gone by the next run
UNREADABLE = "what was kept of it cannot be read, and its transcript is gone"
_REPEATING = ("kind", "subject", "error", "folder", "tool", "detail", "seconds", "agent")  # fields of an attempt
_DECODER = msgspec.json.Decoder(Digest)


class Refreshed(Struct):
    candidate: Listed
    digest: Digest | None = None
    problem: str = ""


def refresh(store: Store, chosen: list[Listed], progress: Progress | None = None) -> list[Refreshed]:
    fresh = [candidate.stored for candidate in chosen if candidate.stored and candidate.is_fresh]
    known: dict[object, object] = {}
    cached = {seq: _compact(digest, known) for seq, digest in digests.fetch(store, Digest, fresh)}
    results, stale = [Refreshed(candidate) for candidate in chosen], []
    for number, result in enumerate(results):
        candidate = result.candidate
        if (stored := candidate.stored) and candidate.is_fresh:
            result.digest, result.problem = cached.get(stored.seq), stored.reading.problem
        if stored and (result.digest or result.problem):
            candidate.entry = stored
        elif candidate.source or candidate.conversation:
            stale.append((number, candidate))
        else:
            result.problem = UNREADABLE
    if stale:
        _read(store, stale, results, known, progress)
    return results


def _read(
    store: Store,
    stale: list[tuple[int, Listed]],
    results: list[Refreshed],
    known: dict[object, object],
    progress: Progress | None,
) -> None:
    from afterwit.hosts.parsing import checkpoints
    from afterwit.reflect.gather.digesting import Task, digest_all, digest_session

    folder = store.home / "checkpoints"
    checkpoints.prune(folder)
    tasks = [
        Task(number, each.source, each.place, checkpoints.Checkpoints(str(folder), hosts.VERSION, each.has_grown))
        for number, each in stale
        if each.source
    ]
    live = (
        [digest_session(number, replace(conversations.session(store, each.conversation), id=each.entry.session))]
        for number, each in stale
        if each.conversation
    )
    done = 0
    for outcomes in chain(digest_all(tasks), live):
        rows = [row for outcome in outcomes if (row := _take(results[outcome.number], outcome, known))]
        digests.write(store, rows)  # at once, so that an interrupted run keeps what it has read
        done += len(outcomes)
        if progress:
            progress(done, len(stale))


def _take(result: Refreshed, outcome: "Digested", known: dict[object, object]) -> tuple[Entry, str] | None:
    """Note an outcome, and return the row to store for it."""
    entry, stored = result.candidate.entry, result.candidate.stored
    entry.reading = replace(entry.reading, damaged=outcome.damaged, problem=outcome.problem)
    result.problem = outcome.problem
    if outcome.problem:
        has_digest = stored is not None and not stored.reading.problem  # which outlives an emptied transcript too
        if has_digest or outcome.problem not in _LASTING_PROBLEMS:
            return None
    else:
        result.digest = digest = _compact(_DECODER.decode(outcome.digest), known)
        entry.project, entry.started, entry.ended = digest.project.key, digest.started, digest.ended
        entry.reading = replace(entry.reading, headless=digest.headless)
    result.candidate.stored = entry
    return entry, outcome.digest


def _compact(digest: Digest, known: dict[object, object]) -> Digest:
    """Equal values become one object, kept in `known`. They are nearly half of a history's memory."""
    columns = zip(Attempt._fields, zip(*digest.attempts, strict=True), strict=False)
    shared = [map(known.setdefault, column, column) if name in _REPEATING else column for name, column in columns]
    return replace(digest, attempts=list(map(Attempt._make, zip(*shared, strict=True))))
