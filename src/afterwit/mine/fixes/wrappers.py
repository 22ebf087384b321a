"""A fix that is one runner before any command, as a hook may insist on."""

from collections import Counter
from collections.abc import Iterator

from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes import blame, proofs
from afterwit.mine.fixes.ballots import Vote, votes_on
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.history import History, grouped
from afterwit.mine.knowledge import hazards
from afterwit.text import code, commonest, listing

MANY_PROGRAMS = 3  # that needed the same runner, which is then needed by any


def find(error: Error, history: History) -> Iterator[Solution]:
    starts = (vote for vote in votes_on(error) if vote.difference.sort == "start")
    for votes in grouped(starts, lambda vote: vote.difference.name).values():
        runner = commonest(vote.difference.runner for vote in votes)
        if runner and len({vote.recovery.command.program for vote in votes}) >= MANY_PROGRAMS:
            shown, hits = [vote.recovery for vote in votes], [one for one in error.episodes if one.attempt.has_failed]
            is_blocked = hits[0].attempt.outcome == "denied"
            advice = proofs.once_it_fails(error, error.trigger, hits, f"put {code(runner)} before it")
            yield Solution(
                error=error,
                trigger=error.trigger,
                hits=hits,
                advice=(_past_a_hook(runner, votes, history) if is_blocked else advice)
                * citing.may_be_written([], [runner], history.public),
                shown=shown,
                agreement=proofs.agreement(shown, error.recoveries, hits),
                is_certain=is_blocked,
                is_unsafe=hazards.is_unsafe(f" {runner} "),
                is_personal=is_blocked,
                novelty=runner,
            )


def _past_a_hook(runner: str, votes: list[Vote], history: History) -> str:
    starts = Counter(one for one, _ in votes if citing.is_plain(f"{one.old} {one.new}")).most_common()
    wrapped = [code(one.old) for one, _ in starts if one.runner][: proofs.MOST_HEADS]
    renamed = [one for one, uses in starts if not one.runner and uses >= MIN_SESSIONS][:2]
    others = f", and use {listing(f'{code(one.new)} for {code(one.old)}' for one in renamed)}" * bool(renamed)
    lacks = "".join(
        f" {code(one.new)} has no {listing(map(code, flags), 'or')}."
        for one in renamed
        if (flags := blame.flags_lacked_by(one.new, history))
    )
    return f"Put {code(runner)} before {', '.join(wrapped)} and the like{others}: a hook blocks them otherwise.{lacks}"
