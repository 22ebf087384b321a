"""Counts what one run spends, and stops every model call once the day's budget is gone."""

import threading
import time

from afterwit.models.model import Message, Model, ModelError, Reply, Request
from afterwit.session import CHARACTERS_PER_TOKEN, DAY_SECONDS, Tokens
from afterwit.store import Store, runs


class BudgetError(ModelError):
    """The day's tokens are spent."""


class Metered:
    """A model for the length of one run. Complete the run with its `tokens`: that is how they count for the day."""

    def __init__(self, model: Model, store: Store, daily_budget: int) -> None:
        self.name = model.name
        self.calls_tools = model.calls_tools
        self.tokens = Tokens()
        self._model = model
        self._store = store
        self._daily_budget = daily_budget
        self._guard = threading.Lock()

    def ask(self, request: Request) -> Reply:
        self.check_budget()
        try:
            reply = self._model.ask(request)
        except ModelError:
            raise
        except Exception as error:  # a caller's own model object can raise anything
            raise ModelError(f"{self.name} failed: {type(error).__name__}: {error}") from error
        with self._guard:
            self.tokens += reply.tokens if reply.tokens != Tokens() else _guess(request, reply)
        if reply.cut_off:
            raise ModelError(f"The answer of {self.name} was cut off {reply.cut_off}.")
        return reply

    def check_budget(self) -> None:
        spent = spent_today(self._store) + self.tokens.total
        if spent >= self._daily_budget:
            raise BudgetError(
                f"The daily token budget is spent ({spent:,} of {self._daily_budget:,}). "
                "It starts again at midnight UTC, or raise models.daily_token_budget."
            )


def spent_today(store: Store) -> int:
    return runs.tokens_since(store, time.time() // DAY_SECONDS * DAY_SECONDS)


def estimate_input(request: Request) -> int:
    lengths = [len(request.system), *map(_length, request.messages), *(len(repr(tool)) for tool in request.tools)]
    return sum(lengths) // CHARACTERS_PER_TOKEN + 1


def _guess(request: Request, reply: Reply) -> Tokens:
    """Estimates the tokens where a server reports none, so that its calls still count towards the budget."""
    return Tokens(estimate_input(request), _length(reply) // CHARACTERS_PER_TOKEN + 1)


def _length(message: Message | Reply) -> int:
    return len(message.text) + sum(len(repr(call.arguments)) for call in message.calls)
