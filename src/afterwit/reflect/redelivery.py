"""Remakes a reported finding's proposal in the delivery that was advised for it: a guard, or a rule for some paths."""

from pathlib import Path

from msgspec.structs import replace

from afterwit.errors import AfterwitError, NotFoundError, RefusedError
from afterwit.gate import changes, edits, gate, journal, proposals
from afterwit.gate.changes import Bounds, Lesson, Proposal
from afterwit.gate.steps import Replace, Write
from afterwit.guards import proposing
from afterwit.hosts.documents import file_text
from afterwit.hosts.layout import layout
from afterwit.hosts.projects import project_at
from afterwit.impact import actions
from afterwit.mine.records import Finding
from afterwit.reflect import decided
from afterwit.reflect.outcomes import Assessed
from afterwit.reflect.queries import history_of
from afterwit.reflect.report import Reported, reported
from afterwit.session import timestamp
from afterwit.store import Store
from afterwit.text import slug


def advised_for(store: Store, rule: Proposal) -> Reported | None:
    """The finding behind a proposed rule, if a better delivery is advised for it."""
    try:
        finding = decided.get(store, rule.findings[0]) if rule.findings and rule.form in ("rule", "memory") else None
    except NotFoundError:
        return None
    # An applied rule of an open finding has been undone.
    if not (
        finding and finding.delivery and finding.state == "open" and rule.state in ("waiting", "withdrawn", "applied")
    ):
        return None
    # A note may be one user's own wish, and a guard holds for all the users of an agent.
    return finding if rule.form == "rule" or (finding.trigger and finding.trigger.errors) else None


def only_guards_in(store: Store, checkout: Path) -> list[Reported]:
    """This checkout's findings in the last report for which a guard is advised and no rule is proposed."""
    report, project = decided.latest_report(store), project_at(checkout).key
    return [
        found
        for found in (report.findings if report else ())
        if has_only_a_guard(found) and project in found.project_keys
    ]


def has_only_a_guard(finding: Reported) -> bool:
    is_guard = bool(finding.delivery and finding.delivery.form == "guard")
    return is_guard and finding.state == "open" and not finding.proposal


def guard_named(store: Store, name: str) -> Proposal | None:
    """The guard for the finding with this id, if it has no waiting rule: none was proposed, or it is applied."""
    try:
        finding = decided.get(store, name)
    except NotFoundError:
        return None
    if has_only_a_guard(finding):
        return redelivered(store, finding)
    if finding.state == "applied" and (change := journal.get(store, finding.change)).form == "rule":
        return replace(actions.make_guard(store, change, history_of(store, finding)), findings=(finding.id,))
    return None


def as_next_step(store: Store, one: Assessed) -> Assessed:
    """Recommends a guard where a written rule was ignored: the mistake came after the line was written."""
    finding = one.finding
    if one.proposal or one.state != "open" or not (finding.delivery and finding.covered_by):
        return one
    try:
        is_later = timestamp(_written(finding)) < max(seen.timestamp for seen in finding.evidence)
        if not (is_later or finding.delivery.is_known):
            return one
        guard = redelivered(store, reported(finding, None, {}))
    except (OSError, ValueError, AfterwitError):
        return one
    reason = f"{finding.reason} {guard.reason}"
    return Assessed(replace(finding, verdict="recommend", reason=reason, needs=""), replace(guard, reason=reason))


def _written(finding: Finding) -> float:
    """When the covering line was, by git. Otherwise when its file was, which a clone or any edit renews."""
    from afterwit.impact.audit import ages

    path = Path(finding.covered_by)
    line = "".join(file_text(path).split("\n")[finding.covered_at - 1 : finding.covered_at]).strip()
    return (line and ages.written(path, ()).get(line)) or path.stat().st_mtime


def redelivered(store: Store, finding: Reported, rule: Proposal | None = None) -> Proposal:
    """The finding's proposal in its advised delivery. `rule` is the plain proposal that it replaces."""
    assert finding.delivery
    if rule and finding.delivery.form == "paths":
        return _for_paths(rule, finding.delivery.folder, finding.hosts)
    assert finding.fix
    # A line that orders the mistake is still put right, or the agent would be told both.
    corrections = tuple(e for e in (rule.edits if rule else ()) if all(isinstance(step, Replace) for step in e.steps))
    is_own_wording = rule and not corrections and (rule.reworded or rule.origin == "agent")
    lesson = Lesson(
        finding=finding.id,
        key=finding.key,
        wording=rule.text if rule and is_own_wording else finding.fix.advice,
        scope="global" if finding.scope == "global" else "project",
        projects=tuple(finding.project_keys),
        hosts=tuple(finding.hosts),
        trigger=finding.trigger,
        fix=finding.fix,
    )
    reason = finding.delivery.reason
    guard = proposing.proposal(
        store, lesson, finding.title, f"{reason[0].upper()}{reason[1:]}.", personal=finding.delivery.personal
    )
    guard = replace(guard, id="", edits=guard.edits + corrections, findings=(finding.id, *finding.aliases))
    return proposals.identified(replace(guard, run=rule.run) if rule else guard)


def offered(store: Store, finding: Reported) -> Proposal | None:
    """An open finding's lesson in its advised delivery, if it has one."""
    if has_only_a_guard(finding):
        return redelivered(store, finding)
    rule = proposals.get(store, finding.proposal.id) if finding.proposal and finding.delivery else None
    return redelivered(store, finding, rule) if rule and advised_for(store, rule) else None


def apply_offered(store: Store, finding: Reported) -> changes.WriteResult:
    """Applies the advised delivery, and withdraws the plain rule."""
    if not (proposal := offered(store, finding)):
        raise RefusedError(f"{finding.id} has no better delivery now. `afterwit show {finding.id}` says how it stands.")
    outcome = gate.apply(store, proposals.save(store, proposal))
    if finding.proposal:
        proposals.mark(store, finding.proposal.id, "withdrawn")
    return outcome


def _for_paths(rule: Proposal, folder: str, hosts: list[str]) -> Proposal:
    if not (root := rule.edits[0].bounds.root) or not rule.lesson:
        raise RefusedError(
            "A rule for some paths needs the project's checkout. `afterwit reflect --project DIR` names it."
        )
    name = f"{slug(folder)}-{rule.lesson.finding[-4:]}"
    files = [layout(host, Path(root)).path_rule(name, f"{folder}/**", f"- {rule.text}") for host in hosts]
    planned = tuple(edits.plan(file.path, Write(file.text), bounds=Bounds(root=root)) for file in files if file)
    lesson = replace(rule.lesson, hosts=tuple(hosts))
    return proposals.identified(replace(rule, id="", created=0, edits=planned, hosts=tuple(hosts), lesson=lesson))
