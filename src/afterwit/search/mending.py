"""What got past an error in one session. Whatever worked next is not that: it must be the same job, done right."""

import re
from itertools import takewhile

from afterwit.lesson import Trigger
from afterwit.mine import templates
from afterwit.mine.fixes.differences import operands
from afterwit.mine.fixes.recoveries import Recovery, is_a_report, recoveries, suspects
from afterwit.mine.history import LOOKAHEAD, Episode
from afterwit.mine.knowledge import hazards, programs
from afterwit.mine.knowledge.causes import cause_of
from afterwit.search.calls import OUTSIDE, call_of, one_line
from afterwit.shell import Command
from afterwit.text import clip, commonest

MENDING_LENGTH = 120  # what made the difference must still show where a line is cut
FEW_CHANGES = 3  # a call that differs in more ways shows nothing of which one mattered
EDIT = "an edit to"


def ways_past(episode: Episode, line: str) -> list[Recovery]:
    """Every call that may have got past the error."""
    return list(recoveries(episode, Trigger(errors=(templates.masked(line) or line,))))


def recovery_of(episode: Episode, line: str) -> Recovery | None:
    """The call that surely got past the error, if one did."""
    return next((one for one in ways_past(episode, line) if _is_the_same_job(one, line)), None)


def fix_shown(episode: Episode, line: str) -> str:
    """What got past this error in that session, if anything did."""
    failed, later = episode.attempt, [one.attempt for one in episode.following(LOOKAHEAD)]
    worked = [one for one in later if one.outcome == "worked"]
    if failed.kind != "shell":
        name = failed.subject.rpartition("/")[2].partition(".")[0]
        same = next((one for one in worked if one.kind == failed.kind and name and name in one.subject), None)
        told = call_of(same) if same else ""
        if same and same.kind == "search" and same.detail != failed.detail:
            return f"{told} (in {clip(same.detail, 60) or '.'})"
        return told * (told != call_of(failed))  # what made the difference was not kept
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
    notes += [f"after {clip(one_line(step), 60)}" for step in steps] + ["tried again"] * recovery.is_retry
    added = " ".join(one.new for one in recovery.differences if one.sort in ("flag", "variable") and one.new)
    if len(text) > MENDING_LENGTH and added and all(one.sort != "start" for one in recovery.differences):
        text = f"{programs.head(recovery.then)} … {clip(' '.join(added.split()), MENDING_LENGTH)}"
    return f"{clip(text, MENDING_LENGTH)} ({notes[0]})" if notes else text


def _is_unsafe(command: Command) -> bool:
    return not programs.only_looks(command) and hazards.is_unsafe(f" {command.text} ")


def _is_the_same_job(recovery: Recovery, line: str) -> bool:
    """Only what the error objected to may have gone, and only a call that was to blame can have been put right."""
    old, new, failed = recovery.command, recovery.then, recovery.episode.attempt
    sort = cause.sort if (cause := cause_of(line)) else ""
    if programs.does_work(old) != programs.does_work(new) and old.program not in new.words[1:]:
        return failed.outcome == "denied" and not recovery.lost
    if not recovery.differences:
        return _was_to_blame(recovery, line) and not any(map(programs.only_checks, recovery.steps))
    if not _is_tied_to_the_error(recovery, line, sort):
        return False
    if any(one.sort == "start" and not one.runner for one in recovery.differences) and old.program != new.program:
        is_objected_to = sort in ("program", "task", "flag") or failed.outcome == "denied" or old.program in line
        is_of_the_same = not programs.only_looks(old) or set(operands(old)) <= set(new.words)
        is_in_its_place = (is_objected_to and is_of_the_same) or programs.names(old)[-1] in new.words
        return is_in_its_place and _lacks_only(recovery, line, sort)
    is_narrower = any(one.is_an_addition and hazards.selects(one.new) for one in recovery.differences)
    return not (is_narrower and is_a_report(failed)) and _lacks_only(recovery, line, sort)


def _is_tied_to_the_error(recovery: Recovery, line: str, sort: str) -> bool:
    """Commands change for many reasons. The error names what went, or else little changed, and only in this one."""
    failed, old, changes = recovery.episode.attempt, recovery.command, recovery.differences
    went = [word for word in (*old.words, *old.expanded) if word not in recovery.then.words or word in old.expanded]
    if any(_is_named(word, line) for word in went) or failed.outcome == "denied":
        return True
    if sort in ("path", "sandbox", "network") and any(one.sort in ("folder", "escalation") for one in changes):
        return True
    if sort == "shell" or len(changes) > FEW_CHANGES:
        return False
    if all(one.sort != "operand" and not one.old for one in changes):  # it only gained something
        return True
    if sort in ("path", "flag"):  # those errors name their cause
        return False
    others = [one for one in suspects(failed, line) if one != old]
    is_retargeted = is_a_report(failed) and any(one.sort == "operand" or not one.new for one in changes)
    is_alone = _is_named(old.program, line) or all(one.words in _run_again(recovery) for one in others)
    return is_alone and not is_retargeted


def _is_named(word: str, line: str) -> bool:
    """An error may give a flag without its value, or one letter of it alone."""
    name = word.partition("=")[0] if word.startswith("--") and word not in line else word
    is_a_letter = word[:1] == "-" and any(line.rstrip("'").endswith((f"-- {one}", f"-- '{one}")) for one in word[1:])
    return is_a_letter or bool(name and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", line))


def _run_again(recovery: Recovery) -> set[tuple[str, ...]]:
    return {one.words for one in recovery.episode.following(len(recovery.detour))[-1].attempt.commands}


def _was_to_blame(recovery: Recovery, line: str) -> bool:
    """Of the commands on one line, those that did not fail will of course work again."""
    failed, command = recovery.episode.attempt, recovery.command
    acting = [one for one in failed.commands if not programs.is_glue(one)]
    again = _run_again(recovery)
    is_whole = all(one.words in again for one in failed.commands if one in acting or one.text in line)
    is_blamed = bool(acting) and (command is acting[-1] or programs.names(command)[-1] in line)
    return is_whole or (is_blamed and not recovery.is_retry)


def _lacks_only(recovery: Recovery, line: str, sort: str) -> bool:
    """Whether each word that went is one that the error names. A file that was looked for must keep its name."""
    if not recovery.lost:
        return True
    if programs.only_looks(recovery.command):
        names = {word.rstrip("/").rpartition("/")[2] for word in recovery.then.words}
        return sort == "path" and all(word.rstrip("/").rpartition("/")[2] in names for word in recovery.lost)
    is_another_job = programs.head(recovery.command) != programs.head(recovery.then) and sort not in ("program", "task")
    is_excused = sort in ("shell", "work") or is_a_report(recovery.episode.attempt)
    own = programs.names(recovery.command) if sort == "program" else ()
    return not (is_another_job or is_excused) and all(word in line or word in own for word in recovery.lost)
