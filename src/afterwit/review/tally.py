"""All that is remembered of a conversation between two reports."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from afterwit.config import AgentSettings
from afterwit.review import trigger, turn
from afterwit.review.trigger import Decision
from afterwit.session import DAY_SECONDS
from afterwit.store import Store, conversations, encoded
from afterwit.store.conversations import Identity

TURNS_READ_AGAIN = 2  # a correction, or a fix, answers what came just before it
BUDGET_SHARE = 0.25  # of the day's tokens, for one conversation: hundreds of passes, and most is left for others


class Tally(msgspec.Struct, omit_defaults=True):
    counters: trigger.State = trigger.State()
    wrote_skill: bool = False  # in the turn that is under way
    unchecked: list[str] = []  # the changes that the agent has made in it
    last_turn: int = 0
    turn_id: str | None = None
    mark: turn.Mark | None = None
    system: str = ""
    system_hash: str = ""
    events_seen: int = 0  # of a host's transcript
    # How far each kind of pass has read: in stored turns, or in the events of a host's transcript.
    memory_read: int = 0
    skills_read: int = 0
    day: int = 0
    tokens: int = 0  # that its reviews have spent on that day

    def read_from(self, decision: Decision) -> int:
        return min([self.memory_read] * decision.memory + [self.skills_read] * decision.skills)

    def note_read(self, decision: Decision, place: int) -> None:
        self.memory_read = place if decision.memory else self.memory_read
        self.skills_read = place if decision.skills else self.skills_read

    def spend(self, tokens: int) -> None:
        self.day, self.tokens = _today(), tokens + (self.tokens if self.day == _today() else 0)

    def has_spent_its_share(self, settings: AgentSettings) -> bool:
        return self.day == _today() and self.tokens > BUDGET_SHARE * settings.models.daily_token_budget


def read(store: Store, conversation: Identity) -> Tally:
    return msgspec.json.decode(conversations.state(store, conversation), type=Tally)


@contextmanager
def of(store: Store, conversation: Identity) -> Iterator[Tally]:
    """To read and change, in one transaction."""
    with store.transaction(lock=conversations.lock_name(conversation)):
        yield (tally := read(store, conversation))
        conversations.save_state(store, conversation, encoded(tally))


def _today() -> int:
    return int(time.time() // DAY_SECONDS)
