"""The few lines that the worker has for the user. The next hook in that project shows them, and no model sees them."""

import time
from pathlib import Path

from afterwit import hosts
from afterwit.config import Settings
from afterwit.deliver.parts import command_name, install_command, is_outdated, wires_for
from afterwit.deliver.spool import Spool, read, waiting
from afterwit.errors import NotFoundError
from afterwit.gate import proposals
from afterwit.guards import sharing
from afterwit.guards.in_force import InForce
from afterwit.guards.marks import Marks
from afterwit.hosts.projects import project_at, top_of
from afterwit.impact import summaries, tracking, trials
from afterwit.mine.records import Finding
from afterwit.reflect import decided
from afterwit.reflect.assessing import assess, this_machine
from afterwit.reflect.checkouts import checkouts
from afterwit.reflect.gather import Recalled
from afterwit.session import DAY_SECONDS
from afterwit.store import Store, hooks, runs
from afterwit.store.runs import Run
from afterwit.text import counted, fingerprint, quote

STRONG_CONFIDENCE = 0.7  # about three sessions that agree: worth an interruption, where two are worth a report
RECENT_REVIEWS = 20  # more than one worker ever finishes in a pass
LONGEST_LINE = 240
KEPT_SECONDS = 14 * DAY_SECONDS  # an unseen line about older work is no longer news


def announce_findings(store: Store, settings: Settings, host: str, folder: Path, digests: Recalled) -> None:
    """Assess the project. It proposes nothing, since that would replace the proposals that the user is looking at."""
    checkout, project = top_of(folder), project_at(folder)
    here = checkouts((one.project for one in digests.overview.sessions), checkout)
    outcomes = assess(store, digests, this_machine(store, settings, digests, here), project.key).outcomes
    if not settings.for_agent(host).hooks.announce:
        return
    told = hooks.announced(store)
    strong = [
        one.finding for one in outcomes if one.proposal and _is_strong(one.finding) and one.finding.id not in told
    ]
    if new := [found for found in strong if not _is_reported(store, found.id)]:
        others = f", and {len(new) - 1} more" if new[1:] else ""
        seen = f"{quote(new[0].title, 120)} ({counted(new[0].sessions, 'session')}){others}"
        _tell(settings, host, project.root, f"{seen}. {_reflect(settings, host)} proposes a fix.", new[0].id)
    hooks.mark_announced(store, [found.id for found in strong])


def announce_guards(store: Store, settings: Settings, host: str, folder: Path) -> None:
    """Once each: hooks that are too old to ask the guards, guards that stood down, and those that a clone offers."""
    checkout, project, marks = top_of(folder), project_at(folder), Marks(settings.home)
    lines = {}
    for wires in filter(is_outdated, (wires_for(settings, host, scope) for scope in (None, checkout))):
        about = f"hooks {fingerprint(repr(wires.hooks()))}"
        lines[about] = f"Guards and hints need newer hooks. Run `{install_command(wires)}` again."
    for guard in InForce(store, settings).of(project.key, checkout).guards:
        if marks.has_stood_down(guard.id):
            lines[f"stood down {guard.id}"] = f"A guard stood down, since its call has worked: {guard.text}"
    if offered := sharing.offer(store, checkout):
        about = f"shared {fingerprint(' '.join(one.id for one in offered))}"
        lines[about] = f"This repository offers {counted(len(offered), 'guard')}. `afterwit apply` shows each and asks."
    for about in sorted(lines.keys() - hooks.announced(store)):
        _tell(settings, host, project.root, lines[about], about)
        hooks.mark_announced(store, [about])


def announce_trials(store: Store, settings: Settings, host: str, folder: Path) -> None:
    """Judge the project's trials. That ends one that has lost, so a harmful rule does not wait for the user to look."""
    project = project_at(folder)
    untold = {trial.id for trial in trials.running_for(store, project.key, host)} - hooks.announced(store)
    for one in tracking.in_force(store) if untold else ():
        if one.source.id in untold and one.verdict != "too_early":
            outcome = f"won. {_reflect(settings, host)} proposes it" if one.verdict == "working" else "has ended"
            line = f"The trial of “{quote(one.source.text, 60)}” {outcome}. {summaries.summary(one)}"
            if settings.for_agent(host).hooks.announce:
                _tell(settings, host, project.root, line, one.source.id)
            hooks.mark_announced(store, [one.source.id])


def announce_reviews(store: Store, settings: Settings) -> None:
    """What reviews have learned, or wait to have approved."""
    told, roots = hooks.announced(store), {key: root for root, key in reversed(hooks.projects(store).items())}
    for host in hosts.PROGRAMS:
        for run in reversed(runs.recent(store, kind="review", agent=host, limit=RECENT_REVIEWS)):
            is_news = run.trigger != "reflection" and run.status != "running" and run.id not in told
            if is_news and run.project in roots and (line := _outcome(store, run)):
                _tell(settings, host, roots[run.project], line, run.id)
                hooks.mark_announced(store, [run.id])


def withdraw_stale(store: Store, settings: Settings) -> None:
    """Take back the lines that still wait to be shown, where the user has meanwhile dealt with the matter."""
    spool = Spool(str(settings.home))
    for path in (path for host in hosts.PROGRAMS for path in waiting(spool.notices(host))):
        notice = read(path)
        if time.time() - notice.get("time", 0) > KEPT_SECONDS or _is_settled(store, notice["about"]):
            Path(path).unlink(missing_ok=True)


def _is_settled(store: Store, about: str) -> bool:
    if about.startswith("f_"):
        return _is_reported(store, about)
    proposed = proposals.of_run(store, about)
    return bool(proposed) and all(proposal.state != "waiting" for proposal in proposed)


def _is_reported(store: Store, finding_id: str) -> bool:
    try:
        return decided.get(store, finding_id).verdict == "recommend"
    except NotFoundError:
        return False


def _is_strong(finding: Finding) -> bool:
    """Worth a line in the host. A finding about an applied lesson is not: it can wait for a report."""
    return finding.confidence >= STRONG_CONFIDENCE and finding.kind != "lesson"


def _outcome(store: Store, run: Run) -> str:
    if receipt := run.details.get("receipt"):
        return str(receipt)
    proposed = [proposal for proposal in proposals.of_run(store, run.id) if proposal.state == "waiting"]
    if not proposed:
        return ""
    command = f"afterwit apply {' '.join(proposal.id for proposal in proposed)}"
    return f"A review proposes: {quote(proposed[0].title, 100)}. `{command}` shows it and asks."


def _reflect(settings: Settings, host: str) -> str:
    wires = wires_for(settings, host, None)
    return wires.invocation + command_name(wires)


def _tell(settings: Settings, host: str, root: str, line: str, about: str) -> None:
    spool = Spool(str(settings.home))
    text = f"afterwit: {quote(line, LONGEST_LINE)}"
    spool.put(spool.notices(host), {"root": root, "text": text, "about": about, "time": time.time()})
