"""Who is asking, and what they may see and do."""

from typing import Literal, get_args

from msgspec import Struct

from afterwit.store.database import LOCAL_TEAM

Role = Literal["read", "write", "admin"]  # each includes those before it


class Principal(Struct, frozen=True):
    team: str
    actor: str
    role: Role
    storages: frozenset[str] | None = None  # None: all of them
    projects: frozenset[str] | None = None

    def has(self, role: Role) -> bool:
        return get_args(Role).index(self.role) >= get_args(Role).index(role)

    def sees_storage(self, name: str) -> bool:
        return self.storages is None or name in self.storages

    def sees_project(self, key: str | None) -> bool:
        """What belongs to no one project may speak of any, so it takes the right to all."""
        return self.projects is None or key in self.projects

    def sees(self, storage: str | None, project: str | None) -> bool:
        """Of a change, a proposal or an event: what is in a storage goes with it, and all else with its project."""
        if storage:
            return self.sees_storage(storage) and (not project or self.sees_project(project))
        return self.sees_project(project)

    @property
    def sees_all(self) -> bool:
        return self.storages is None and self.projects is None

    @property
    def operates_machine(self) -> bool:
        """Whether this machine's own transcripts, files and settings are theirs."""
        return self.team == LOCAL_TEAM and self.role == "admin" and self.sees_all
