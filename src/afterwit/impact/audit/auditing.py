"""Judges each line of the instruction files that names a command, path or skill. It proposes nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from afterwit.gate.asset import Asset
from afterwit.gate.changes import Change
from afterwit.hosts import PROGRAMS
from afterwit.impact.audit import ages, overlaps
from afterwit.impact.audit.conduct import Act, Conduct, essence
from afterwit.impact.audit.overlaps import Overlap, Placed
from afterwit.impact.audit.references import Reference, lines_of
from afterwit.impact.chances import Sessions
from afterwit.impact.effects import Rate
from afterwit.impact.verdicts import Count
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.records import Digest
from afterwit.session import timestamp
from afterwit.text import code, commonest, counted, quote, tokens_in

Status = Literal["causing_failures", "ignored", "followed", "never_relevant"]
_WORST_FIRST: tuple[Status, ...] = ("causing_failures", "ignored", "followed", "never_relevant")
LATEST_TRIES = 3  # sessions: two can be luck
# A code span that starts with one of these is a command, even if no session ran it.
_WELL_KNOWN = frozenset(
    "git gh npm npx pnpm yarn bun node deno python python3 pip uv poetry pytest go cargo make just docker kubectl "
    "terraform mvn gradle dotnet bundle rake composer mix rm sudo curl chmod".split()
)


class AuditedLine(Struct, frozen=True, kw_only=True):
    path: str
    line: int
    text: str
    names: list[str]
    status: Status
    reason: str
    sessions: int  # in which it was relevant
    tokens: int
    # Where git or the journal knows the line's age. A hit is a session that went against it, or failed.
    added_at: str | None = None
    before: Rate | None = None
    after: Rate | None = None


class AuditedFile(Struct, frozen=True):
    path: str
    hosts: list[str]
    sessions: int  # of those read, on a host that loads it
    tokens: int


class Audit(Struct, frozen=True):
    sessions: int
    files: list[AuditedFile]
    lines: list[AuditedLine]
    contradictions: list[Overlap]
    duplicates: list[Overlap]


class _Seen(NamedTuple):
    host: str
    started: float
    acts: dict[Reference, Act]


def audit(assets: Sequence[Asset], digests: Iterable[Digest], changes: Sequence[Change] = ()) -> Audit:
    """`changes` say when afterwit wrote a line. Abridged sessions are left out, since their commands lack flags."""
    files = [asset for asset in assets if asset.form == "rule" and asset.text.strip()]
    skills = {asset.name for asset in assets if asset.form in ("skill", "command", "agent")}
    lines = [Placed(file, line) for file in files for line in lines_of(file.text, skills)]
    references = {reference for placed in lines for reference in placed.line.references}
    named = {reference.words for reference in references if reference.kind == "command" and not reference.forbidden}
    known = {*_WELL_KNOWN, *(one.command.program for one in references if one.kind == "command" and not one.doubtful)}
    seen = []
    for session in Sessions(one for one in digests if files and not one.abridged).history.digests:
        conduct = Conduct(session)
        known |= {name for name, runs in conduct.commands.items() if any(one.outcome == "worked" for _, one in runs)}
        acts = {reference: act for reference in references if (act := conduct.on(reference, named))}
        known |= {reference.command.program for reference in acts if reference.kind == "command"}
        seen.append(_Seen(session.host, session.started, acts))
    for _, line in lines:
        line.references[:] = [one for one in line.references if not one.doubtful or one.command.program in known]
    loaded = {file.path: [one for one in seen if one.host in file.hosts or one.host not in PROGRAMS] for file in files}
    times = {file.path: ages.written(Path(file.path), changes) for file in files}
    return Audit(
        sessions=len(seen),
        files=[AuditedFile(one.path, list(one.hosts), len(loaded[one.path]), tokens_in(one.text)) for one in files],
        lines=[
            _judged(placed, loaded[placed.file.path], times[placed.file.path].get(placed.line.text.strip()))
            for placed in lines
            if placed.line.references
        ],
        contradictions=overlaps.contradictions(lines),
        duplicates=overlaps.duplicates(lines),
    )


def _judged(placed: Placed, seen: list[_Seen], added: float | None) -> AuditedLine:
    line = placed.line
    relevant = [one for one in seen if any(reference in one.acts for reference in line.references)]
    before = [one for one in relevant if added and one.started < added]
    after = [one for one in relevant if added and one.started >= added]
    # A session cannot ignore a line that was not there yet. But a file may be older than its first commit.
    judged = after if added and any(one.started >= added for one in seen) else relevant
    verdicts = [
        _status(reference, [one.acts[reference] for one in judged if reference in one.acts])
        for reference in line.references
    ]
    status, reason = min(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict[0]))
    if status == "ignored" and line.has_exception:
        reason += " The line has a condition, which was not checked."
    if not seen:
        reason = "No session read was on a host that loads this file."
    elif before and not after and judged:
        reason += " All of these came before the line's date."

    def rate(sessions: list[_Seen]) -> Rate | None:
        outcomes = [{one.acts[m].outcome for m in line.references if m in one.acts} for one in sessions]
        return Rate.of(Count(len(outcomes), sum(one != {"followed"} for one in outcomes))) if added else None

    return AuditedLine(
        path=placed.file.path,
        line=line.number,
        text=quote(line.text),
        names=[quote(reference.name) for reference in line.references],
        status=status,
        reason=quote(reason, 400),
        sessions=len(judged),
        tokens=tokens_in(line.text),
        added_at=timestamp(added) if added else None,
        before=rate(before),
        after=rate(after),
    )


def _status(reference: Reference, acts: list[Act]) -> tuple[Status, str]:
    """`acts` has one for each session in which the reference was relevant, oldest first."""
    if not acts:
        return "never_relevant", "No session read used it, or went against it."
    name, outcomes = code(" ".join(essence(reference))), Counter(act.outcome for act in acts)
    followed, ignored, failing = outcomes["followed"], outcomes["ignored"], outcomes["failing"]

    def usual(outcome: str) -> str:
        return commonest(act.detail for act in acts if act.outcome == outcome)

    if _keeps_failing([act.outcome == "failing" for act in acts if act.outcome != "ignored"]):
        tried = counted(failing + followed, "session")
        return "causing_failures", f"{name} failed in {failing} of {tried} that tried it: {usual('failing')}"
    if reference.forbidden:
        relevant = counted(len(acts), "session")
        if ignored >= min(MIN_SESSIONS, followed):
            return "ignored", f"{name} was {reference.deed} in {ignored} of {relevant} with the chance."
        return "followed", f"{name} came up in {relevant}; {ignored or 'none'} went against the line."
    other = f"{code(usual('ignored'))} {'without' if reference.occasion else 'instead of'}" if ignored else ""
    if ignored > followed and (ignored >= MIN_SESSIONS or not followed):
        return "ignored", f"{counted(ignored, 'session')} ran {other} {name}; {followed} ran it."
    lapses = f"; {ignored} ran {other} it" if ignored else ""
    return "followed", f"{name} was used in {counted(followed, 'session')}{lapses}."


def _keeps_failing(tries: list[bool]) -> bool:
    """The latest tries decide if they agree, since a path can move and a script can be mended."""
    latest = tries[-LATEST_TRIES:]
    if len(latest) == LATEST_TRIES and len(set(latest)) == 1:
        return latest[0]
    failed, worked = tries.count(True), tries.count(False)
    return failed > worked or failed == worked >= MIN_SESSIONS
