"""What happened round a finding's events: the call, its error, the next calls, and what was said."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import takewhile

from msgspec import Struct

from afterwit.attempt import Attempt, Remark
from afterwit.lesson import GAP, Trigger
from afterwit.mine import templates
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.history import LOOKAHEAD, Episode, History, Signal, grouped, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.mine.records import Digest, Evidence
from afterwit.mine.speech.sentences import typed
from afterwit.search.calls import CALL_LENGTH, OUTSIDE, call_of
from afterwit.search.mending import fix_shown
from afterwit.search.query import Query
from afterwit.session import timestamp
from afterwit.text import clip, commonest, terms

MOST_EPISODES = 6  # of one finding, each from another session
WEIGHED = 30  # the newest sessions, among which those that show a fix come first
MOST_CASES = 3
ALIKE = 0.85  # of a failing command, the share of letters that a working one has if it is the same job
NEXT_CALLS = 4
REMARK_LENGTH = 400
FEW_TERMS = 3


class ShownEpisode(Struct, frozen=True):
    """One episode, as it is shown. For a remark, `error` is empty and `command` is the call before it."""

    session: str
    command: str
    error: str
    next: list[str]  # one that did not work ends with its outcome, as in `make [failed]`
    remark: str  # what the agent said of the failure, or what the person typed
    time: str
    mended: str = ""  # what got past the error


def signals_of(trigger: Trigger | None, evidence: Sequence[Evidence], history: History) -> list[Signal]:
    """Every event of a finding: by its trigger or, without one, by the times of its quotes."""
    found: list[Signal] = []
    is_spoken = bool(evidence) and all(seen.role == "user" for seen in evidence)  # then not every such call is an event
    if trigger and trigger.said:
        found += _heard(trigger, history)
    elif trigger and (trigger.errors or (trigger.is_foreseeable and not is_spoken)):
        found += [Signal(one.digest, one.attempt, trigger.error_in(one.attempt.error)) for one in history.hits(trigger)]
    if found:
        return found
    quotes = {(seen.session, seen.timestamp, seen.role == "user"): seen.quote for seen in evidence}
    cited = {seen.session for seen in evidence}
    for digest in (one for one in history.digests if one.session in cited):
        events: list[Remark | Attempt] = [*digest.remarks, *sorted(digest.attempts, key=lambda one: not one.error)]
        for event in events:
            moment = digest.session, timestamp(event.time or digest.started), isinstance(event, Remark)
            if quote := quotes.pop(moment, ""):
                found.append(Signal(digest, event, quote))
    return found


def shown_episodes(signals: Iterable[Signal], trigger: Trigger | None = None) -> list[ShownEpisode]:
    """One episode for each session. Those that show what worked or speak of the error come first, then the newest."""
    firsts = [same[0] for same in grouped(signals, lambda signal: signal.digest.origin).values()]
    newest = sorted(firsts, key=lambda signal: -signal.time)[:WEIGHED]
    episodes = (_shown(one, trigger) for one in newest)
    return sorted(episodes, key=lambda one: (not one.mended, not speaks_of_it(one), not one.remark))[:MOST_EPISODES]


def speaks_of_it(episode: ShownEpisode) -> bool:
    """Whether what the agent said next has a word of the error. Often it has gone on to something else."""
    shared = set(terms(episode.remark)) & set(terms(templates.masked(episode.error)))
    return any(len(term) > 3 or not term.isascii() for term in shared)


def cases(signals: Sequence[Signal], trigger: Trigger | None, history: History) -> list[str]:
    """A failure's commonest forms, so that a lesson is worded for those; and the nearest forms that work."""
    forms = grouped(signals, lambda signal: _case(signal, trigger))
    counts = {case: sessions_of(own) for case, own in forms.items() if case}
    common = sorted((case for case in counts if counts[case] > 1), key=lambda case: -counts[case])[:MOST_CASES]
    if not (trigger and common and len(counts) > 1):
        return []
    rest = f"; {len(counts) - len(common)} rarer" * (len(counts) > len(common))
    worked = history.successes(trigger) if trigger.commands else []
    others = grouped((Signal(one.digest, one.attempt, "") for one in worked), lambda signal: _case(signal, trigger))
    working = {case: sessions_of(own) for case, own in others.items() if case not in counts and sessions_of(own) > 1}
    nearest = [near for case in common if case not in others for near in get_close_matches(case, working, 2, ALIKE)]
    return [
        f"cases, by sessions: {_tally(common, counts)}{rest}",
        *[f"like them, and worked: {_tally(nearest, working)}"] * bool(nearest),
    ]


def shape_of(text: str) -> str:
    return re.sub(r"\b\d+\b", GAP, text)


def of_the_same_kind(signals: Sequence[Signal], history: History) -> list[Signal]:
    """All failures of these ones' lint rule, or of their error and program. None if most of these are not alike."""
    kind = commonest(_kind(one.event, one.quote) for one in signals if isinstance(one.event, Attempt))
    kin = [
        Signal(one.digest, one.attempt, line)
        for one in (history.around(signals).failures if kind else ())
        if (line := next((line for line in one.attempt.error.split("\n") if _kind(one.attempt, line) == kind), ""))
    ]
    is_theirs = 2 * len({id(one.event) for one in kin} & {id(one.event) for one in signals}) >= len(signals)
    return kin if is_theirs else []


def failures_of(digest: Digest) -> list[ShownEpisode]:
    """The last of each error in one session, the commonest first."""
    failed = (Signal(digest, one.attempt, one.attempt.first_error) for one in History([digest]).failures)
    groups = grouped(failed, lambda signal: templates.masked(signal.quote) or signal.quote).values()
    return [_shown(same[-1]) for same in sorted(groups, key=lambda same: -len(same))[:WEIGHED]]


def episode_of(signal: Signal) -> Episode:
    return next(Episode(signal.digest, at, one) for at, one in enumerate(signal.digest.attempts) if one is signal.event)


def answer_to(signal: Signal) -> list[Attempt]:
    """What the agent did between a remark and the next."""
    assert isinstance(signal.event, Remark)
    start = signal.event.position
    end = min((one.position for one in signal.digest.remarks if one.position > start), default=None)
    return list(takewhile(lambda attempt: not attempt.thread, signal.digest.attempts[start:end]))


def _case(signal: Signal, trigger: Trigger | None) -> str:
    """A linter's complaint, or the failing command, without its numbers and messages."""
    if not (isinstance(attempt := signal.event, Attempt) and trigger):
        return ""
    if attempt.violations:
        return templates.masked(signal.quote)
    blamed = trigger.culprits(attempt) if trigger.commands else []
    return shape_of(commonest(" ".join(word for word in one.words if " " not in word) for one in blamed))


def _tally(chosen: list[str], sessions: dict[str, int]) -> str:
    return "; ".join(f"{sessions[case]}× “{clip(case, CALL_LENGTH // 2)}”" for case in dict.fromkeys(chosen))


def _kind(attempt: Attempt, line: str) -> str:
    if attempt.violations:
        return next((one.rule for one in attempt.violations if one.line == line or one.rule in line), "")
    cause = cause_of(line)
    if attempt.kind != "shell" or (cause and cause.sort not in ("flag", "sandbox")):
        return ""  # a missing file or program is another matter each time
    error = cause.says if cause else templates.masked(line)
    return error and f"{commonest(one.program for one in suspects(attempt, line))}: {error}"


def _shown(signal: Signal, trigger: Trigger | None = None) -> ShownEpisode:
    digest, event = signal.digest, signal.event
    time = timestamp(signal.time)
    if isinstance(event, Remark):
        before = digest.attempts[: event.position][-1:]
        said = Query(signal.quote).excerpt(event.text, REMARK_LENGTH)
        return ShownEpisode(digest.session, "".join(map(call_of, before)), "", _calls(answer_to(signal)), said, time)
    episode = episode_of(signal)
    line = signal.quote if signal.quote and signal.quote in event.error else event.first_error
    later = _calls([one.attempt for one in episode.following(LOOKAHEAD)])
    return ShownEpisode(
        digest.session, call_of(event, line, trigger), line, later, event.said, time, line and fix_shown(episode, line)
    )


def _calls(attempts: list[Attempt]) -> list[str]:
    """The first few calls as text, each once. Those that only look are left out, unless there are no others."""
    acts = [one for one in attempts if one.kind == "edit" or any(map(programs.does_work, one.commands))]
    marks = {"worked": "", "unknown": ""}
    calls = (
        call_of(one) + f" [{OUTSIDE}]" * one.escalated + marks.get(one.outcome, f" [{one.outcome}]")
        for one in acts or attempts
    )
    return list(dict.fromkeys(calls))[:NEXT_CALLS]


def _heard(trigger: Trigger, history: History) -> list[Signal]:
    """The remarks that say a spoken rule, each with its sentence. A pasted log counts only for a long rule."""
    found = []
    for digest, remark in history.heard(trigger):
        heard = (one.text for one in typed(remark.text) if trigger.hears(terms(one.text)))
        if sentence := next(heard, ""):
            found.append(Signal(digest, remark, sentence))
        elif min(map(len, trigger.said)) > FEW_TERMS:
            found.append(Signal(digest, remark, clip(" ".join(remark.text.split()), CALL_LENGTH)))
    return found
