"""Relates sources to each other: the files of one session, subagents under their parents, forks and copies."""

import mmap
import os
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from afterwit import hosts
from afterwit.hosts.source import UNIQUE_ID_CHARS, Source
from afterwit.redact import redact

MAX_ID_CHARS = 200
MAX_DEPTH = 50  # of subagents, and of forks of forks; a deeper one stands alone
COMPACTION_SECONDS = 3600  # at most, from the last write to a file to the start of the one that goes on from it

ById = dict[tuple[str, str], Source]


def families(found: list[Source]) -> list[Source]:
    """The top-level sessions, the subagents whose parent is missing, and whatever cannot be read."""
    sound = [source for source in found if not source.problem]
    for source in sound:
        source.id, source.parent = _clean(source.id), _clean(source.parent)
    sessions = _joined(_named_apart(sound), _find_origins(sound) | _continued(sound))
    by_id = {(source.host, file.id): source for source in sessions for file in (source, *source.sequels)}
    originals = {id(source): _ancestors(source, by_id, "forked_from") for source in sessions}
    for source in sessions:
        source.generation = len(originals[id(source)])
        if source.forked_from and not (source.generation or source.opening):
            source.opening = source.forked_from  # the original is gone, so its forks share only with each other
    alone = {id(source): replace(source, subagents=[]) for source in sessions}  # these link to nothing in turn
    kin = defaultdict(list)
    for source in sessions:
        kin[source.host, source.opening].append(alone[id(source)])
    top = [source for source in found if source.problem]
    for source in sessions:
        source.originals = [alone[id(original)] for original in originals[id(source)]]
        if source.opening:
            source.kin = [other for other in kin[source.host, source.opening] if other is not alone[id(source)]]
        parents = _ancestors(source, by_id, "parent")
        (parents[0].subagents if parents else top).append(source)
    return top


def _named_apart(found: list[Source]) -> list[Source]:
    """Give each run of a custom agent its own id, since they often share one, and follow its links by path."""
    runs = [source for source in found if source.host in hosts.FORMATS]
    own = [source for source in found if source.host not in hosts.FORMATS]
    converted = {source.id for source in own if len(source.id) >= UNIQUE_ID_CHARS}
    runs = [run for run in runs if run.id not in converted]
    taken = set()
    for run in runs:
        if (run.host, run.id) in taken:
            run.id += f"-{zlib.crc32(os.fsencode(f'{run.path}:{run.part}')):08x}"
        taken.add((run.host, run.id))
    by_path = {os.path.normpath(run.path): run for run in runs}
    sequels = {os.path.normpath(run.continued_in) for run in runs if run.continued_in}
    for first in (run for run in runs if os.path.normpath(run.path) not in sequels):
        run, seen = first, {id(first)}
        while (sequel := by_path.get(os.path.normpath(run.continued_in))) and id(sequel) not in seen:
            run, sequel.id = sequel, first.id
            seen.add(id(run))
    for run in runs:
        for path in run.delegates:
            if (delegate := by_path.get(os.path.normpath(path))) and delegate is not run:
                for file in [other for other in runs if other.id == delegate.id]:
                    file.parent = run.id
    return own + runs


def _joined(found: list[Source], begun_as: dict[str, str]) -> list[Source]:
    """One source for each session. Its other files, whether they go on from it or repeat it, are its sequels."""
    files = defaultdict(list)
    parents = {source.id: source.parent for source in found if source.parent and len(source.id) >= UNIQUE_ID_CHARS}
    for source in found:
        source.parent = source.parent or parents.get(source.id, "")  # a subagent's other file may not say
        line = [source.id]
        while line[-1] in begun_as and len(line) < MAX_DEPTH:
            line.append(begun_as[line[-1]])
        files[source.host, line[-1], source.parent].append(source)
    sessions = []
    for same in files.values():
        whole = [source for source in same if not source.is_outline] or [max(same, key=lambda source: source.size)]
        first, *first.sequels = sorted(whole, key=lambda one: (one.started, not one.continued_in, -one.size, one.path))
        first.cwd = next((source.cwd for source in (first, *same) if source.cwd), "")
        sessions.append(first)
    return sessions


def _continued(found: list[Source]) -> dict[str, str]:
    """By the id of a file, the id of the one that says it goes on there."""
    return {Path(one.continued_in).stem: one.id for one in found if one.continued_in and one.host in hosts.PROGRAMS}


def _find_origins(found: list[Source]) -> dict[str, str]:
    """A file that starts at a compaction names no other. It is a fork of the neighbour that holds its opening, or else
    goes on from the one that holds the message before. For those that go on, gives the id of their first file.
    """
    excerpts = [one for one in found if one.is_excerpt and one.opening and not (one.forked_from or one.parent)]
    neighbours, begun_as = defaultdict(list), dict[str, str]()
    for source in found if excerpts else ():
        neighbours[Path(source.path).parent].append(source)
    for excerpt in sorted(excerpts, key=lambda source: source.started):
        earlier = [other for other in neighbours[Path(excerpt.path).parent] if other.started < excerpt.started]
        excerpt.forked_from = _holder(earlier, excerpt.opening, excerpt.started)
        if not excerpt.forked_from and (
            last := _holder(earlier, excerpt.follows, excerpt.started - COMPACTION_SECONDS)
        ):
            begun_as[excerpt.id] = begun_as.get(last, last)
    return begun_as


def _holder(sources: list[Source], message: str, since: float) -> str:
    """The id of the first that holds this message, of those that were written to since then."""
    for source in sources if message else ():
        with suppress(OSError, ValueError):
            if (path := Path(source.path)).stat().st_mtime >= since:
                with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    if content.find(f'"{message}"'.encode()) >= 0:
                        return source.id
    return ""


def _ancestors(source: Source, by_id: ById, link: str) -> list[Source]:
    """Its parents or its originals, nearest first. Empty if they run in a circle, or too deep."""
    line = [source]
    while earlier := by_id.get((source.host, getattr(line[-1], link))):
        line.append(earlier)
        if len(line) > MAX_DEPTH:
            return []
    return line[1:]


def _clean(name: str) -> str:
    return " ".join(redact(name).split())[:MAX_ID_CHARS]
