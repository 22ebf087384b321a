"""Criteria on which an agent's first answer keeps failing, as findings for `afterwit reflect`."""

from collections import defaultdict
from typing import NamedTuple

import msgspec

from afterwit.mine.judging import MAX_EVIDENCE, finding_id, versioned
from afterwit.mine.records import Cost, Draft, Evidence, Finding, Scores
from afterwit.rating.ratings import Score
from afterwit.rating.run_details import RunDetails
from afterwit.store import Store, runs
from afterwit.store.runs import Run
from afterwit.text import counted, quote

RUNS_READ = 200  # every reflect reads these, so they are few
RECENT_REQUESTS = 10  # of one agent and purpose: a criterion that has been mended drops out after a few more
MIN_FAILURES = 3  # ratings are noisy, so two failures are only a hint
MIN_SHARE = 0.5
_WHAT = {"planning": "plan", "qa_review": "QA verdict"}


class _Rating(NamedTuple):
    run: Run
    details: RunDetails
    score: Score


def weak_criteria(store: Store, project: str | None = None) -> list[Finding]:
    """Findings from the refine runs of `project` and those with no project, or from all runs."""
    ratings: dict[tuple[str, str, str], list[_Rating]] = defaultdict(list)
    for run in runs.recent(store, kind="refine", limit=RUNS_READ):
        if run.details.get("attempts") and (project is None or run.project in (None, project)):
            details = msgspec.convert(run.details, RunDetails)
            for score in details.attempts[0].scores:
                ratings[run.agent or "", details.purpose, score.id].append(_Rating(run, details, score))
    found = (_finding(ratings[key]) for key in sorted(ratings))
    return sorted(filter(None, found), key=lambda finding: -finding.sessions)


def _finding(every: list[_Rating]) -> Finding | None:
    latest: dict[str, _Rating] = {}
    for rating in every:  # one answer that was rated again is no new evidence
        latest.setdefault(rating.details.request, rating)
    ratings = list(latest.values())[:RECENT_REQUESTS]
    failed = [rating for rating in ratings if not rating.score.passed]
    requests = {rating.details.request for rating in failed}
    occurrences = sum(rating.details.request in requests and not rating.score.passed for rating in every)
    share = len(failed) / len(ratings)
    if occurrences < MIN_FAILURES - 1 or share < MIN_SHARE:
        return None
    run, details, score = failed[0]
    criterion = next(one for one in details.criteria if one.id == score.id)
    agent, what = quote(run.agent or "", 60), _WHAT.get(details.purpose, f"{details.purpose} answer")
    key = f"criterion {run.agent or ''} {details.purpose} {criterion.id}"
    projects = sorted({rating.run.project or "" for rating in failed} - {""})
    is_enough = len(failed) >= MIN_FAILURES
    # The rule is the user's own criterion. What the model advised is untrusted, and stays in the evidence.
    rule = f"Before you hand in a {what}, check it for {criterion.label.lower()}: {' '.join(criterion.prompt.split())}"
    return Finding(
        id=finding_id(key),
        kind="weak_criterion",
        title=f"The {what}s{f' of {agent}' * bool(agent)} keep failing on {criterion.label.lower()}",
        signature=" ".join(filter(None, [agent, details.purpose, criterion.id])),
        key=versioned(key),
        verdict="recommend" if is_enough else "needs_evidence",
        reason=f"The first answer fell short for {len(failed)} of the last {counted(len(ratings), 'request')}."
        + " Asking for it up front is cheaper than an improvement each time." * is_enough,
        sessions=len(failed),
        chances=len(ratings),
        occurrences=occurrences,
        scope="cross-repo" if len(projects) > 1 else "project" if projects else "global",
        projects=projects,
        hosts=[],
        confidence=round(share * len(failed) / (len(failed) + 1), 2),
        impact="medium" if is_enough else "low",
        scores=Scores(round(len(failed) / RECENT_REQUESTS, 2), cost=0, risk=0.1, stability=round(share, 2), coverage=0),
        cost=Cost(),
        evidence=[
            Evidence(one.run.id, "assistant", quote(one.score.rationale), one.run.started_at)
            for one in failed[:MAX_EVIDENCE]
            if one.score.rationale
        ],
        draft=Draft("rule", rule, agent=agent) if is_enough else None,
        needs="" if is_enough else f"{MIN_FAILURES} requests",
    )
