"""The one way that an asset is written: plan again, check, journal, write."""

import time
from collections.abc import Sequence

import msgspec

from afterwit.errors import RefusedError
from afterwit.gate import edits, journal, proposals, rejections, reverting, targets, writing
from afterwit.gate.changes import USER, Caller, Change, Proposal, WriteResult, subject_of
from afterwit.gate.checks import validation
from afterwit.gate.edits import Planned
from afterwit.gate.fate import fate_of
from afterwit.gate.keeping import Keeper
from afterwit.redact import redact
from afterwit.store import Store, new_id


def apply(
    store: Store,
    proposal: Proposal,
    caller: Caller = USER,
    *,
    keeper: Keeper | None = None,
    key: str = "",
    at: float | None = None,
) -> WriteResult:
    """Write the proposal, or leave it waiting if the caller may only propose. A repeat of `key` writes nothing.

    A write to a storage needs its `keeper`.
    """
    proposal = _signed(proposal, caller)
    with writing.exclusively(store, proposal.target, keeper):
        if earlier := repeated(store, key):
            return earlier
        proposal, plans = _checked(store, proposal, caller, keeper)
        if not plans:
            proposals.mark(store, proposal.id, "applied")
            return WriteResult("unchanged", f"Nothing to change: {proposal.target} is already so.")
        if reason := _reason_to_wait(store, proposal, caller, keeper):
            validation.check_can_wait(plans)
            return _waiting(proposals.save(store, proposal, key), reason)
        change = Change(
            **subject_of(proposal),
            id=new_id("c"),
            proposal=proposal.id,
            files=tuple(writing.describe(store, plan) for plan in plans),
            time=time.time() if at is None else at,
            actor=store.actor,
            machine=store.machine,
            approved=caller.origin != proposal.origin,
        )
        writing.write(store, change, plans, key, keeper)
    return _applied(change)


def preview(store: Store, proposal: Proposal, caller: Caller = USER, *, keeper: Keeper | None = None) -> Proposal:
    """The proposal as it would be written now. It is refused as `apply` would refuse it."""
    return _checked(store, _signed(proposal, caller), caller, keeper)[0]


def repeated(store: Store, key: str) -> WriteResult | None:
    """What came of the write with this key, if there was one."""
    if not key:
        return None
    if changes := journal.changes(store, key=key, limit=1):
        return _applied(changes[0])
    proposal = proposals.with_key(store, key)
    return _waiting(proposal, "It was proposed before") if proposal else None


def settle(store: Store, keeper: Keeper) -> None:
    """Finish or take back what a process that died was writing."""
    if unfinished := journal.unfinished(store):
        with writing.exclusively(store, unfinished[0][1].path, keeper):
            pass


def _signed(proposal: Proposal, caller: Caller) -> Proposal:
    """The proposal with its id and its caller's details, redacted."""
    if not proposal.edits:
        raise RefusedError(f"The proposal '{proposal.title}' has no edits.")
    known = {name: getattr(caller, name) for name in ("agent", "run", "conversation", "project")}
    return msgspec.structs.replace(
        proposals.identified(proposal),
        **{name: value for name, value in known.items() if value},
        **{name: redact(getattr(proposal, name)) for name in ("title", "text", "reason")},
        origin="agent" if caller.origin == "agent" else proposal.origin,
    )


def _checked(
    store: Store, proposal: Proposal, caller: Caller, keeper: Keeper | None
) -> tuple[Proposal, Sequence[Planned]]:
    if proposal.created and _is_applied(store, proposal):
        nothing = tuple(msgspec.structs.replace(edit, diff="") for edit in proposal.edits)
        return msgspec.structs.replace(proposal, edits=nothing, state="applied"), []
    if proposal.storage:
        assert keeper, "a write to a storage needs its keeper"
        keeper.check_caller(store, proposal, caller)
    if proposal.origin == "agent" and (caller.origin == "agent" or not proposal.created):
        rejections.check(store, proposal)
    if proposal.undoes:
        plans = reverting.planned(store, journal.get(store, proposal.undoes))
    else:
        plans = _one_for_each_file([edits.planned_again(e, targets.read(store, e.target)) for e in proposal.edits])
        validation.check(proposal, [plan for plan in plans if plan.before != plan.after])
    if keeper and proposal.storage:
        keeper.check_plans(store, proposal, caller, plans)
    proposal = msgspec.structs.replace(proposal, edits=tuple(plan.edit for plan in plans))
    # An undo is recorded even if someone has already taken the lines out by hand.
    return proposal, [plan for plan in plans if plan.before != plan.after or proposal.undoes]


def _reason_to_wait(store: Store, proposal: Proposal, caller: Caller, keeper: Keeper | None) -> str:
    """Why a person must approve it first. Empty if nobody need."""
    if caller.origin == "user":
        return ""
    if caller.doubt or caller.settings.write_approval:
        return caller.doubt or "Writes need approval here"
    if proposal.undoes or not (keeper and proposal.storage):
        return "Only the user changes this file"
    return keeper.reason_to_wait(store, proposal)


def _is_applied(store: Store, saved: Proposal) -> bool:
    """Whether the proposal was applied, and not undone. Refuses one that was rejected or replaced, or has expired."""
    state = proposals.state_of(store, saved.id)
    if state in ("rejected", "replaced", "expired"):
        raise RefusedError(f"{saved.id} is {state}. `afterwit reflect` and `afterwit apply` show what is proposed now.")
    return bool(fate_of(store, saved.id).change)


def _one_for_each_file(plans: list[Planned]) -> list[Planned]:
    """Merge the plans for two names of one file, as when CLAUDE.md is a link to AGENTS.md."""
    by_file: dict[object, Planned] = {}
    for plan in plans:
        file = targets.identity(plan.edit.target)
        if first := by_file.get(file):
            plan = edits.planned(first.edit.target, first.before, first.edit.steps + plan.edit.steps, first.edit.bounds)
        by_file[file] = plan
    return list(by_file.values())


def _applied(change: Change) -> WriteResult:
    if change.undoes and not change.diff:
        found = f"Nothing was taken out: {change.path} no longer holds what {change.undoes} wrote."
        return WriteResult("applied", f"{found} It now counts as undone ({change.id}).", change=change)
    return WriteResult("applied", f"{change.title} ({change.id})", change=change)


def _waiting(proposal: Proposal, reason: str) -> WriteResult:
    message = f"{reason}, so this waits for the user's approval as {proposal.id}. Do not send it again."
    return WriteResult("waiting", message, proposal=proposal)
