"""Live conversations: their trigger state, their frozen context, and the redacted turns that the library was given."""

import hashlib
import time
from typing import Literal

import msgspec

from afterwit.session import Call, Message, Project, Session
from afterwit.store.database import Store, encoded

LIBRARY = "library:"  # and a conversation's key: the source of its digest

Kind = Literal["chat", "cron"]
Memory = Literal["full", "read_only", "off"]
Events = list[Message | Call]


class Identity(msgspec.Struct, frozen=True):
    """Whose conversation it is. The caller sets this, never a model."""

    agent: str
    id: str
    project: str | None = None
    user: str | None = None
    kind: Kind = "chat"
    memory: Memory = "full"
    confined: bool = False  # reported with a token that is limited to projects

    @property
    def key(self) -> str:
        """A hash of agent, id, project and user, so that nothing passes between two users who chose the same id."""
        return hashlib.sha256(msgspec.json.encode([self.agent, self.id, self.project, self.user])).hexdigest()[:32]


class Stored(msgspec.Struct, frozen=True):
    """A conversation that has turns. It has changed when `turns` or `updated` has."""

    identity: Identity
    turns: int
    updated: float


def state(store: Store, conversation: Identity) -> str:
    """The JSON that `save_state` last kept."""
    return store.text("conversations", "state", key=conversation.key) or "{}"


def save_state(store: Store, conversation: Identity, state: str) -> None:
    store.execute(
        "INSERT INTO conversations (team, actor, machine, key, agent, id, project, person, kind, updated, turns, state)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)"
        " ON CONFLICT (team, key) DO UPDATE SET state = excluded.state, updated = excluded.updated",
        *(store.team, store.actor, store.machine, conversation.key, conversation.agent, conversation.id),
        *(conversation.project, conversation.user, conversation.kind, time.time(), state),
    )


def lock_name(conversation: Identity) -> str:
    """The name of the lock under which the conversation's rows change."""
    return f"conversation/{conversation.key}"


def context(store: Store, conversation: Identity) -> str | None:
    return store.text("conversations", "context", key=_with_context(conversation).key)


def freeze_context(store: Store, conversation: Identity, text: str) -> str:
    """Keep `text` as the conversation's context, unless another process got there first. Returns what was kept."""
    conversation = _with_context(conversation)
    with store.transaction(lock=lock_name(conversation)):
        if (kept := context(store, conversation)) is not None:
            return kept
        save_state(store, conversation, state(store, conversation))
        store.update("conversations", {"key": conversation.key}, context=text)
    return text


def append(store: Store, conversation: Identity, events: Events) -> int:
    """Add a turn's redacted events, under the conversation's lock. Returns the turn's number."""
    key = conversation.key
    counted = "UPDATE conversations SET turns = turns + 1 WHERE team = ? AND key = ? RETURNING turns"
    if not (row := store.one(counted, store.team, key)):
        save_state(store, conversation, "{}")
        return append(store, conversation, events)
    store.insert("turns", conversation=key, number=row["turns"], time=time.time(), events=encoded(events))
    return int(row["turns"])


def session(store: Store, conversation: Identity, last_turn: int = 2**62, after: int = 0) -> Session:
    """The stored turns that follow the turn `after`, up to `last_turn`, in the shape of any other session."""
    rows = store.all(
        "SELECT number, time, events FROM turns WHERE team = ? AND conversation = ? AND number > ? AND number <= ?"
        " ORDER BY number",
        *(store.team, conversation.key, after, last_turn),
    )
    return Session(
        id=conversation.id,
        host="chat",
        project=Project(root=conversation.project or ""),
        started=rows[0]["time"] if rows else 0,
        ended=rows[-1]["time"] if rows else 0,
        events=[event for row in rows for event in msgspec.json.decode(row["events"], type=Events)],
        agent=conversation.agent,
        headless=conversation.kind == "cron",
    )


def stored(store: Store) -> list[Stored]:
    """Every conversation that has turns, newest first."""
    rows = store.all(
        "SELECT agent, id, project, person, kind, turns, updated FROM conversations"
        " WHERE team = ? AND turns > 0 ORDER BY updated DESC",
        store.team,
    )
    return [
        Stored(
            Identity(row["agent"], row["id"], row["project"], row["person"], row["kind"]), row["turns"], row["updated"]
        )
        for row in rows
    ]


def agents(store: Store) -> list[str]:
    return [row["agent"] for row in store.all("SELECT DISTINCT agent FROM conversations WHERE team = ?", store.team)]


def _with_context(conversation: Identity) -> Identity:
    """The identity that keeps the context. A confined conversation has its own, as a wider token's holds more."""
    if not conversation.confined:
        return conversation
    return msgspec.structs.replace(conversation, id=f"{conversation.id}\nconfined", confined=False)
