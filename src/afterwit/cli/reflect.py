"""`afterwit reflect`: find what keeps going wrong, and propose the smallest fix."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from afterwit.cli.selection import add_selection_flags, progress_bar, selection
from afterwit.cli.terminal import add_json_flag, confirmed, is_interactive, print_json, say, warn
from afterwit.errors import RefusedError, UsageError

if TYPE_CHECKING:
    from afterwit.reflect.model_pass.improving import Estimate
    from afterwit.reflect.report import Report
    from afterwit.store import Store

ASK_ABOVE_DOLLARS = 1  # below this, naming the model was consent enough


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("focus", nargs="*", metavar="FOCUS", help="words that narrow the report to one area of work")
    parser.add_argument("--sessions", action="store_true", help="read every project's sessions, not only this one's")
    parser.add_argument("--session", default="", metavar="ID", help="look at this one session")
    parser.add_argument("--new", action="store_true", help="only what has appeared or grown since the last reflection")
    add_selection_flags(parser)
    parser.add_argument("--project", type=Path, metavar="DIR", help="the checkout whose assets are read and edited")
    parser.add_argument("--model", metavar="M", help="have a model improve the findings: provider:name or cli:HOST")
    parser.add_argument("--base-url", metavar="URL", help="where an openai:NAME model is served")
    parser.add_argument("--format", choices=("text", "markdown", "json", "html"), help="text unless given")
    parser.add_argument("--full", action="store_true", help="list every finding, not only the first two screens")
    parser.add_argument("--brief", action="store_true", help="for an agent: findings and leads in under 4,000 tokens")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    from afterwit import config
    from afterwit.gate import proposals
    from afterwit.reflect.checkouts import working_folder
    from afterwit.reflect.reflection import reflect
    from afterwit.reflect.request import Request
    from afterwit.store import open_store

    if args.json and args.format not in (None, "json"):
        raise UsageError(f"--json and --format {args.format} ask for different things. Give one of them.")
    form = "json" if args.json else args.format or "text"
    if args.brief and (args.full or form == "html"):
        raise UsageError("--brief is a short text for an agent, so it takes neither --full nor --format html.")
    if args.session and args.sessions:
        raise UsageError("--session looks at one session, and --sessions at every project's. Give one of them.")
    chosen = selection(args)
    request = Request(
        focus=tuple(args.focus),
        all_projects=args.sessions,
        last=chosen.last,
        since=chosen.since,
        hosts=chosen.hosts,
        project=args.project,
        sources=chosen.paths,
        session=args.session,
        only_new=args.new,
        model=args.model,
        base_url=args.base_url,
    )
    settings = config.load(working_folder(args.project))
    with open_store(settings) as store:
        with progress_bar() as progress:
            report = reflect(store, settings, request, progress, _announce)
        if args.brief:
            _print_brief(store, report, working_folder(args.project), form)
            return 0
        _print(report, form, args.full)
        offers = [finding.proposal.id for finding in report.findings if finding.proposal]
        if offers and form == "text" and is_interactive() and confirmed("\nReview the proposed edits now?"):
            from afterwit.cli.apply import offer

            offer(store, [proposals.get(store, proposal) for proposal in offers])
    return 0


def _announce(estimate: "Estimate") -> None:
    say(str(estimate), file=sys.stderr)
    if (estimate.dollars or 0) > ASK_ABOVE_DOLLARS and is_interactive() and not confirmed("Go on?", sys.stderr):
        raise RefusedError("Nothing was sent. `--last N` reads fewer sessions.")


def _print_brief(store: "Store", report: "Report", folder: Path, form: str) -> None:
    from afterwit.reflect.brief import brief

    for notice in report.notices:
        warn(notice)
    text = brief(store, report, folder)
    if form == "json":
        print_json({"analyzed": report.analyzed, "brief": text})
    else:
        say(text)


def _print(report: "Report", form: str, full: bool) -> None:
    from afterwit.reflect.report.wording import load_errors

    for notice in report.notices:
        if form != "text" or notice.rstrip(".") != load_errors(report):  # the text ends with that one
            warn(notice)
    if form == "json":
        print_json(report)
    elif form == "html":
        from afterwit.web.report import render

        print(render(report))
    elif form == "markdown":
        from afterwit.reflect.report.rendering import markdown

        say(markdown(report, full=full))
    else:
        from afterwit.cli.outline import print_outline
        from afterwit.reflect.report.outline import of_report

        print_outline(of_report(report, full=full))
