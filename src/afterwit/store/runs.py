"""The record of each pass: written when it starts, completed once."""

import time
from collections.abc import Collection, Iterator
from typing import Any, Literal

import msgspec

from afterwit.errors import NotFoundError
from afterwit.session import DAY_SECONDS, Tokens, timestamp
from afterwit.store import events
from afterwit.store.database import Row, Store, encoded, marks, new_id
from afterwit.store.presence import Presence

Kind = Literal["reflect", "review", "refine", "curate"]
Status = Literal["running", "success", "no_op", "error", "cancelled"]
Trigger = Literal["turn_work", "worker_success", "turn_count", "conversation_end", "reflection", "schedule"]

_attending: dict[str, Presence] = {}  # by the id of each run that this process has started and not completed


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """The record of one pass. Its text is already redacted."""

    id: str
    kind: Kind
    agent: str | None = None
    project: str | None = None
    conversation: str | None = None
    trigger: Trigger = "reflection"
    worker_ids: list[str] = []
    started_at: str
    ended_at: str | None = None
    status: Status = "running"
    declared_rationale: str | None = None  # what the model said; everything else is observed
    observed_actions: list[dict[str, Any]] = []
    summary: str = ""
    affected_skills: list[str] = []
    tokens: Tokens = Tokens()
    details: dict[str, Any] = {}  # what only this kind of run has, such as a refine run's attempts


def start(store: Store, kind: Kind, *, queued: bool = False, **fields: Any) -> Run:
    """Records a new run. Unless a job resumes it (`queued`), it becomes an orphan if this process dies."""
    now = time.time()
    run = Run(**{"id": new_id("r"), **fields}, kind=kind, started_at=timestamp(now))
    if not queued:
        _attending[run.id] = Presence(store.home, run.id)
        _attending[run.id].claim()
    with store.transaction():
        indexed = {name: getattr(run, name) for name in ("id", "kind", "agent", "project", "conversation", "status")}
        who = {"actor": store.actor, "machine": store.machine}
        store.insert("runs", **indexed, **who, started=now, tokens=0, record=encoded(run))
        events.publish(store, "reflection_run_started", run, run.project)
    return run


def complete(store: Store, run: Run, status: Status, **fields: Any) -> Run | None:
    """The finished run, or None if something else finished it first."""
    run = msgspec.structs.replace(run, status=status, ended_at=timestamp(time.time()), **fields)
    with store.transaction():
        running = {"id": run.id, "status": "running"}
        if is_first := store.update("runs", running, status=status, tokens=run.tokens.total, record=encoded(run)):
            events.publish(store, "reflection_run_completed", run, run.project)
    if presence := _attending.pop(run.id, None):
        presence.leave()
    return run if is_first else None


def orphans(store: Store) -> Iterator[Run]:
    """The running runs whose process is gone. The caller must complete each."""
    long_ago = timestamp(time.time() - DAY_SECONDS)
    for run in recent(store, status="running", limit=1000):
        owner = Presence(store.home, run.id)
        if not owner.path.exists():  # it is queued, or another machine's, of which only its age tells
            if run.started_at < long_ago and (run.kind != "review" or run.trigger == "reflection"):
                yield run
        elif owner.claim():
            yield run
            owner.leave()


def get(store: Store, run_id: str) -> Run:
    if record := store.text("runs", "record", id=run_id):
        return msgspec.json.decode(record, type=Run)
    raise NotFoundError(f"There is no run {run_id}. `afterwit log` lists them.")


def recent(
    store: Store,
    *,
    limit: int = 50,
    before: str | None = None,
    agent: str | None = None,
    project: str | None = None,
    conversation: str | None = None,
    conversation_part: str | None = None,
    kind: str | None = None,
    status: str | None = None,
    may_be: str | None = None,
    projects: Collection[str] | None = None,
) -> list[Run]:
    """Runs, newest first. `before` is the last id of the previous page; `projects` are those that may be seen.

    `may_be` is a status that they have, or that decisions on their proposals and changes can have given them.
    """
    columns = {"agent": agent, "project": project, "conversation": conversation, "kind": kind, "status": status}
    conditions: dict[str, object] = {f"{column} = ?": value for column, value in columns.items()}
    if conversation_part:
        conditions["REPLACE(LOWER(conversation), LOWER(?), '') <> LOWER(conversation)"] = conversation_part
    if may_be == "waiting":
        its_run = "SELECT seq FROM runs WHERE id = proposals.run"  # a match on `id` would read every run
        conditions[f"seq IN (SELECT ({its_run}) FROM proposals WHERE team = ? AND state = 'waiting')"] = store.team
    elif may_be in ("success", "no_op"):
        wrote = "id IN (SELECT run FROM changes WHERE team = ? AND run > '')"
        conditions[f"(status = ? OR kind = 'refine' OR {wrote})"] = (may_be, store.team)
    elif may_be:
        conditions["status = ?"] = may_be
    if before:
        conditions["seq < (SELECT seq FROM runs WHERE team = ? AND id = ?)"] = (store.team, before)
    if projects is not None:
        conditions[f"project IN ({marks(projects)})"] = tuple(projects)
    where, values = store.where(conditions)
    rows = store.all(f"SELECT record FROM runs WHERE {where} ORDER BY seq DESC LIMIT ?", *values, limit)
    return [msgspec.json.decode(row["record"], type=Run) for row in rows]


def tokens_since(store: Store, since: float) -> int:
    query = "SELECT COALESCE(SUM(tokens), 0) AS tokens FROM runs WHERE team = ? AND started >= ?"
    return int(store.all(query, store.team, since)[0]["tokens"])


def totals(store: Store) -> list[Row]:
    """The `runs` and `tokens` of each `kind` and `status`."""
    query = "SELECT kind, status, COUNT(*) AS runs, SUM(tokens) AS tokens FROM runs WHERE team = ? GROUP BY 1, 2"
    return store.all(query, store.team)


def forget(store: Store, before: float) -> int:
    """Delete the finished runs that started before then."""
    return store.execute("DELETE FROM runs WHERE team = ? AND status <> 'running' AND started < ?", store.team, before)
