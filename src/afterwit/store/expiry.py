"""Deletes what was worked out from sessions and conversations that are gone, since it quotes them.

What a person decided stays: the journal, dismissals, and the proposals that were applied or rejected. They keep
what was written, and lose the quote that backed it.
"""

import time

import msgspec
from msgspec.structs import replace

from afterwit.session import DAY_SECONDS
from afterwit.store import digests, runs
from afterwit.store.conversations import LIBRARY, Identity
from afterwit.store.database import Store, encoded

FAILED_JOB_SECONDS = 7 * DAY_SECONDS  # long enough for an operator to see the alert
REVIEW_SECONDS = DAY_SECONDS  # a review has ended this long after its conversation's last turn
EXPIRED = "Its conversation has been deleted."
_UNDECIDED = "state NOT IN ('applied', 'rejected')"
_ORPHANS = (
    "SELECT source FROM digests WHERE team = ? AND source >= ? AND source < ?"  # `;` follows `:`
    " AND NOT EXISTS (SELECT 1 FROM conversations WHERE team = digests.team AND ? || key = source)"
)


class _About(msgspec.Struct):
    agent: str | None = None
    conversation: str | None = None


def forget_idle(store: Store, agent: str, since: float) -> int:
    """Delete the agent's conversations that have been idle since then, and all that came of them. Returns how many."""
    with store.transaction():
        if gone := _delete_idle(store, agent, since):
            _forget_reviews(store, agent, gone, since + REVIEW_SECONDS)
        orphans = store.all(_ORPHANS, store.team, LIBRARY, LIBRARY[:-1] + ";", LIBRARY)
        if sum(digests.remove(store, source=row["source"]) for row in orphans):
            forget_mined(store, host="chat")
    return len(gone)


def forget_mined(store: Store, host: str = "") -> None:
    """Deletes the findings that name this host, or all, with the reports and proposals that hold them."""
    naming = (store.team, f'%"{host}"%' if host else "%")
    with store.transaction(lock="proposals"):
        store.execute(
            f"DELETE FROM proposals WHERE team = ? AND {_UNDECIDED} AND id IN (SELECT proposal FROM proposal_findings"
            " WHERE team = ? AND finding IN (SELECT id FROM findings WHERE team = ? AND record LIKE ?))",
            *(store.team, store.team, *naming),
        )
        for table in ("findings", "latest_reports"):
            store.execute(f"DELETE FROM {table} WHERE team = ? AND record LIKE ?", *naming)
        # A memo with no inputs was observed once, and cannot be again. An answer of yes or no quotes nothing.
        store.execute("DELETE FROM memos WHERE team = ? AND inputs <> ''", store.team)
        store.execute("DELETE FROM answers WHERE team = ? AND answer NOT IN ('true', 'false')", store.team)


def forget_failed_jobs(store: Store) -> None:
    """Deletes old failed jobs, which may hold a transcript. Only PostgreSQL's queue keeps any."""
    if store.engine.dialect == "sqlite":
        return
    store.execute(
        "DELETE FROM procrastinate_jobs WHERE status = 'failed' AND starts_with(lock, ?) AND NOT EXISTS"
        " (SELECT 1 FROM procrastinate_events WHERE job_id = procrastinate_jobs.id AND at > to_timestamp(?))",
        *(f"{store.team}/", time.time() - FAILED_JOB_SECONDS),
    )


def _delete_idle(store: Store, agent: str, since: float) -> list[Identity]:
    idle = "FROM conversations WHERE team = ? AND agent = ? AND updated < ?"
    rows = store.all(f"DELETE {idle} RETURNING key, id, project, person", store.team, agent, since)
    keys = [(store.team, row["key"]) for row in rows]
    store.execute_many("DELETE FROM turns WHERE team = ? AND conversation = ?", keys)
    return [Identity(agent, row["id"], row["project"], row["person"]) for row in rows]


def _forget_reviews(store: Store, agent: str, gone: list[Identity], before: float) -> None:
    """Removes what the model said and quoted in these conversations' reviews. What they wrote stays."""
    for conversation in gone:
        rows = store.all(
            "SELECT record FROM runs WHERE team = ? AND conversation = ? AND agent = ? AND status <> 'running'",
            *(store.team, conversation.id, agent),
        )
        for run in (msgspec.json.decode(row["record"], type=runs.Run) for row in rows):
            if (run.project, run.details.get("user")) == (conversation.project, conversation.user):
                _blank(store, run)
    ids = {conversation.id for conversation in gone}

    def is_theirs(record: str) -> bool:
        about = msgspec.json.decode(record, type=_About)
        return about.agent == agent and about.conversation in ids

    events = store.all(
        "SELECT seq, data FROM events WHERE team = ? AND time < ? AND name <> 'change_applied' AND data LIKE ?",
        *(store.team, before, '%"conversation":"%'),
    )
    store.execute_many("DELETE FROM events WHERE seq = ?", [(row["seq"],) for row in events if is_theirs(row["data"])])
    query = f"SELECT id, record FROM proposals WHERE team = ? AND agent = ? AND created < ? AND {_UNDECIDED}"
    theirs = [
        (store.team, row["id"]) for row in store.all(query, store.team, agent, before) if is_theirs(row["record"])
    ]
    store.execute_many("DELETE FROM proposals WHERE team = ? AND id = ?", theirs)
    for table in ("proposals", "changes"):
        quoting = f"SELECT id, record FROM {table} WHERE team = ? AND agent = ? AND record NOT LIKE ?"
        for row in store.all(quoting, store.team, agent, '%"reason":""%'):
            record = msgspec.json.decode(row["record"])
            if is_theirs(row["record"]) and record.get("time", record.get("created")) < before:
                store.update(table, {"id": row["id"]}, record=encoded(record | {"reason": ""}))


def _blank(store: Store, run: runs.Run) -> None:
    written = [action for action in run.observed_actions if action.get("status") == "applied"]
    summary = run.summary if written else EXPIRED
    kept = {"user": run.details.get("user")}  # who may see it
    blank = replace(run, declared_rationale=None, observed_actions=written, summary=summary, details=kept)
    store.update("runs", {"id": run.id}, record=encoded(blank))
