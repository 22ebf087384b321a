"""Puts away the agent's skills that nobody reads. It never deletes one, and never touches a person's."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import msgspec
from msgspec.structs import replace

from afterwit.config import AgentSettings, Settings
from afterwit.errors import AfterwitError
from afterwit.gate import journal
from afterwit.gate.changes import USER, Caller
from afterwit.redact import redact
from afterwit.session import DAY_SECONDS, Tokens
from afterwit.skills import catalog, skills, snapshots, storages
from afterwit.skills.storages import Storage
from afterwit.store import Store, runs, skill_rows
from afterwit.store.skill_rows import Skill
from afterwit.store.storage_rows import claim_curation

VIEW_DAYS = 7  # no run lasts this long, so what it had read can be forgotten


class Means(msgspec.Struct, frozen=True):
    """What curation needs from the layers above it. `library.upkeep` provides these functions."""

    count_uses: Callable[[Store], None]
    working: Callable[[Store], set[str]]  # the changes whose lessons are measured to work
    consolidate: Callable[[Store, Caller, list[Skill]], Tokens | None]


class Move(msgspec.Struct, frozen=True):
    storage: str
    skill: str
    to: Literal["active", "stale", "archived"]
    reason: str
    status: Literal["planned", "applied", "waiting", "unchanged", "refused"] = "planned"


class Pass(msgspec.Struct, frozen=True):
    run: runs.Run | None  # a dry run has none
    moves: list[Move]


def curate(store: Store, settings: Settings, means: Means, agent: str = "", *, dry_run: bool = False) -> Pass:
    """One pass over the agent's storages, or with no agent, over all."""
    curator = _Curator(store, settings, means, agent, time.time())
    within = curator.storages()
    if dry_run:
        return Pass(None, list(curator.moves(within)))
    for storage in within:
        claim_curation(store, storage.name, curator.now, curator.now)
    return curator.run(within, "reflection")


def curate_if_due(store: Store, settings: Settings, means: Means, agent: str = "") -> Pass | None:
    curator, due = _Curator(store, settings, means, agent, time.time()), []
    for storage in curator.storages():
        rules, now = curator.settings_of(storage).curation, curator.now
        if rules.enabled and claim_curation(store, storage.name, now, now - rules.interval_days * DAY_SECONDS):
            due.append(storage)
    return curator.run(due, "schedule") if due else None


def summary(moves: Sequence[Move]) -> str:
    counts = Counter(move.to if move.status in ("planned", "applied") else move.status for move in moves)
    words = {"active": "active again", "waiting": "waiting for approval"}
    return ", ".join(f"{count} {words.get(what, what)}" for what, count in counts.items()) or "no skill is out of use"


@dataclass
class _Curator:
    store: Store
    settings: Settings
    means: Means
    agent: str  # empty for all agents
    now: float

    def storages(self) -> list[Storage]:
        named = self.settings.for_agent(self.agent).storages
        return storages.of_agent(self.store, self.agent, named) if self.agent else storages.every(self.store)

    def settings_of(self, storage: Storage) -> AgentSettings:
        return self.settings.for_agent(storage.agent or self.agent)

    def run(self, within: list[Storage], trigger: runs.Trigger) -> Pass:
        store, run = self.store, runs.start(self.store, "curate", agent=self.agent or None, trigger=trigger)
        done: list[Move] = []
        spent: list[Tokens] = []
        status: runs.Status = "cancelled"
        failure = ""
        try:
            planned = list(self.moves(within))
            for storage in within:
                caller = self._caller(storage, run.id)
                moves = [move for move in planned if move.storage == storage.name]
                merges = caller.settings.curation.consolidate and len(self._mergeable(storage)) > 1
                if moves or merges:
                    snapshots.take(store, self.settings, storage, f"before curation {run.id}", whole=False)
                done += [_make(store, caller, move) for move in moves]
                if merges:
                    spent.append(self.means.consolidate(store, caller, self._mergeable(storage)) or Tokens())
            skill_rows.forget_views(store, self.now - DAY_SECONDS * VIEW_DAYS)
            status = "no_op"
        except Exception as error:
            status, failure = "error", redact(str(error))
        finally:
            actions, affected = journal.observed(store, run.id)
            affected = sorted({*affected, *(move.skill for move in done if move.status == "applied")})
            finished = runs.complete(
                store,
                run,
                "success" if affected and status == "no_op" else status,
                summary=failure or (summary(done) if done or not actions else f"consolidated {', '.join(affected)}"),
                observed_actions=actions,
                affected_skills=affected,
                tokens=sum(spent, Tokens()),
                details={"moves": msgspec.to_builtins(done)},
            )
        return Pass(finished or run, done)

    def moves(self, within: list[Storage]) -> Iterator[Move]:
        self.means.count_uses(self.store)
        for storage in within:
            rules = self.settings_of(storage).curation
            for skill in snapshots.agents_skills(self.store, storage):
                days = int((self.now - skill.touched) // DAY_SECONDS)
                if skill.state == "archived":
                    if (archived := skills.curated_away(self.store, skill)) and skill.last_read > archived.time:
                        yield Move(storage.name, skill.name, "active", "used since it was archived")
                elif self._is_spared(skill):
                    if skill.state == "stale":
                        yield Move(storage.name, skill.name, "active", "its lesson is working")
                elif days >= rules.archive_days:
                    yield Move(storage.name, skill.name, "archived", f"unread for {days} days")
                elif days >= rules.stale_days and skill.state == "active":
                    yield Move(storage.name, skill.name, "stale", f"unread for {days} days")

    def _is_spared(self, skill: Skill) -> bool:
        """A skill whose lesson is measured to work stays, however seldom it is read."""
        return bool(skill.pinned) or skill.id in self._working

    @cached_property
    def _working(self) -> set[str]:
        lessons = [change for change in journal.lessons(self.store) if change.skills]
        working = self.means.working(self.store) if lessons else set()
        return {f"{change.storage}/{name}" for change in lessons if change.id in working for name in change.skills}

    def _mergeable(self, storage: Storage) -> list[Skill]:
        found = snapshots.agents_skills(self.store, storage)
        return [skill for skill in found if skill.state != "archived" and not self._is_spared(skill)]

    def _caller(self, storage: Storage, run: str) -> Caller:
        only = (storage.name,)
        own = replace(self.settings_of(storage), storages=only)
        return Caller("agent", own, storage.agent or self.agent, storage.project, run=run, storages=only)


def _make(store: Store, caller: Caller, move: Move) -> Move:
    try:
        skill = catalog.find(store, USER, move.skill, move.storage)
        if move.to == "archived":
            return replace(move, status=skills.archive(store, caller, skill, move.reason).status)
        if skill.state == "archived":  # curation takes back its own act, which needs nobody's approval
            return replace(move, status=skills.restore(store, replace(caller, origin="user"), skill.id).status)
        skill_rows.update(store, skill, state=move.to)
        return replace(move, status="applied")
    except AfterwitError as error:  # one skill that cannot be moved stops no other
        return replace(move, status="refused", reason=str(error))
