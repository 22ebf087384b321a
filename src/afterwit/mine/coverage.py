"""Holds a candidate against the assets that exist, so that nothing is said twice."""

import re
from pathlib import PurePath

from msgspec.structs import replace

from afterwit.assets.asset import Asset
from afterwit.mine.candidate import Candidate, History, sessions_of
from afterwit.mine.records import Correction, Draft
from afterwit.mine.speech.words import terms_of

_STRESSED = "IMPORTANT: "
_BULLET = re.compile(r"\s*(?:[-*+]|\d+\.)\s+|\s*")
MIN_LIKENESS = 0.25  # of a line's terms that a rule must share for the line to be about it
MAX_LINE = 400  # a longer line is a paragraph, which holds any few words by chance


def against_assets(candidate: Candidate, history: History) -> Candidate:
    draft = candidate.draft
    if not draft or draft.form != "rule" or draft.corrections:
        return candidate
    hosts = {sighting.digest.host for sighting in candidate.sightings}
    assets = [asset for asset in history.assets_for(candidate.sightings) if asset.form == "rule"]
    loaded = [asset for asset in assets if hosts & set(asset.hosts) or hosts <= {"chat", "atif"}]
    for asset in loaded:
        if draft.text in asset.text:
            candidate.draft, candidate.covered_by = None, asset.path
            candidate.reason = f"{PurePath(asset.path).name} already says this. `afterwit impact` shows if it works."
            return candidate
    for asset in loaded:
        if line := _line_that_says_it(asset, candidate):
            return _strengthened(candidate, asset, line)
    agents = {sighting.signal.agent for sighting in candidate.sightings}
    if len(agents) == 1 and any(
        a.form == "agent" and a.name in agents for a in history.assets_for(candidate.sightings)
    ):
        candidate.draft = replace(draft, agent=agents.pop())
    return candidate


def _line_that_says_it(asset: Asset, candidate: Candidate) -> str:
    in_code = False
    for line in asset.text.split("\n"):
        in_code ^= line.lstrip().startswith("```")
        if in_code or len(line) > MAX_LINE or line.lstrip().startswith(("#", "|")) or line.rstrip("* ").endswith(":"):
            continue
        if any(all(_has_word(line, word) for word in words) for words in candidate.mentions):
            return line
        if candidate.draft and candidate.matcher.terms and not candidate.mentions:
            ours, theirs = set(terms_of(candidate.draft.text)), set(terms_of(line))
            if theirs.issuperset(candidate.matcher.terms[0]) and len(ours & theirs) >= MIN_LIKENESS * len(theirs):
                return line
    return ""


def _has_word(line: str, word: str) -> bool:
    return word in line and bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", line))


def _strengthened(candidate: Candidate, asset: Asset, line: str) -> Candidate:
    name = PurePath(asset.path).name
    candidate.covered_by = asset.path
    ignored = f"{name} already has a rule for this, and it was ignored in {sessions_of(candidate.sightings)} sessions"
    if _STRESSED in line:
        candidate.draft = None
        candidate.reason = f"{ignored}. More words will not help: enforce it with a hook or a permission."
        return candidate
    bullet = _BULLET.match(line)
    start = bullet.end() if bullet else 0
    body = line[start:].rstrip()
    stronger = f"{_STRESSED}{body}{'' if body.endswith(('.', '!', ':')) else '.'} {candidate.emphasis}".strip()
    candidate.draft = Draft("rule", stronger, corrections=[Correction(asset.path, line, line[:start] + stronger)])
    candidate.reason = f"{ignored}, so this strengthens that line."
    return candidate
