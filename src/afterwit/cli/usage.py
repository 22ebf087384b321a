"""`afterwit usage`: where the tokens go."""

import argparse

from afterwit import config
from afterwit.cli.selection import add_history_flags, history_aloud
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.reflect.queries import usage_of
from afterwit.session import Tokens
from afterwit.store import open_store
from afterwit.text import counted
from afterwit.usage.items import Item

LISTED = 15
_SAYS = {
    "instructions": "{}, loaded in every session",
    "skill_list": "{}",
    "file": "reading {}",
    "output": "the output of {}",
    "edits": "edits with {}",
    "failure": "failures of {}",
    "subagent": "the subagent {}",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_history_flags(parser)
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    with open_store(config.load()) as store:
        usage = usage_of(history_aloud(store, args), args.project)
    if args.json:
        print_json(usage)
    elif not usage.sessions:
        say("No session was found." + ("" if args.sessions else " `--sessions` reads those of every project."))
    else:
        sessions = counted(usage.sessions, "session")
        say(f"Tokens of {sessions}", "bold")
        if usage.counted:
            some = "" if usage.counted == usage.sessions else f", which {usage.counted} of them have"
            say(f"By the hosts' own counts{some}: {totals(usage.tokens)}.")
        say(f"\n{'ESTIMATE':>11}  {'SESSIONS':>8}  {'CALLS':>6}  WHAT", "bold")
        for item in usage.items[:LISTED]:
            say(f"{item.tokens:>11,}  {item.sessions:>8}  {item.calls or '':>6}  {phrase(item)}")
        say("\nEstimates take four characters for a token, and today's instruction files for every session.", "dim")
        say("They count a text once, though it is sent again with each later request, mostly from the cache.", "dim")
    return 0


def phrase(item: Item) -> str:
    return _SAYS[item.kind].format(item.what)


def totals(tokens: Tokens) -> str:
    return (
        f"{tokens.input:,} in, {tokens.output + tokens.reasoning:,} out, "
        f"{tokens.cache_read:,} read from the cache, {tokens.cache_write:,} written to it"
    )
