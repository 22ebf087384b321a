"""Narrows findings to the area of work that the user's FOCUS words name."""

import re
from collections.abc import Sequence

from afterwit.mine.records import Digest, Finding

# They say what kind of answer is wanted, not which work: "release workflow" is about releases.
_FILLER = re.compile(r"an?|and|about|around|for|in|my|of|on|or|our|the|to|with|flow|process|work|workflows?")
_ENDING = re.compile(r"(?<=\w{4})(?:ments?|ings?|ed|es|e)$|(?<=\w{3})s$")
_SHORTEST_STEM = 4  # a shorter word, such as `ci` or `git`, starts too many others


def narrow(findings: list[Finding], digests: Sequence[Digest], focus: Sequence[str]) -> list[Finding]:
    """Those that speak of a FOCUS word, or most of whose quotes do, or come from sessions whose goal does."""
    words = re.findall(r"\w(?:[\w+#.-]*[\w+#])?", " ".join(focus).casefold())
    if not words:
        return findings
    pattern = re.compile("|".join(map(_forms, [word for word in words if not _FILLER.fullmatch(word)] or words)), re.I)
    in_area = {digest.session for digest in digests if pattern.search(digest.summary.goal)}

    def is_related(finding: Finding) -> bool:
        wording = finding.draft.text if finding.draft else ""
        related = sum(seen.session in in_area or bool(pattern.search(seen.quote)) for seen in finding.evidence)
        is_named = any(map(pattern.search, (finding.title, finding.signature, finding.kind, wording)))
        return is_named or 2 * related > len(finding.evidence)

    return list(filter(is_related, findings))


def _forms(word: str) -> str:
    stem = _ENDING.sub("", word)
    if not word.isascii():  # many scripts put no space between words
        return re.escape(stem)
    return rf"(?<![a-z0-9]){re.escape(stem)}" + ("" if len(stem) >= _SHORTEST_STEM else "s?(?![a-z0-9])")
