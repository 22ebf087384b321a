"""`afterwit sessions`: every session, with its summary."""

import argparse
import shutil

from afterwit import config
from afterwit.cli.selection import add_selection_flags, gather_aloud, selection
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.cli.usage import phrase, totals
from afterwit.hosts import display_name
from afterwit.hosts.projects import name_of
from afterwit.mine.records import Digest
from afterwit.reflect.gather.single import summary
from afterwit.reflect.report.wording import minutes
from afterwit.reflect.show import account_of
from afterwit.session import timestamp
from afterwit.store import open_store
from afterwit.text import counted

_OUTCOMES = {True: "succeeded", False: "failed", None: "unclear"}
ID_CHARS = 8  # at least; more where two ids start alike
PROJECT_CHARS = 20
GOAL_CHARS = 30  # at least, however narrow the terminal


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection_flags(parser)
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    with open_store(config.load()) as store:
        gathered = gather_aloud(store, selection(args))
    if args.json:
        print_json({"sessions": [summary(digest) for digest in gathered.digests], "skipped": gathered.skipped})
    elif gathered.digests:
        _print_table(gathered.digests)
        if gathered.found > len(gathered.digests):
            say(f"\nThe {len(gathered.digests)} most recent of {gathered.found} sessions. `--last all` lists them all.")
        say("`afterwit show ID` has one session's summary.", "dim")
    elif not gathered.notices:
        say("No session matches.")
    return 0


def print_summary(digest: Digest) -> None:
    own, fields = digest.summary, account_of(digest)
    say(f"Session {digest.session}", "bold")
    rows = {
        "Goal": [own.goal],
        "Outcome": [f"{_OUTCOMES[own.success]} (confidence {own.confidence:.2f})"],
        "Host": [display_name(digest.host)],
        "Project": [fields["project"]],
        "Started": [f"{fields['timestamp']}, {fields['duration_minutes']} min"],
        "Models": [", ".join(own.models_used)],
        "Agents": [", ".join(own.agents_used)],
        "Skills": [", ".join(own.skills_used)],
        "Tool calls": [f"{own.tool_calls} ({', '.join(own.tools_used)})" if own.tool_calls else "0"],
        "Tokens": [totals(own.tokens)],
        "Largest": [f"about {item.tokens:,} tokens: {phrase(item)}" for item in fields["largest"]],
        "In calls": [f"{minutes(fields['call_seconds'] / 60)} in all"] * bool(fields["slowest"])
        + [f"{item.seconds:,.0f} s: {counted(item.calls, 'call')} of {item.what}" for item in fields["slowest"]],
        "Frictions": own.frictions,
        "Mended": [f"{one.command} → {one.mended}" for one in fields["episodes"] if one.mended],
        "Recommended": fields["recommendations"],
    }
    for label, lines in rows.items():
        for index, line in enumerate(filter(None, lines)):
            say(f"  {'' if index else label:12} {line}")


def _print_table(digests: list[Digest]) -> None:
    ids = {digest.session for digest in digests}
    lengths = range(ID_CHARS, max(map(len, ids)) + 1)
    length = next((n for n in lengths if len({each[:n] for each in ids}) == len(ids)), ID_CHARS)
    rows = [["ID", "STARTED (UTC)", "HOST", "PROJECT", "CALLS", "OUTCOME", "GOAL"]]
    rows += [
        [
            digest.session[:length],
            timestamp(digest.started)[:16].replace("T", " "),
            digest.host,
            name_of(digest.project.key)[:PROJECT_CHARS],
            str(digest.summary.tool_calls),
            _OUTCOMES[digest.summary.success],
            digest.summary.goal,
        ]
        for digest in digests
    ]
    widths = [max(len(row[column]) for row in rows) + 2 for column in range(len(rows[0]) - 1)]
    room = max(GOAL_CHARS, shutil.get_terminal_size((140, 24)).columns - sum(widths) - 1)
    for row in rows:
        *cells, goal = row
        goal = goal if len(goal) <= room else f"{goal[: room - 1]}…"
        say("".join(map(str.ljust, cells, widths)) + goal, "bold" if row is rows[0] else "plain")
