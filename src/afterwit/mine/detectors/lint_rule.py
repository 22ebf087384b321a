"""A linter's rule that the agent's own new code keeps breaking."""

from collections.abc import Iterator

from afterwit.attempt import Violation
from afterwit.lesson import Fix, Trigger
from afterwit.mine import instructions, templates
from afterwit.mine.detector import LEAST_SHARE, MANY_SESSIONS, Candidate
from afterwit.mine.history import Episode, History, Signal, cost_of, grouped, sessions_of
from afterwit.mine.knowledge import habits, linters
from afterwit.mine.records import Draft
from afterwit.text import code

LEAST_SESSIONS = 3
MOST_LEADS = 3
_COMPILERS = ("TS", "CS", "MSB", "NU", "typecheck", "F821", "name-defined")  # their codes are mistakes, not habits


def find(history: History) -> Iterator[Candidate]:
    for project in history.projects.values():
        least = max(LEAST_SESSIONS + (len(project.digests) > 2 * MANY_SESSIONS), LEAST_SHARE * len(project.digests))
        broken = [
            (one, episode)
            for episode in project.failures
            for one in episode.attempt.violations
            if one.rule != linters.UNFORMATTED and _is_new(one, episode)
        ]
        rules = grouped(broken, lambda pair: pair[0].rule)
        found = [_candidate(rule, own, project) for rule, own in rules.items()]
        found = sorted(
            (c for c in found if sessions_of(c.signals) >= least), key=lambda c: (-sessions_of(c.signals), c.key)
        )
        yield from (one for one in found if one.fix)
        yield from [one for one in found if not one.fix and not one.aspect.startswith(_COMPILERS)][:MOST_LEADS]


def _is_new(violation: Violation, episode: Episode) -> bool:
    """The session edited that file, and no check had found this in it before. A commit's message is always new."""
    name, is_edited = violation.file.replace("\\", "/").lstrip("…"), False
    for earlier in episode.earlier() if name else ():
        if earlier.kind == "edit" and (earlier.subject.endswith(name) or name.endswith(earlier.subject)):
            is_edited = True
        elif not is_edited and any(one[:2] == violation[:2] for one in earlier.violations):
            return False
    return is_edited or violation.line.startswith("✖")


def _candidate(rule: str, broken: list[tuple[Violation, Episode]], history: History) -> Candidate:
    signals = [Signal(episode.digest, episode.attempt, one.line, cost_of([episode.attempt])) for one, episode in broken]
    is_named = all(rule in signal.quote for signal in signals)
    marks = {f"{before}{rule}" for s in signals for before in "([ /" if f"{before}{rule}" in s.quote} or {rule}
    errors = marks if is_named else {templates.masked(signal.quote) for signal in signals} - {""}
    candidate = Candidate(
        kind="lint_rule",
        key=f"lint {rule}",
        title=f"New code breaks the lint rule {code(rule)}",
        signature=f"{rule}: {templates.masked(signals[0].quote)}"[:200],
        signals=signals,
        trigger=Trigger(errors=tuple(sorted(errors))),
        aspect=rule,
    )
    if not (habit := habits.habit_for(rule, [signal.quote for signal in signals])):
        candidate.reason = "A rule's name alone tells the agent nothing."
        candidate.needs, candidate.stability = "a line on how to write the code, from its episodes", 0.2
        return candidate
    enforcer = "compiler" if rule.startswith(_COMPILERS) else "linter"
    candidate.fix = Fix(f"{habit} (the {enforcer} enforces {code(rule)}).")
    candidate.draft = Draft("rule", candidate.fix.advice)
    candidate.reason = "Writing it so from the start saves a round of linting and editing."
    return instructions.unless_said(candidate, history.assets, f"`{rule}`")
