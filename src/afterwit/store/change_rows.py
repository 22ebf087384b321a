"""The rows of the journal. The gate defines their records."""

from collections.abc import Iterable

from afterwit.store.database import Row, Store

_STANDING = "undone_by = '' AND undoes = ''"
# By `seq`, which the rows are ordered by: by `id`, SQLite reads the whole journal.
_ABOUT = "seq IN (SELECT seq FROM change_subjects AS s JOIN changes ON id = change_id WHERE s.team = ? AND subject = ?)"


def select(
    store: Store,
    limit: int,
    *,
    subject: str | None = None,
    standing: bool = False,
    here: bool = False,
    before: str | None = None,
    **columns: str | None,
) -> list[Row]:
    """The finished changes, newest first. A filter that is None does not apply."""
    conditions: dict[str, object] = {
        **{f"{column} = ?": value for column, value in columns.items()},
        _ABOUT: (store.team, subject) if subject else None,
        _STANDING: () if standing else None,
        "place IN ('', ?)": store.place if here else None,
        "seq < (SELECT seq FROM changes WHERE id = ?)": before,
    }
    where, values = store.where(conditions)
    query = f"SELECT * FROM changes WHERE {where} AND state <> 'open' ORDER BY seq DESC LIMIT ?"
    return store.all(query, *values, limit)


def lessons(store: Store) -> list[Row]:
    """The changes that hold a lesson in force, oldest first."""
    rows = store.all(
        f"SELECT * FROM changes WHERE team = ? AND finding > '' AND state = 'done' AND {_STANDING} AND id NOT IN "
        f"(SELECT replaces FROM changes WHERE team = ? AND replaces > '' AND state = 'done' AND {_STANDING})",
        *(store.team, store.team),
    )
    return sorted(rows, key=lambda row: row["seq"])


def life_of_lessons(store: Store) -> list[Row]:
    """Every lesson that there has been, and every change that undid or replaced another. Oldest first."""
    about = "finding > '' OR replaces > '' OR undoes > ''"
    return store.all(f"SELECT * FROM changes WHERE team = ? AND state = 'done' AND ({about}) ORDER BY seq", store.team)


def has_subject(store: Store, subject: str) -> bool:
    return bool(store.value("change_subjects", "1", subject=subject))


def begin(store: Store, **columns: object) -> None:
    store.insert("changes", **columns, place=store.place, state="open", undone_by="")


def unfinished(store: Store) -> list[Row]:
    """The changes that this machine began and did not finish, in every team."""
    return store.all("SELECT * FROM changes WHERE state = 'open' AND place = ? ORDER BY seq", store.place)


def finish(store: Store, change: str, subjects: Iterable[str]) -> None:
    store.update("changes", {"id": change}, state="done")
    rows = [(store.team, subject, change) for subject in subjects]
    store.execute_many("INSERT INTO change_subjects (team, subject, change_id) VALUES (?, ?, ?)", rows)


def mark_undone(store: Store, change: str, undone_by: str) -> None:
    store.update("changes", {"id": change}, undone_by=undone_by)


def abandon(store: Store, change: str) -> None:
    store.delete("changes", id=change, state="open")


def rewrite(store: Store, change: str, record: str) -> None:
    store.update("changes", {"id": change}, record=record)


def rename_subject(store: Store, change: str, old: str, new: str) -> None:
    store.update("change_subjects", {"subject": old, "change_id": change}, subject=new)
