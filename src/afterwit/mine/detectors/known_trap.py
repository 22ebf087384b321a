"""A trap that is the same in every project, such as a line that this machine's shell rejects, whatever the command."""

import dataclasses
from collections.abc import Iterator

from afterwit.lesson import Fix, Trigger
from afterwit.mine import instructions
from afterwit.mine.detector import MANY_SESSIONS, MIN_SESSIONS, Candidate
from afterwit.mine.fixes import proofs
from afterwit.mine.history import History, Signal, cost_of, sessions_of
from afterwit.mine.knowledge.causes import CAUSES
from afterwit.mine.records import Draft


def find(history: History) -> Iterator[Candidate]:
    for cause in (cause for cause in CAUSES if cause.sort in ("shell", "habit")):
        trigger = cause.trigger
        hits = [hit for hit in history.hits(trigger) if hit.attempt.outcome != "denied"]
        if sessions_of(hits) < MIN_SESSIONS:
            continue
        if cause.calls:
            foreseen = dataclasses.replace(cause.calls, errors=cause.errors)
            own = [hit for hit in hits if foreseen.matches(hit.attempt)]
            if len(own) >= proofs.CERTAIN * len(hits) and proofs.precision(foreseen, own, history) >= proofs.CERTAIN:
                trigger, hits = foreseen, own
        signals = [Signal(h.digest, h.attempt, trigger.error_in(h.attempt.error), cost_of([h.attempt])) for h in hits]
        candidate = Candidate(
            kind="failing_command",
            key=f"shell {cause.errors[0]}",
            title=cause.says,
            signature=signals[0].quote,
            signals=signals,
            trigger=trigger,
            fix=Fix(cause.advice),
            draft=Draft("rule", cause.advice, personal=cause.sort == "shell"),
            reason="The error itself says what is wrong, and one line ends it.",
            least=MIN_SESSIONS + bool(cause.sort == "habit" or cause.only_in),
        )
        spared = [hit for hit in hits if not cause.mended or Trigger(errors=cause.mended).is_hit(hit.attempt)]
        if sessions_of(spared) < MIN_SESSIONS and len(history.digests) > MANY_SESSIONS:
            candidate.reason = "Nearly all of these calls looked for a file that was not there, and lost nothing."
            candidate.needs, candidate.stability = "a second session with a call that would otherwise have worked", 0.2
        yield instructions.unless_said(candidate, history.assets, cause.advice)
