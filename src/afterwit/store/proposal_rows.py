"""The rows of proposals. The gate defines their records."""

from collections.abc import Iterable
from typing import Any

from afterwit.store.database import Row, Store


def put(store: Store, findings: Iterable[str], **columns: Any) -> None:
    """Add a proposal, in place of any with its id. Those that wait on its topic are replaced."""
    team, proposal = store.team, columns["id"]
    store.delete("proposals", id=proposal)
    store.execute(
        "UPDATE proposals SET state = 'replaced' WHERE team = ? AND topic = ? AND state IN ('waiting', 'withdrawn') "
        "AND origin = ? AND root = ? AND (root = '' OR place = ?)",
        *(team, columns["topic"], columns["origin"], columns["root"], store.place),
    )
    store.insert("proposals", **columns, place=store.place)
    store.execute_many(
        "INSERT INTO proposal_findings (team, finding, proposal) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [(team, finding, proposal) for finding in findings],
    )


def select(store: Store, **columns: str) -> list[Row]:
    """The proposals with these values, oldest first."""
    return store.select("proposals", "created, position", **columns)


def newest_for(store: Store, wanted: str) -> Row | None:
    """The newest proposal with this id, or for the finding with this id."""
    return store.one(
        "SELECT * FROM proposals WHERE team = ? AND id IN "
        "(SELECT ? UNION SELECT proposal FROM proposal_findings WHERE team = ? AND finding = ?) "
        "ORDER BY created DESC LIMIT 1",
        *(store.team, wanted, store.team, wanted),
    )


def waiting(store: Store, since: float, agent: str | None, origin: str | None, limit: int, offset: int) -> list[Row]:
    """The waiting proposals, newest first, and best first within one reflection."""
    where, values = _waiting(store, since, agent, origin)
    query = f"SELECT * FROM proposals WHERE {where} ORDER BY created DESC, position LIMIT ? OFFSET ?"
    return store.all(query, *values, limit, offset)


def count_waiting(store: Store, since: float, agent: str | None, origin: str | None) -> int:
    where, values = _waiting(store, since, agent, origin)
    return int(store.all(f"SELECT COUNT(*) AS found FROM proposals WHERE {where}", *values)[0]["found"])


def mark(store: Store, proposal: str, state: str) -> None:
    store.update("proposals", {"id": proposal}, state=state)


def reopen(store: Store, proposal: str, created: float, record: str) -> None:
    store.update("proposals", {"id": proposal}, state="waiting", created=created, record=record)


def withdraw(store: Store, root: str) -> None:
    """Withdraws every proposal that waits for this checkout."""
    store.update("proposals", {"state": "waiting", "place": store.place, "root": root}, state="withdrawn")


def forget_superseded(store: Store) -> None:
    store.execute("DELETE FROM proposals WHERE team = ? AND state IN ('withdrawn', 'replaced')", store.team)


def _waiting(store: Store, since: float, agent: str | None, origin: str | None) -> tuple[str, list[object]]:
    return store.where({"state = 'waiting' AND created > ?": since, "agent = ?": agent, "origin = ?": origin})
