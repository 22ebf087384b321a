"""`afterwit apply`: shows each proposal's diff, asks, and writes."""

import argparse
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from afterwit import config
from afterwit.cli.actions import settled_store
from afterwit.cli.diffs import change_json, show_proposal
from afterwit.cli.dismiss import dismiss
from afterwit.cli.editor import edited
from afterwit.cli.terminal import add_json_flag, is_interactive, narration, print_json, say, warn
from afterwit.deliver.parts import what_guards_lack
from afterwit.errors import AfterwitError, UsageError
from afterwit.gate import edits, gate, journal, proposals
from afterwit.gate.changes import Change, Proposal
from afterwit.gate.restart import restart_notice
from afterwit.guards import sharing
from afterwit.guards.entries import SHARED_FILE
from afterwit.impact import trials
from afterwit.reflect import redelivery
from afterwit.reflect.checkouts import working_folder
from afterwit.skills import keeper
from afterwit.store import Store


@dataclass
class _Round:
    """One pass through some proposals."""

    store: Store
    out: TextIO
    ask: bool = True
    dry_run: bool = False
    on_trial: bool = False
    forms: Collection[str] = ()  # the deliveries to use where they are advised
    share: bool = False
    changes: list[Change] = field(default_factory=list)
    shown: list[Proposal] = field(default_factory=list)
    started: list[trials.Trial] = field(default_factory=list)
    dismissed: list[str] = field(default_factory=list)
    refused: list[dict[str, str]] = field(default_factory=list)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="findings or proposals (default: all that wait here)")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask; an agent's proposal needs its ID")
    parser.add_argument("--dry-run", action="store_true", help="show the diffs, and write nothing")
    parser.add_argument("--trial", action="store_true", help="write nothing: give a rule to half of the new sessions")
    parser.add_argument("--guard", action="store_true", help="make a guard of each lesson that can be one")
    parser.add_argument("--share", action="store_true", help="also offer each guard to all who have the repository")
    parser.add_argument(
        "--paths", action="store_true", help="keep a rule to its part of the tree, where that is advised"
    )
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    forms = [form for form, wanted in (("guard", args.guard or args.share), ("paths", args.paths)) if wanted]
    if forms and args.trial:
        raise UsageError(f"Only a plain rule can go on trial. Give --trial or --{forms[0]}, not both.")
    with settled_store(config.load()) as store:
        chosen = list({one.id: one for one in (_named(store, name, forms) for name in args.ids)}.values())
        chosen = chosen or _waiting_here(store, narration(args), forms, unasked=args.yes)
        if chosen and not (args.yes or args.dry_run or is_interactive()):
            raise UsageError("There is no terminal to ask in. See the diffs with --dry-run, then write with --yes.")
        this = _Round(store, narration(args), not args.yes, args.dry_run, args.trial, forms, args.share)
        done = _go_through(this, chosen)
    if args.json:
        extras = {
            "proposals": [{"id": p.id, "form": p.form, "target": p.target, "diff": p.diff} for p in done.shown],
            "trials": [{"id": trial.id, "finding": trial.lesson.finding} for trial in done.started],
            "dismissed": done.dismissed,
            "refused": done.refused,
        }
        print_json({"changes": list(map(change_json, done.changes)), **{key: v for key, v in extras.items() if v}})
    return 1 if done.refused else 0


def offer(store: Store, offered: Sequence[Proposal]) -> list[Change]:
    """Ask about each proposal in a terminal, and write those accepted."""
    return _go_through(_Round(store, sys.stdout), offered).changes


def _named(store: Store, name: str, forms: Collection[str]) -> Proposal:
    return (redelivery.guard_named(store, name) if "guard" in forms else None) or proposals.get(store, name)


def _waiting_here(store: Store, out: TextIO, forms: Collection[str], *, unasked: bool) -> list[Proposal]:
    """The proposals for this checkout. With `--yes` an agent's are left out, since they can arrive unseen."""
    on_trial = {trial.proposal.id for trial in trials.running(store)}
    try:
        sharing.offer(store, checkout := working_folder(None))
    except AfterwitError as error:  # a clone's broken file holds up nothing else
        warn(error.for_person)
    waiting = [one for one in proposals.waiting_in(store, Path.cwd()) if one.id not in on_trial]
    guarded = redelivery.only_guards_in(store, checkout) if "guard" in forms else []
    waiting += [redelivery.redelivered(store, finding) for finding in guarded]
    if not waiting:
        say("No proposal is waiting here. `afterwit reflect` looks for some.", file=out)
    if unasked and (held := [one.id for one in waiting if one.origin == "agent"]):
        warn(
            f"Left waiting, since an agent or the repository proposed it: {' '.join(held)}. "
            "See the diffs with `afterwit apply --dry-run`, then approve with `afterwit apply ID... --yes`."
        )
        return [one for one in waiting if one.id not in held]
    return waiting


def _go_through(this: _Round, chosen: Sequence[Proposal]) -> _Round:
    try:
        for number, proposal in enumerate(chosen, 1):
            try:
                if not _handle(this, proposal, f"{number}/{len(chosen)}"):
                    break
            except AfterwitError as error:  # one refusal stops no other
                this.refused.append({"id": proposal.id, "reason": str(error)})
                warn(f"{proposal.id} was not applied. {error.for_person}")
    finally:  # also after Ctrl-C: say what was written
        _conclude(this)
    return this


def _handle(this: _Round, proposal: Proposal, position: str) -> bool:
    """Shows one proposal, asks about it and writes it. Returns False if the person quits."""
    if this.on_trial:
        trials.check(proposal)
    rule = proposal.id
    advised = None if this.on_trial else redelivery.advised_for(this.store, proposal)
    other = advised.delivery.form if advised and advised.delivery else ""
    if advised and other in this.forms:
        proposal, other = redelivery.redelivered(this.store, advised, proposal), ""
    if this.share and proposal.form == "guard" and proposal.lesson and proposal.agent != SHARED_FILE:
        proposal = sharing.shared(proposal, working_folder(None))
    proposal = gate.preview(this.store, proposal, keeper=keeper)
    if not proposal.diff and proposal.state == "applied":
        say(f"{proposal.id} is applied already.", file=this.out)
        return True
    say(file=this.out)
    show_proposal(proposal, this.out)
    if this.dry_run:
        this.shown.append(proposal)
        return True
    while this.ask and proposal.diff and (answer := _ask(this, proposal, position, other)) != "y":
        if advised and answer == other[:1]:
            proposal, other = redelivery.redelivered(this.store, advised, proposal), ""
            show_proposal(proposal, this.out)
            continue
        if answer == "n" and not this.on_trial:  # no to a trial is not no to the lesson
            name, news = dismiss(this.store, proposal.id if proposal.created else proposal.findings[0])
            this.dismissed.append(name)
            say(news, file=this.out)
        if answer != "e":
            return answer != "q"
        proposal = _reworded(this, proposal)
    if not proposal.created:  # made just now, in another delivery
        proposal = proposals.save(this.store, proposal)
    if this.on_trial:
        this.started.append(trials.start(this.store, proposal))
        say(f"On trial as {this.started[-1].id}.", "green", file=this.out)
    elif change := (outcome := gate.apply(this.store, proposal, keeper=keeper)).change:
        this.changes.append(change)
        if advised and not other:
            proposals.mark(this.store, rule, "replaced")
        say(f"Applied as {change.id}.", "green", file=this.out)
    else:
        say(outcome.message, file=this.out)
    return True


def _ask(this: _Round, proposal: Proposal, position: str, other: str) -> str:
    """Returns the answer's first letter. `other` is the delivery that is advised in place of a rule, if any."""
    choices = ["yes", *([f"{other} instead"] if other else []), "no", "later"]
    choices += [*(["edit"] if edits.wording_of(proposal) else []), "quit"]
    question = "Put this on trial?" if this.on_trial else "Apply this?"
    listed = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
    listed = listed if this.on_trial else listed.replace("[n]o", "[n]o and dismiss it")
    while True:
        print(f"({position}) {question} {listed}: ", end="", flush=True, file=this.out)
        if not (line := sys.stdin.readline()):
            return "q"
        answer = line.strip().lower() or "later"
        if found := next((choice for choice in choices if choice.startswith(answer)), None):
            return found[0]


def _reworded(this: _Round, proposal: Proposal) -> Proposal:
    try:
        proposal = gate.preview(
            this.store, edits.reworded(proposal, edited(edits.wording_of(proposal) + "\n")), keeper=keeper
        )
    except AfterwitError as error:
        warn(f"{error.for_person} The proposal stands as it was:")
    show_proposal(proposal, this.out)
    return proposal


def _conclude(this: _Round) -> None:
    lines = []
    if this.shown:
        lines.append("Nothing was written: this is a dry run.")
    if this.started:
        lines.append(
            "Half of the new sessions get a rule on trial, from the session-start hook (`afterwit install HOST`). "
            "`afterwit impact` compares the halves."
        )
    if this.dismissed:
        lines.append(f"To be asked again: afterwit dismiss --undo {' '.join(this.dismissed)}")
    if this.changes:
        lines.append(restart_notice(host for change in this.changes for host in change.hosts))
        if any(change.form == "guard" for change in this.changes):
            lines.append(what_guards_lack(config.load(), working_folder(None)))
        lines.append(f"To take it back: afterwit undo {_name_for(this.store, this.changes)}")
    if lines:
        say("\n" + "\n".join(filter(None, lines)), file=this.out)


def _name_for(store: Store, changes: list[Change]) -> str:
    """What to give `undo`: the id of the changes' run if it has no others, else their own ids."""
    ids, run = [change.id for change in changes], changes[0].run
    is_whole_run = run and ids[1:] and {change.id for change in journal.of_run(store, run, standing=True)} == set(ids)
    return run if is_whole_run else " ".join(ids)
