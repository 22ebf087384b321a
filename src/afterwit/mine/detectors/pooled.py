"""What a team's members found, added up. Their attempts stay with them: each session brings its part of the replay."""

import dataclasses
from collections.abc import Iterable, Iterator

from afterwit.attempt import Attempt
from afterwit.lesson import Replay
from afterwit.mine.detector import Candidate
from afterwit.mine.fixes import proofs
from afterwit.mine.history import History, Signal, grouped
from afterwit.mine.records import Claim, Digest, Draft


def find(history: History) -> Iterator[Candidate]:
    claims = ((digest, claim) for digest in history.digests for claim in digest.claims)
    for own in grouped(claims, lambda pair: (pair[0].project.key, pair[1].fix.advice)).values():
        if any(claim.replay.failed for _, claim in own):
            yield _candidate(own)


def _candidate(claims: list[tuple[Digest, Claim]]) -> Candidate:
    met = [(digest, claim) for digest, claim in claims if claim.replay.failed]
    first = met[0][1]
    errors = tuple(dict.fromkeys(error for _, claim in met for error in claim.trigger.errors))
    trigger = dataclasses.replace(first.trigger, errors=errors)
    counts, fix_counts = _sum(claim.replay for _, claim in claims), _sum(claim.fix_replay for _, claim in claims)
    error = errors[0].strip("([ ") if errors else ""
    candidate = Candidate(
        kind=first.kind,
        key=f"pooled {first.fix.advice}",
        title=f"{proofs.named(trigger)} fails: {error}" if trigger.commands else first.fix.advice,
        signature=f"{' / '.join(trigger.commands)}: {error}".lstrip(": "),
        signals=[
            Signal(digest, Attempt(trigger.kind, "", "failed", error, time=digest.started), error, claim.cost)
            for digest, claim in met
        ],
        trigger=trigger,
        fix=first.fix,
        replays=(counts, fix_counts if first.fix.form else None),
        least=first.least,
    )
    if fix_counts.failed > proofs.FIX_FAILS * fix_counts.matched:
        candidate.fix, candidate.needs = None, "what mends it for everyone"
        candidate.reason = "What mended it for some has failed for others."
    elif not any(claim.is_proved for _, claim in met) and len({digest.person for digest, _ in met}) == 1:
        candidate.needs = "a second session with the same fix"
        candidate.reason = "Only one session shows what worked, which may be chance."
    else:
        candidate.draft, candidate.reason = (
            Draft("rule", first.fix.advice),
            "One line ends it, and history shows what works.",
        )
    return candidate


def _sum(replays: Iterable[Replay]) -> Replay:
    return Replay(*map(sum, zip(*map(dataclasses.astuple, replays), strict=True)))
