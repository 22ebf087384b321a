"""Puts the machine's other cores to work."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TypeVar, cast

T = TypeVar("T")


def count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def can_fork() -> bool:
    """A fork copies the locks that other threads hold, and macOS's own libraries do not survive one."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def meanwhile(work: Callable[[], T], shared: Iterable[object]) -> Iterator[Callable[[], T]]:
    """Do pure work on another core, and yield a function that waits for its result.

    Where the result holds one of the `shared` objects, it holds that very object and no copy. If there is no other
    core, or the work fails there, the function does it here.
    """
    if count() < 2 or not can_fork():
        yield work
        return
    known = {id(one): one for one in shared}  # a fork keeps every address
    reading, writing = os.pipe()
    child = None
    with suppress(OSError):  # a sandbox that allows no processes
        child = os.fork()
    if child == 0:
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as outlet:
                _Sender(outlet, known).dump(work())
        finally:
            os._exit(0)
    os.close(writing)

    def result() -> T:
        with suppress(EOFError, pickle.UnpicklingError):
            return cast(T, _Receiver(pipe, known).load())
        return work()

    try:
        with os.fdopen(reading, "rb") as pipe:
            yield result
    finally:
        if child:
            with suppress(OSError):  # a program that ignores SIGCHLD has none to wait for
                if os.waitpid(child, os.WNOHANG) == (0, 0):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


class _Sender(pickle.Pickler):
    def __init__(self, pipe: IO[bytes], known: dict[int, object]) -> None:
        super().__init__(pipe)
        self._known = known

    def persistent_id(self, one: object) -> int | None:
        return id(one) if id(one) in self._known else None


class _Receiver(pickle.Unpickler):
    def __init__(self, pipe: IO[bytes], known: dict[int, object]) -> None:
        super().__init__(pipe)
        self._known = known

    def persistent_load(self, address: int) -> object:
        return self._known[address]
