"""What a principal reaches in the store. The API, the pages, the events and the MCP tools all ask here."""

from functools import cached_property

from msgspec import convert
from msgspec.structs import replace

from afterwit.errors import NotFoundError
from afterwit.gate import journal, proposals
from afterwit.gate.changes import Caller, Change, Proposal
from afterwit.skills import belonging, memory, storages
from afterwit.store import Store
from afterwit.store.events import Event
from afterwit.store.principal import Principal
from afterwit.store.runs import Run

Record = Change | Proposal | Run | Event


class Reach:
    """One request's view. A principal who is limited to projects is refused what is not known to be theirs."""

    def __init__(self, store: Store, principal: Principal) -> None:
        self._store, self._principal = store, principal

    def limit(self, caller: Caller) -> Caller:
        """The same caller, held by the catalog, the memory and the gate to what the principal reaches."""
        principal = self._principal
        if principal.sees_all:
            return caller
        names = self._projects.keys() if principal.storages is None else principal.storages
        reached = tuple(sorted(one for one in names if not self._projects.get(one) or self.owns(one)))
        # An agent's project already keeps it from the storages of others, and its own may be made in this request.
        is_free = principal.storages is None and caller.origin == "agent"
        projects = None if principal.projects is None else tuple(sorted(principal.projects))
        return replace(caller, storages=None if is_free else reached, projects=projects)

    def owns(self, storage: str) -> bool:
        """Whether all that is in the storage is theirs, as a snapshot of it or a change to its sharing needs."""
        is_named = storage in self._projects and self._principal.sees_storage(storage)
        return is_named and self._principal.sees_project(self._projects[storage])

    def sees(self, record: Record) -> bool:
        if self._principal.sees_all:
            return True
        if isinstance(record, Run):
            return self._sees_run(record)
        return self._hears(record) if isinstance(record, Event) else self._sees_write(record)

    def _sees_write(self, write: Change | Proposal) -> bool:
        projects = self._principal.projects
        if write.storage and not self._principal.sees_storage(write.storage):
            return False
        if projects is None:
            return True
        if owner := self._projects.get(write.storage):
            return owner in projects
        if not write.storage:
            return set((write.lesson and write.lesson.projects) or [write.project]) <= projects
        if write.form == "memory":
            files = write.files if isinstance(write, Change) else write.edits
            return all(memory.project_of(file.target) in projects for file in files)
        pending = [write] if isinstance(write, Proposal) else []
        found = [belonging.of(self._store, write.storage, name, pending) for name in write.skills]
        return bool(found) and all(one.comes_from(projects) for one in found)

    def _sees_run(self, run: Run) -> bool:
        """A run quotes its conversation and tells of each write, so the principal must see all of those."""
        principal = self._principal
        if not (principal.sees_project(run.project) and principal.sees_agent(run.agent)):
            return False
        if principal.projects is None:
            return all(principal.sees_storage(one["storage"]) for one in run.observed_actions if one.get("storage"))
        if run.details.get("refusals") and not run.details.get("confined"):
            return False  # a refusal can list the notes, or name the skills, that its review reached
        return all(self._sees_id(action.get("id", "")) for action in run.observed_actions)

    def _hears(self, event: Event) -> bool:
        if event.name in ("reflection_run_started", "reflection_run_completed"):
            return self._sees_run(convert(event.data, Run))
        storage = event.data.get("storage")
        if self._principal.projects is None:
            return not storage or self._principal.sees_storage(storage)
        if "id" in event.data:
            return self._sees_id(event.data["id"])
        return self.owns(storage) if storage else self._principal.sees_project(event.project)

    def _sees_id(self, write: str) -> bool:
        try:
            found = journal.get(self._store, write) if write.startswith("c_") else proposals.get(self._store, write)
        except NotFoundError:
            return False
        return self._sees_write(found)

    @cached_property
    def _projects(self) -> dict[str, str]:
        """The project that each storage is private to, if any."""
        return {one.name: one.project for one in storages.every(self._store)}
