"""What is known of each skill outside its file, and the index that finds it."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from afterwit.store.database import Row, Store, marks

State = Literal["active", "stale", "archived", "gone"]
_IN_USE = "state IN ('active', 'stale')"

Name = tuple[str, str]  # a storage, and a skill in it


class Shelves(msgspec.Struct, frozen=True):
    """The storages to look in, and the skills to leave out."""

    storages: Sequence[str]
    hidden: Sequence[str] = ()  # the ids of skills to leave out


class Skill(msgspec.Struct, frozen=True):
    storage: str
    name: str
    description: str = ""
    creator: Literal["user", "agent", "unknown"] = "unknown"
    agent: str = ""
    conversation: str = ""  # in which it was made
    adopted: bool = False
    state: State = "active"
    pinned: bool = False
    reads: int = 0
    patches: int = 0
    first_seen: float = 0
    last_read: float = 0
    touched: float = 0  # when it was last read, written, adopted or restored: curation's clock

    @property
    def id(self) -> str:
        return f"{self.storage}/{self.name}"

    @property
    def is_agents(self) -> bool:
        return self.creator == "agent" or self.adopted


def get(store: Store, storage: str, name: str) -> Skill | None:
    return next(map(_skill, store.select("skills", storage=storage, name=name)), None)


def put(store: Store, skill: Skill, stamp: str, weights: Mapping[str, float]) -> None:
    """Saves and indexes a skill. `stamp` tells later whether its file has changed since."""
    fields = msgspec.structs.asdict(skill)
    store.put("skills", {name: fields.pop(name) for name in ("storage", "name")}, **fields, stamp=stamp)
    put_terms(store, skill, weights)


def put_terms(store: Store, skill: Skill, weights: Mapping[str, float]) -> None:
    store.delete("skill_terms", storage=skill.storage, name=skill.name)
    rows = [(store.team, skill.storage, skill.name, term, weight) for term, weight in weights.items()]
    store.execute_many("INSERT INTO skill_terms (team, storage, name, term, weight) VALUES (?, ?, ?, ?, ?)", rows)


def without_terms(store: Store, shelves: Shelves) -> list[Skill]:
    """The skills in use that a migration has taken out of the index."""
    where, values = _within(store, shelves, "")
    indexed = "SELECT 1 FROM skill_terms AS t WHERE (t.team, t.storage, t.name) = (s.team, s.storage, s.name)"
    rows = store.all(f"SELECT * FROM skills AS s WHERE {where} AND NOT EXISTS ({indexed})", *values)
    return [_skill(row) for row in rows]


def update(store: Store, skill: Skill, **fields: object) -> Skill:
    with store.transaction(lock=f"skills/{skill.storage}"):
        store.update("skills", {"storage": skill.storage, "name": skill.name}, **fields)
    return msgspec.structs.replace(skill, **fields)


def count_read(store: Store, skill: Skill, when: float) -> None:
    with store.transaction(lock=f"skills/{skill.storage}"):
        now = get(store, skill.storage, skill.name) or skill
        state = "active" if now.state == "stale" and when > now.touched else now.state
        latest = {"last_read": max(when, now.last_read), "touched": max(when, now.touched)}
        update(store, now, reads=now.reads + 1, state=state, **latest)


def note_use(store: Store, name: str, session: str) -> bool:
    """Records that a session used a skill. Returns False if that was recorded before."""
    return store.insert("skill_uses", "DO NOTHING", name=name, session=session)


def stamps(store: Store, storage: str, name: str = "") -> dict[str, str]:
    where, values = store.where({"storage = ?": storage, "name = ?": name or None})
    return {row["name"]: row["stamp"] for row in store.all(f"SELECT name, stamp FROM skills WHERE {where}", *values)}


def page(store: Store, shelves: Shelves, state: str, after: str, limit: int, offset: int = 0) -> list[Skill]:
    where, values = _within(store, shelves, state)
    storage, _, name = after.partition("/")
    query = f"SELECT * FROM skills WHERE {where} AND (name, storage) > (?, ?) ORDER BY name, storage LIMIT ? OFFSET ?"
    return [_skill(row) for row in store.all(query, *values, name, storage, limit, offset)]


def named_with(store: Store, shelves: Shelves, state: str, part: str) -> list[Name]:
    """The skills with `part` in their name, shortest name first."""
    where, values = _within(store, shelves, state)
    held = "LENGTH(REPLACE(name, ?, '')) + ? <= LENGTH(name)"
    query = f"SELECT storage, name FROM skills WHERE {where} AND {held} ORDER BY LENGTH(name), name, storage"
    return [(row["storage"], row["name"]) for row in store.all(query, *values, part, len(part))]


def count(store: Store, shelves: Shelves, state: str = "") -> int:
    where, values = _within(store, shelves, state)
    return int(store.all(f"SELECT COUNT(*) AS found FROM skills WHERE {where}", *values)[0]["found"])


def latest_used(store: Store, shelves: Shelves, limit: int) -> list[Skill]:
    """The pinned skills, and then those used most recently."""
    where, values = _within(store, shelves, "")
    query = f"SELECT * FROM skills WHERE {where} ORDER BY pinned DESC, touched DESC, name LIMIT ?"
    return [_skill(row) for row in store.all(query, *values, limit)]


def ranking(store: Store, shelves: Shelves, terms: Sequence[str], limit: int) -> list[Name]:
    """The skills that match best, by each term's weight times its rarity. Archived skills have no terms."""
    shown, hidden = _shown(shelves)
    # `|| ''` makes SQLite go by the term's index.
    where = f"team = ? AND term IN ({marks(terms)}) AND storage || '' IN ({marks(shelves.storages)}){shown}"
    values = (store.team, *terms, *shelves.storages, *hidden)
    spread = store.all(f"SELECT term, COUNT(*) AS skills FROM skill_terms WHERE {where} GROUP BY term", *values)
    if not spread:
        return []
    total = count(store, shelves)
    rarity = [value for row in spread for value in (row["term"], math.log(1 + total / row["skills"]))]
    cases = " ".join(["WHEN ? THEN CAST(? AS DOUBLE PRECISION)"] * len(spread))
    rows = store.all(
        # Grouped by an expression, or SQLite reads every term in the primary key's order.
        f"SELECT MIN(storage) AS storage, MIN(name) AS name, SUM(weight * CASE term {cases} END) AS score "
        f"FROM skill_terms WHERE {where} GROUP BY storage || '/' || name ORDER BY score DESC, 2, 1 LIMIT ?",
        *(*rarity, *values, limit),
    )
    return [(row["storage"], row["name"]) for row in rows]


def note_view(store: Store, reader: str, target: str, content_hash: str, now: float) -> None:
    store.put("skill_views", {"reader": reader, "target": target}, hash=content_hash, time=now)


def viewed(store: Store, reader: str, target: str) -> str | None:
    """The hash of the file as this reader last saw it."""
    return store.text("skill_views", "hash", reader=reader, target=target)


def forget_views(store: Store, before: float) -> None:
    store.execute("DELETE FROM skill_views WHERE team = ? AND time < ?", store.team, before)


def _within(store: Store, shelves: Shelves, state: str) -> tuple[str, list[str]]:
    """A WHERE clause and its values. An empty `state` means the skills in use, and `all` adds the archived."""
    condition = {"": _IN_USE, "all": "state <> 'gone'"}.get(state)
    shown, hidden = _shown(shelves)
    values = [store.team, *shelves.storages, *hidden] + ([] if condition else [state])
    return f"team = ? AND storage IN ({marks(shelves.storages)}){shown} AND {condition or 'state = ?'}", values


def _shown(shelves: Shelves) -> tuple[str, Sequence[str]]:
    return f" AND storage || '/' || name NOT IN ({marks(shelves.hidden)})" if shelves.hidden else "", shelves.hidden


def _skill(row: Row) -> Skill:
    return msgspec.convert(row, Skill, strict=False)
