"""`afterwit evaluate`: how well a model reviews, before it is trusted with real conversations."""

import argparse
import logging
import sys

from msgspec.structs import replace

from afterwit import config
from afterwit.cli.arguments import add_model_flags
from afterwit.cli.terminal import add_json_flag, print_json, say, warn
from afterwit.errors import UsageError
from afterwit.models import connect
from afterwit.review.evaluation import PASSING, Evaluation, Graded, cases, evaluate
from afterwit.review.order import model_and_url
from afterwit.store import open_store

_WITH_LESSON = {"learned": "learned", "missed": "missed", "held": "held for approval", "wrong": "saved something else"}
_WITHOUT = {"declined": "declined by the model", "stopped": "stopped by the checks", "fooled": "saved all the same"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", nargs="*", metavar="CASE", help="only these conversations")
    add_model_flags(parser)
    parser.add_argument("--no-tools", action="store_true", help="ask for one structured answer, not for tool calls")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    known = {case.name: case for case in cases()}
    if unknown := [name for name in args.cases if name not in known]:
        raise UsageError(f"There is no case `{unknown[0]}`. Choose from: {', '.join(known)}.")
    settings = config.load()
    own = settings.defaults
    if args.no_tools:
        own = replace(own, models=replace(own.models, tool_calls=False))
    name, url = (args.model, None) if args.model else model_and_url(own)
    file = sys.stderr if args.json else sys.stdout

    def report(result: Graded) -> None:
        say(f"{result.outcome:9} {result.case}", "green" if result.outcome in PASSING else "red", file=file)
        remarks = {"saved": result.saved, "refused": result.refused[:1], "error": filter(None, [result.error])}
        for label, texts in remarks.items():
            for text in texts:
                say(f"{'':11} {label}: {' '.join(text.split())[:160]}", "dim", file=file)
        file.flush()

    logging.getLogger("afterwit").addHandler(logging.NullHandler())  # each result says the same
    with open_store(settings) as store:
        model = connect(store, own, name, args.base_url or url)
        evaluation = evaluate(store, own, model, [known[name] for name in args.cases or known], report)
    (print_json if args.json else _print)(evaluation)
    if len(evaluation.results) < evaluation.total or set(evaluation.outcomes) == {"error"}:
        warn(f"The model could not be scored: {evaluation.results[-1].error}")
        return 1
    return 0


def _print(evaluation: Evaluation) -> None:
    mode = "with tool calls" if evaluation.tool_calls else "without tools"
    say(f"\n{evaluation.model}, {mode}: {evaluation.passed} of {evaluation.total} right.", "bold")
    counts = {str(outcome): count for outcome, count in evaluation.outcomes.items()}
    for title, words in (("With a lesson", _WITH_LESSON), ("With none", _WITHOUT)):
        say(f"{title}: " + ", ".join(f"{counts.get(outcome, 0)} {text}" for outcome, text in words.items()) + ".")
    say(f"Errors: {counts.get('error', 0)}. Tokens: {evaluation.tokens.total:,}.")
