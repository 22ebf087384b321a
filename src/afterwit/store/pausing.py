"""Lets one thread have every SQLite connection of the process at rest, to close them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_WAIT = 60  # seconds; a transaction that never ends must not hang a fork


class Traffic:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside: set[int] = set()
        self._paused_by: int | None = None

    @contextmanager
    def passing(self) -> Iterator[None]:
        """Wraps each use of a connection, and waits while traffic is paused. It may be nested."""
        me = threading.get_ident()
        if me in self._inside:
            yield
            return
        with self._changed:
            self._changed.wait_for(lambda: self._paused_by in (None, me))
            self._inside.add(me)
        try:
            yield
        finally:
            with self._changed:
                self._inside.discard(me)
                self._changed.notify_all()

    def pause(self) -> None:
        """Wait until the other threads are out, and keep them out until `resume`."""
        me = threading.get_ident()
        with self._changed:
            self._changed.wait_for(lambda: self._paused_by is None)
            self._paused_by = me
            self._changed.wait_for(lambda: self._inside <= {me}, LONGEST_WAIT)

    def resume(self) -> None:
        with self._changed:
            self._paused_by = None
            self._changed.notify_all()

    def start_over(self) -> None:
        """Resets the state in a forked child, where a thread that is now gone may have held the lock."""
        self._changed, self._inside, self._paused_by = threading.Condition(), set(), None
