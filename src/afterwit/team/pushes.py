"""The sessions that people push: how they travel, and what the server keeps of them."""

import time
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.mine.digest import VERSION
from afterwit.mine.records import Digest
from afterwit.session import DAY_SECONDS
from afterwit.store import Store, digests
from afterwit.team import outgoing
from afterwit.text import fingerprint

SOURCE = "push:"  # and the name of the token
BATCH_BYTES = 1024 * 1024  # well within what the server, and a proxy before it, take in one request
MAX_SESSIONS = 5000  # the latest, which one reflection mines in seconds
LONGEST_KEY = 500  # bytes of an id or a project, which are indexed
CLOCK_SLACK = DAY_SECONDS


class Push(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    version: int  # of the miner: the claims of two versions cannot be compared
    sessions: list[Digest]
    is_partial: bool = False  # a detector failed, so an earlier copy of a session may hold more


def batches(sessions: Iterable[Digest], is_partial: bool) -> Iterator[Push]:
    batch: list[Digest] = []
    room = BATCH_BYTES
    for session in sessions:
        size = len(msgspec.json.encode(session))
        if batch and size > room:
            yield Push(VERSION, batch, is_partial)
            batch, room = [], BATCH_BYTES
        batch.append(session)
        room -= size
    if batch:
        yield Push(VERSION, batch, is_partial)


def receive(store: Store, push: Push) -> None:
    """Stores a push, whole or not at all. A session that its sender pushes again replaces the earlier copy."""
    if push.version != VERSION:
        behind = "your afterwit" if push.version < VERSION else "the server"
        raise RefusedError(f"The server's miner is version {VERSION}, and yours is {push.version}. Upgrade {behind}.")
    # In a container everyone has the same home folder, so the token is what tells people apart.
    kept = [replace(outgoing.bare(one), person=fingerprint(f"{store.actor} {one.person}")) for one in push.sessions]
    for session in kept:
        _check(session)
    with store.transaction(lock=(source := f"{SOURCE}{store.actor}")):
        earlier = digests.entries(store) if push.is_partial else []
        pushed_before = {(one.host, one.session) for one in earlier if one.source == source}
        for session in kept:
            if (session.host, session.session) not in pushed_before:
                digests.save(store, session, source)


def pushed(store: Store) -> tuple[list[Digest], int]:
    """The latest pushed sessions, each once whoever sent it, and how many there are in all."""
    first: dict[tuple[str, ...], digests.Entry] = {}
    for entry in digests.entries(store):
        if entry.source.startswith(SOURCE):
            first.setdefault((entry.project, *entry.identity), entry)
    latest: Sequence[digests.Entry] = list(first.values())[:MAX_SESSIONS]
    return [digest for _, digest in sorted(digests.fetch(store, Digest, latest))], len(first)


def _check(session: Digest) -> None:
    times = [session.started, session.ended, *(remark.time for remark in session.remarks)]
    if not all(0 <= moment <= time.time() + CLOCK_SLACK for moment in times):
        raise RefusedError(
            f"The session {session.session[:80]} is dated in the future. Leave it out, or check the clock."
        )
    if any(len(key.encode()) > LONGEST_KEY for key in (session.session, session.host, session.project.key)):
        raise RefusedError(f"The session {session.session[:80]} has an id or a project of over {LONGEST_KEY} bytes.")
