"""The trigger of a lesson that a model or a person drew from one error, so that its effect can be measured."""

from afterwit.lesson import Trigger, line_showing
from afterwit.mine import hints, templates
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.history import History
from afterwit.mine.knowledge import programs
from afterwit.mine.records import Digest

MOST_NAMES = 2  # a program and its subcommand: more would describe one task


def trigger_for(digest: Digest, quote: str) -> tuple[Trigger | None, Trigger | None]:
    """For the first failure whose error the quote shows: its trigger, and the form of the calls that got past it."""
    history, quote = History.of([digest]), " ".join(quote.split())

    def is_quoted(line: str) -> bool:
        line = " ".join(line.split())
        return quote.casefold() in line.casefold() or bool(line_showing(templates.masked(line), quote))

    for attempt in (episode.attempt for episode in history.failures):
        if line := next(filter(is_quoted, attempt.error.split("\n")), ""):
            for trigger, fix in hints.solved(history):
                if trigger.is_hit(attempt):
                    return trigger, fix.form
            if template := templates.masked(line):
                heads = [programs.head(command, MOST_NAMES) for command in suspects(attempt, line)]
                return Trigger(attempt.kind, commands=tuple(heads[-1:]), errors=(template,)), None
    return None, None
