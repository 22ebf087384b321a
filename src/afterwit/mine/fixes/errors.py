"""Groups a project's failed commands by their errors."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from afterwit.attempt import Attempt
from afterwit.lesson import Trigger, line_showing
from afterwit.mine import templates
from afterwit.mine.fixes.recoveries import Recovery, cause_in, is_a_report, is_an_edit, recoveries, suspects
from afterwit.mine.history import Episode, History, sessions_of
from afterwit.mine.knowledge import programs
from afterwit.mine.knowledge.causes import Cause, cause_of
from afterwit.mine.output import failed_test, is_a_heading

LINES_READ = 4  # of an error: its cause may stand below a failed test's name
MOST_EPISODES = 60  # of one error, the latest, whose recoveries are read; replay still counts them all
NEXT_CALLS = 4  # within which an edit is an answer to the error
FEW_EPISODES = 4  # whose first lines may all differ by chance
SETUPS = ("PATH=*", "source=*")
_NAMED = ("task", "path", "program", "flag")  # causes whose errors name a thing, and are grouped by that


@dataclass(frozen=True)
class Error:
    """The failures that show one template, or one known cause."""

    trigger: Trigger  # with its templates alone
    episodes: list[Episode]
    history: History
    cause: Cause | None = None

    @property
    def sort(self) -> str:
        return self.cause.sort if self.cause else ""

    @property
    def may_lack_a_setup(self) -> bool:
        return self.sort == "program" or (self.sort == "task" and "module" in self.trigger.errors[0])

    def met_by(self, commands: tuple[str, ...]) -> Trigger:
        """After `source .venv/bin/activate`, `pytest` is no longer the one that is missing."""
        return Trigger(commands=commands, lacks=SETUPS * self.may_lack_a_setup, errors=self.trigger.errors)

    def line(self, episode: Episode) -> str:
        return self.trigger.error_in(episode.attempt.error)

    @cached_property
    def recoveries(self) -> list[Recovery]:
        """Without those by a program that has since been given up, as when a project changes its package manager."""
        found = (one for episode in self.episodes[-MOST_EPISODES:] for one in recoveries(episode, self.trigger))
        return [one for one in found if not self.history.on_machines_of([one.episode]).has_given_up(one.then.words[0])]

    @cached_property
    def is_a_report(self) -> bool:
        """It comes in the report of a test, compiler or linter, so a call that checks less would only hide it."""
        return come_in_reports(self.episodes, self.cause)

    @cached_property
    def is_work(self) -> bool:
        """A check is doing its job: the agent answers it with an edit."""
        if self.cause and self.sort != "network":
            return self.sort == "work"
        if not self.is_a_report and self._has_never_worked:
            return False
        got_past = {id(one.episode) for one in self.recoveries if not one.lost}
        edited = (
            one
            for one in self.episodes
            if id(one) not in got_past and any(is_an_edit(later.attempt) for later in one.following(NEXT_CALLS))
        )
        return sessions_of(edited) > (0.25 if self.is_a_report else 0.75) * sessions_of(self.episodes)

    @property
    def _has_never_worked(self) -> bool:
        heads = {programs.head(one) for hit in self.episodes for one in suspects(hit.attempt, self.line(hit))}
        return not self.history.successes(Trigger(commands=tuple(sorted(heads))))

    def is_passing(self, episodes: list[Episode]) -> bool:
        """Most often the very same command then worked."""
        own = {id(episode) for episode in episodes}
        retried = (one.episode for one in self.recoveries if one.is_retry and id(one.episode) in own)
        return self.sort == "passing" or 2 * sessions_of(retried) > sessions_of(episodes)


def errors_of(history: History) -> list[Error]:
    """A failure stands under each of its first lines, and under the wider template that those share with others."""
    seen: dict[str, dict[int, Episode]] = defaultdict(dict)
    known: dict[Cause, dict[int, Episode]] = defaultdict(dict)
    causes: dict[str, Cause] = {}
    harmless = _harmless(history)
    for episode in _failures(history, harmless):
        lines = episode.attempt.error.split("\n")
        for at, line in enumerate(lines[:1] if episode.attempt.outcome == "denied" else lines):
            cause = cause_of(line) if at else cause_in(episode.attempt, line)
            if cause and cause.sort not in _NAMED:
                if cause.sort != "work" or not at:  # under another error, it only sums that up
                    known[cause][id(episode)] = episode
            elif (
                at < LINES_READ
                and not (at and is_a_heading(line) and templates.masked(lines[0]))
                and templates.masked(line) not in harmless
                and (template := _template(line, episode.attempt, cause))
            ):
                seen[template][id(episode)] = episode
                causes |= {template: cause} if cause else {}
            for wider in cause.errors if cause and cause.sort == "task" else ():
                if cause and line_showing(wider, line):  # one runner may supply every module that is missed
                    seen[wider][id(episode)], causes[wider] = episode, cause
    for template, wider in templates.learned(seen.keys() - causes.keys()).items():
        seen[wider] |= seen[template]
    found = [Error(Trigger(errors=cause.errors), list(own.values()), history, cause) for cause, own in known.items()]
    for template, own in seen.items():
        episodes = sorted(own.values(), key=lambda one: (one.digest.started, one.digest.session, one.at))
        if template in causes or not _is_a_footer(template, episodes):
            found.append(Error(_telling(template, episodes, history), episodes, history, causes.get(template)))
    return found


def _is_a_footer(template: str, episodes: list[Episode]) -> bool:
    """A tool prints it below errors of any kind. Below the names of different tests, it would be their cause."""
    firsts = [one.attempt.first_error for one in episodes]
    are_tests = 2 * sum(bool(failed_test(first)) for first in firsts) > len(firsts)
    if len(firsts) <= FEW_EPISODES or are_tests or any(line_showing(template, first) for first in firsts):
        return False
    return 2 * max(Counter(map(templates.masked, firsts)).values()) <= len(firsts)


def _failures(history: History, harmless: set[str]) -> list[Episode]:
    """The shell's. Also a call whose status a pipe hid, if it complains just as one with a bad status does."""
    calls = [one for one in history.with_errors if one.attempt.kind == "shell"]
    signs = {templates.masked(one.attempt.first_error) for one in calls if one.attempt.outcome == "failed"}
    signs -= {"", *harmless}
    return [one for one in calls if one.attempt.has_failed or templates.masked(one.attempt.first_error) in signs]


def _harmless(history: History) -> set[str]:
    """Lines that only sound like trouble, as "Already on 'main'" does: they often come from calls that surely worked.

    Those are the calls joined by `&&` alone. A single command that works keeps no lines, and a pipe hides the status.
    """
    worked, failed = Counter[str](), Counter[str]()
    for attempt in (one.attempt for one in history.with_errors):
        is_sure = attempt.outcome == "worked" and {one.joint for one in attempt.commands[1:]} == {"&&"}
        if is_sure or attempt.has_failed:
            (worked if is_sure else failed).update(attempt.error.split("\n"))
    return {templates.masked(one) for one in worked if 2 * worked[one] >= failed[one] and not cause_of(one)}


def come_in_reports(episodes: list[Episode], cause: Cause | None) -> bool:
    if cause and cause.sort not in ("network", "format"):
        return cause.sort == "work"
    return 2 * sum(is_a_report(episode.attempt) for episode in episodes) >= len(episodes)


def _template(line: str, attempt: Attempt, cause: Cause | None) -> str:
    if len(test := failed_test(line)) >= templates.SHORTEST:
        return test
    return templates.masked(line if cause else templates.without_echoes(line, attempt))


def _telling(template: str, episodes: list[Episode], history: History) -> Trigger:
    """Where a number or a path is all that tells a line from other errors, that stays in its template."""
    trigger = Trigger(errors=(template,))
    lines = {trigger.error_in(episode.attempt.error) for episode in episodes} if len(episodes) > 1 else set()
    is_too_wide = len(lines) == 1 and len(history.hits(trigger)) > len(history.hits(Trigger(errors=tuple(lines))))
    return Trigger(errors=tuple(lines)) if is_too_wide and all(lines) else trigger
