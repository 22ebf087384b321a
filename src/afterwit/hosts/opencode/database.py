"""OpenCode's SQLite store. Logins are kept in the same file, so only the tables named here are ever read."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from afterwit.hosts.opencode.messages import record
from afterwit.hosts.parsing.decoding import MAX_RECORD_BYTES, seconds
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.parsing.sqlite import connected
from afterwit.hosts.source import Source

# By generation, which a source keeps as its `part`: the tables of sessions, messages and parts.
_TABLES = {1: ("session", "message", "part"), 2: ("session_v2", "session_message", "session_part")}
TABLES = tuple(frozenset(tables[:2]) for tables in _TABLES.values())
_SESSION = tuple("id parent_id fork_session_id directory project_id time_created time_updated permission".split())
_NO_QUESTIONS = '"permission":"question","pattern":"*","action":"deny"'  # the rule that `opencode run` starts with
_DATA = f"CASE WHEN length(CAST(data AS BLOB)) <= {2 * MAX_RECORD_BYTES} THEN CAST(data AS BLOB) ELSE x'' END"


def survey(path: Path) -> list[Source]:
    """The sessions of both generations. One that is in both is read from where it was last written to."""
    newest: dict[str, tuple[float, Source]] = {}
    with connected(path) as database:
        worktrees = dict(_select(database, "project", ("id", "worktree")))
        for generation, (sessions, messages, _) in _TABLES.items():
            counts = _counts(database, messages)
            for name, parent, fork, folder, project, created, updated, rules in _select(database, sessions, _SESSION):
                (count, first), root = counts.get(name, (0, 0)), str(worktrees.get(project) or "")
                source = Source(
                    "opencode",
                    str(name),
                    str(path),
                    stamp=f"{generation}:{updated}:{count}:{_last_write(database, generation, name)}",
                    size=count * 10_000,  # a guess, for sharing out the work
                    part=generation,
                    started=seconds(created),
                    cwd=str(folder or root),
                    root="" if root == "/" else root,  # which stands for every folder outside a repository
                    parent=str(parent or ""),
                    forked_from=str(fork or ""),
                    headless=_NO_QUESTIONS in str(rules),
                    opening=str(seconds(first) or ""),
                )
                source.headless |= source.id in newest and newest[source.id][1].headless  # a copy loses the rule
                written = seconds(updated) if count else -1
                if source.id not in newest or written >= newest[source.id][0]:
                    newest[source.id] = written, source
    found = [source for _, source in newest.values()]
    # A fork of the first generation names no original, but its first message is older than itself.
    copied = {source.opening for source in found if source.opening and float(source.opening) < source.started}
    for source in found:
        source.opening = source.opening if source.opening in copied else ""
    return found


def read(source: Source) -> Recorder:
    recorder = Recorder.of(source)
    _, messages, parts = _TABLES[source.part]
    with connected(Path(source.path)) as database:
        columns, part_columns = _columns(database, messages), _columns(database, parts)
        kind = next((name for name in ("type", "role") if name in columns), "''")
        created = "time_created" if "time_created" in columns else "0"
        order = "seq" if "seq" in columns else "time_created, id" if "time_created" in columns else "id"
        query = f"SELECT id, {kind}, {created}, {_DATA} FROM {messages} WHERE session_id = ? ORDER BY {order}"
        for name, row_type, time, data in database.execute(query, (source.id,)):
            if source.forked_from and 0 < seconds(time) < source.started:  # a fork's copies keep their times
                recorder.session.inherited += 1
                continue
            own = _parts(database, parts, part_columns, source.id, name) if part_columns else ()
            record(recorder, data, own, str(row_type or ""), str(name), time)
        if source.size and source.part == 1 and not part_columns and not recorder.session.events:
            title = dict(_select(database, "session", ("id", "title"))).get(source.id)  # its only words
            recorder.say("machine", str(title or "Untitled"), source.started)
    return recorder


def _parts(database: sqlite3.Connection, table: str, columns: set[str], session: str, message: str) -> Iterator[bytes]:
    """Each with the field that is kept in a column."""
    column, order = ("type", "ordinal") if "ordinal" in columns else ("id", "id")
    where, keys = ("session_id = ? AND ", (session, message)) if column == "type" else ("", (message,))
    query = f"SELECT {column}, {_DATA} FROM {table} WHERE {where}message_id = ? ORDER BY {order}"
    for field, data in database.execute(query, keys):
        yield b'{"%s":"%s",%s' % (column.encode(), str(field).encode(), data.lstrip()[1:])


def _counts(database: sqlite3.Connection, messages: str) -> dict[str, tuple[int, object]]:
    """How many messages each session has, and when the first was written."""
    if "session_id" not in (columns := _columns(database, messages)):
        return {}
    first = "min(time_created)" if "time_created" in columns else "0"
    rows = database.execute(f"SELECT session_id, count(*), {first} FROM {messages} GROUP BY session_id")
    return {session: (count, time) for session, count, time in rows}


def _last_write(database: sqlite3.Connection, generation: int, session: str) -> str:
    """A running turn changes its last rows, and not always the session's own time."""
    marks: list[object] = []
    for table in _TABLES[generation][1:]:
        last = f"SELECT max(rowid) FROM {table} WHERE session_id = ?"
        try:
            marks += database.execute(f"SELECT rowid, time_updated FROM {table} WHERE rowid = ({last})", (session,))
        except sqlite3.OperationalError:  # an early build, without that table or column
            continue
    return str(marks)


def _select(database: sqlite3.Connection, table: str, names: tuple[str, ...]) -> list[Any]:
    """The named columns of every row, with NULL for a column that this build does not have."""
    if not (columns := _columns(database, table)):
        return []
    selected = ", ".join(name if name in columns else "NULL" for name in names)
    return database.execute(f"SELECT {selected} FROM {table}").fetchall()


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {row[1] for row in database.execute(f"PRAGMA table_info({table})")}
