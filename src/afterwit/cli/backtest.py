"""`afterwit backtest`: what the lessons could have saved, had they been applied when first found."""

import argparse
from pathlib import Path

from afterwit import config
from afterwit.cli.paragraphs import paragraph
from afterwit.cli.selection import add_selection_flags, gather_aloud, selection
from afterwit.cli.terminal import add_json_flag, print_json, say, warn
from afterwit.gate.inventory import inventory_of
from afterwit.impact.backtest import Backtest, replay
from afterwit.mine.miner import find
from afterwit.reflect.checkouts import checkouts, working_folder
from afterwit.reflect.decided import Decisions
from afterwit.store import open_store
from afterwit.text import clip, counted

TITLE_WIDTH = 64


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", type=Path, metavar="DIR", help="only this repository's sessions")
    add_selection_flags(parser)
    add_json_flag(parser)
    parser.set_defaults(last=None)


def run(args: argparse.Namespace) -> int:
    folder = working_folder(args.project)
    named = folder if args.project else None
    with open_store(config.load()) as store:
        digests = gather_aloud(store, selection(args, project=named, adopt=named)).digests
        assets = inventory_of(checkouts((digest.project for digest in digests), folder))
        done = Decisions(store, digests)
        found = find(digests, assets, lambda name: warn(f"The `{name}` detector failed, and its findings are missing."))
        wanted = [one for one in found if not (done.is_dismissed(one) or done.is_retired(one))]
        backtest = replay(digests, wanted, {one.id for one in wanted if done.changes_for(one)})
    if args.json:
        print_json(backtest)
    else:
        _show(backtest, len(digests))
    return 0


def _show(backtest: Backtest, sessions: int) -> None:
    if not backtest.lessons:
        say(f"No lesson with a trigger comes from {counted(sessions, 'session')}, so there is nothing to replay.")
        return
    paragraph(backtest.line or "Backtest: no friction came after its lesson could first have been found.", "bold")
    say(f"\n{'First found':12}{'Later':>9}{'Tokens':>10}{'Minutes':>9}  Lesson", "dim")
    for one in backtest.lessons:
        figures = f"{one.recommended_at[:10]:12}{one.failures:9,}{one.tokens:10,}{one.minutes:9.1f}"
        say(f"{figures}  {one.finding}  {clip(one.title, TITLE_WIDTH)}")
    if backtest.unmeasured:
        say(f"Not replayed, for want of a trigger: {', '.join(backtest.unmeasured)}")
    say(f"\nReplayed {counted(sessions, 'session')} in time order.", "dim")
    say("`Later` counts the repeats in later sessions: failures, and things that the user had to say again.", "dim")
    say("It is an upper bound: it assumes that each lesson was applied at once, and always obeyed.", "dim")
    say("`afterwit impact` measures what applied lessons really saved.", "dim")
