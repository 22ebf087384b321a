"""What happened, in order, for subscribers in any process."""

import time
from typing import Any

import msgspec

from afterwit.store.database import Store, encoded


class Event(msgspec.Struct, frozen=True):
    id: int
    name: str
    project: str | None
    data: dict[str, Any]


def publish(store: Store, name: str, data: object, project: str | None = None) -> None:
    # Under one lock, ids are committed in order, so a reader that resumes from an id misses nothing.
    with store.transaction(lock="events"):
        store.insert("events", project=project, name=name, time=time.time(), data=encoded(data))


def after(store: Store, last_id: int, limit: int = 500) -> list[Event]:
    rows = store.all("SELECT * FROM events WHERE team = ? AND seq > ? ORDER BY seq LIMIT ?", store.team, last_id, limit)
    return [Event(row["seq"], row["name"], row["project"], msgspec.json.decode(row["data"])) for row in rows]


def last_id(store: Store) -> int:
    return int(store.value("events", "MAX(seq)") or 0)


def forget(store: Store, before: float) -> int:
    return store.execute("DELETE FROM events WHERE team = ? AND time < ?", store.team, before)
