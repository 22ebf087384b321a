"""Narrows findings to the area of work that the user's FOCUS words name."""

import re
from collections.abc import Sequence

from afterwit.mine.records import Digest, Finding

# They say what kind of answer is wanted, not which work: "release workflow" is about releases.
_FILLER = re.compile(r"an?|and|about|around|for|in|my|of|on|or|our|the|to|with|flow|process|work|workflows?")


def narrow(findings: list[Finding], digests: Sequence[Digest], focus: Sequence[str]) -> list[Finding]:
    """The findings that name a FOCUS word, or most of whose quotes name one or come from a session about one."""
    if not (focus and (words := re.findall(r"\w(?:[\w+#.-]*[\w+#])?", " ".join(focus).casefold()))):
        return findings
    from afterwit.search.query import Query

    queries = [Query(word) for word in [word for word in words if not _FILLER.fullmatch(word)] or words]

    def names_it(text: str) -> bool:
        return any(one.is_spelt_in(text) if one.phrase[-1] in "+#" else one.is_in(text) for one in queries)  # `c++`

    in_area = {digest.session for digest in digests if names_it(digest.summary.goal)}

    def is_related(finding: Finding) -> bool:
        wording = finding.draft.text if finding.draft else ""
        related = sum(seen.session in in_area or names_it(seen.quote) for seen in finding.evidence)
        is_named = any(map(names_it, (finding.title, finding.signature, finding.kind, wording)))
        return is_named or 2 * related > len(finding.evidence)

    return list(filter(is_related, findings))
