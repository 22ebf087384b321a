"""How far a review has come, so that whoever takes it over after a crash goes on from there."""

from afterwit.store.database import Store


def load(store: Store, run_id: str) -> str | None:
    return store.text("review_progress", "progress", run=run_id)


def save(store: Store, run_id: str, encoded: str) -> None:
    store.put("review_progress", {"run": run_id}, progress=encoded)


def forget(store: Store, run_id: str) -> None:
    store.delete("review_progress", run=run_id)
