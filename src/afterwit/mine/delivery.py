"""Advises how a finding's lesson should reach the agent, where history shows something better than a rule."""

import dataclasses
import posixpath
from collections.abc import Iterator

from afterwit.attempt import Remark
from afterwit.hosts import PROGRAMS
from afterwit.lesson import Replay, Trigger
from afterwit.mine import citing
from afterwit.mine.detector import MIN_SESSIONS, Candidate
from afterwit.mine.fixes import proofs
from afterwit.mine.history import Episode, History, Signal, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import CAUSES, Sort, cause_of
from afterwit.mine.records import BetterDelivery, Finding
from afterwit.shell import is_rooted
from afterwit.text import code, counted

ALL_BUT_CERTAIN = 0.9  # of the calls that a guard would stop, the share that must have failed
PART_SESSIONS = 3  # fewer may share a folder by chance
PART_SHARE = 0.5  # of the sessions that edit, the most that may work in the folder: past that, little is saved


def advised(finding: Finding, candidate: Candidate, history: History) -> BetterDelivery | None:
    trigger, fix, draft = finding.trigger, finding.fix, finding.draft
    if finding.verdict == "needs_evidence" and trigger and trigger.errors:
        is_proved = not candidate.needs or is_of_the_shell(trigger)  # but it would not pay for a line in every prompt
        draft = candidate.draft if is_proved else None
    if not (draft.form == "rule" if draft else finding.covered_by):
        return None
    own, saving = history.around(candidate.signals), "and it costs no prompt tokens"
    if fix and fix.before_done:
        reason = f"a guard can ask for the check just when it is due, {saving}"
        return BetterDelivery("guard", reason, is_known=bool(fix.form and is_usually_run(fix.form, own)))
    if trigger and fix and can_guard(trigger, own):
        replay = own.on_machines_of(own.hits(trigger)).replay(foreseen(trigger)) if trigger.errors else Replay()
        tried = f"{replay.failed} of {counted(replay.matched, 'such call')} failed"
        why = tried if replay.failed else "the call itself shows the mistake"
        reason = f"{why}, so a guard can stop it before it runs, {saving}"
        works_elsewhere = bool(finding.replay and finding.replay.worked > replay.worked) and bool(trigger.errors)
        return BetterDelivery("guard", reason, personal=bool(draft and draft.personal) or works_elsewhere)
    if (
        finding.draft
        and draft
        and not (draft.personal or draft.corrections or draft.agent)
        and (folder := _part(finding, candidate, own))
    ):
        return BetterDelivery(
            "paths", f"it was met only in {code(f'{folder}/')}, where most sessions do not work", folder
        )
    return None


def is_usually_run(check: Trigger, history: History) -> bool:
    return 2 * sessions_of(history.matching(check)) > sessions_of(history.by_kind.get("edit", ()))


def foreseen(trigger: Trigger) -> Trigger:
    """For an objection of the shell, the calls that are known to meet it. Any other trigger stays as it is."""
    known = (cause.calls for cause in CAUSES if cause.calls and cause.errors == trigger.errors)
    return dataclasses.replace(next(known, trigger), errors=trigger.errors)


def is_of_the_shell(trigger: Trigger) -> bool:
    return any(cause.sort == "shell" and cause.errors == trigger.errors for cause in CAUSES)


def can_guard(trigger: Trigger, history: History) -> bool:
    """Whether the call alone shows what the person has banned, or a failure that is all but certain."""
    if is_of_the_shell(trigger) and (calls := foreseen(trigger)).is_foreseeable:
        # The errors show which shell this is, and what that does is known. So history need only not refute it.
        hits = history.hits(Trigger(errors=trigger.errors))
        tried = history.on_machines_of(hits).replay(calls)
        worked = tried.worked + _worked_for_others(calls, hits, history)
        return sessions_of(hits) >= MIN_SESSIONS and tried.failed >= proofs.CERTAIN * (tried.failed + worked)
    is_of_library = all(digest.host not in PROGRAMS for digest in history.digests)
    # No host tells its hook that a call asks to leave the sandbox, and hooks hear only of commands and edits.
    is_seen = trigger.escalated is None and (trigger.kind in ("shell", "edit") or is_of_library)
    # History has the text that an edit replaces, where a guard sees the text that it adds.
    if not (trigger.is_foreseeable and is_seen) or (trigger.kind == "edit" and trigger.pattern and trigger.errors):
        return False
    if not trigger.errors:
        return bool(trigger.said)
    hits = history.hits(trigger)
    return (
        sessions_of(hits) >= MIN_SESSIONS + bool(history.on_machines_of(hits).successes(trigger))
        and not _depends_on_a_script(trigger)
        and not _depends_on_an_earlier_cd(trigger, history)
        # Whether coverage falls short depends on which tests are run.
        and not _has_a_cause(trigger, "coverage")
        and proofs.precision(trigger, hits, history) >= ALL_BUT_CERTAIN
        and not proofs.has_worked_since(trigger, hits, history)
        and len(hits) >= ALL_BUT_CERTAIN * (len(hits) + _worked_for_others(trigger, hits, history))
    )


def _has_a_cause(trigger: Trigger, sort: Sort) -> bool:
    return any((cause := cause_of(error)) and cause.sort == sort for error in trigger.errors)


def _depends_on_a_script(trigger: Trigger) -> bool:
    """Two scripts that lack a module say nothing of the next one that `python3` is given."""
    is_missing = _has_a_cause(trigger, "program")
    return not (is_missing or trigger.has or trigger.pattern) and any(map(programs.is_interpreter, trigger.commands))


def _depends_on_an_earlier_cd(trigger: Trigger, history: History) -> bool:
    """The very same line works where the shell has stayed in another folder, and not every host tells its hook that."""
    anywhere = dataclasses.replace(trigger, folders=())
    worked = history.successes(anywhere) if trigger.folders else []
    return any(not command.folder for one in worked for command in anywhere.culprits(one.attempt))


def _worked_for_others(trigger: Trigger, hits: list[Episode], history: History) -> int:
    """Where several people's sessions are read, the guard may be applied by any of them."""
    people = {hit.digest.person for hit in hits}
    return sum(one.digest.person not in people and trigger.worked(one.attempt) for one in history.matching(trigger))


def _part(finding: Finding, candidate: Candidate, history: History) -> str:
    """The one folder that holds every file with which the friction was met, if few sessions edit there."""
    files = [list(_files(signal)) for signal in candidate.signals]
    if finding.sessions < PART_SESSIONS or len(finding.projects) > 1 or not all(files):
        return ""
    if any(is_rooted(file) or file.startswith("..") for own in files for file in own):
        return ""
    folder = posixpath.commonpath([posixpath.dirname(file) for own in files for file in own])
    edits = history.by_kind.get("edit", [])
    inside = sessions_of(one for one in edits if one.attempt.subject.startswith(f"{folder}/"))
    is_served = all(host in PROGRAMS and PROGRAMS[host].layout.has_path_rules for host in finding.hosts)
    return folder if is_served and citing.is_plain(folder) and 0 < inside <= PART_SHARE * sessions_of(edits) else ""


def _files(signal: Signal) -> Iterator[str]:
    event = signal.event
    if isinstance(event, Remark):
        earlier = reversed(signal.digest.attempts[: event.position]) if event.after == "edit" else ()
        yield from [one.subject for one in earlier if one.kind == "edit"][:1]
    elif event.kind == "edit":
        yield event.subject
    else:
        yield from (one.file for one in event.violations if one.line == signal.quote and one.file)
