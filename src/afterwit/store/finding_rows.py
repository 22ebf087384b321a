"""Findings as they were last reported, the latest report, and what the user dismissed. Records are JSON."""

import time
from collections.abc import Mapping

from afterwit.store.database import Store


def save(store: Store, records: Mapping[str, str]) -> None:
    """Keep each record under its id. A finding is saved under each of its aliases too."""
    store.execute_many(
        "INSERT INTO findings (team, id, record) VALUES (?, ?, ?) ON CONFLICT (team, id) "
        "DO UPDATE SET record = excluded.record WHERE findings.record <> excluded.record",
        [(store.team, finding, record) for finding, record in records.items()],
    )


def record(store: Store, finding: str) -> str | None:
    return store.text("findings", "record", id=finding)


def save_report(store: Store, report: str) -> None:
    store.put("latest_reports", {}, record=report)


def latest_report(store: Store) -> str | None:
    return store.text("latest_reports", "record")


def dismiss(store: Store, finding: str, sessions: int) -> None:
    store.put("dismissals", {"finding": finding}, actor=store.actor, sessions=sessions, time=time.time())


def dismissals(store: Store) -> dict[str, int]:
    """For each dismissed finding, the sessions that showed it then."""
    return {row["finding"]: row["sessions"] for row in store.select("dismissals")}


def dismissed_at(store: Store) -> dict[str, float]:
    return {row["finding"]: row["time"] for row in store.select("dismissals")}


def undismiss(store: Store, finding: str) -> None:
    store.delete("dismissals", finding=finding)
