"""Who is asking, and what they may see and do."""

from typing import Literal, Self, get_args

from msgspec import Struct

from afterwit.store.database import Store
from afterwit.store.runs import Run

Role = Literal["read", "write", "admin"]  # each includes those before it


class Principal(Struct, frozen=True):
    team: str
    actor: str
    role: Role
    storages: frozenset[str] | None = None  # None: all of them
    projects: frozenset[str] | None = None
    agents: frozenset[str] = frozenset()  # those whose own storage is among `storages`
    operates_machine: bool = False  # this machine's transcripts, files and settings are theirs; no stored token's are

    @classmethod
    def owner(cls, store: Store) -> Self:
        """Whoever started this process."""
        return cls(store.team, store.actor, "admin", operates_machine=True)

    def has(self, role: Role) -> bool:
        return get_args(Role).index(self.role) >= get_args(Role).index(role)

    def sees_storage(self, name: str) -> bool:
        return self.storages is None or name in self.storages

    def sees_project(self, key: str | None) -> bool:
        """What belongs to no one project may speak of any, so it takes the right to all."""
        return self.projects is None or key in self.projects

    def sees_finding(self, projects: list[str]) -> bool:
        """Its quotes come from every one of its projects."""
        return all(map(self.sees_project, projects or [""]))

    def sees(self, storage: str | None, project: str | None) -> bool:
        """Of a change or a proposal: what is in a storage goes with it, and all else with its project."""
        if storage:
            return self.sees_storage(storage) and (not project or self.sees_project(project))
        return self.sees_project(project)

    def sees_agent(self, agent: str | None) -> bool:
        """Its conversations and runs go with its own storage."""
        return not agent or self.storages is None or agent in self.agents

    def sees_run(self, run: Run) -> bool:
        """Its summary and rationale quote the conversation, and tell what it wrote to each storage."""
        touched = filter(None, (action.get("storage") for action in run.observed_actions))
        return self.sees_project(run.project) and self.sees_agent(run.agent) and all(map(self.sees_storage, touched))

    @property
    def sees_all(self) -> bool:
        return self.storages is None and self.projects is None
