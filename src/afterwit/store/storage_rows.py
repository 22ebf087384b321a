"""The rows of storages, and of their snapshots."""

from collections.abc import Collection

from afterwit.store.database import Row, Store, marks


def add(store: Store, **columns: object) -> None:
    store.insert("storages", **columns)


def select(store: Store, *, anywhere: bool = False, **columns: Collection[str]) -> list[Row]:
    """The storages with one of the given values in each column, by name. `anywhere` adds other machines' folders."""
    conditions: dict[str, object] = {f"{column} IN ({marks(some)})": tuple(some) for column, some in columns.items()}
    where, values = store.where(conditions | {"place IN ('', ?)": None if anywhere else store.place})
    return store.all(f"SELECT * FROM storages WHERE {where} ORDER BY name", *values)


def update(store: Store, name: str, **columns: str) -> None:
    store.update("storages", {"name": name}, **columns)


def remove(store: Store, name: str, *, with_index: bool) -> None:
    store.delete("storages", name=name)
    for table in ("skills", "skill_terms") if with_index else ():
        store.delete(table, storage=name)


def claim_curation(store: Store, name: str, now: float, unless_since: float) -> bool:
    """Note that a pass starts now. Of the workers that find it due, one gets True."""
    query = "UPDATE storages SET curated = ? WHERE team = ? AND name = ? AND curated <= ?"
    return bool(store.execute(query, now, store.team, name, unless_since))


def add_snapshot(store: Store, **columns: object) -> None:
    store.insert("snapshots", **columns)


def snapshots(store: Store, storage: str = "") -> list[Row]:
    """The snapshots, newest first, without their records."""
    where, values = store.where({"storage = ?": storage or None})
    return store.all(
        f"SELECT id, storage, reason, time, skills FROM snapshots WHERE {where} ORDER BY seq DESC", *values
    )


def snapshot(store: Store, snapshot_id: str) -> Row | None:
    return store.one("SELECT storage, record FROM snapshots WHERE team = ? AND id = ?", store.team, snapshot_id)


def remove_snapshot(store: Store, snapshot_id: str) -> None:
    store.delete("snapshots", id=snapshot_id)
