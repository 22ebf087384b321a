"""The whole command that sessions ran in the place of a task that is not there."""

from collections import Counter

from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes.ballots import Vote
from afterwit.mine.fixes.differences import QUIET, flags
from afterwit.mine.history import History
from afterwit.mine.knowledge import hazards, programs
from afterwit.shell import Command


def usual(ballot: list[Vote], history: History) -> str:
    """With its flags, since it may do something else without them. Empty if none is both usual and fit."""
    typed = {(own.episode.digest.origin, tuple(w for w in own.then.words if w not in QUIET)) for _, own in ballot}
    counts = Counter(words for _, words in typed)
    least = min(MIN_SESSIONS, len({session for session, _ in typed}))
    fit = (one for one in counts if counts[one] >= least and _may_be_advised(Command(one, ""), history))
    return " ".join(min(fit, key=lambda one: (-counts[one], len(one), one), default=()))


def _may_be_advised(command: Command, history: History) -> bool:
    """Each word beyond its names is held to what a flag's value is, and none may weaken a check."""
    rest = [word for word in command.words if word not in programs.names(command)]
    given = [word if word.startswith("-") else f"--operand={word}" for word in rest]
    is_safe = not hazards.is_unsafe(f" {' '.join(command.words)} ") and not any(map(hazards.does_less, flags(command)))
    needs_no_quotes = all(len(word.split()) == 1 and "*" not in word for word in command.words)
    return is_safe and needs_no_quotes and citing.may_be_written([], [*programs.names(command), *given], history.public)
