"""Makes one finding of those that have one cause."""

from msgspec.structs import replace

from afterwit.mine.candidate import Candidate, projects_of
from afterwit.mine.commands import steps
from afterwit.mine.speech.words import NOT, WEAK, terms_of


def merged(candidates: list[Candidate]) -> list[Candidate]:
    wrong_ways = [c for c in candidates if c.draft and c.wrong and c.right and c.kind != "tool_error"]
    kept = []
    for candidate in _without_echoes(candidates):
        is_rule = candidate.kind == "user_correction" and candidate.matcher.terms
        if is_rule and (failure := next((c for c in wrong_ways if _is_about(candidate, c)), None)):
            _join(candidate, failure)
        else:
            kept.append(candidate)
    return kept


def _is_about(rule: Candidate, failure: Candidate) -> bool:
    """The user asks for the program that works, or against the one that fails, and for nothing else."""
    wrong, right = terms_of(failure.wrong), terms_of(failure.right)
    cure = {term for term in right if term not in wrong} | {NOT + term for term in wrong if term not in right}
    asked = set(rule.matcher.terms[0]) - WEAK
    is_same = bool(asked & cure) and asked <= {*cure, *right}
    return is_same and projects_of(rule.sightings) <= projects_of(failure.sightings)


def _join(rule: Candidate, failure: Candidate) -> None:
    failure.sightings = [*failure.sightings, *rule.sightings]
    failure.signature += f"; the user: {rule.signature}"
    if rule.draft and failure.draft and not failure.draft.corrections and not failure.draft.personal:
        # The user's words reach further than the one command that was seen to fail.
        failure.draft = replace(failure.draft, text=f"{rule.draft.text} {failure.draft.text}")
        failure.reason = "One line ends it: the user keeps asking for it, and the sessions show what works."


def _without_echoes(candidates: list[Candidate]) -> list[Candidate]:
    """The prompts after a sandbox's refusal, and the steps that serve a request or a fix, are that same finding."""
    mended = [candidate for candidate in candidates if candidate.draft and candidate.kind == "failing_command"]
    failures = [sighting for candidate in mended for sighting in candidate.sightings]
    blocked = {s.fact("head") for s in failures if s.fact("cause") in ("sandbox", "refused")}
    requested = [
        {f"run:{head}" for sighting in c.sightings for head in steps.heads(sighting.fact("did"))}
        for c in candidates
        if c.kind == "repeated_request" and (c.draft or c.covered_by)
    ]
    requested.append({chance for sighting in failures for chance in sighting.fact("chances").split("\n")})
    return [
        c
        for c in candidates
        if not (c.kind == "permission" and c.sightings[0].fact("subject") in blocked)
        and not (c.kind == "workflow" and any(ran.issuperset(c.matcher.chances) for ran in requested))
        and not (c.kind == "workflow" and any(_recovers(c, failure) for failure in mended))
    ]


def _recovers(procedure: Candidate, failure: Candidate) -> bool:
    """It holds the command that fails, and is only seen in sessions where that failed."""
    failed = {sighting.digest.origin for sighting in failure.sightings}
    heads = {f"run:{head}" for head in steps.heads(procedure.sightings[0].fact("did"))}
    return not heads.isdisjoint(failure.matcher.chances) and all(s.digest.origin in failed for s in procedure.sightings)
