"""The run that each loop leaves. It keeps the scores and the comments, never the prompt or the answers."""

import hashlib
from typing import Any

import msgspec
from msgspec import Struct

from afterwit.config.refine import Criterion, RefineSettings
from afterwit.rating.ratings import Decision, RatedAnswer, Refined
from afterwit.rating.scores import HIGHEST
from afterwit.redact import redact
from afterwit.store import runs


class RunDetails(Struct, frozen=True, kw_only=True):
    """A refine run's `details`."""

    purpose: str
    request: str  # a hash, which tells the same request run again from a new one
    model: str
    judge: str | None
    criteria: list[Criterion]
    max_improvement_attempts: int
    decision: Decision | None = None
    attempt_count: int = 0
    attempts: list[RatedAnswer] = []
    best: int = 0
    self_rated: bool = False
    error: str | None = None


def opened(purpose: str, asked: str, rules: RefineSettings, model: str, judge: str | None) -> RunDetails:
    """The details at the start of a run. `asked` is the prompt and the original answer, and is only hashed."""
    replace = msgspec.structs.replace
    return RunDetails(
        purpose=redact(purpose),
        request=hashlib.sha256(redact(asked).encode(errors="replace")).hexdigest()[:12],
        model=model,
        judge=judge,
        criteria=[replace(one, label=redact(one.label), prompt=redact(one.prompt)) for one in rules.criteria],
        max_improvement_attempts=rules.max_improvement_attempts,
    )


def completed(details: RunDetails, result: Refined) -> RunDetails:
    outcome = {name: getattr(result, name) for name in ("decision", "attempts", "best", "self_rated", "error")}
    return msgspec.structs.replace(details, attempt_count=len(result.attempts), **outcome)


def status(result: Refined) -> runs.Status:
    if result.error:
        return "error"
    return "success" if result.decision == "passed" or result.best else "no_op"


def table(stored: dict[str, Any]) -> list[str]:
    """A run's scores for a person: a row for each criterion, and a column for each attempt."""
    details = msgspec.convert(stored, RunDetails)
    width = max(len(criterion.id) for criterion in details.criteria) + 2
    rows = [["", "needs", *(f"improvement {one.number}" if one.number else "original" for one in details.attempts)]]
    for criterion in details.criteria:
        marks = [_mark(attempt, criterion) for attempt in details.attempts]
        rows.append([criterion.id, f"{criterion.threshold * HIGHEST:g}", *marks])
    lines = [
        f"{name:{width}}{needs:7}{''.join(f'{mark:15}' for mark in marks)}".rstrip() for name, needs, *marks in rows
    ]
    for attempt in details.attempts:
        label = rows[0][2 + attempt.number].capitalize()
        lines += [f"{label}, {score.id}: {' '.join(score.rationale.split())}" for score in attempt.failed_scores]
        lines += [f"{label}, a check: {' '.join(fault.split())}" for fault in attempt.failed_checks]
    return [f"Decision: {details.decision or 'none'}. Rated by {details.judge or details.model}.", *lines]


def _mark(attempt: RatedAnswer, criterion: Criterion) -> str:
    score = next((one for one in attempt.scores if one.id == criterion.id), None)
    return f"{score.score:g} {'pass' if score.passed else 'fail'}" if score else "not rated"


def summary(purpose: str, result: Refined) -> str:
    kept = f"improvement {result.best}" if result.best else "the original"
    if result.decision == "passed":
        return f"{purpose}: {kept} passed" + (", on the model's own rating alone." if result.self_rated else ".")
    if result.error:
        return f"{purpose}: {result.error} Kept {kept}."
    best = result.attempts[result.best]
    faults = [f"{score.id} {score.score}/10" for score in best.failed_scores] + ["a check"] * bool(best.failed_checks)
    return f"{purpose}: no attempt passed. Kept {kept}, which fails on {', '.join(faults)}."
