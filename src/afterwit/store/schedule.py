"""Recurring work that many processes may ask for and only one should start."""

import time

from afterwit.store.database import Store


def claim(store: Store, name: str, every: float) -> bool:
    """Whether the caller should start the work: True for the first to ask in `every` seconds."""
    now = time.time()
    query = (
        "INSERT INTO schedule (team, name, claimed) VALUES (?, ?, ?)"
        " ON CONFLICT (team, name) DO UPDATE SET claimed = excluded.claimed WHERE schedule.claimed <= ?"
    )
    return bool(store.execute(query, store.team, name, now, now - every))


def teams(store: Store) -> list[str]:
    """Every team that may have recurring work."""
    query = "SELECT team FROM storages UNION SELECT team FROM tokens UNION SELECT team FROM schedule UNION SELECT ?"
    return [row["team"] for row in store.all(query, store.team) if row["team"]]
