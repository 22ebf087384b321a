"""The guards, checks and hints that are in force in one project."""

from collections.abc import Sequence
from typing import NamedTuple

from afterwit.lesson import Trigger


class Delivery(NamedTuple):
    id: str  # of its change, if it has one
    text: str  # for the agent
    trigger: Trigger

    @property
    def always_holds(self) -> bool:
        """A guard that foresees no error is the person's own ban, and no agent's to overrule."""
        return not self.trigger.errors


class Deliveries(NamedTuple):
    guards: Sequence[Delivery] = ()  # the trigger is the call to stop
    checks: Sequence[Delivery] = ()  # the trigger is the command that must pass after the last edit
    hints: Sequence[Delivery] = ()  # the trigger is the failure; the best supported first
