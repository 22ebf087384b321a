"""Digests in, what to do about them out. The command, the hook's worker and a team's server all ask this."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.config import Settings
from afterwit.gate import journal
from afterwit.gate.asset import Asset
from afterwit.gate.changes import Proposal
from afterwit.gate.inventory import inventory_of
from afterwit.hosts import PROGRAMS
from afterwit.impact import trials
from afterwit.mine.records import Digest, Finding
from afterwit.reflect import decided
from afterwit.reflect.focus import narrow
from afterwit.reflect.gather import Recalled
from afterwit.reflect.mining import Mining
from afterwit.reflect.outcomes import Assessed, assessed, best_first
from afterwit.reflect.placement import Placer
from afterwit.reflect.placement.notes import NotePlacer
from afterwit.store import Store

Refine = Callable[[list[Finding], Sequence[Asset]], list[Finding]]


class Destination(NamedTuple):
    """Where lessons go: this machine's files, or a team's shared storage."""

    assets: Sequence[Asset]  # what is there already
    propose: Callable[[Finding], Proposal]
    smallest: Callable[[Finding], Finding] = lambda finding: finding
    hinted: Collection[str] = ()  # the projects of agents that people build: no worker renews their hints
    is_local: bool = False  # its lessons can be measured, since their sessions' attempts are here


class Assessment(NamedTuple):
    outcomes: list[Assessed]  # best first
    dismissed: int  # findings left out because the user dismissed them
    mining: Mining


def assess(
    store: Store,
    digests: Sequence[Digest],
    destination: Destination,
    project: str | None,
    *,
    focus: Sequence[str] = (),
    refine: Refine | None = None,
) -> Assessment:
    """It saves no proposal and no report, only the hints that the destination asks for.

    `project` is the key of the one project asked about, if there is one. `refine` may add to what the miner found.
    """
    mining = Mining(store, digests, project)
    found = mining.findings(destination.assets)
    if destination.hinted:
        from afterwit.guards import hinting

        hinting.renew(store, *destination.hinted)
    if refine:
        found = refine(found, destination.assets)
    advised = _advised(store, digests, project) if destination.is_local else {}
    in_focus = narrow([*(one.finding for one in advised.values()), *found], digests, focus)
    decisions = decided.Decisions(store, digests)
    wanted = [destination.smallest(finding) for finding in in_focus if not decisions.is_dismissed(finding)]
    outcomes = [advised.get(finding.id) or assessed(finding, decisions, destination.propose) for finding in wanted]
    if destination.is_local and any(one.finding.delivery and one.finding.covered_by for one in outcomes):
        from afterwit.reflect.redelivery import as_next_step

        outcomes = [as_next_step(store, one) for one in outcomes]
    return Assessment(best_first(outcomes), len(in_focus) - len(wanted), mining)


def this_machine(store: Store, settings: Settings, digests: Recalled, checkouts: Mapping[str, Path]) -> Destination:
    sessions = digests.overview.sessions
    placer = Placer(checkouts, {one.host for one in sessions}, store)
    hinted = {one.project.key for one in sessions if one.host not in PROGRAMS}
    propose = NotePlacer(store, settings, placer.propose).propose
    return Destination(inventory_of(checkouts), propose, placer.smallest, hinted, is_local=True)


def _advised(store: Store, digests: Sequence[Digest], project: str | None) -> dict[str, Assessed]:
    """What to do about the lessons that are in force or on trial."""
    if not (journal.lessons(store) or trials.every(store)):
        return {}  # before the import, which brings in the whole gate
    from afterwit.impact.advice import advise

    return {one.finding.id: Assessed(*one) for one in advise(store, digests, project).values()}
