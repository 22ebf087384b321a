"""`afterwit refine`: the rating loop, for a pipeline."""

import argparse
import json
import logging
import sys
from pathlib import Path

from afterwit import config
from afterwit.cli.arguments import add_model_flags, read_input
from afterwit.cli.terminal import Style, add_json_flag, print_json, say, warn
from afterwit.errors import UsageError
from afterwit.hosts.projects import project_at
from afterwit.rating import refining, run_details
from afterwit.rating.contract import Contract
from afterwit.rating.ratings import InvalidOutputError, RefineError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--purpose", required=True, choices=("planning", "qa_review"), help="what the answer is")
    parser.add_argument("--prompt", required=True, metavar="FILE", help="the request, or - for standard input")
    parser.add_argument("--output", required=True, metavar="FILE", help="the answer to rate, or -; it is only read")
    add_model_flags(parser)
    parser.add_argument("--judge", metavar="M", help="another model to do the rating")
    parser.add_argument("--agent", metavar="NAME", help="whose settings apply, and whose run it is")
    parser.add_argument("--attempts", type=int, choices=range(11), metavar="N", help="improvements to try, 0 to 10")
    parser.add_argument("--strict", action="store_true", default=None, help="exit with 1 unless it passes")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    if args.prompt == args.output == "-":
        raise UsageError("Only one of --prompt and --output can come from standard input.")
    prompt = read_input(args.prompt)
    try:
        answer = Contract(args.purpose, read_input(args.output), None).original
    except InvalidOutputError as error:
        raise InvalidOutputError(f"{args.output}: {error}") from error
    settings = config.load(Path.cwd())
    options = refining.Options(
        enabled=True,
        model=args.model,
        base_url=args.base_url,
        judge=args.judge,
        agent=args.agent,
        project=project_at(Path.cwd()).key,
        max_improvement_attempts=args.attempts,
        strict=args.strict,
    )
    logging.getLogger("afterwit.refine").addHandler(logging.NullHandler())  # the summary below says the same
    try:
        result = refining.refine_with(settings, args.purpose, prompt, answer, options)
    except RefineError as error:
        if args.json:
            print_json(error.result)
        warn(f"Error: {error}")
        return 1
    if args.json:
        print_json(result)
    else:
        print(json.dumps(result.output, indent=2))
    style: Style = "green" if result.decision == "passed" else "yellow"
    say(f"{run_details.summary(args.purpose, result)}\nScores: afterwit show {result.run}", style, file=sys.stderr)
    return 0
