"""What happened round a finding's events: the call, its error, the next calls, and what was said."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import takewhile

from msgspec import Struct

from afterwit.attempt import Attempt, Remark
from afterwit.lesson import GAP, Trigger
from afterwit.mine import templates
from afterwit.mine.fixes.differences import MOST_CHANGES
from afterwit.mine.fixes.recoveries import Recovery, recoveries, suspects
from afterwit.mine.history import LOOKAHEAD, Episode, History, Signal, grouped, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.mine.records import Digest, Evidence
from afterwit.mine.speech.sentences import typed
from afterwit.search.query import Query
from afterwit.session import timestamp
from afterwit.shell import Command
from afterwit.text import clip, commonest, terms

MOST_EPISODES = 6  # of one finding, each from another session
WEIGHED = 30  # the newest sessions, among which those that show a fix come first
MOST_CASES = 3
ALIKE = 0.85  # of a failing command, the share of letters that a working one has if it is the same job
NEXT_CALLS = 4
CALL_LENGTH = 200
MENDING_LENGTH = 120  # what made the difference must still show where a line is cut
REMARK_LENGTH = 400
FEW_TERMS = 3
EDIT = "an edit to"
OUTSIDE = "outside the sandbox"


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


def recovery_of(episode: Episode, line: str) -> Recovery | None:
    """The call that got past the error. Other work, such as `git status` after `git blame`, does not count."""
    found = recoveries(episode, Trigger(errors=(templates.masked(line) or line,)))
    return next((one for one in found if not _is_other_work(one, line)), None)


def fix_shown(episode: Episode, line: str) -> str:
    """What got past this error in that session, if anything did."""
    failed, later = episode.attempt, [one.attempt for one in episode.following(LOOKAHEAD)]
    worked = [one for one in later if one.outcome == "worked"]
    if failed.kind != "shell":
        name = failed.subject.rpartition("/")[2].partition(".")[0]
        return next((call_of(one) for one in worked if one.kind == failed.kind and name and name in one.subject), "")
    if not failed.violations and (recovery := recovery_of(episode, line)):
        return _told(recovery)
    if (cause := cause_of(line)) and cause.sort in ("shell", "sandbox", "network", "program", "flag"):
        return ""  # no edit mends the call itself
    heads = {programs.head(command) for command in suspects(failed, line)}
    before = list(takewhile(lambda one: heads.isdisjoint(map(programs.head, one.commands)), worked))
    files = [one.subject for one in before if one.kind == "edit"]
    named = [file for file in files if file.rpartition("/")[2] in line]
    # A linter's complaint is mended where it is. A test's may be mended anywhere, and another call's by no edit at all.
    is_anywhere = not failed.violations and any(map(programs.is_check, suspects(failed, line)))
    edited = commonest(named or files * is_anywhere)
    return f"{EDIT} {edited}" if edited and len(before) < len(worked) else ""


def _told(recovery: Recovery) -> str:
    """The call that worked, with what made the difference if it does not show that. Empty if that is not known."""
    text, steps = one_line(recovery.then), [] if recovery.differences else recovery.steps
    if not (recovery.differences or recovery.is_retry) and (len(steps) != 1 or steps == [recovery.then]):
        return ""
    ways = {"escalation": OUTSIDE, "folder": "in {}"}
    notes = [ways[one.sort].format(clip(one.new, 60)) for one in recovery.differences if one.sort in ways]
    notes += ["which is unsafe"] * (_is_unsafe(recovery.then) and not _is_unsafe(recovery.command))
    notes += [f"after {clip(' '.join(step.words), 60)}" for step in steps] + ["tried again"] * recovery.is_retry
    added = " ".join(one.new for one in recovery.differences if one.sort in ("flag", "variable") and one.new)
    if len(text) > MENDING_LENGTH and added and all(one.sort != "start" for one in recovery.differences):
        text = f"{programs.head(recovery.then)} … {clip(' '.join(added.split()), MENDING_LENGTH)}"
    return f"{clip(text, MENDING_LENGTH)} ({notes[0]})" if notes else text


def _is_unsafe(command: Command) -> bool:
    return not programs.only_looks(command) and hazards.is_unsafe(f" {command.text} ")


def one_line(command: Command) -> str:
    """The command on one line, with the variables that it inherited."""
    inherited = [variable for variable in command.variables if variable.partition("=")[0] not in command.text]
    return clip(" ".join([*inherited, *command.text.split()]), CALL_LENGTH)


def call_of(attempt: Attempt, line: str = "", trigger: Trigger | None = None) -> str:
    """A call as short text. A long command line is cut to the commands that the trigger or the error blames."""
    text = " ".join(attempt.subject.split())
    if attempt.kind != "shell":
        return clip(f"{attempt.tool if attempt.kind in ('mcp', 'other') else attempt.kind} {text}".strip(), CALL_LENGTH)
    if len(text) > CALL_LENGTH and (blamed := (trigger and trigger.culprits(attempt)) or suspects(attempt, line)):
        text = " … ".join(dict.fromkeys(" ".join(command.text.split()) for command in blamed))
    return clip(text, CALL_LENGTH)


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


def _is_other_work(recovery: Recovery, line: str) -> bool:
    """Another program or operand does the same job only if the error objected to the first, or came from it."""
    old, new = recovery.command, recovery.then
    name, cause = programs.names(old)[-1], cause_of(line)
    if not any(one.sort == "start" for one in recovery.differences):
        is_put_right = any(word in line for word in recovery.lost) and not (cause and cause.sort == "shell")
        return bool(recovery.lost) and not is_put_right
    is_objected_to = (cause and cause.sort in ("program", "task", "flag")) or old.program in line or name in line
    if name not in new.words and not is_objected_to and recovery.episode.attempt.outcome != "denied":
        return True
    lost = [word for word in old.words[1:] if word not in new.words]
    return (new.program == old.program and programs.only_looks(new)) or len(lost) > MOST_CHANGES // 2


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
