"""`afterwit show`: a session, finding, proposal, change or run."""

import argparse
import json
import re

from msgspec.structs import replace

from afterwit import config
from afterwit.cli.diffs import show_change, show_proposal
from afterwit.cli.outline import print_outline
from afterwit.cli.sessions import print_summary
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.gate.changes import Change, Proposal
from afterwit.mine.records import Digest
from afterwit.reflect.checkouts import working_folder
from afterwit.reflect.report import Reported
from afterwit.reflect.report.outline import GAP, Line, of_finding
from afterwit.reflect.show import evidence_of, look_up, record_of
from afterwit.review.present import present
from afterwit.search.episodes import ShownEpisode
from afterwit.store import open_store
from afterwit.store.runs import Run
from afterwit.text import clip

EPISODES_PRINTED, CALLS_PRINTED = 3, 2
CALL_PRINTED = 100  # characters
_UUID = re.compile(r"^(\w{8}-\w{4})-\w{4}-\w{4}-\w{12}$")  # its start is enough, also where that is a time


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="of a session, finding (f_), proposal (p_), change (c_) or run (r_)")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    with open_store(config.load()) as store:
        found = look_up(store, args.id)
        if args.json:
            print_json(record_of(store, found, working_folder(None)))
        elif isinstance(found, Digest):
            print_summary(found)
        elif isinstance(found, Reported):
            print_outline(of_finding(found, _evidence(*evidence_of(store, found, working_folder(None)))), whole=True)
        elif isinstance(found, Proposal):
            show_proposal(found, with_state=True)
        elif isinstance(found, Change):
            show_change(found)
        else:
            now = present(store, found)
            _print_run(replace(found, summary=now.summary, observed_actions=now.actions))
    return 0


def _evidence(episodes: list[ShownEpisode], background: list[str]) -> list[Line]:
    told = [GAP, Line("heading", "Background"), *(Line("fact", line) for line in background)] * bool(background)
    told += [GAP, Line("heading", "Episodes")] * bool(episodes)
    for one in episodes[: EPISODES_PRINTED if any(one.error for one in episodes) else 1]:
        told.append(Line("item", one.time[:10], "-", _UUID.sub(r"\1", one.session)))
        if one.error:
            told += [Line("fact", f"Ran: {one.command}"), Line("quote", one.error)]
            told += [Line("fact", f"The agent said: {one.remark}")] * bool(one.remark)
        else:
            told.append(Line("quote", one.remark) if one.remark else Line("fact", f"Ran: {one.command}"))
        calls = [call for call in one.next if call != one.mended][: 0 if one.mended else CALLS_PRINTED]
        told += [Line("fact", f"Next: {clip(call, CALL_PRINTED)}") for call in calls]
        told += [Line("fact", f"Mended by: {one.mended}")] * bool(one.mended)
    return told


def _print_run(run: Run) -> None:
    say(f"{run.kind.capitalize()} run {run.id}: {run.status}", "bold")
    if run.summary:
        say(run.summary)
    tokens = run.tokens.total
    facts = {
        "Time": f"{run.started_at} to {run.ended_at or 'now'}",
        "Trigger": run.trigger,
        "Agent": run.agent,
        "Project": run.project,
        "Conversation": run.conversation,
        "Workers": ", ".join(run.worker_ids),
        "Skills": ", ".join(run.affected_skills),
        "Tokens": tokens and f"{tokens:,}",
        "The model said": run.declared_rationale,
    }
    for name, value in facts.items():
        if value:
            say(f"  {name}: {value}")
    for action in run.observed_actions:
        say("  Observed: " + "  ".join(str(action[key]) for key in ("id", "status", "summary") if key in action))
    if run.kind == "refine":
        from afterwit.rating.run_details import table

        say("\n".join(f"  {line}" for line in table(run.details)))
    elif run.details:
        say(json.dumps(run.details, indent=2, ensure_ascii=False), "dim")
