"""Proposals that wait for a person: saved, replaced by newer ones, rejected, or left to expire."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from afterwit.errors import NotFoundError, RefusedError
from afterwit.gate.changes import Origin, Proposal, ProposalState
from afterwit.session import DAY_SECONDS
from afterwit.store import Row, Store, events, proposal_rows

EXPIRY_DAYS = 30  # by then the files and the work have moved on
MAX_WAITING = 50  # from one agent: a longer queue is never read


def identified(proposal: Proposal) -> Proposal:
    """The proposal with an id and a topic that are the same whenever the same thing is proposed."""
    paths = [edit.target for edit in proposal.edits]
    topic = proposal.topic or (proposal.lesson.finding if proposal.lesson else proposal.undoes or " ".join(paths))
    identity = (topic, proposal.undoes, paths, [edit.steps for edit in proposal.edits])
    digest = hashlib.sha256(msgspec.json.encode(identity)).hexdigest()
    return msgspec.structs.replace(proposal, topic=topic, id=proposal.id or f"p_{digest[:12]}")


def offer(store: Store, proposals: Sequence[Proposal], root: Path) -> list[Proposal]:
    """Save all that one reflection proposes for the checkout `root`, in place of what the last one did."""
    now, real = time.time(), str(root.resolve())
    with store.transaction(lock="proposals"):
        proposal_rows.withdraw(store, real)
        return [_put(store, proposal, now, real, position) for position, proposal in enumerate(proposals)]


def save(store: Store, proposal: Proposal, key: str = "") -> Proposal:
    with store.transaction(lock="proposals"):
        proposal = _put(store, proposal, time.time(), key=key)
        if proposal.origin == "agent":
            for oldest in waiting(store, agent=proposal.agent, origin="agent")[MAX_WAITING:]:
                mark(store, oldest.id, "expired")
        _announce(store, "proposal_waiting", proposal)
    return proposal


def get(store: Store, wanted: str) -> Proposal:
    """The proposal with this id, or the newest for the finding with this id."""
    if row := proposal_rows.newest_for(store, wanted):
        return _proposal(row)
    raise NotFoundError(f"There is no proposal for {wanted}. `afterwit reflect` shows what is recommended.")


def waiting(
    store: Store, *, agent: str | None = None, origin: Origin | None = None, limit: int = 1000, offset: int = 0
) -> list[Proposal]:
    """Newest first; those of one reflection, best first."""
    return [_proposal(row) for row in proposal_rows.waiting(store, _expiry(), agent, origin, limit, offset)]


def count(store: Store, *, agent: str | None = None, origin: Origin | None = None) -> int:
    return proposal_rows.count_waiting(store, _expiry(), agent, origin)


def waiting_in(store: Store, folder: Path) -> list[Proposal]:
    """The waiting proposals to show in this folder: those made for its checkout, and those made for no checkout."""
    rows = [row for row in proposal_rows.select(store, state="waiting") if row["created"] > _expiry()]
    offered = [row for row in rows if row["root"] and row["place"] == store.place]
    here = [row for row in offered if row["folder"] == str(folder) or folder.is_relative_to(row["root"])]
    # Only the latest reflection's: another may have been of a different checkout.
    latest = [row for row in here if row["root"] == here[-1]["root"]]
    submitted = (_proposal(row) for row in rows if not row["root"])
    return [*map(_proposal, latest), *(proposal for proposal in submitted if _is_for(proposal, folder))]


def of_run(store: Store, run: str) -> list[Proposal]:
    return [_proposal(row) for row in proposal_rows.select(store, run=run)]


def with_key(store: Store, key: str) -> Proposal | None:
    return next(map(_proposal, proposal_rows.select(store, write_key=key)), None)


def reject(store: Store, wanted: str) -> Proposal:
    with store.transaction(lock="proposals"):
        proposal = get(store, wanted)
        if proposal.state == "applied":
            raise RefusedError(f"{proposal.id} has been applied. `afterwit undo` takes a change back.")
        mark(store, proposal.id, "rejected")
        _announce(store, "proposal_rejected", proposal)
    return msgspec.structs.replace(proposal, state="rejected")


def rejected(store: Store) -> list[Proposal]:
    """Newest first."""
    return [_proposal(row) for row in reversed(proposal_rows.select(store, state="rejected"))]


def reopen(store: Store, proposal: Proposal) -> Proposal:
    """Put a rejected proposal back among those that wait, however old it is."""
    # Renewed only if it must be: `created` also tells which reflection was the latest.
    now = proposal.created if proposal.created > _expiry() else time.time()
    proposal = msgspec.structs.replace(proposal, state="waiting", created=now)
    proposal_rows.reopen(store, proposal.id, now, msgspec.json.encode(proposal).decode())
    _announce(store, "proposal_waiting", proposal)
    return proposal


def state_of(store: Store, proposal_id: str) -> str | None:
    return next((_proposal(row).state for row in proposal_rows.select(store, id=proposal_id)), None)


def mark(store: Store, proposal_id: str, state: ProposalState) -> None:
    proposal_rows.mark(store, proposal_id, state)


def _put(store: Store, proposal: Proposal, now: float, root: str = "", position: int = 0, key: str = "") -> Proposal:
    proposal = msgspec.structs.replace(identified(proposal), state="waiting", created=now)
    proposal_rows.put(
        store,
        proposal.findings,
        **{name: getattr(proposal, name) for name in ("id", "state", "origin", "agent", "run", "topic", "created")},
        root=root,
        folder=str(Path.cwd()) if root else "",
        position=position,
        write_key=key,
        record=msgspec.json.encode(proposal).decode(),
    )
    return proposal


def _is_for(proposal: Proposal, folder: Path) -> bool:
    roots = [Path(edit.bounds.root).resolve() for edit in proposal.edits if edit.bounds.root]
    return not roots or any(map(folder.is_relative_to, roots))


def _expiry() -> float:
    return time.time() - EXPIRY_DAYS * DAY_SECONDS


def _proposal(row: Row) -> Proposal:
    state = "expired" if row["state"] in ("waiting", "withdrawn") and row["created"] <= _expiry() else row["state"]
    return msgspec.structs.replace(msgspec.json.decode(row["record"], type=Proposal), state=state)


def _announce(store: Store, name: str, proposal: Proposal) -> None:
    fields = ("id", "form", "title", "storage", "skills", "origin", "agent", "run", "conversation")
    events.publish(store, name, {field: getattr(proposal, field) for field in fields}, proposal.project or None)
