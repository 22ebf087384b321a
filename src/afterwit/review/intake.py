"""Takes in a finished turn or worker. The turn, the trigger's state and the job commit in one transaction."""

import hashlib
import logging
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import islice, pairwise
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from afterwit.config import AgentSettings
from afterwit.errors import UsageError
from afterwit.hosts.chat.transcript import from_messages
from afterwit.jobs import Job, Runner
from afterwit.redact.records import redacted
from afterwit.review import own_writes, tally, trigger, turn
from afterwit.review.order import JOB_KIND, Order, model_and_url
from afterwit.review.tally import Tally
from afterwit.session import Call, Message, Session
from afterwit.store import Store, conversations, new_id
from afterwit.store.conversations import Events, Identity

Ending = Literal["ok", "error", "cancelled"]
LONGEST_ID = 200

log = logging.getLogger("afterwit")


class Intake:
    """Each report returns the id of the job that it queued, which is also the id of its run."""

    def __init__(self, store: Store, runner: Runner, settings: AgentSettings, conversation: Identity) -> None:
        self._store, self._runner, self._settings, self._conversation = store, runner, settings, conversation
        self._keeps = settings.persistence.enabled and conversation.memory == "full"
        self._reflects = trigger.reflects(conversation, settings)

    def turn_finished(
        self,
        messages: Sequence[object],
        outcome: Ending = "ok",
        system: turn.System = None,
        iterations: int | None = None,
        turn_id: str | None = None,
    ) -> str | None:
        """A report with the same `turn_id` as the one before is a retry, and is ignored."""
        _check(outcome, iterations)
        system = turn.system_text(system)
        self._check_own_writes(messages)
        if not self._keeps:
            return None
        with self._tally() as kept:
            if turn_id is not None and turn_id == kept.turn_id:
                return None
            latest = turn.read(messages, kept.mark)
            kept.mark, kept.turn_id = latest.mark, turn_id
            self._keep_system(kept, system or latest.system)
            events = _dated(redacted(from_messages(latest.unseen).events))
            if events:
                kept.last_turn = conversations.append(self._store, self._conversation, events)
            wrote_skill = kept.wrote_skill or _wrote_skill(_turns(events)[-1])
            kept.wrote_skill = False
            count = latest.iterations if iterations is None else iterations
            return self._feed(kept, [trigger.TurnFinished(outcome == "ok", count, wrote_skill)])

    def session_grew(self, session: Session) -> str | None:
        """Count whatever a host's transcript has gained since the last call."""
        if not self._reflects:
            return None
        with self._tally() as kept:
            turns = [_host_turn(events) for events in _turns(session.events[kept.events_seen :]) if events]
            kept.events_seen = len(session.events)
            return self._feed(kept, turns, session)

    def worker_finished(self, worker_id: str, ok: bool = True, session: Session | None = None) -> str | None:
        if not (ok and self._reflects):
            return None
        with self._tally() as kept:
            return self._feed(kept, [trigger.WorkerFinished(redacted(str(worker_id))[:LONGEST_ID], ok)], session)

    def finished(self) -> str | None:
        """The conversation has ended, so what no pass has read is reviewed now."""
        if not self._reflects:
            return None
        with self._tally() as kept:
            return self._feed(kept, [trigger.ConversationFinished()])

    def skill_written(self) -> None:
        """The agent wrote a skill itself, in the turn that is under way."""
        if self._reflects:
            with self._tally() as kept:
                kept.wrote_skill = True

    def _check_own_writes(self, messages: Sequence[object]) -> None:
        if written := tally.read(self._store, self._conversation).unchecked:
            session = from_messages(turn.read(messages, None).unseen)
            earlier = conversations.session(self._store, self._conversation).events  # the caller may have cut them
            whole = replace(session, events=[*earlier, *session.events])
            own_writes.check(self._store, whole, written, self._conversation.user or "")
            with self._tally() as kept:
                kept.unchecked = [one for one in kept.unchecked if one not in written]

    def _tally(self) -> AbstractContextManager[Tally]:
        return tally.of(self._store, self._conversation)

    def _keep_system(self, kept: Tally, system: str) -> None:
        # The prompt is long and seldom changes, and redacting it would be most of the cost of a turn.
        fingerprint = hashlib.sha256(system.encode(errors="replace")).hexdigest()[:16]
        if system and fingerprint != kept.system_hash:
            kept.system, kept.system_hash = redacted(system), fingerprint

    def _feed(self, kept: Tally, events: Sequence[trigger.Event], session: Session | None = None) -> str | None:
        if not self._reflects:
            return None
        now, decision = time.time(), None
        for event in (event for event in events if event.ok):
            kept.counters, decision = trigger.check(kept.counters, event, self._settings, now)
        model, base_url = model_and_url(self._settings)
        if decision is None or not model or kept.has_spent_its_share(self._settings):
            return None
        read_from = kept.read_from(decision)
        order = Order(
            conversation=self._conversation,
            decision=decision,
            model=model,
            base_url=redacted(base_url),
            write_approval=self._settings.write_approval,
            system=kept.system,
            last_turn=kept.last_turn,
            read_from=read_from,
            session=_snapshot(_unread(session, read_from)) if session else None,
        )
        job = Job(new_id("r"), JOB_KIND, self._conversation.key, msgspec.to_builtins(order))
        try:
            with self._store.transaction():
                self._runner.enqueue(self._store, job)
        except Exception as error:
            log.warning("A review could not be queued, and stays due: %s", error)
            return None
        kept.counters = trigger.consume(kept.counters, decision, self._settings, now)
        kept.note_read(decision, len(session.events) if session else kept.last_turn)
        return job.id


def _check(outcome: object, iterations: object) -> None:
    if outcome not in get_args(Ending):
        raise UsageError(f"`outcome` must be ok, error or cancelled, not {outcome!r}.")
    if iterations is not None and (not isinstance(iterations, int) or iterations < 0):
        raise UsageError(f"`iterations` must be a whole number, 0 or more, not {iterations!r}.")


def _starts_turn(event: Message | Call) -> bool:
    return isinstance(event, Message) and event.role in ("user", "command")


def _turns(events: Events) -> list[Events]:
    starts = [index for index, event in enumerate(events) if index and _starts_turn(event)]
    return [events[start:end] for start, end in pairwise([0, *starts, len(events)])]


def _host_turn(events: Events) -> trigger.TurnFinished:
    calls = [event for event in events if isinstance(event, Call)]
    # A transcript does not say which calls came in one answer. Those that overlap in time did.
    iterations = len(calls) - sum(0 < later.time < earlier.ended for earlier, later in pairwise(calls))
    interrupted = any(isinstance(event, Message) and event.role == "interruption" for event in events)
    return trigger.TurnFinished(not interrupted, iterations, _wrote_skill(events), not _starts_turn(events[0]))


def _wrote_skill(events: Events) -> bool:
    return any(
        call.status == "ok"
        and (call.tool.endswith("manage_skill") or (call.kind == "edit" and call.subject.endswith("SKILL.md")))
        and "Refused: " not in call.output
        for call in events
        if isinstance(call, Call)
    )


def _unread(session: Session, read_from: int) -> Session:
    """The events from `read_from` on, with the turns just before them, to which they may refer."""
    earlier = (at for at in reversed(range(min(read_from, len(session.events)))) if _starts_turn(session.events[at]))
    start = next(islice(earlier, tally.TURNS_READ_AGAIN - 1, None), 0)
    since = session.events[start].time if start else 0
    subagents = [one for one in session.subagents if not 0 < one.ended < since]
    return replace(session, events=session.events[start:], subagents=subagents)


def _snapshot(session: Session) -> Session:
    return replace(session, events=redacted(session.events), subagents=[_snapshot(one) for one in session.subagents])


def _dated(events: Events) -> Events:
    now = time.time()
    return [replace(event, time=event.time or now) for event in events]
