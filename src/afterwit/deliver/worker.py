"""What the hook leaves for later: feeding the triggers, mining, reviews, curation, receipts and the next context."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from afterwit import config
from afterwit.config import AgentSettings, Settings
from afterwit.deliver import context, notices
from afterwit.deliver.compiling import compile_lessons
from afterwit.deliver.spool import Spool, waiting
from afterwit.errors import AfterwitError, NotFoundError
from afterwit.guards import hinting
from afterwit.hosts.projects import checkout_of, project_at, top_of
from afterwit.hosts.reading import find_session, subagent_of
from afterwit.hosts.source import TranscriptError
from afterwit.impact import trials
from afterwit.jobs import Runner, open_runner
from afterwit.library import background
from afterwit.mine.history import History
from afterwit.redact import redact
from afterwit.reflect.gather import Selection, recall
from afterwit.reflect.gather.single import digest_of
from afterwit.review import own_writes
from afterwit.review.intake import Intake
from afterwit.session import Message, Session
from afterwit.store import Store, hooks, open_store
from afterwit.store.conversations import Identity
from afterwit.text import fingerprint

LOG_BYTES = 256 * 1024  # enough to see what went wrong lately; a fault after every turn must not fill the disk
LOOKING_SECONDS = 900  # between looks at a running session for a new fix; the turns in between are not even read

log = logging.getLogger("afterwit")


class Spooled(msgspec.Struct, frozen=True):
    """An event, as the hook wrote it down."""

    kind: Literal["start", "turn", "subagent"]
    host: str
    session: str
    cwd: str
    time: float
    transcript: str = ""
    subagent: str = ""
    unattended: bool = False
    trials: dict[str, bool] = {}  # whether the session was given each one's rule


def work(spool: Spool) -> bool:
    """Deal with the events that wait now. False if the settings or the database are unusable: then they stay."""
    with _logging_to(spool.log):
        try:
            settings = config.load()
            with (
                open_store(settings) as store,
                closing(open_runner(store, background.handlers(config.load), "hooks")) as runner,
            ):
                _work(store, settings, runner, spool)
        except Exception as error:
            log.error("Stopped, and will try again after the next turn: %s", error)
            return False
    return True


def _work(store: Store, settings: Settings, runner: Runner, spool: Spool) -> None:
    events = []
    sessions: dict[str, Session | None] = {}
    for path in map(Path, waiting(spool.events)):
        with _sparing_the_rest(store, f"The event {path.name}"):
            event = msgspec.json.decode(path.read_bytes(), type=Spooled)
            _take_in(store, runner, path.stem, event, sessions)
            events.append(event)
        path.unlink(missing_ok=True)
    hosts = {event.host for event in events}
    for host in hosts:
        background.queue_upkeep(store, runner, host)
    runner.wake()
    for host, folder in {(event.host, Path(event.cwd)) for event in events if _is_time_to_mine(store, event)}:
        _mine(store, settings, host, folder)
    runner.wait(None)
    notices.announce_reviews(store, settings)
    notices.withdraw_stale(store, settings)
    context.prepare(store, settings, hosts, after_turn=True)
    with _sparing_the_rest(store, "Compiling the guards"):
        compile_lessons(store, settings, {project_at(event.cwd).root for event in events})
    hooks.forget_old_events(store)


def _is_time_to_mine(store: Store, event: Spooled) -> bool:
    """Findings count sessions, so a later turn adds only hints. A session's end is read when the next one starts."""
    if event.kind != "turn":
        return event.kind == "start"
    first, last = hooks.earlier_turns(store, event.host, event.session, event.time)
    if last is None:
        return True
    is_due = (event.time - first) // LOOKING_SECONDS > (last - first) // LOOKING_SECONDS
    return is_due and _shows_a_new_fix(store, event)


def _shows_a_new_fix(store: Store, event: Spooled) -> bool:
    """By this session alone. Each fix is held against the project's history once, whether or not it stands."""
    from afterwit.mine.hints import solved

    new: set[str] = set()
    with _sparing_the_rest(store, f"Reading the session {event.session}"):
        digest = digest_of(store, _name_of(event), event.host)
        fixes = (f"{digest.project.key} {fix.advice}" for _, fix in solved(History([digest])))
        new = {f"fix {fingerprint(fix)}" for fix in fixes} - hooks.announced(store)
        hooks.mark_announced(store, sorted(new))
    return bool(new)


def _mine(store: Store, settings: Settings, host: str, folder: Path) -> None:
    with _sparing_the_rest(store, f"The guards of {folder}"):  # first, so that a new checkout is guarded at once
        compile_lessons(store, settings, [project_at(folder).root])
        notices.announce_guards(store, settings, host, folder)
    with _sparing_the_rest(store, f"Mining the sessions of {folder}"):
        digests = recall(store, Selection(project=top_of(folder)))
        hinting.renew(store, project_at(folder).key)
        notices.announce_trials(store, settings, host, folder)  # first: assessing ends a lost trial without a word
        notices.announce_findings(store, settings, host, folder, digests)


def _take_in(store: Store, runner: Runner, event_id: str, event: Spooled, sessions: dict[str, Session | None]) -> None:
    settings = _settings_for(event)
    can_trigger = event.kind != "start" and bool(settings.model or settings.review.model)
    previous = hooks.earlier_turns(store, event.host, event.session, event.time)[1] or 0
    written = own_writes.since(store, event.host, previous) if event.kind == "turn" else set()
    if (can_trigger or written) and event.session not in sessions:
        sessions[event.session] = _read(event)
    if written and (session := sessions[event.session]):
        own_writes.check(store, session, written & own_writes.made_in(session))
    with store.transaction():
        if not hooks.record_event(store, event_id, event.host, event.session, event.kind, event.time):
            return
        for trial, given in event.trials.items():
            trials.record(store, trial, event.session, given)
        project = context.note_folder(store, Path(event.cwd))
        if can_trigger and (session := sessions[event.session]):
            is_cron = (event.unattended or session.headless) and settings.hooks.headless == "cron"
            if settings.hooks.headless == "chat":
                session.trust_scripts()
            conversation = Identity(event.host, session.id, project.key, kind="cron" if is_cron else "chat")
            intake = Intake(store, runner, settings, conversation)
            if event.kind == "turn":
                intake.session_grew(session)
            else:
                intake.worker_finished(event.subagent, _succeeded(session, event.subagent), session)


def _settings_for(event: Spooled) -> AgentSettings:
    try:
        settings = config.load(checkout_of(event.cwd)).for_agent(event.host)
    except AfterwitError as error:
        log.warning("%s The user's own settings are used.", error)
        settings = config.load().for_agent(event.host)
    return replace(settings, write_approval=settings.write_approval or not settings.hooks.auto)


def _read(event: Spooled) -> Session | None:
    """None for a session that the host does not store, and for one of our own calls."""
    try:
        return find_session(_name_of(event), event.host)
    except (NotFoundError, TranscriptError) as error:
        log.warning("%s", error)
        return None


def _name_of(event: Spooled) -> str:
    return event.transcript if Path(event.transcript).is_file() else event.session


def _succeeded(session: Session, subagent_id: str) -> bool:
    """Whether the subagent ran to its end. A compaction, which a host may report as one, has no transcript."""
    if not (subagent := subagent_of(session, subagent_id)) or not subagent.events:
        return False
    last = subagent.events[-1]
    return last.role != "interruption" if isinstance(last, Message) else last.status != "cancelled"


@contextmanager
def _sparing_the_rest(store: Store, what: str) -> Iterator[None]:
    """Log a failure and go on: one bad event must not hold up those behind it."""
    try:
        yield
    except Exception as error:
        hooks.forget_old_events(store)  # any write: if the database is at fault, it raises and the event stays
        log.warning("%s was given up: %r", what, error)


@contextmanager
def _logging_to(path: str) -> Iterator[None]:
    class Redacting(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return redact(super().format(record))

    with closing(RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", delay=True)) as handler:
        handler.setFormatter(Redacting("%(asctime)s %(message)s"))
        log.addHandler(handler)
        try:
            yield
        finally:
            log.removeHandler(handler)
