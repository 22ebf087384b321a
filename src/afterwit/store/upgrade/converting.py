"""Rewrites the rows: signals become attempts and remarks, and matchers become triggers.

A trigger may not be derivable, and a session's attempts are known only in part. So what each matcher counted in each
session is kept too, as its lesson's tally.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from afterwit.store.database import Row, Store, encoded
from afterwit.store.digests import PAGE_ROWS, TALLY
from afterwit.store.memos import save_memo
from afterwit.store.upgrade import abridging
from afterwit.store.upgrade.deriving import derived
from afterwit.store.upgrade.shapes import Matcher, Observed, OldSignal

MOST_HITS = 200  # of one lesson, the latest, from which its trigger is derived
# Where lessons are, with each table's column. Of several for one finding, the last gives the tally.
_HOLDERS = (("proposals", "record", "created"), ("trials", "proposal", "started"), ("changes", "record", "seq"))


class _Holder(NamedTuple):
    table: str
    column: str
    id: str
    record: dict[str, Any]
    matcher: Matcher


def convert(store: Store) -> None:
    teams = "SELECT team FROM digests UNION SELECT team FROM proposals UNION SELECT team FROM changes"
    for row in store.all(f"{teams} UNION SELECT team FROM trials"):
        _convert_team(store.acting_as(row["team"], store.actor))


def _convert_team(store: Store) -> None:
    holders = list(_holders(store))
    tallies: dict[Matcher, dict[str, dict[str, Any]]] = {
        holder.matcher: {} for holder in holders if holder.matcher.keys or holder.matcher.terms
    }
    seen: dict[Matcher, deque[OldSignal]] = defaultdict(lambda: deque(maxlen=MOST_HITS))
    for observed in _abridged(store):
        for matcher, tally in tallies.items():
            if (hits := matcher.hits(observed)) or matcher.had_chance(observed):
                tally.setdefault(observed.session, {}).update({hit.event: hit.cost for hit in hits})
                seen[matcher] += hits
    triggers = {matcher: derived(matcher, seen[matcher]) for matcher in tallies}
    for table, column, row_id, record, matcher in holders:
        lesson = record["lesson"]
        trigger, form = triggers.get(matcher, (None, None))
        lesson |= {"trigger": trigger, "fix": {"advice": lesson["wording"], "form": form} if trigger else None}
        store.update(table, {"id": row_id}, **{column: encoded(record)})
    for finding, matcher in {holder.record["lesson"]["finding"]: holder.matcher for holder in holders}.items():
        if matcher in tallies:
            save_memo(store, f"{TALLY}{finding}", "", encoded(tallies[matcher]))


def _holders(store: Store) -> Iterator[_Holder]:
    for table, column, order in _HOLDERS:
        query = f"SELECT id, {column} AS record FROM {table} WHERE team = ? AND {column} LIKE ? ORDER BY {order}"
        for row in store.all(query, store.team, '%"matcher":%'):
            with suppress(msgspec.DecodeError, KeyError, AttributeError):  # a damaged row stays as it is
                record = msgspec.json.decode(row["record"])
                matcher = msgspec.convert(record["lesson"].pop("matcher"), Matcher)
                yield _Holder(table, column, row["id"], record, matcher)


def _abridged(store: Store) -> Iterator[Observed]:
    """Rewrites each digest, and yields its old form. A transcript that still exists is read again later."""
    for row in _digests(store):
        with suppress(msgspec.DecodeError):  # that of a session with nothing to mine is empty
            digest = msgspec.json.decode(row["digest"])
            observed = msgspec.convert(digest, Observed)
            del digest["signals"]
            digest |= {"attempts": abridging.attempts(observed), "remarks": abridging.remarks(observed)}
            store.update("digests", {"seq": row["seq"]}, digest=encoded({**digest, "abridged": True}))
            yield observed


def _digests(store: Store) -> Iterator[Row]:
    last, query = 0, f"SELECT seq, digest FROM digests WHERE team = ? AND seq > ? ORDER BY seq LIMIT {PAGE_ROWS}"
    while page := store.all(query, store.team, last):
        yield from page
        last = page[-1]["seq"]
