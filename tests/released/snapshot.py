"""A home folder as one JSON file, so that it can be kept in git and unpacked anywhere."""

import sqlite3
from contextlib import closing

HOME = "{HOME}"
# What a user can ask of a store without changing it.
QUESTIONS = [
    "log --last all",
    "sessions --last all",
    "impact",
    "apply --dry-run",
    "skills list --state all",
    "skills show release-notes --storage shared",
    "skills snapshots --storage shared",
    "storage list",
    "memory list --agent support --user u-9",
    "tokens list",
]


def packed(home):
    files, databases = {}, {}
    for path in sorted(filter(lambda path: path.is_file(), home.rglob("*"))):
        name = path.relative_to(home).as_posix()
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                databases[name] = list(database.iterdump())
        elif not name.endswith(("-wal", "-shm", ".lock")):
            files[name] = path.read_bytes().decode()
    return {"files": files, "databases": databases}


def unpack(snapshot, home):
    for name, text in snapshot["files"].items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())
    for name, statements in snapshot["databases"].items():
        with closing(sqlite3.connect(home / name)) as database:
            database.executescript("\n".join(statements))
