"""The checks that the gate needs for a write to a storage. `skills.keeper`, a layer above, implements them."""

from collections.abc import Sequence
from typing import Protocol

from afterwit.gate.changes import Caller, Change, Proposal
from afterwit.gate.edits import Planned
from afterwit.store import Store


class Keeper(Protocol):
    """Asked under the gate's lock, and only about a write to a storage. A check raises `RefusedError`."""

    def check_caller(self, store: Store, proposal: Proposal, caller: Caller) -> None: ...

    def check_plans(self, store: Store, proposal: Proposal, caller: Caller, plans: Sequence[Planned]) -> None: ...

    def reason_to_wait(self, store: Store, proposal: Proposal) -> str:
        """Why a person must approve an agent's write. Empty if it is the agent's own to make."""

    def note_change(self, store: Store, change: Change) -> None:
        """Called in the transaction that completes the change."""
