"""Weighs a candidate, replays it, and gives the verdict."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterable

from afterwit.attempt import PROJECT, Remark
from afterwit.mine.detector import Candidate
from afterwit.mine.history import History, Signal, grouped, has_ceased, sessions_of
from afterwit.mine.records import Cost, Digest, Evidence, Finding, Scope, Scores, Verdict
from afterwit.session import DAY_SECONDS, timestamp
from afterwit.text import QUOTE_LENGTH, clip, counted, fingerprint

SIGNATURE_VERSION = 1  # part of every key; raise it only when a key comes to mean another friction
HALF_LIFE = 60 * DAY_SECONDS  # of a session's weight, against the newest one read
GLOBAL_REPOS = 3  # fewer cannot show that something holds everywhere
COSTLY_TOKENS, COSTLY_SECONDS = 20_000, 600  # the loss that scores 0.63
GOES_WITH_ODDS = 0.01  # that all its sessions share a model, agent or repository by luck
ENOUGH_FOR_A_SHARE = 400  # sessions; of more, a sample tells how common a host, agent or model is
WITH_A_FIX = 3  # sessions that a proved fix is worth to a lead, which then lacks only a repeat
MAX_EVIDENCE = 5
_RESPELT = re.compile(rf"{re.escape(PROJECT)}|~(?=[/\\\s'\"]|$)")


def finding_id(key: str, project: str = "") -> str:
    return "f_" + fingerprint(f"{versioned(key)}\n{project}")


def versioned(key: str) -> str:
    return f"{SIGNATURE_VERSION}:{fingerprint(key)}{fingerprint(key[::-1])}"


def judge(candidate: Candidate, history: History) -> Finding:
    signals, trigger, fix = candidate.signals, candidate.trigger, candidate.fix
    own, sessions = history.around(signals), sessions_of(signals)
    projects = sorted(own.projects)
    chances = own.chances(trigger, fix.form if fix else None)
    cost = sum((signal.cost for signal in signals), Cost())
    scores = Scores(
        frequency=round(_saturated(_recent_sessions(signals, history) / 6), 2),
        cost=round(_saturated(cost.tokens / COSTLY_TOKENS + cost.seconds / COSTLY_SECONDS), 2),
        risk=candidate.risk,
        stability=round(candidate.stability, 2),
        coverage=1.0 if candidate.covered_by else 0.0,
    )
    verdict, reason, needs = _verdict(candidate, sessions, _clean_run(signals, chances))
    weight = scores.cost * (1 + scores.frequency) + scores.frequency / 2
    ids = [finding_id(candidate.key, project) for project in projects]
    is_about_calls = trigger and (trigger.is_foreseeable or trigger.errors)
    form = dataclasses.replace(fix.form, errors=trigger.errors) if trigger and fix and fix.form else None
    if candidate.draft and candidate.draft.personal:  # it speaks of some machines, so it is held against those
        own = own.on_machines_of(signals)
    replays = candidate.replays or [own.replay(one) if one and is_about_calls else None for one in (trigger, form)]
    return Finding(
        id=ids[0] if len(ids) == 1 else finding_id(candidate.key),
        kind=candidate.kind,
        title=candidate.title,
        signature=candidate.signature,
        key=versioned(candidate.key),
        verdict=verdict,
        reason=reason,
        sessions=sessions,
        chances=max(sessions, len({digest.origin for digest in chances})),
        occurrences=len(signals),
        scope=_scope(len(projects), len(history.projects)),
        projects=projects,
        hosts=sorted({signal.digest.host for signal in signals}),
        confidence=round((1 - 0.8 / (sessions + 0.5)) * (0.55 + 0.45 * candidate.stability), 2),
        impact="high" if weight >= 1 else "medium" if weight >= 0.35 else "low",
        scores=scores,
        cost=cost,
        evidence=_evidence(signals),
        trigger=trigger,
        fix=fix,
        replay=replays[0],
        fix_replay=replays[1],
        draft=candidate.draft if verdict == "recommend" else None,
        aliases=ids if len(ids) > 1 else [],
        goes_with=_goes_with(signals, chances, history),
        needs=needs,
        covered_by=candidate.covered_by,
        covered_at=candidate.covered_at,
    )


def worth(finding: Finding) -> float:
    scores = finding.scores
    if finding.verdict != "recommend":  # with no lesson to weigh, what counts is how often it comes and what it costs
        return finding.sessions * scores.stability * (1 + scores.cost) + WITH_A_FIX * bool(finding.fix)
    return (scores.frequency + scores.cost / 2) * finding.confidence * (1 - scores.risk) * (0.05 + scores.stability)


def _verdict(candidate: Candidate, sessions: int, clean_run: int) -> tuple[Verdict, str, str]:
    if not candidate.draft and not candidate.needs:
        return "skip", candidate.reason, ""
    if clean_run:
        return "skip", f"It has stopped: none of the last {clean_run} sessions that could have met it did.", ""
    if candidate.needs:
        return "needs_evidence", candidate.reason, candidate.needs
    if sessions < candidate.least:
        reason = f"Seen in {counted(sessions, 'session')}, too few to pay for a place in every prompt."
        return "needs_evidence", reason, f"{candidate.least} sessions"
    return "recommend", candidate.reason, ""


def _saturated(amount: float) -> float:
    return 1 - math.exp(-amount)


def _recent_sessions(signals: list[Signal], history: History) -> float:
    newest = history.digests[-1].started
    starts = {signal.digest.origin: signal.digest.started or newest for signal in signals}
    return float(sum(0.5 ** ((newest - started) / HALF_LIFE) for started in starts.values()))


def _clean_run(signals: list[Signal], chances: list[Digest]) -> int:
    """How many chances have passed since the last hit, if that is too many to be luck."""
    last = max(max(signal.event.time, signal.digest.started) for signal in signals)
    hosts, people = {signal.digest.host for signal in signals}, {signal.digest.person for signal in signals}
    alike = [digest for digest in chances if digest.host in hosts and digest.person in people]
    clean = sum(digest.started > last for digest in alike)
    return clean if has_ceased(sessions_of(signals), len(alike) - clean, clean) else 0


def _scope(projects: int, all_projects: int) -> Scope:
    if projects == 1:
        return "project"
    return "global" if all_projects >= GLOBAL_REPOS and projects * 2 > all_projects else "cross-repo"


def _evidence(signals: list[Signal]) -> list[Evidence]:
    """One quote a session: the best, which the detector put first, then the newest."""
    firsts = [group[0] for group in grouped((s for s in signals if s.quote), lambda s: s.digest.session).values()]
    chosen = firsts[:1] + sorted(firsts[1:], key=lambda signal: -signal.event.time)
    return [
        Evidence(
            digest.session,
            "user" if isinstance(event, Remark) else "tool" if quote in event.error else "assistant",
            clip(" ".join(_RESPELT.sub("…", quote).split()), QUOTE_LENGTH),
            timestamp(event.time or digest.started),
        )
        for digest, event, quote, _ in chosen[:MAX_EVIDENCE]
    ]


def _goes_with(signals: list[Signal], chances: list[Digest], history: History) -> str:
    hit = list({signal.digest.session: signal.digest for signal in signals}.values())
    agents = {"" if isinstance(signal.event, Remark) else signal.event.agent for signal in signals}
    traits: list[tuple[str, Callable[[Digest], Iterable[str]]]] = [
        ("host", lambda digest: [digest.host]),
        ("agent", lambda digest: agents.intersection(digest.summary.agents_used) if len(agents) == 1 else ()),
        ("model", lambda digest: digest.summary.models_used),
    ]
    among = chances[:: 1 + len(chances) // ENOUGH_FOR_A_SHARE] or hit
    for name, values in traits:
        for value in sorted(set.intersection(*(set(values(digest)) for digest in hit))):
            if (max(1, sum(value in values(digest) for digest in among)) / len(among)) ** len(hit) < GOES_WITH_ODDS:
                return f"{name} {value}"
    project, *others = {digest.project.key for digest in hit}
    if not others and (len(history.projects[project].digests) / len(history.digests)) ** len(hit) < GOES_WITH_ODDS:
        return f"repo {project}"
    return ""
