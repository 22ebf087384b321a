"""A rule on trial: written to no file, and given to a random half of the sessions as they start."""

import time

import msgspec

from afterwit.errors import NotFoundError, RefusedError
from afterwit.gate import journal
from afterwit.gate.changes import Lesson, Proposal
from afterwit.gate.steps import Append
from afterwit.hosts.projects import name_of
from afterwit.impact.halves import is_given
from afterwit.impact.standing import Files
from afterwit.store import Store, new_id
from afterwit.store import trial_rows as rows


class Trial(msgspec.Struct, frozen=True):
    id: str
    proposal: Proposal  # what is written if the rule wins
    lesson: Lesson
    started: float
    ended: float | None = None
    lost: bool = False

    @property
    def text(self) -> str:
        return self.proposal.text


def start(store: Store, proposal: Proposal) -> Trial:
    """Put a rule on trial. If its finding is on trial already, that trial is returned."""
    lesson = check(proposal)
    with store.transaction(lock="trials"):
        for trial in running(store):
            if trial.lesson.finding == lesson.finding:
                return trial
        if applied_as(store, lesson.finding):
            raise RefusedError(f"{lesson.finding} is applied already. Undo it, then start the trial.")
        trial = Trial(new_id("t"), proposal, lesson, time.time())
        rows.add(store, trial.id, lesson.finding, msgspec.json.encode(proposal).decode(), trial.started)
    return trial


def applied_as(store: Store, finding: str) -> set[str]:
    """The ids of the finding's lessons that are in their files."""
    same = (one for one in journal.lessons(store) if one.lesson and one.lesson.finding == finding)
    files = Files(store)
    return {change.id for change in same if files.standing(change) != "removed"}


def check(proposal: Proposal) -> Lesson:
    """The lesson of a proposal that can be put on trial."""
    appends = any(isinstance(step, Append) for step in proposal.edits[0].steps)
    is_shared_note = proposal.form == "memory" and proposal.action == "add" and _is_a_projects(proposal.target)
    if not (is_shared_note or (proposal.form == "rule" and appends)):
        raise RefusedError(
            f"Only a new rule can be given to half of the sessions. Apply {proposal.id} without --trial."
        )
    if not proposal.lesson or not proposal.lesson.trigger:
        raise RefusedError(f"{proposal.id} has no trigger, so a trial could not measure it. Apply it without --trial.")
    return proposal.lesson


def stop(store: Store, trial_id: str, *, lost: bool = False) -> Trial:
    """End a trial, named by its id or its finding's. What it measured is kept."""
    for trial in every(store):
        if trial.ended is None and trial_id in (trial.id, trial.lesson.finding):
            now = time.time()
            rows.end(store, trial.id, now, lost)
            return msgspec.structs.replace(trial, ended=now, lost=lost)
    raise NotFoundError(f"There is no running trial {trial_id}. `afterwit impact` lists them.")


def every(store: Store) -> list[Trial]:
    """Oldest first. A trial ends by itself when its finding's lesson is written to a file."""
    found = rows.every(store)
    lessons = journal.lessons(store) if found else []
    written = {change.lesson.finding: change.time for change in lessons if change.lesson}
    trials = []
    for row in found:
        ended = row["ended"]
        if ended is None and written.get(row["finding"], 0) >= row["started"]:
            rows.end(store, row["id"], ended := written[row["finding"]])
        proposal = msgspec.json.decode(row["proposal"], type=Proposal)
        assert proposal.lesson
        trials.append(Trial(row["id"], proposal, proposal.lesson, row["started"], ended, bool(row["lost"])))
    return trials


def running(store: Store) -> list[Trial]:
    return [trial for trial in every(store) if trial.ended is None]


def running_for(store: Store, project: str, host: str) -> list[Trial]:
    """The running trials that a session of this project and host takes part in."""
    return [trial for trial in running(store) if _takes_part(trial.lesson, project, host)]


def record(store: Store, trial_id: str, session: str, given: bool) -> None:
    """Note a session's half. The first word on a session stands."""
    rows.assign(store, trial_id, session, given)


def rules_for(store: Store, session: str, project: str = "", host: str = "chat") -> list[str]:
    """Put a starting session into a half of each trial, and return the rules that it must be given."""
    halves = [(trial, is_given(trial.id, session)) for trial in running_for(store, project, host)]
    for trial, given in halves:
        record(store, trial.id, session, given)
    return [trial.text for trial, given in halves if given]


def _is_a_projects(notes: str) -> bool:
    """One user's note is never given to others."""
    from afterwit.skills import memory

    return bool(memory.project_of(notes))


def _takes_part(lesson: Lesson, project: str, host: str) -> bool:
    """An agent built on the library loads no file, so it joins the trials of the project that it names."""
    is_named = host == "chat" and any(project in (key, name_of(key)) for key in lesson.projects if key)
    return is_named or lesson.reaches(project, host)
