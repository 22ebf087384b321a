"""How far the one reflection that a server runs at a time has come."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from afterwit.errors import ConflictError
from afterwit.store import Store, events

PAUSE_SECONDS = 0.5  # between two events: each is a row, and a page that is drawn again


class Progress:
    def __init__(self) -> None:
        self.done = self.total = 0
        self._turn = threading.Lock()
        self._announced = 0.0

    @property
    def running(self) -> bool:
        return self._turn.locked()

    @contextmanager
    def tracking(self, store: Store) -> Iterator[Callable[[int, int], None]]:
        """Yields the function to tell how many sessions have been read, of how many."""
        if not self._turn.acquire(blocking=False):
            raise ConflictError("A reflection is running already. Its findings appear when it ends.")
        self.done = self.total = 0
        try:
            yield partial(self._tell, store)
        finally:
            self._turn.release()
            self._announce(store)

    def _tell(self, store: Store, done: int, total: int) -> None:
        self.done, self.total = done, total
        if done == total or time.monotonic() - self._announced >= PAUSE_SECONDS:
            self._announce(store)

    def _announce(self, store: Store) -> None:
        self._announced = time.monotonic()
        events.publish(store, "reflection_progress", {"running": self.running, "done": self.done, "total": self.total})
