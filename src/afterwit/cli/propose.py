"""`afterwit propose`: submit a drafted lesson, which is held against history."""

import argparse
import re
from itertools import pairwise
from pathlib import Path
from typing import get_args

from msgspec import convert
from msgspec.structs import asdict

from afterwit import config
from afterwit.cli.arguments import read_input
from afterwit.cli.diffs import show_diff
from afterwit.cli.selection import add_from_flag
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.gate.asset import Form
from afterwit.reflect.propose import Submission, propose
from afterwit.reflect.report import wording
from afterwit.reflect.request import Request
from afterwit.store import open_store
from afterwit.text import clip

LINE_LENGTH = 80  # characters
_HEADERS = re.compile(r"(?m)^(?:--- .*\n\+\+\+ .*\n)?@@ .*\n")  # the files have been named already


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--form", choices=get_args(Form), default="rule", help="rule unless given")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--text", help="the rule, or the Markdown of a longer asset")
    source.add_argument("--file", metavar="PATH", help="read the text from a file, or from standard input with -")
    add("--name", default="", help="of a skill, command, agent or playbook")
    add("--description", default="", help="when to use it")
    add("--finding", default="", metavar="ID", help="take its evidence, in place of afterwit's draft")
    add("--quote", action="append", default=[], dest="quotes", metavar="QUOTE", help="the user's words, or an error")
    add("--replaces", default="", metavar="FILE:LINE", help="the line, or FIRST-LAST, that it replaces")
    add("--session", default="", metavar="ID", help="an id or transcript to search besides the project's")
    add("--asked", action="store_true", help="the user asked for exactly this: one session is enough")
    add("--personal", action="store_true", help="it belongs in the user's files, not the repository's")
    add("--agent", default="", metavar="NAME", help="the one agent that needs the rule")
    add("--extends", default="", metavar="PATH", help="add the text to this existing asset")
    add("--command", action="append", default=[], dest="words", metavar="WORDS", help="the command that a guard stops")
    add("--path", action="append", default=[], metavar="GLOB", help="the files whose edits a guard stops; repeatable")
    add("--pattern", default="", metavar="REGEX", help="only if the command or the new text has it")
    add("--before-done", action="store_true", help="the guard asks for the command before a turn ends")
    add_from_flag(parser)
    add("--project", type=Path, metavar="DIR", help="the checkout that it is for")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    args.text = args.text if args.file is None else read_input(args.file)
    args.command, args.path = "\n".join(args.words), "\n".join(args.path)  # so that a second is not dropped unseen
    submission = convert(args, Submission, from_attributes=True)
    request = Request(project=args.project, sources=tuple(args.paths), session=args.session)
    with open_store(config.load()) as store:
        finding, notes = propose(store, submission, request, args.agent)
    if args.json:
        print_json(asdict(finding) | {"notes": notes})
    elif proposal := finding.proposal:
        say(f"Proposed {finding.id}. {wording.change(proposal)}.", "bold")
        say(finding.reason)
        for note in notes:
            say(f"  {note}")
        if finding.kind != "prompt_cost" and args.form in ("rule", "guard", "permission", "config"):
            show_diff(_shortened(proposal.diff))  # any other form is a long text, as it was given
        say(f"Next: `afterwit apply {finding.id}`, or `afterwit dismiss {finding.id}`.")
    return 0


def _shortened(diff: str) -> str:
    """The lines that change, and the start of the line above them. A second file that changes alike adds nothing."""
    lines = (line for line, after in pairwise([*diff.split("\n"), ""]) if line[:1] != " " or after[:1] in ("+", "-"))
    telling = (line if line[0] in "+-" else clip(line, LINE_LENGTH) for line in lines if line[1:].strip())
    return "".join(dict.fromkeys(_HEADERS.split("\n".join([*telling, ""]))))
