"""A line in an instruction file or skill that itself causes a failure."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from afterwit.assets.asset import Asset
from afterwit.mine.candidate import Candidate, History
from afterwit.mine.records import Correction, Draft
from afterwit.mine.wording import code, listing

_WARNS = re.compile(r"\b(?:not|never|no|don.t|avoid|instead|rather than|fails?|broken|deprecated)\b", re.I)


def trace(candidate: Candidate, history: History) -> Candidate:
    """If the agent was told to do what fails, the lesson is to correct that line, not to add another."""
    if not candidate.wrong:
        return candidate
    is_path = candidate.key.startswith("missing ")
    assets = [asset for asset in history.assets_for(candidate.sightings) if asset.form not in ("permission", "config")]
    blamed = [(asset, *found) for asset in assets for found in _lines_naming(asset, candidate, is_path)]
    hosts = {sighting.digest.host for sighting in candidate.sightings}
    if not any(hosts & set(asset.hosts) for asset, _, _ in blamed):
        return candidate
    files = listing(dict.fromkeys(PurePath(asset.path).name for asset, _, _ in blamed))
    named = blamed[0][2].pattern and blamed[0][2].search(blamed[0][1])
    assert named
    candidate.kind, candidate.mentions = "stale_instruction", []
    if is_path:
        candidate.title = f"{code(named[0])} does not exist, but is named in {files}"
    else:
        candidate.title += f" (as told by {files})"
    if candidate.right and candidate.draft:
        right = candidate.right
        corrections = [Correction(a.path, line, spelt.sub(lambda _: right, line)) for a, line, spelt in blamed]
        candidate.draft = Draft("rule", corrections[0].new.strip().lstrip("-* "), corrections=corrections)
        candidate.reason = f"{files} sends the agent the wrong way. Correcting that line adds nothing to the prompt."
        candidate.stability, candidate.risk = max(candidate.stability, 0.9), 0.05
    return candidate


def _lines_naming(asset: Asset, candidate: Candidate, is_path: bool) -> Iterator[tuple[str, re.Pattern[str]]]:
    wrong, right = candidate.wrong, candidate.right
    parts = wrong.split("/")
    # A document may give a path from a subfolder; a single name is too weak a likeness, unless that is all there is.
    spellings = ["/".join(parts[start:]) for start in range(max(1, len(parts) - 1))] if is_path else [wrong]
    for spelling in (spelling for spelling in spellings if spelling in asset.text):
        # A bare word such as `python` is a command only where it starts some code.
        before = r"(?<![\w./-])" if " " in spelling or is_path else r"(?:(?<=`)|^)"
        spelt = re.compile(before + re.escape(spelling) + r"(?![\w:-]|[./]\w)")
        for line in dict.fromkeys(asset.text.split("\n")):
            is_right = (
                right and right not in wrong and right.split()[-1 if wrong in right else 0] != wrong and right in line
            )
            if spelt.search(line) and not is_right and not _WARNS.search(line):
                yield line, spelt
