"""What this machine's hooks have reported, the projects that they ran in, and what the user has been told."""

import time

from afterwit.session import DAY_SECONDS
from afterwit.store.database import Store

KEPT_SECONDS = 30 * DAY_SECONDS  # events only show that a hook is alive, and keep a retry from counting twice


def record_event(store: Store, event_id: str, host: str, session: str, kind: str, at: float) -> bool:
    """Records a hook's event. Returns False if it was recorded before."""
    event = {"id": event_id, "host": host, "session": session, "kind": kind, "time": at}
    return store.insert("hook_events", "DO NOTHING", machine=store.machine, **event)


def last_event(store: Store, host: str) -> float | None:
    latest: float | None = store.value("hook_events", "MAX(time)", machine=store.machine, host=host)
    return latest


def earlier_turns(store: Store, host: str, session: str, before: float) -> tuple[float, float | None]:
    """When a session's first turn ended, and its last one before this time, if it had one."""
    [row] = store.all(
        "SELECT MIN(time) AS earliest, MAX(time) AS latest FROM hook_events"
        " WHERE team = ? AND machine = ? AND host = ? AND session = ? AND kind = 'turn' AND time < ?",
        *(store.team, store.machine, host, session, before),
    )
    return row["earliest"] or before, row["latest"]


def forget_old_events(store: Store) -> None:
    """Each host's latest stays, which shows that it had the hook."""
    store.execute(
        "DELETE FROM hook_events WHERE team = ? AND machine = ? AND time < ? AND time < (SELECT MAX(own.time)"
        " FROM hook_events own WHERE (own.team, own.machine, own.host) = (hook_events.team, hook_events.machine,"
        " hook_events.host))",
        *(store.team, store.machine, time.time() - KEPT_SECONDS),
    )


def note_project(store: Store, root: str, key: str) -> None:
    store.put("hook_projects", {"machine": store.machine, "root": root}, project=key, seen=time.time())


def projects(store: Store) -> dict[str, str]:
    """The key of each project, by its folder. The latest comes first."""
    return {row["root"]: row["project"] for row in store.select("hook_projects", "seen DESC", machine=store.machine)}


def announced(store: Store) -> set[str]:
    return {row["subject"] for row in store.select("announcements", machine=store.machine)}


def mark_announced(store: Store, subjects: list[str]) -> None:
    store.execute_many(
        "INSERT INTO announcements (team, machine, subject) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        [(store.team, store.machine, subject) for subject in subjects],
    )
