"""`afterwit check`: what a guard or a hint would say to a command, for any program that runs an agent."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec

from afterwit import config
from afterwit.attempt import Attempt, Respeller
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.errors import UsageError
from afterwit.files import decode
from afterwit.guards import hinting, watch
from afterwit.guards.edits import Edits
from afterwit.guards.in_force import InForce
from afterwit.guards.marks import Marks
from afterwit.hosts.projects import project_at, top_of
from afterwit.store import open_store

STOPPED = 3  # the exit status, since 1 and 2 say that afterwit itself failed


class Question(msgspec.Struct):
    command: str
    error: str | None = None


class Answer(msgspec.Struct):
    stop: str | None = None
    hint: str | None = None
    lesson: str | None = None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("line", nargs="?", metavar="COMMAND", help="a shell line, as one argument; it is not run")
    parser.add_argument("--error", metavar="TEXT", help="it has failed with this output: ask for a hint")
    parser.add_argument("--stdin", action="store_true", help='answer lines of {"command", "error"}, each with a line')
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    if args.stdin == (args.line is not None) or (args.stdin and args.error is not None):
        raise UsageError("Give one command, as in `afterwit check 'npm test'`, or else --stdin alone.")
    ask = _asking()
    if args.stdin:
        return _answer_lines(ask)
    answer = ask(Question(args.line, args.error))
    if args.json:
        print_json(answer)
        return 0
    say(answer.stop or answer.hint or ("No guard stops it." if args.error is None else "There is no hint for it."))
    return STOPPED if answer.stop else 0


def _answer_lines(ask: Callable[[Question], Answer]) -> int:
    """Answers each line of standard input, a broken one too, so that answers and questions stay in step."""
    status = 0
    for number, line in enumerate(filter(bytes.strip, sys.stdin.buffer), 1):
        try:
            answer = msgspec.to_builtins(ask(msgspec.convert(json.loads(decode(line)), Question)))
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            answer, status = msgspec.to_builtins(Answer()) | {"error": f"Line {number} is no question: {error}"}, 1
        print(json.dumps(answer), flush=True)
    return status


def _asking() -> Callable[[Question], Answer]:
    folder, settings = Path.cwd(), config.load()
    checkout = top_of(folder)
    with open_store(settings) as store:
        hinting.renew(store, project := project_at(folder).key)
        deliveries = InForce(store, settings).of(project, checkout)
    respeller, marks = Respeller([str(checkout)]), Marks(settings.home)
    edits = Edits(folder, respeller.path(str(folder)), respeller)

    def ask(question: Question) -> Answer:
        attempt = Attempt("shell", respeller.portable(question.command), folder=edits.inside)
        if question.error is None:
            guards = watch.guards_for(deliveries, marks, edits.with_line(question.command, attempt))
            return Answer(stop=guards[0].text, lesson=guards[0].id) if guards else Answer()
        hint = watch.hint_for(
            deliveries, attempt._replace(outcome="failed", error=watch.plain(question.error, respeller))
        )
        return Answer(hint=hint.text, lesson=hint.id) if hint else Answer()

    return ask
