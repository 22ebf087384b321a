"""`afterwit show`: a session, finding, proposal, change or run."""

import argparse
import json

import msgspec
from msgspec.structs import replace

from afterwit import config
from afterwit.cli.diffs import brief, show_change, show_proposal
from afterwit.cli.outline import print_outline
from afterwit.cli.sessions import print_summary
from afterwit.cli.terminal import add_json_flag, print_json, say
from afterwit.gate.changes import Change, Proposal
from afterwit.mine.records import Digest
from afterwit.reflect.checkouts import working_folder
from afterwit.reflect.report import Reported, reported_proposal
from afterwit.reflect.report.outline import GAP, Line, of_finding
from afterwit.reflect.show import Shown, account_of, evidence_of, look_up
from afterwit.review.present import present
from afterwit.search.episodes import ShownEpisode
from afterwit.session import timestamp
from afterwit.store import open_store
from afterwit.store.runs import Run
from afterwit.text import clip

EPISODES_PRINTED, CALLS_PRINTED = 3, 3
CALL_PRINTED = 100  # characters


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="of a session, finding (f_), proposal (p_), change (c_) or run (r_)")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    with open_store(config.load()) as store:
        found = look_up(store, args.id)
        episodes, background = (
            evidence_of(store, found, working_folder(None)) if isinstance(found, Reported) else ([], [])
        )
        if isinstance(found, Run) and not args.json:
            now = present(store, found)
            found = replace(found, summary=now.summary, observed_actions=now.actions)
    if args.json:
        print_json(_as_json(found, episodes, background))
    elif isinstance(found, Digest):
        print_summary(found)
    elif isinstance(found, Reported):
        print_outline(_with_episodes(of_finding(found), episodes, background), whole=True)
    elif isinstance(found, Proposal):
        show_proposal(found, with_state=True)
    elif isinstance(found, Change):
        show_change(found)
    else:
        _print_run(found)
    return 0


def _with_episodes(lines: list[Line], episodes: list[ShownEpisode], background: list[str]) -> list[Line]:
    """They hold the quotes, and so take the place of the evidence."""
    if not episodes:
        return lines
    told = [Line("heading", "Background"), *(Line("fact", line) for line in background), GAP] * bool(background)
    told.append(Line("heading", "Episodes"))
    for one in episodes[:EPISODES_PRINTED]:
        told.append(Line("item", one.time, "-", one.session))
        if one.error:
            told += [Line("fact", f"Ran: {one.command}"), Line("quote", one.error)]
            told += [Line("fact", f"The agent said: {one.remark}")] * bool(one.remark)
        else:
            told.append(Line("quote", one.remark) if one.remark else Line("fact", f"Ran: {one.command}"))
        calls = [call for call in one.next if call != one.mended][: 1 if one.mended else CALLS_PRINTED]
        told += [Line("fact", f"Next: {clip(call, CALL_PRINTED)}") for call in calls]
        told += [Line("fact", f"Mended by: {one.mended}")] * bool(one.mended)
    start = next((at for at, line in enumerate(lines) if line == Line("heading", "Evidence")), len(lines))
    end = next((at for at, line in enumerate(lines) if at > start and line.kind == "gap"), len(lines))
    return [*lines[:start], *told, *lines[end:]]


def _as_json(found: Shown, episodes: list[ShownEpisode], background: list[str]) -> object:
    """An edit's steps are left out: they hold raw text from the user's files, where the diff is redacted."""
    if isinstance(found, Digest):
        return account_of(found)
    if isinstance(found, Reported):
        return msgspec.structs.asdict(found) | {"episodes": episodes, "background": background}
    if isinstance(found, Proposal):
        return msgspec.structs.asdict(reported_proposal(found)) | _fields(found, "title", "reason", "state", "findings")
    if isinstance(found, Change):
        fields = _fields(found, "title", "text", "reason", "diff", "proposal", "origin", "actor", "undoes", "undone_by")
        return {**brief(found), **fields, "time": timestamp(found.time)}
    return found


def _fields(record: object, *names: str) -> dict[str, object]:
    return {name: getattr(record, name) for name in names}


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
