"""Who is asking, and what they may see and do."""

from typing import Literal, Self, get_args

from msgspec import Struct

from afterwit.store.database import Store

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
        """A record with no project may be about any, so only a principal with all projects sees it."""
        return self.projects is None or key in self.projects

    def sees_finding(self, projects: list[str]) -> bool:
        """Whether they see all of a finding's projects, since its quotes come from each."""
        return all(map(self.sees_project, projects or [""]))

    def sees_agent(self, agent: str | None) -> bool:
        """Whoever sees an agent's own storage sees its conversations and runs."""
        return not agent or self.storages is None or agent in self.agents

    @property
    def sees_all(self) -> bool:
        return self.storages is None and self.projects is None
