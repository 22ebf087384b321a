"""An error that states a limit, which one argument was longer than each time, and which shorter ones got past."""

import dataclasses
import re
from collections.abc import Iterator
from itertools import pairwise

from afterwit.attempt import Attempt
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.fixes.errors import Error
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.history import History, grouped, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.text import code

_LIMIT = re.compile(r"(?<![\w.:/-])[1-9]\d{1,3}(?![\w.:/-])")


def find(error: Error, history: History) -> Iterator[Solution]:
    """The error must give the argument's length too, or a number could fit by chance."""
    seen = [
        ((head, name, limit), episode)
        for episode in error.episodes
        if len(numbers := set(map(int, _LIMIT.findall(error.line(episode))))) > 1
        for head, name, length in _lengths(episode.attempt)
        for limit in numbers
        if limit < length and length in numbers
    ]
    for (head, name, limit), own in grouped(seen, lambda pair: pair[0]).items():
        trigger = dataclasses.replace(error.trigger, commands=(head,), has=(name if name[0] == "-" else f"{name}=*",))
        hits = list({id(episode): episode for _, episode in own}.values())
        worked = (one.attempt for one in history.successes(trigger) if str(limit) not in one.attempt.error)
        passed = [length for attempt in worked for *what, length in _lengths(attempt) if what == [head, name]]
        if sessions_of(hits) >= MIN_SESSIONS and passed and max(passed) <= limit and citing.is_plain(f"{head} {name}"):
            what = f"the first line of {code(name)}" if name.startswith("-") else code(name)
            advice = f"With {code(head)}, keep {what} within {limit} characters."
            yield Solution(error=error, trigger=trigger, hits=hits, advice=advice, is_plain=True, is_in_the_error=True)


def _lengths(attempt: Attempt) -> Iterator[tuple[str, str, int]]:
    """Of the first line of each `name=value` and `--flag value`, with the command and the name."""
    for command in attempt.commands:
        for before, word in pairwise(command.words):
            name, _, value = word.partition("=") if re.match(r"[\w-]+=", word) else (before, "", word)
            if value != word or name.startswith("-"):
                yield programs.head(command, 2), name, len(value.partition("\n")[0])
