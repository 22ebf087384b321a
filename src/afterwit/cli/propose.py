"""`afterwit propose`: submit a drafted lesson, which is held against history."""

import argparse
from pathlib import Path
from typing import get_args

from afterwit.cli.arguments import read_input
from afterwit.cli.selection import add_from_flag
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.gate.asset import Form


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--form", choices=get_args(Form), default="rule", help="rule unless given")
    wording = parser.add_mutually_exclusive_group(required=True)
    wording.add_argument("--text", help="the rule, or the Markdown of a longer asset")
    wording.add_argument("--file", metavar="PATH", help="read the text from a file, or from standard input with -")
    parser.add_argument("--name", default="", help="of a skill, command, agent or playbook")
    parser.add_argument("--description", default="", help="when to use it")
    parser.add_argument("--finding", default="", metavar="ID", help="take its evidence, in place of afterwit's draft")
    parser.add_argument(
        "--quote", action="append", default=[], help="the user's words, or the error of a failure; repeatable"
    )
    parser.add_argument("--replaces", default="", metavar="FILE:LINE", help="the line, or FIRST-LAST, that it replaces")
    parser.add_argument("--session", metavar="ID", help="an id or transcript to search besides the project's")
    parser.add_argument("--asked", action="store_true", help="the user asked for exactly this: one session is enough")
    parser.add_argument("--personal", action="store_true", help="it belongs in the user's files, not the repository's")
    parser.add_argument("--agent", default="", metavar="NAME", help="the one agent that needs the rule")
    parser.add_argument("--extends", default="", metavar="PATH", help="add the text to this existing asset")
    parser.add_argument("--command", dest="words", default="", metavar="WORDS", help="the command that a guard stops")
    parser.add_argument("--path", default="", metavar="GLOB", help="the files whose edits a guard stops")
    parser.add_argument("--pattern", default="", metavar="REGEX", help="only if the command or the new text has it")
    parser.add_argument("--before-done", action="store_true", help="the guard asks for the command before a turn ends")
    add_from_flag(parser)
    parser.add_argument("--project", type=Path, metavar="DIR", help="the checkout that it is for")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    from msgspec.structs import asdict

    from afterwit import config
    from afterwit.cli.diffs import show_diff
    from afterwit.mine.records import Draft
    from afterwit.reflect.propose import Submission, propose
    from afterwit.reflect.report import wording
    from afterwit.reflect.request import Request
    from afterwit.store import open_store

    text = (args.text if args.file is None else read_input(args.file)).strip()
    submission = Submission(
        draft=Draft(args.form, text, args.name, args.description, args.personal, args.agent, extends=args.extends),
        quotes=args.quote,
        finding=args.finding,
        replaces=args.replaces,
        asked=args.asked,
        session=args.session,
        command=args.words,
        path=args.path,
        pattern=args.pattern,
        before_done=args.before_done,
    )
    with open_store(config.load()) as store:
        finding, notes = propose(store, submission, Request(project=args.project, sources=tuple(args.paths)))
    if args.json:
        print_json(asdict(finding) | {"notes": notes})
    elif proposal := finding.proposal:
        say(f"Proposed {finding.id}. {wording.change(proposal)}.", "bold")
        say(finding.reason)
        for note in notes:
            say(f"  {note}")
        # Otherwise it adds the text that was given, or moves a long one.
        if (args.replaces and finding.kind != "prompt_cost") or args.form in ("guard", "permission", "config"):
            show_diff(proposal.diff)
        say(f"Next: `afterwit apply {finding.id}`, or `afterwit dismiss {finding.id}`.")
    return 0
