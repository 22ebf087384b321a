"""Takes a change back. The undo is itself a change, and goes through the gate."""

from afterwit.gate import gate, journal, proposals, reverting
from afterwit.gate.changes import USER, Caller, Proposal, WriteResult
from afterwit.gate.keeping import Keeper
from afterwit.store import Store


def undo(
    store: Store, change_id: str, caller: Caller = USER, *, keeper: Keeper | None = None, reason: str = ""
) -> WriteResult:
    return gate.apply(store, proposal(store, change_id, reason=reason), caller, keeper=keeper)


def proposal(store: Store, change_id: str, *, title: str = "", reason: str = "") -> Proposal:
    change = journal.get(store, change_id)
    verb = "Redo" if change.title.startswith("Undo: ") else "Undo"
    return proposals.identified(
        Proposal(
            form=change.form,
            action="undo",
            title=title or f"{verb}: {change.title.removeprefix('Undo: ').removeprefix('Redo: ')}",
            reason=reason,
            edits=tuple(plan.edit for plan in reverting.planned(store, change)),
            undoes=change.id,
            hosts=change.hosts,
            storage=change.storage,
            skills=change.skills,
            project=change.project,
            agent=change.agent,
        )
    )
