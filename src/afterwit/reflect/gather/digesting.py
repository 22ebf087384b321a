"""Reads and digests sessions on every core."""

import gc
import os
import signal
import threading
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from afterwit import cores
from afterwit.hosts import reading
from afterwit.hosts.discovery import cause
from afterwit.hosts.parsing.checkpoints import Checkpoints
from afterwit.hosts.projects import Place
from afterwit.hosts.source import Source, TranscriptError
from afterwit.mine.digest import digest
from afterwit.session import Session

FORK_BYTES = 8 << 20  # less than this is read before a forked worker would have started
SPAWN_BYTES = 64 << 20  # the same, where each worker has to import everything again
BATCH_BYTES = 4 << 20  # of transcripts, for one trip to a worker
MAX_WORKERS = 61  # Windows can wait for no more
_DIED = "reading it ended the process, probably for lack of memory"


class Task(Struct):
    number: int
    source: Source
    place: Place
    checkpoints: Checkpoints


class Digested(Struct):
    number: int
    digest: str = ""  # as JSON, which is how it is stored
    damaged: int = 0
    problem: str = ""


def digest_all(tasks: list[Task]) -> Iterator[list[Digested]]:
    """The outcomes in batches, as they become ready."""
    batches = _batches(tasks)
    can_fork, workers = cores.can_fork(), min(cores.count(), len(batches), MAX_WORKERS)
    if workers < 2 or sum(map(_size, tasks)) < (FORK_BYTES if can_fork else SPAWN_BYTES):
        yield from map(_digest_batch, batches)
        return
    import_module("afterwit.mine.keeping")  # once, for the workers and for the miner
    import_module("afterwit.mine.summary")
    lost: list[Task] = []
    yield from _in_processes(batches, workers, "fork" if can_fork else "spawn", lost)
    while lost:  # one at a time and in order, the first that is lost again is the one to blame
        batches, lost = [[task] for task in sorted(lost, key=lambda task: task.number)], []
        yield from _in_processes(batches, 1, "spawn", lost)
        if lost:
            lost.sort(key=lambda task: task.number)
            yield [Digested(lost.pop(0).number, problem=_DIED)]


def digest_session(number: int, session: Session) -> Digested:
    found = digest(session)
    if overflow := sum(member.overflow for member in session.family()):
        found = replace(found, summary=replace(found.summary, tool_calls=found.summary.tool_calls + overflow))
    return Digested(number, msgspec.json.encode(found).decode(), sum(member.damaged for member in session.family()))


def _digest_batch(tasks: list[Task]) -> list[Digested]:
    outcomes = []
    for task in tasks:
        try:
            outcomes.append(digest_session(task.number, reading.read(task.source, task.place, task.checkpoints)))
        except Exception as error:  # one bad transcript never stops a run
            if os.environ.get("AFTERWIT_DEBUG") and not isinstance(error, TranscriptError):
                raise
            outcomes.append(Digested(task.number, problem=cause(error)))
    return outcomes


def _in_processes(batches: list[list[Task]], workers: int, method: Any, lost: list[Task]) -> Iterator[list[Digested]]:
    """Adds to `lost` the tasks that a dead worker left undone."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
    from multiprocessing import get_context

    try:
        pool = ProcessPoolExecutor(workers, get_context(method), _start_worker)
        futures = {pool.submit(_digest_batch, batch): batch for batch in batches}
    except (OSError, NotImplementedError, BrokenExecutor):  # a sandbox that allows no processes or semaphores
        yield from map(_digest_batch, batches)
        return
    try:
        for future in as_completed(futures):
            batch = futures.pop(future)
            try:
                yield future.result()
            except BrokenExecutor:
                lost += batch
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.freeze()
    gc.set_threshold(100_000)  # reading makes many objects and no cycles


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _batches(tasks: list[Task]) -> list[list[Task]]:
    """The largest first, so that no worker is left alone with one at the end. A file's sessions stay together."""
    of_file = Counter[str]()
    for task in tasks:
        of_file[task.source.path] += _size(task)
    batches: list[list[Task]] = []
    room = 0
    for task in sorted(tasks, key=lambda task: (-of_file[task.source.path], task.source.path, -_size(task))):
        if room <= 0:
            batches.append([])
            room = BATCH_BYTES
        batches[-1].append(task)
        room -= _size(task)
    return batches


def _size(task: Task) -> int:
    return sum(member.size for member in task.source.family())
