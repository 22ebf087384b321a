"""How far a review has come, so that whoever takes it over after a crash goes on from there."""

from afterwit.store.database import Store


def load(store: Store, run_id: str) -> str | None:
    row = store.one("SELECT progress FROM review_progress WHERE team = ? AND run = ?", store.team, run_id)
    return row["progress"] if row else None


def save(store: Store, run_id: str, encoded: str) -> None:
    store.execute(
        "INSERT INTO review_progress (team, run, progress) VALUES (?, ?, ?)"
        " ON CONFLICT (team, run) DO UPDATE SET progress = excluded.progress",
        store.team,
        run_id,
        encoded,
    )


def forget(store: Store, run_id: str) -> None:
    store.execute("DELETE FROM review_progress WHERE team = ? AND run = ?", store.team, run_id)
