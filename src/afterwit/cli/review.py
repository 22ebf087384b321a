"""`afterwit review`: run the review fork on one session, here and now."""

import argparse
import logging
from pathlib import Path

from msgspec.structs import replace

from afterwit import config
from afterwit.cli.arguments import add_model_flags
from afterwit.cli.terminal import add_json_flag, print_json, say, warn
from afterwit.errors import NotFoundError, UsageError
from afterwit.hosts.reading import find_session
from afterwit.models import resolve
from afterwit.reflect.gather import Selection, gather
from afterwit.review.fork import review
from afterwit.review.order import model_and_url
from afterwit.session import Session
from afterwit.store import Store, conversations, open_store
from afterwit.store.conversations import Identity
from afterwit.store.runs import Run


def configure(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("session", nargs="?", metavar="SESSION", help="its id (default: this project's latest)")
    source.add_argument("--from", dest="file", type=Path, metavar="FILE", help="a transcript in any format")
    add_model_flags(parser)
    parser.add_argument("--agent", metavar="NAME", help="whose memory and skills (default: the session's host)")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    logging.getLogger("afterwit").addHandler(logging.NullHandler())  # the outcome below says the same
    settings = config.load(Path.cwd())
    with open_store(settings) as store:
        session, conversation = _chosen(store, args.session, args.file)
        conversation = replace(conversation, agent=args.agent or conversation.agent)
        own = settings.for_agent(conversation.agent)
        name, url = (args.model, None) if args.model else model_and_url(own)
        done = review(store, settings, resolve(own, name, args.base_url or url), session, conversation)
    if args.json:
        print_json(done)
    elif done.status != "error" or done.observed_actions:
        _print(done)
    if done.status == "error":
        warn(f"Error: {done.summary}")
    return int(done.status == "error")


def _chosen(store: Store, name: str | None, file: Path | None) -> tuple[Session, Identity]:
    if file is None:
        name = name or _latest(store)
        kept = [one.identity for one in conversations.stored(store) if one.identity.id == name]
        if len(kept) > 1:
            raise UsageError(f"{len(kept)} conversations have the id {name}, of different agents, users or projects.")
        if kept:
            return conversations.session(store, kept[0]), kept[0]
    session = find_session(file or name or "")
    session.trust_scripts()  # the person chose this run
    return session, conversations.Identity(session.host, session.id, session.project.key or None)


def _latest(store: Store) -> str:
    if digests := gather(store, Selection(project=Path.cwd(), last=1)).digests:
        return digests[0].session
    raise NotFoundError("This project has no sessions. Name one (`afterwit sessions` lists them), or pass --from FILE.")


def _print(done: Run) -> None:
    say(done.details.get("receipt") or f"No change: {done.summary}", "bold")
    if "receipt" in done.details and "stopped" in done.details:
        say(done.details["stopped"])
    for action in done.observed_actions:
        say(f"  {action['id']}  {action['status']}  {action['summary']}")
    for refusal in done.details.get("refusals", []):
        say(f"  refused {refusal['tool']}: {refusal['reason']}", "dim")
    if done.declared_rationale:
        say(f"The model said: {done.declared_rationale}", "dim")
    say(f"Run {done.id} on session {done.conversation}, {done.tokens.total:,} tokens.", "dim")
    for action in done.observed_actions[-1:]:
        step = "Take it back: afterwit undo" if action["status"] == "applied" else "Approve it: afterwit apply"
        say(f"{step} {action['id']}")
