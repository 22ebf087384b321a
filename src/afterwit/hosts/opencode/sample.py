"""Writes a sample session as OpenCode 2 would have."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from afterwit.hosts.sample import USAGE
from afterwit.session import Call, Message, Session

_SCHEMA = """
CREATE TABLE IF NOT EXISTS project (id TEXT PRIMARY KEY, worktree TEXT, vcs TEXT);
CREATE TABLE IF NOT EXISTS session_v2 (
    id TEXT PRIMARY KEY, project_id TEXT, parent_id TEXT, fork_session_id TEXT, directory TEXT, title TEXT,
    version TEXT, agent TEXT, model TEXT, time_created INTEGER, time_updated INTEGER, time_archived INTEGER);
CREATE TABLE IF NOT EXISTS session_message (
    id TEXT PRIMARY KEY, session_id TEXT, type TEXT, seq INTEGER, time_created INTEGER, time_updated INTEGER,
    data TEXT);
"""


def write(session: Session, home: Path) -> None:
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    key, project = session.id.replace("-", "")[:26], Path(session.cwd).name
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_SCHEMA)
        database.execute("INSERT OR IGNORE INTO project VALUES (?, ?, 'git')", (project, session.cwd))
        database.execute(
            "INSERT INTO session_v2 VALUES (?, ?, NULL, NULL, ?, '', '2.2.5', 'build', NULL, ?, ?, NULL)",
            (f"ses_{key}", project, session.cwd, _millis(session.started), _millis(session.ended)),
        )
        for number, event in enumerate(session.events):
            role = event.role if isinstance(event, Message) else "assistant"
            time = _millis(event.time)
            database.execute(
                "INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)",
                (f"msg_{key}{number:03}", f"ses_{key}", role, number, time, time, json.dumps(_data(event, session))),
            )


def _data(event: Message | Call, session: Session) -> dict[str, object]:
    created = _millis(event.time)
    if isinstance(event, Message) and event.role == "user":
        return {"time": {"created": created}, "text": event.text}
    return {
        "time": {"created": created, "completed": _millis(event.ended) if isinstance(event, Call) else created},
        "agent": "build",
        "model": {"id": session.models[0], "providerID": "anthropic"},
        "content": [
            _tool(event, Path(session.cwd)) if isinstance(event, Call) else {"type": "text", "text": event.text}
        ],
        "finish": "tool-calls" if isinstance(event, Call) else "stop",
        "tokens": {"input": USAGE.input, "output": USAGE.output, "cache": {"read": USAGE.cache_read, "write": 0}},
    }


def _tool(call: Call, folder: Path) -> dict[str, object]:
    state: dict[str, object] = {"status": "completed", "content": [{"type": "text", "text": call.output}]}
    if call.kind == "shell":
        state |= {"input": {"command": call.subject}, "metadata": {"exit": call.exit_code or 0}}
    else:
        state |= {"input": {"path": str(folder / call.subject)}}
        if call.status != "ok":
            state |= {"status": "error", "error": {"type": "unknown", "message": call.output}}
    time = {"created": _millis(call.time), "completed": _millis(call.ended)}
    return {"type": "tool", "id": call.id, "name": call.kind, "state": state, "time": time}


def _millis(seconds: float) -> int:
    return int(seconds * 1000)
