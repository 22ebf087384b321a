"""A call as one short line."""

import re

from afterwit.attempt import Attempt
from afterwit.lesson import Trigger
from afterwit.mine.fixes.recoveries import suspects
from afterwit.shell import Command
from afterwit.text import clip

CALL_LENGTH = 200
OUTSIDE = "outside the sandbox"
_LONG_FOLDER = re.compile(r"(?<![\w/.:~-])/[\w/.-]{70,}/")  # as a host's scratch folder, which would push out the rest


def one_line(command: Command) -> str:
    """The command on one line, with the variables that it inherited and its input, without which it may hang."""
    inherited = [variable for variable in command.variables if variable.partition("=")[0] not in command.text]
    text = clip(_flat(" ".join([*inherited, command.text])), CALL_LENGTH)
    return f"{text} < {clip(_flat(command.read), 60)}" if command.read and command.read not in text else text


def call_of(attempt: Attempt, line: str = "", trigger: Trigger | None = None) -> str:
    """A call as short text. A long command line is cut to the commands that the trigger or the error blames."""
    text = _flat(attempt.subject)
    if attempt.kind != "shell":
        return clip(f"{attempt.tool if attempt.kind in ('mcp', 'other') else attempt.kind} {text}".strip(), CALL_LENGTH)
    if len(text) > CALL_LENGTH and (blamed := (trigger and trigger.culprits(attempt)) or suspects(attempt, line)):
        text = " … ".join(dict.fromkeys(_flat(command.text) for command in blamed))
    return clip(text, CALL_LENGTH)


def _flat(text: str) -> str:
    return _LONG_FOLDER.sub("…/", " ".join(text.split()))
