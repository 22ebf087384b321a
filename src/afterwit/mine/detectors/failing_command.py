"""A command that fails the same way across sessions, and what history proves to mend it."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile

from afterwit.lesson import Trigger
from afterwit.mine import citing, instructions
from afterwit.mine.detector import LEAST_SHARE, MANY_SESSIONS, MIN_SESSIONS, Candidate
from afterwit.mine.fixes import amending, proofs, solving
from afterwit.mine.fixes.differences import plain
from afterwit.mine.fixes.errors import Error, errors_of
from afterwit.mine.fixes.proofs import Solution
from afterwit.mine.fixes.recoveries import suspects
from afterwit.mine.history import Episode, History, Signal, cost_of, sessions_of
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.knowledge.causes import is_from_a_hook
from afterwit.mine.output import may_hold_an_error
from afterwit.mine.records import Draft
from afterwit.text import clip, code, commonest

WITH_AN_IF = 3  # sessions for a rule that holds only once its error is seen, which replay can test less well
OFTEN_UNFORMATTED = 0.2  # of the sessions that run a check of the format
OFTEN_AT_ALL = 0.1  # of all sessions, for the same, since the check itself names its fixer
STOPPED_ODDS = 0.01  # that the very calls which failed now and then have worked so often since by luck
TITLE_ERROR = 110  # characters


def find(history: History) -> Iterator[Candidate]:
    least = 1 if history.keeps_incidents else MIN_SESSIONS
    for project in history.projects.values():
        errors = [error for error in errors_of(project) if sessions_of(error.episodes) >= least]
        solved = [one for one in solving.solutions(errors, project) if least == 1 or _is_repeated(one, project)]
        candidates = [(solution, _solved(solution, project)) for solution in solved]
        for candidate in (candidate for solution, candidate in candidates if _is_a_detour(solution)):
            candidate.least = sessions_of(candidate.signals) + 1  # worth a guard, which is free, but no line
        yield from _one_fix_each(candidates)
        on_the_way = (attempt for one in solved for recovery in one.shown for attempt in recovery.detour)
        explained = {*map(id, on_the_way), *(id(hit.attempt) for one in solved for hit in one.hits)}
        for error in errors:
            left = [one for one in error.episodes if id(one.attempt) not in explained]
            if 2 * len(left) > len(error.episodes):
                yield from _unsolved(error, left)


def _is_a_detour(solution: Solution) -> bool:
    """A program that is not there, and is only ever tried as a way round another failure, ends with that one."""
    if solution.error.sort != "program" or solution.shown:
        return False
    own = {id(hit.attempt) for hit in solution.hits}
    before = (hit.digest.attempts[max(0, hit.at - 2) : hit.at] for hit in solution.hits)
    return all(any(one.has_failed and id(one) not in own for one in calls) for calls in before)


def _one_fix_each(solved: list[tuple[Solution, Candidate]]) -> Iterator[Candidate]:
    """Two errors with one fix are one finding. Where fixes disagree, the better supported one stands."""
    by_text: dict[str, Candidate] = {}
    ruled: set[Trigger] = set()  # the calls that a lesson says never to make
    put_right: set[object] = set()  # the errors for which a lesson gives the right word, whatever wrong one was tried
    for solution, candidate in sorted(solved, key=lambda pair: (-sessions_of(pair[1].signals), pair[1].key)):
        calls = dataclasses.replace(solution.trigger, errors=())
        kept = by_text.setdefault(candidate.draft.text, candidate) if candidate.draft else candidate
        if kept is not candidate and kept.trigger:
            known = {id(signal.event) for signal in kept.signals}
            kept.signals += [signal for signal in candidate.signals if id(signal.event) not in known]
            kept.trigger = dataclasses.replace(kept.trigger, errors=kept.trigger.errors + solution.trigger.errors)
            continue
        if candidate.draft and solution.trigger.has and not candidate.draft.corrections:
            wrong = solution.trigger.commands, solution.trigger.errors
            candidate.least += len(candidate.signals) * (wrong in put_right)  # a guard, then, and no second line
            put_right.update([wrong] * bool(solution.form))
        if candidate.draft and ((solution.is_certain and calls in ruled) or solution.form in ruled):
            candidate.draft, candidate.fix, candidate.needs = None, None, "one fix that serves both"
            candidate.reason = "It does not agree with the fix for another error."
        elif candidate.draft and (solution.is_certain or solution.error.sort == "flag"):
            ruled.add(calls)
        yield candidate


def _solved(solution: Solution, history: History) -> Candidate:
    candidate = _candidate(solution.error, solution.trigger, solution.hits, solution)
    candidate.fix, candidate.stability = solution.fix, solution.agreement
    if solution.is_unsafe:
        candidate.reason, candidate.needs = hazards.UNSAFE_WORKAROUND, "a way past it that keeps the safeguard"
    elif _has_stopped(solution, history):
        candidate.reason, candidate.fix = "It has stopped: the same call has worked since it last failed.", None
    elif sign := _sign_of_an_end(solution, history):
        candidate.reason, candidate.fix, candidate.needs = sign, None, "a sign that it still happens"
    elif not solution.advice:
        candidate.reason = "What mended it is private, or particular to one task."
        candidate.needs = "a wording that holds for everyone"
    else:
        is_personal = _is_personal(solution, history)
        text = (is_personal and solution.anywhere) or solution.advice
        candidate.draft = Draft("rule", text, personal=is_personal, wish=solution.wish)
        is_shown = solution.shown or solution.form
        candidate.reason = "One line ends it, and history shows what works." if is_shown else "One line ends it."
        candidate.reason += " Make sure that it turns no safeguard off." * solution.needs_approval
        candidate.least = _least(solution, history)
        amending.beside_the_instructions(candidate, solution, instructions.read_by(candidate.signals, history), history)
        if candidate.draft and not _is_repeated(solution, history):
            candidate.reason = "Only one session shows what worked, which may be chance."
            candidate.needs = "a second session with the same fix"
    return candidate


def _has_stopped(solution: Solution, history: History) -> bool:
    """Where the command often works, the very calls that failed must have worked since, too often for luck."""
    trigger, hits = solution.trigger, solution.hits
    if solution.is_certain:
        return proofs.has_worked_since(trigger, hits, history)
    failed = {command.words for hit in hits for command in trigger.culprits(hit.attempt)}
    first, last = min(hit.digest.started for hit in hits), max(hit.time for hit in hits)
    worked = (one for one in history.on_machines_of(hits).successes(trigger) if one.digest.started >= first)
    same = [one for one in worked if any(command.words in failed for command in one.attempt.commands)]
    clean = sessions_of(one for one in same if one.digest.started > last)
    chances = sessions_of([*hits, *(one for one in same if one.digest.started <= last)])
    rate = (sessions_of(hits) - 1) / max(1, chances - 1)  # the count starts at a failure, which so proves nothing
    return clean >= MIN_SESSIONS and (1 - rate) ** clean < STOPPED_ODDS


def _sign_of_an_end(solution: Solution, history: History) -> str:
    """Why the project itself may have been put right since, if it may."""
    if _was_mended_at_the_root(solution):
        return "Files were edited after it last failed, and the same call then worked without the fix."
    if gone := _removed_since(solution, history):
        return f"{code(gone)}, which its fix names, has been taken out of the repository since it last failed."
    return ""


def _removed_since(solution: Solution, history: History) -> str:
    """A folder that both the error and the fix name, if a session has removed it since the last failure."""
    last, removing = max(hit.time for hit in solution.hits), Trigger(commands=("git rm",), lacks=("--cached",))
    later = (
        command for one in history.successes(removing) if one.time > last for command in removing.culprits(one.attempt)
    )
    paths = (word.rstrip("/") for command in later for word in plain(command.words[2:]))
    named = (path for path in paths if path and instructions.whole(path).search(solution.novelty))
    return next((path for path in named if f"{path}/" in solution.hits[-1].attempt.error), "")


def _was_mended_at_the_root(solution: Solution) -> bool:
    """The last session to meet it changed the project, and needed no workaround.

    If that is how most sessions went, and it still came back, then the fix only lasts for a while.
    """
    latest = max(solution.hits, key=lambda hit: hit.time)
    if not (solution.is_a_workaround and _then_worked_as_it_was(solution, latest)):
        return False
    earlier = [hit for hit in solution.hits if hit.digest is not latest.digest]
    return 2 * sessions_of(hit for hit in earlier if _then_worked_as_it_was(solution, hit)) <= sessions_of(earlier)


def _then_worked_as_it_was(solution: Solution, last: Episode) -> bool:
    trigger = solution.trigger
    failed = {c.words for hit in solution.hits if hit.digest is last.digest for c in trigger.culprits(hit.attempt)}
    after_edits = dropwhile(lambda one: one.kind != "edit", last.digest.attempts[last.at :])
    passed = (one for one in after_edits if one.outcome == "worked" and not trigger.error_in(one.error))
    return any(command.words in failed for one in passed for command in trigger.culprits(one))


def _least(solution: Solution, history: History) -> int:
    """A thing that is not there costs one call, and its error says all that the line would."""
    if solution.error.sort == "format":  # a check that seldom fails is only doing its job
        ran = history.matching(Trigger(commands=solution.trigger.commands))
        return max(WITH_AN_IF, round(OFTEN_UNFORMATTED * sessions_of(ran)), round(OFTEN_AT_ALL * len(history.digests)))
    is_a_slip = solution.error.sort == "flag" or not (solution.shown or solution.is_plain)
    if is_a_slip and len(history.digests) > MANY_SESSIONS:
        return MIN_SESSIONS + 1
    if solution.is_certain or solution.is_plain or solution.error.sort in ("program", "task", "flag"):
        return MIN_SESSIONS
    return max(WITH_AN_IF, round(LEAST_SHARE * len(history.digests)))


def _is_repeated(solution: Solution, history: History) -> bool:
    """Two sessions show the fix; or one does, and it is no guess, or is what other sessions do from the start."""
    met = sessions_of(solution.hits)
    is_usual = (
        solution.is_certain and solution.form and min(met, sessions_of(history.successes(solution.form))) > MIN_SESSIONS
    )
    return met >= MIN_SESSIONS and bool(solution.sessions != 1 or solution.is_plain or is_usual)


def _is_personal(solution: Solution, history: History) -> bool:
    """It is true of one machine or host, not of the repository: others make the same calls, and never meet it."""
    if solution.is_personal or citing.INSTALLED.search(solution.advice) or ".cmd" in solution.novelty:
        return True
    met, worked = {(hit.digest.person, hit.digest.host) for hit in solution.hits}, history.successes(solution.trigger)
    if solution.is_certain:
        return sum(all(one.digest.person != person for person, _ in met) for one in worked) > 1
    others = (one for one in worked if (one.digest.person, one.digest.host) not in met)
    return len(met) == 1 and sessions_of(others) >= sessions_of(solution.hits)


def _unsolved(error: Error, left: list[Episode]) -> Iterator[Candidate]:
    is_first = error.cause or any(one.attempt.error.startswith(error.line(one)) for one in left)
    # With no word for trouble in it, which line is the error was only guessed.
    is_first = is_first or all(": " in error.line(one) and not may_hold_an_error(one.attempt.error) for one in left)
    is_looked_for = error.sort == "path" and any(_names_an_operand(error.line(one), one) for one in left)
    if error.sort == "shell" or is_looked_for or not is_first or not any(one.attempt.has_failed for one in left):
        return
    for heads, own in _by_command(error, left):
        candidate = _candidate(error, Trigger(commands=heads, errors=error.trigger.errors), own)
        if error.is_work and error.cause and error.cause.advice:
            candidate.reason = "The host says what to do each time, but the next session makes the same call."
            candidate.needs, candidate.stability = "the way to do it in this project, from its episodes", 0.5
        elif error.is_work:
            candidate.reason, candidate.stability = "Tests, compilers and merges are meant to fail now and then.", 0
        elif own[0].attempt.outcome == "denied" and not is_from_a_hook(own[0].attempt.error):
            candidate.reason, candidate.stability = "The host refused it, and no lesson should get round that.", 0
        elif error.is_passing(own):
            candidate.reason, candidate.stability = "A passing fault: nothing in the project would prevent it.", 0
        else:
            candidate.reason = "No fix holds across the sessions, and afterwit does not invent one."
            candidate.needs, candidate.stability = "what mends it, from its episodes", 0.2 if error.is_a_report else 0.5
        yield candidate


def _names_an_operand(line: str, episode: Episode) -> bool:
    """Then the path was the agent's own guess, which is a matter for `missing_path`."""
    commands = episode.attempt.commands
    return any(word in line for one in commands for word in plain(one.words[1:] or one.words) if word.strip("./"))


def _by_command(error: Error, left: list[Episode]) -> list[tuple[tuple[str, ...], list[Episode]]]:
    """Each command that two sessions met the error with. If it is spread over many others too, all are one."""
    found, rest = [], left
    while rest:
        sessions: dict[str, set[str]] = defaultdict(set)
        for episode in rest:
            blamed = suspects(episode.attempt, error.line(episode))
            for head in {programs.head(command, length) for command in blamed for length in (1, 2, 3)}:
                if Trigger(commands=(head,)).matches(episode.attempt):  # none can name a program with a space in it
                    sessions[head].add(episode.digest.origin)
        head = max(sorted(sessions), key=lambda head: (len(sessions[head]), len(head)), default="")
        is_rare = len(sessions[head]) <= MIN_SESSIONS < sessions_of(rest) - 1
        if is_rare and error.sort not in ("flag", "program"):  # those name a different thing each time
            return [((), left)]
        if len(sessions[head]) < MIN_SESSIONS:
            break
        calls = Trigger(commands=(head,))
        found.append((calls.commands, [one for one in rest if calls.matches(one.attempt)]))
        rest = [one for one in rest if not calls.matches(one.attempt)]
    return found


def _candidate(error: Error, trigger: Trigger, hits: list[Episode], solution: Solution | None = None) -> Candidate:
    detours = {id(one.episode.attempt): one.detour for one in solution.shown} if solution else {}
    lacked = solution.novelty if solution and (solution.is_a_workaround or not solution.form) else ""
    signals = [
        Signal(hit.digest, hit.attempt, error.line(hit), cost_of(detours.get(id(hit.attempt), [hit.attempt])))
        for hit in hits
    ]
    line = commonest(signal.quote for signal in signals)
    signals.sort(key=lambda signal: signal.quote != line)
    heads, what = " / ".join(trigger.commands), proofs.named(trigger)
    verb = "is blocked" if hits[0].attempt.outcome == "denied" else "fail" if len(trigger.commands) > 1 else "fails"
    lacking = f" without {code(lacked)}" if lacked else ""
    said = f"{error.cause.says}: " if error.cause and error.sort in ("sandbox", "format") else ""
    lines = " / ".join(clip(one, 120) for one in dict.fromkeys([line, *proofs.constant_lines(hits)]))
    return Candidate(
        kind="failing_command",
        key=f"{heads} {' '.join(trigger.has)}: {error.trigger.errors[0]}",
        title=f"{what[0].upper()}{what[1:]} {verb}{lacking}: {said}{_middle_cut(line)}",
        signature=f"{heads}{''.join(f' {mark}' for mark in trigger.has)}: {clip(lines, 250)}".lstrip(": "),
        signals=signals,
        trigger=trigger,
    )


def _middle_cut(line: str) -> str:
    """A long path would push out the end of the line, which names the fault."""
    words = (word if len(word) <= 40 else f"{word[:12]}…{word[-24:]}" for word in line.replace("$PROJECT/", "").split())
    return clip(" ".join(words), TITLE_ERROR)
