"""Reflects on everyone's pushed sessions together, and proposes each lesson as a skill of the shared storage."""

import re
import textwrap
from collections import Counter
from functools import partial

from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.gate import proposals
from afterwit.gate.asset import Asset
from afterwit.gate.changes import USER, Proposal
from afterwit.gate.checks import screening
from afterwit.gate.formats import skillfile
from afterwit.mine.records import Draft, Finding
from afterwit.reflect import decided
from afterwit.reflect.assessing import Destination, assess
from afterwit.reflect.report import Repo, Report
from afterwit.reflect.report.wording import repo_name
from afterwit.skills import catalog, skills, storages
from afterwit.store import Store, expiry, proposal_rows, runs
from afterwit.team import pushes
from afterwit.text import clip, code, counted, listing, slug

STORAGE = "team"
LONGEST_NAME = 48  # leaves room for a suffix within the 64 characters that hosts allow


def reflect(store: Store) -> Report:
    """Assesses the pushed sessions and saves the report. It reads nothing of the server's own machine."""
    digests, found = pushes.pushed(store)
    _make_storage(store)
    shared = Destination(_shared_skills(store), partial(_propose, store, set()))
    outcomes, dismissed, _ = assess(store, digests, shared, STORAGE)
    offers = [one.proposal for one in outcomes if one.proposal]
    counts = Counter(digest.project.key for digest in digests)
    with store.transaction(lock="proposals"):
        run = runs.start(store, "reflect")
        report = Report(
            run=run.id,
            analyzed=len(digests),
            found=found,
            repos=[Repo(*counted_repo) for counted_repo in counts.most_common()],
            findings=[one.reported({}) for one in outcomes],
            dismissed=dismissed,
        )
        _offer(store, offers, run.id)
        decided.keep_report(store, report)
        summary = f"{counted(len(offers), 'skill')} recommended from {counted(len(digests), 'pushed session')}."
        runs.complete(store, run, "success" if offers else "no_op", summary=summary)
    return report


def forget_deleted(store: Store) -> None:
    """After sessions were deleted, deletes the findings that quote them and reflects again."""
    with store.transaction(lock="proposals"):
        had_pushes = any(_is_offer(one) for one in proposals.waiting(store, origin="user"))
        expiry.forget_mined(store)
    if had_pushes or pushes.pushed(store)[1]:
        reflect(store)
    proposal_rows.forget_superseded(store)


def _offer(store: Store, offers: list[Proposal], run: str) -> None:
    """Saves the proposals, and withdraws those of the last reflection that are not among them."""
    earlier = {one.id for one in proposals.waiting(store, origin="user") if _is_offer(one)}
    for stale in earlier - {offer.id for offer in offers}:
        proposals.mark(store, stale, "withdrawn")
    for offer in offers:
        if offer.id not in earlier:
            proposals.save(store, replace(offer, run=run))


def _is_offer(proposal: Proposal) -> bool:
    return proposal.storage == STORAGE and bool(proposal.findings)


def _make_storage(store: Store) -> None:
    with store.transaction(lock="storages"):
        if STORAGE not in (storage.name for storage in storages.every(store)):
            storages.create(store, STORAGE, "database")


def _shared_skills(store: Store) -> list[Asset]:
    views = [skills.view(store, USER, one.id, counts=False) for one in catalog.every(store, USER, STORAGE)]
    return [Asset("skill", one.folder, "user", (), one.text, one.skill.name, one.skill.description) for one in views]


def _propose(store: Store, taken: set[str], finding: Finding) -> Proposal:
    draft = finding.draft
    if not draft or draft.form in ("permission", "config") or draft.corrections:
        raise RefusedError(
            "Its fix is to each person's own settings or checkout. `afterwit reflect` there proposes it."
        )
    description, body = _wording(finding, draft)
    screening.check(f"{description}\n{body}")  # it is drawn from others' transcripts, for everyone's agents
    name = draft.name or _name(finding.title)
    if name in taken or name in (one.name for one in catalog.every(store, USER, STORAGE, "all")):
        name = f"{name[:LONGEST_NAME]}-{slug(finding.id)[-6:]}"
    taken.add(name)
    lesson = finding.lesson(draft.text, is_global=finding.scope == "global")
    planned = skills.manage(
        store, USER, "create", name, storage=STORAGE, description=description, body=body, lesson=lesson, dry_run=True
    ).proposal
    assert planned
    if proposals.state_of(store, planned.id) == "rejected":
        raise RefusedError(f"The team has rejected its skill, {planned.id}.")
    project = finding.projects[0] if len(finding.projects) == 1 else ""
    return replace(planned, reason=finding.title, project=project, findings=(finding.id, *finding.aliases))


def _name(title: str) -> str:
    """A skill's name made of a title's first words."""
    words = " ".join(re.findall(r"[a-z0-9]+", title.lower()))
    return slug(textwrap.shorten(words, LONGEST_NAME, placeholder="")) or "lesson"


def _wording(finding: Finding, draft: Draft) -> tuple[str, str]:
    """A skill's description and body. A rule goes whole into the description, which a host always loads."""
    repos = sorted({code(repo_name(key)) for key in finding.projects if key}) if finding.scope != "global" else []
    where = f"In {listing(repos)}: " if repos else ""
    whom = f"For the `{draft.agent}` agent: " if draft.agent else ""
    description = where + whom + (draft.text if draft.form == "rule" else draft.description or finding.title)
    return clip(description, skillfile.MAX_DESCRIPTION - 1), description if draft.form == "rule" else draft.text
