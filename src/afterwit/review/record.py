"""A review's run: begun once, resumable, and completed from what the journal saw, not from what the model said."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from afterwit.errors import NotFoundError
from afterwit.gate import journal
from afterwit.gate.changes import Change
from afterwit.models import Message, ToolCall
from afterwit.redact.records import redacted
from afterwit.review.trigger import Decision
from afterwit.session import Tokens
from afterwit.store import Store, encoded, progress, runs
from afterwit.store.conversations import Identity
from afterwit.store.runs import Run, Status
from afterwit.text import counted, quote

LONGEST_RATIONALE = 1000
LONGEST_SUMMARY = 300
DIED = "Its process ended before it did."


class Progress(msgspec.Struct):
    model: str = ""
    messages: list[Message] = []  # what followed the opening request
    refusals: list[dict[str, str]] = []
    tokens: Tokens = Tokens()
    failure: str = ""  # of the last attempt
    stopped: str = ""  # why the model was not asked again, though it had not finished


def begin(store: Store, run_id: str, conversation: Identity, decision: Decision) -> tuple[Run, Progress]:
    """Start the run, or load it with its progress if an earlier attempt started it."""
    with store.transaction(lock=f"run/{run_id}"):
        with suppress(NotFoundError):
            return runs.get(store, run_id), replace(_load(store, run_id), failure="")
        run = runs.start(
            store,
            "review",
            queued=decision.trigger != "reflection",
            id=run_id,
            agent=conversation.agent,
            project=conversation.project,
            conversation=conversation.id,
            trigger=decision.trigger,
            worker_ids=list(decision.worker_ids),
            details={"user": conversation.user, "memory_pass": decision.memory, "skill_pass": decision.skills}
            | ({"confined": True} if conversation.confined else {}),
        )
        return run, Progress()


def save(store: Store, run_id: str, reached: Progress) -> None:
    plain = replace(
        reached, messages=[replace(message, text=_kept(message), native=None) for message in reached.messages]
    )
    progress.save(store, run_id, encoded(redacted(msgspec.to_builtins(plain))))


def refusal(call: ToolCall, reason: str) -> dict[str, str]:
    return {"tool": quote(call.name), "reason": quote(reason.removeprefix("Refused: "), LONGEST_SUMMARY)}


def finish(store: Store, run: Run, reached: Progress, error: Exception | None = None) -> Run:
    return _complete(store, run, reached, "error" if error else None, str(error or ""))


def cancel(store: Store, run: Run, why: str) -> Run:
    """End a run that will not be resumed: as `error` if its last attempt raised one, else as `cancelled`."""
    reached = _load(store, run.id)
    return _complete(store, run, reached, "error" if reached.failure else "cancelled", reached.failure or why)


def note_failure(store: Store, run_id: str, tokens: Tokens, error: Exception) -> None:
    save(store, run_id, replace(_load(store, run_id), tokens=tokens, failure=str(error) or repr(error)))


def cancel_orphans(store: Store) -> None:
    """End the runs of any kind whose process has died."""
    for run in runs.orphans(store):
        cancel(store, run, DIED)


def _complete(store: Store, run: Run, reached: Progress, failure: Status | None, problem: str) -> Run:
    """Record how the run ended. If it wrote anything it gets a receipt, even after an error, so the user is told."""
    actions, skills = journal.observed(store, run.id)
    changes = journal.changes(store, run=run.id)[::-1]
    problem = quote(problem, 2 * LONGEST_SUMMARY)
    learned = quote("; ".join(dict.fromkeys(map(_learned, changes))), LONGEST_SUMMARY)
    if problem:
        summary = f"{problem} Written before that: {learned}" if learned else problem
    else:
        summary = learned or _nothing_written(len(actions), reached.refusals)
        summary += f". {reached.stopped}" if reached.stopped else ""
    details = {
        "model": reached.model,
        "refusals": reached.refusals,
        "error": problem if run.kind == "review" else "",  # the other kinds have details of their own
        "stopped": reached.stopped,
        "receipt": learned and f"Learned: {learned}",
    }
    said = [text for message in reached.messages if message.role == "assistant" and (text := _kept(message))]
    with store.transaction():
        progress.forget(store, run.id)
        completed = runs.complete(
            store,
            run,
            failure or ("success" if changes else "no_op"),
            declared_rationale=quote(said[-1], LONGEST_RATIONALE) if said else None,
            observed_actions=actions,
            affected_skills=skills,
            summary=summary,
            tokens=reached.tokens,
            details=run.details | {name: value for name, value in details.items() if value},
        )
    return completed or runs.get(store, run.id)


def _learned(change: Change) -> str:
    return change.text.rstrip(".") if change.form == "memory" and change.action != "remove" else change.title


def _nothing_written(waiting: int, refusals: list[dict[str, str]]) -> str:
    if waiting:
        return f"{counted(waiting, 'proposal')} waiting for approval"
    return f"{counted(len(refusals), 'call')} refused: {refusals[-1]['reason']}" if refusals else "Nothing to keep"


def _kept(message: Message) -> str:
    # Local reasoning models put their drafts in the answer itself, and hidden reasoning is never stored.
    answer = message.text.rpartition("</think>")[2].partition("<think>")[0]
    return answer.strip() if message.role == "assistant" else message.text


def _load(store: Store, run_id: str) -> Progress:
    return msgspec.json.decode(progress.load(store, run_id) or "{}", type=Progress)
