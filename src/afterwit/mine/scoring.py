"""Weighs a candidate, and gives the verdict."""

import math
from collections.abc import Callable, Iterable

from afterwit.mine.candidate import Candidate, History, Sighting, grouped, projects_of, sessions_of
from afterwit.mine.commands import programs
from afterwit.mine.records import Cost, Digest, Evidence, Finding, Scope, Scores, Verdict
from afterwit.mine.trail import fingerprint
from afterwit.mine.wording import counted
from afterwit.session import DAY_SECONDS, timestamp

SIGNATURE_VERSION = 1  # part of every key; raise it only when a key comes to mean another friction
HALF_LIFE = 60 * DAY_SECONDS  # of a session's weight, against the newest one read
MIN_CONFIDENCE = 0.5
STOPPED_ODDS = 0.001  # that so long a clean run is luck; strict, since work comes in bursts
STOPPED_AFTER = 8  # clean chances in a row, at the least
GLOBAL_REPOS = 3  # fewer cannot show that something holds everywhere
COSTLY_TOKENS, COSTLY_SECONDS = 20_000, 600  # the loss that scores 0.63
GOES_WITH_ODDS = 0.01  # that all its sessions share a model, agent or repository by luck
ENOUGH_FOR_A_SHARE = 400  # sessions; of more, a sample tells how common a host, agent or model is
MAX_EVIDENCE = 5


def finding_id(key: str, project: str = "") -> str:
    return "f_" + fingerprint(f"{versioned(key)}\n{project}")


def versioned(key: str) -> str:
    return f"{SIGNATURE_VERSION}:{fingerprint(key)}{fingerprint(key[::-1])}"


def judge(candidate: Candidate, history: History) -> Finding:
    sightings = candidate.sightings
    sessions, projects = sessions_of(sightings), sorted(projects_of(sightings))
    chances = history.chances(candidate.matcher.chances, sightings)
    cost = sum((sighting.signal.cost for sighting in sightings), Cost())
    scores = Scores(
        frequency=round(_saturated(_recent_sessions(sightings, history) / 6), 2),
        cost=round(_saturated(cost.tokens / COSTLY_TOKENS + cost.seconds / COSTLY_SECONDS), 2),
        risk=candidate.risk,
        stability=round(candidate.stability, 2),
        coverage=1.0 if candidate.covered_by else 0.0,
    )
    confidence = round((1 - 0.8 / (sessions + 0.5)) * (0.55 + 0.45 * candidate.stability), 2)
    verdict, reason, needs = _verdict(candidate, sessions, confidence, _clean_run(sightings, chances))
    weight = scores.frequency + scores.cost
    ids = [finding_id(candidate.key, project) for project in projects]
    return Finding(
        id=ids[0] if len(ids) == 1 else finding_id(candidate.key),
        kind=candidate.kind,
        title=candidate.title,
        signature=candidate.signature,
        key=versioned(candidate.key),
        verdict=verdict,
        reason=reason,
        sessions=sessions,
        chances=max(sessions, len(chances)),
        occurrences=len(sightings),
        scope=_scope(len(projects), len(history.by_project)),
        projects=projects,
        hosts=sorted({sighting.digest.host for sighting in sightings}),
        confidence=confidence,
        impact="high" if weight >= 1 else "medium" if weight >= 0.45 else "low",
        scores=scores,
        cost=cost,
        evidence=_evidence(sightings),
        matcher=candidate.matcher,
        draft=candidate.draft if verdict == "recommend" else None,
        aliases=ids if len(ids) > 1 else [],
        goes_with=_goes_with(sightings, chances, history),
        needs=needs,
        covered_by=candidate.covered_by,
    )


def worth(finding: Finding) -> float:
    scores = finding.scores
    return (scores.frequency + scores.cost / 2) * finding.confidence * (1 - scores.risk) * (0.05 + scores.stability)


def _verdict(candidate: Candidate, sessions: int, confidence: float, clean_run: int) -> tuple[Verdict, str, str]:
    draft = candidate.draft
    if draft and programs.recommends_unsafe(draft.text):
        return "skip", programs.UNSAFE_WORKAROUND, ""
    if not draft and not candidate.needs:
        return "skip", candidate.reason, ""
    if clean_run:
        return "skip", f"It has stopped: none of the last {clean_run} sessions that could have met it did.", ""
    if not draft:
        return "needs_evidence", candidate.reason, candidate.needs
    if sessions < candidate.least:
        reason = f"Seen in {counted(sessions, 'session')}, too few to pay for a place in every prompt."
        return "needs_evidence", reason, f"{candidate.least} sessions"
    if confidence < MIN_CONFIDENCE:
        return "needs_evidence", "The sessions do not agree on a fix.", "another session that ends the same way"
    return "recommend", candidate.reason, ""


def _saturated(amount: float) -> float:
    return 1 - math.exp(-amount)


def _recent_sessions(sightings: list[Sighting], history: History) -> float:
    newest = history.digests[-1].started
    starts = {s.digest.origin: s.digest.started or newest for s in sightings}
    return float(sum(0.5 ** ((newest - started) / HALF_LIFE) for started in starts.values()))


def _clean_run(sightings: list[Sighting], chances: list[Digest]) -> int:
    """How many chances have passed since the last hit, if that is too many to be luck."""
    last = max(max(sighting.signal.time, sighting.digest.started) for sighting in sightings)
    hosts, people = {s.digest.host for s in sightings}, {s.digest.person for s in sightings}
    alike = [digest for digest in chances if digest.host in hosts and digest.person in people]
    clean = sum(digest.started > last for digest in alike)
    hits, earlier = sessions_of(sightings), len(alike) - clean
    if clean < STOPPED_AFTER or hits > earlier:
        return 0
    # The chance that, in a random order, every hit would come before the clean run.
    return clean if math.comb(earlier, hits) / math.comb(len(alike), hits) < STOPPED_ODDS else 0


def _scope(projects: int, all_projects: int) -> Scope:
    if projects == 1:
        return "project"
    return "global" if all_projects >= GLOBAL_REPOS and projects * 2 > all_projects else "cross-repo"


def _evidence(sightings: list[Sighting]) -> list[Evidence]:
    """One quote a session and detector: the best, which the detector put first, then the newest."""
    firsts = [group[0] for group in grouped(sightings, lambda s: (s.digest.session, s.signal.detector)).values()]
    chosen = firsts[:1] + sorted(firsts[1:], key=lambda sighting: -sighting.signal.time)
    return [
        Evidence(digest.session, signal.role, signal.quote, timestamp(signal.time))
        for digest, signal in chosen
        if signal.quote
    ][:MAX_EVIDENCE]


def _goes_with(sightings: list[Sighting], chances: list[Digest], history: History) -> str:
    hit = list({sighting.digest.session: sighting.digest for sighting in sightings}.values())
    traits: list[tuple[str, Callable[[Digest], Iterable[str]]]] = [
        ("host", lambda digest: [digest.host]),
        ("agent", lambda digest: digest.summary.agents_used),
        ("model", lambda digest: digest.summary.models_used),
    ]
    for name, values in traits:
        shared = set.intersection(*(set(values(digest)) for digest in hit))
        if name == "agent":
            shared &= {sightings[0].signal.agent} if len({s.signal.agent for s in sightings}) == 1 else set()
        for value in sorted(shared):
            among = chances[:: 1 + len(chances) // ENOUGH_FOR_A_SHARE]
            if (max(1, sum(value in values(digest) for digest in among)) / len(among)) ** len(hit) < GOES_WITH_ODDS:
                return f"{name} {value}"
    project, *others = projects_of(sightings)
    if not others and (len(history.by_project.get(project, hit)) / len(history.digests)) ** len(hit) < GOES_WITH_ODDS:
        return f"repo {project}"
    return ""
