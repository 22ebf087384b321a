"""What a push holds of each session: its claims and its standing rules. Attempts and other remarks stay at home."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from afterwit.attempt import Remark
from afterwit.lesson import Replay, Trigger, replay
from afterwit.mine import citing, miner
from afterwit.mine.detector import Candidate
from afterwit.mine.history import History, grouped
from afterwit.mine.records import Claim, Cost, Digest, Summary
from afterwit.mine.speech.quoting import standing_rules
from afterwit.redact.records import redacted
from afterwit.session import Project, Tokens
from afterwit.team.naming import shared_name

NO_SUMMARY = Summary("", None, 0, [], [], [], [], [], [], 0, Tokens())


def of(digests: Sequence[Digest], on_failure: miner.OnFailure | None = None) -> list[Digest]:
    history = History.of(digests)
    history.keeps_incidents = True  # what one person met once, another may have met too
    claims: dict[int, list[Claim]] = defaultdict(list)
    for candidate in miner.candidates(history, on_failure):
        for digest, claim in _claims(candidate, history):
            claims[id(digest)].append(claim)
    return [
        bare(replace(digest, claims=claims[id(digest)], project=Project(remote=shared_name(digest.project))))
        for digest in history.digests
    ]


def bare(digest: Digest) -> Digest:
    """A digest with only what the server needs. The server applies this too, since a sender need not be afterwit."""
    rules = [
        Remark(rule, one.after, one.time, 0, one.id) for one in digest.remarks for rule in standing_rules(one.text)
    ]
    return redacted(replace(digest, summary=NO_SUMMARY, attempts=[], remarks=rules, abridged=True))


def _claims(candidate: Candidate, history: History) -> Iterator[tuple[Digest, Claim]]:
    """Each session's part of the replay of a rule about calls, if that rule would hold for everyone."""
    draft, fix, trigger = candidate.draft, candidate.fix, candidate.trigger
    if not (draft and fix and trigger and trigger.errors) or draft.personal or draft.form != "rule":
        return
    if not (shared := _shareable(trigger)) or (fix.form and not _shareable(fix.form)):
        return
    own = history.around(candidate.signals)
    signals = grouped(candidate.signals, lambda signal: id(signal.digest))
    form = dataclasses.replace(fix.form, errors=trigger.errors) if fix.form else None
    for digest in own.chances(trigger, fix.form):
        counts = replay(trigger, digest.attempts), replay(form, digest.attempts) if form else Replay()
        if counts[0].matched or counts[1].matched:
            cost = sum((signal.cost for signal in signals.get(id(digest), ())), Cost())
            is_proved = not candidate.needs
            yield digest, Claim(candidate.kind, shared, fix, *counts, cost, candidate.least, is_proved)


def _shareable(trigger: Trigger) -> Trigger | None:
    """The trigger with each error cut to a few plain words, or None if any other part may be private."""
    marks = (*trigger.commands, *trigger.has, *trigger.lacks, *trigger.paths, *trigger.folders)
    pairs = (word.removesuffix("*").partition("=")[::2] for mark in marks for word in mark.split())
    if trigger.pattern or not all(
        citing.is_plain(name) and citing.is_harmless(name, value, ()) for name, value in pairs
    ):
        return None
    errors = [citing.mark(error, trigger.is_foreseeable) for error in trigger.errors]
    if not (trigger.is_foreseeable or all(errors)):
        return None
    return dataclasses.replace(trigger, errors=tuple(dict.fromkeys(filter(None, errors))))
