"""Brings a database's schema up to date.

A migration is a file `migrations/NNN_name.sql`, or a pair `NNN_name.sqlite.sql` and `NNN_name.postgres.sql`.
A released one is never edited. Statements end with `;` at the end of a line.
"""

from pathlib import Path

from afterwit.errors import AfterwitError
from afterwit.store.database import Store

FOLDER = Path(__file__).with_name("migrations")
_TYPES = {
    "sqlite": {"{serial}": "INTEGER PRIMARY KEY AUTOINCREMENT", "{blob}": "BLOB"},
    "postgres": {"{serial}": "BIGSERIAL PRIMARY KEY", "{blob}": "BYTEA"},
}
_HAS_LEDGER = {
    "sqlite": "SELECT 1 FROM sqlite_master WHERE name = 'migrations'",
    "postgres": "SELECT 1 FROM pg_tables WHERE tablename = 'migrations' AND schemaname = current_schema()",
}


def migrate(store: Store) -> None:
    if not _pending(store):
        return
    with store.transaction():
        store.engine.lock("migrations")
        store.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
        for name, path in _pending(store).items():
            script = path.read_text(encoding="utf-8")
            for mark, spelling in _TYPES[store.engine.dialect].items():
                script = script.replace(mark, spelling)
            for statement in filter(str.strip, script.split(";\n")):
                store.execute(statement)
            store.execute("INSERT INTO migrations (name) VALUES (?)", name)


def _pending(store: Store) -> dict[str, Path]:
    dialect = store.engine.dialect
    paths = (path for path in sorted(FOLDER.glob("*.sql")) if path.suffixes[:-1] in ([], [f".{dialect}"]))
    known = {path.name.partition(".")[0]: path for path in paths}
    rows = store.all("SELECT name FROM migrations") if store.one(_HAS_LEDGER[dialect]) else []
    applied = {row["name"] for row in rows}
    if unknown := sorted(applied - known.keys()):
        raise AfterwitError(
            f"The database was written by a newer afterwit (migration {unknown[-1]}). Upgrade afterwit."
        )
    return {name: path for name, path in known.items() if name not in applied}
