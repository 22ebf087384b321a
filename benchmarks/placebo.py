"""A placebo on real transcripts: `python benchmarks/placebo.py FOLDER...`.

Each folder holds the whole sessions of one project, from any number of checkouts. They are taken in their true order.
Lessons are learned from earlier sessions, nothing is applied, and the later sessions are measured as if it had been. So
every `working` and every `worse` is false. Exits with 1 if over 5% of the lessons ever get one, or if under 60% would
have been called `working` had they ended their friction outright.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from afterwit.hosts.reading import sessions_under
from afterwit.impact import verdicts
from afterwit.impact.chances import Sessions
from afterwit.impact.verdicts import FALSE_ALARMS, Count
from afterwit.mine.digest import digest
from afterwit.mine.miner import find
from afterwit.mine.records import Finding
from afterwit.session import Project

LEARN_FROM = 50  # sessions at the most, as `afterwit reflect` does
STRIDE = 15  # sessions before the first reflection, between two, and after the last
CURED = 0.6
LITTLE = 2  # later hits; where two are expected, luck alone gives none one time in seven
FIGURES = ("lessons", "working", "worse", "naive", "cured", "ceiling", "little to cure")


def cases(sessions: Sessions) -> Iterator[tuple[Finding, list[bool], list[bool]]]:
    """Each measurable lesson of each reflection, and which chances on its hosts were hits, before and after."""
    digests = sessions.history.digests
    for cut in range(STRIDE, len(digests) - STRIDE + 1, STRIDE):
        earlier = {one.origin for one in digests[:cut]}
        for finding in find(digests[max(0, cut - LEARN_FROM) : cut]):
            if finding.verdict == "recommend" and finding.trigger:
                found = sessions.chances(finding.trigger, finding.fix.form if finding.fix else None)
                found = [chance for chance in found if chance.digest.host in finding.hosts]
                before = [chance.is_hit for chance in found if chance.digest.origin in earlier]
                if after := [chance.is_hit for chance in found[len(before) :]]:
                    yield finding, before, after


def tally(sessions: Sessions) -> Counter[str]:
    totals = Counter()
    for finding, earlier, later in cases(sessions):
        before = Count.of(earlier)
        looks = [later[:seen] for seen in range(1, len(later) + 1)]
        given = {verdicts.despite_drift(earlier, after) for after in looks} & {"working", "worse"}
        totals.update(["lessons", *given])
        totals["naive"] += any(len(after) >= 5 and Count.of(after).rate <= before.rate / 2 for after in looks)
        totals["cured"] += verdicts.despite_drift(earlier, [False] * len(later)) == "working"
        # Fisher's exact test, looked at once and with no allowance for how the lesson was picked: a ceiling for ours.
        by_luck = math.comb(before.sessions, before.hit) / math.comb(before.sessions + len(later), before.hit)
        totals["ceiling"] += by_luck <= FALSE_ALARMS
        totals["little to cure"] += sum(later) <= LITTLE
        for verdict in given:
            print(f"  {verdict}: {before.hit} of {before.sessions}, {sum(later)} of {len(later)}: {finding.title}")
    return totals


def report(label: str, totals: Counter[str]) -> None:
    print(f"{label}: {', '.join(f'{totals[name]} {name}' for name in FIGURES)}")


def main(folders: list[Path]) -> int:
    totals = Counter()
    for folder in folders:
        sessions = Sessions(replace(digest(session), project=Project("placebo")) for session in sessions_under(folder))
        own = tally(sessions)
        report(f"{folder}, {len(sessions.history.digests)} sessions", own)
        totals += own
    report("In all", totals)
    is_false = totals["working"] + totals["worse"] > FALSE_ALARMS * totals["lessons"]
    return int(is_false or not totals["lessons"] or totals["cured"] < CURED * totals["lessons"])


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]) if sys.argv[1:] else __doc__)
