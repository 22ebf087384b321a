"""A command that the person stops nearly every time, whatever words they then use, and in whatever language."""

from collections import defaultdict
from collections.abc import Iterator

from afterwit.attempt import Remark
from afterwit.lesson import Fix, Trigger
from afterwit.mine import citing, instructions
from afterwit.mine.detector import Candidate
from afterwit.mine.fixes import proofs
from afterwit.mine.history import History, Signal, cost_of, grouped, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.records import Draft
from afterwit.mine.speech.wordings import signature
from afterwit.text import code

LEAST_SESSIONS = 3


def find(history: History) -> Iterator[Candidate]:
    for project in history.projects.values():
        stops = list(_stops(project))
        named = grouped(((head, signal) for heads, signal in stops for head in heads), lambda pair: pair[0])
        unwanted = {head for head, own in named.items() if _is_unwanted(head, [signal for _, signal in own], project)}
        blamed = defaultdict(list)
        for heads, signal in stops:  # the earlier commands of a line only prepare its last
            for head in [head for head in heads if head in unwanted][-1:]:
                blamed[head].append(signal)
        yield from (_candidate(*pair, project) for pair in blamed.items() if sessions_of(pair[1]) >= LEAST_SESSIONS)


def _stops(history: History) -> Iterator[tuple[list[str], Signal]]:
    """The commands of each line that the person rejected or broke off, with what they said next."""
    for digest in history.digests:
        for remark in digest.remarks:
            if remark.after in ("rejection", "interruption") and 0 < remark.position <= len(digest.attempts):
                attempt = digest.attempts[remark.position - 1]
                if attempt.outcome in ("rejected", "unknown"):
                    heads = [programs.head(one, 3) for one in attempt.commands if programs.does_work(one)]
                    yield list(filter(citing.is_plain, heads)), Signal(digest, remark, remark.text, cost_of([attempt]))


def _is_unwanted(head: str, signals: list[Signal], history: History) -> bool:
    """A call that is let through later in its session was only early, or wrong in some other way."""
    if sessions_of(signals) < LEAST_SESSIONS:
        return False
    calls = history.on_machines_of(signals).matching(Trigger(commands=(head,)))
    stopped = {id(one.digest.attempts[one.event.position - 1]) for one in signals if isinstance(one.event, Remark)}
    ran = {one.digest.origin for one in calls if one.attempt.outcome != "rejected" and id(one.attempt) not in stopped}
    only_stopped = {signal.digest.origin for signal in signals} - ran
    return len(only_stopped) >= proofs.CERTAIN * (len(only_stopped) + len(ran))


def _candidate(head: str, signals: list[Signal], history: History) -> Candidate:
    advice = f"Do not run {code(head)} unless you are asked to: the user stops it."
    candidate = Candidate(
        kind="user_correction",
        key=f"stopped {head}",
        title=f"The user keeps stopping {code(head)}",
        signature=signature([head, *(signal.quote for signal in signals)]),
        signals=signals,
        trigger=Trigger(commands=(head,)),
        fix=Fix(advice),
        draft=Draft("rule", advice, personal=True),
        reason="It was stopped nearly every time, and not run afterwards.",
        risk=0.2,
    )
    assets = instructions.read_by(signals, history)
    if instructions.unless_forbidden(candidate, assets, head).needs:
        return instructions.unless_said(candidate, assets, head)
    if instructions.lines_ordering(assets, head):
        candidate.reason, candidate.needs = "The instructions name it as a thing to run.", "a choice between the two"
    return candidate
