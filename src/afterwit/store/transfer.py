"""Whole tables, from a SQLite store to a PostgreSQL database."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from afterwit.store.database import Row, Store, marks

PAGE_ROWS = 500


def tables(source: Store) -> list[str]:
    """The tables to copy. `schedule` is left out, since a worker may have filled it in an empty database."""
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name"
    return [row["name"] for row in source.all(query) if row["name"] not in ("migrations", "schedule")]


def has_rows(store: Store, table: str) -> bool:
    return store.one(f"SELECT 1 AS found FROM {table} LIMIT 1") is not None


def copy_table(source: Store, target: Store, table: str) -> int:
    rows, count = _rows(source, table), 0
    while page := list(islice(rows, PAGE_ROWS)):
        insert = f"INSERT INTO {table} ({', '.join(page[0])}) VALUES ({marks(page[0])})"
        target.execute_many(insert, [list(row.values()) for row in page])
        count += len(page)
        if "seq" in page[0]:
            target.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'seq'), MAX(seq)) FROM {table}")
    return count


def mark_place(target: Store) -> None:
    """Marks the copied rows that are about files with this machine, which a shared database needs to know."""
    for table, condition in (("changes", "1 = 1"), ("proposals", "1 = 1"), ("storages", "kind = 'folder'")):
        target.execute(f"UPDATE {table} SET place = ? WHERE {condition}", target.place)


def own_folders(source: Store) -> list[Row]:
    """The team and name of each storage in a folder of afterwit's own."""
    return source.all("SELECT team, name FROM storages WHERE kind = 'folder' AND folder = ''")


def records(store: Store, table: Literal["changes", "proposals", "snapshots"], storage: str | None = None) -> list[str]:
    where, values = store.where({"storage = ?": storage})
    return [row["record"] for row in store.all(f"SELECT record FROM {table} WHERE {where}", *values)]


def rewrite(store: Store, table: Literal["changes", "proposals"], row_id: str, record: str) -> None:
    store.update(table, {"id": row_id}, record=record)


def _rows(source: Store, table: str) -> Iterator[Row]:
    last, query = 0, f"SELECT rowid AS at, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {PAGE_ROWS}"
    while page := source.all(query, last):
        for row in page:
            last = row.pop("at")
            yield row
