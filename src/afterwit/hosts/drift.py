"""Notices when a host has begun to write records that its reader does not know."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from afterwit import hosts
from afterwit.hosts import discovery
from afterwit.hosts.parsing.recorder import Recorder
from afterwit.hosts.source import NO_MESSAGES, Source
from afterwit.session import Call, Session

RECENT_SESSIONS = 5  # few enough to read at once, and to show an update on its first day
IN_USE_SESSIONS = 50  # a format that none of these has is no longer written
DRIFTED_SHARE = 0.2  # every release adds a few harmless kinds of record
DRIFTED_RECORDS = 5
SESSIONS_WITHOUT_CALLS = 3  # one or two may just be questions
UNREADABLE = "unreadable"


class Drift(Struct, frozen=True):
    records: int
    unknown: Counter[str]  # by their type
    lost: str = ""  # what the sessions with those records lack


def drift_of(host: str) -> Drift | None:
    """None while the reader knows most of what the host's latest sessions hold, and the rest costs them nothing."""
    formats = defaultdict(list)  # a host's terminal and its editor change apart
    for source in sorted(discovery.of_host(host), key=_written)[-IN_USE_SESSIONS:]:
        formats[source.part, source.is_outline].append(source)
    return next(filter(None, map(_drift_in, formats.values())), None)


def _drift_in(sources: list[Source]) -> Drift | None:
    recent = list(map(_read, sources[-RECENT_SESSIONS:]))
    unknown = sum((Counter(each.unknown) + Counter({UNREADABLE: each.session.damaged}) for each in recent), Counter())
    records = max(unknown.total(), sum(each.records + each.session.damaged for each in recent))
    if unknown.total() >= max(DRIFTED_RECORDS, DRIFTED_SHARE * records):
        return Drift(records, unknown)
    earlier = list(map(_read, sources[-2 * RECENT_SESSIONS : -RECENT_SESSIONS])) if unknown else []
    for lost, has, needed in _PARTS:
        if lost == "results" and sources[0].is_outline:
            continue
        verdicts = [(has(each.session), each.unknown) for each in (*earlier, *recent)]
        lacking = Counter(kind for verdict, kinds in verdicts[len(earlier) :] if verdict is False for kind in kinds)
        for kind, sessions in lacking.most_common():
            beside = [verdict for verdict, kinds in verdicts if kind in kinds]
            before = [verdict for verdict, kinds in verdicts if kind not in kinds and verdict is not None]
            if sessions >= needed and not any(beside) and (any(before) or not before):
                return Drift(records, Counter({kind: unknown[kind]}), lost)
    return None


def _has_prompts(session: Session) -> bool | None:
    roles = {"assistant" if isinstance(event, Call) else event.role for event in session.events}
    if roles & {"user", "command"}:
        return True
    return False if "assistant" in roles and not (session.headless or session.parent or session.task) else None


def _has_calls(session: Session) -> bool | None:
    return any(isinstance(event, Call) for event in session.events) if session.events else None


def _has_results(session: Session) -> bool | None:
    """For most of its calls: some hosts write a command's result twice, and the last call may still be running."""
    ended = [call.status != "unknown" or bool(call.ended) for call in session.calls()]
    return 2 * sum(ended) >= len(ended) if len(ended) > 1 else None


# Each answers None for a session that cannot tell. The number is how many sessions must lack it.
_PARTS: tuple[tuple[str, Callable[[Session], bool | None], int], ...] = (
    ("prompts", _has_prompts, 1),
    ("results", _has_results, 1),
    ("calls", _has_calls, SESSIONS_WITHOUT_CALLS),
)


def _read(source: Source) -> Recorder:
    try:
        return hosts.HOSTS[source.host].reader.read(source, None)
    except Exception:  # whatever a reader raises, it did not know the file
        recorder = Recorder.of(source)
        recorder.session.damaged = DRIFTED_RECORDS * (source.problem != NO_MESSAGES)
        return recorder


def _written(source: Source) -> float:
    try:
        return source.started or Path(source.path).stat().st_mtime
    except OSError:
        return 0
