"""A command that fails the same way across sessions, and what worked instead."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from afterwit.mine import programs, shell, wording
from afterwit.mine.advice import SHELL_RULES, advice
from afterwit.mine.candidate import (
    MIN_SESSIONS,
    Candidate,
    History,
    Sighting,
    by_key,
    grouped,
    keys_of,
    projects_of,
    sessions_of,
    usual,
)
from afterwit.mine.causes import Failure
from afterwit.mine.records import Draft, Matcher, Signal
from afterwit.mine.recovery import Fix, find_fix, invocation
from afterwit.mine.trail import Step, Trail, cost_of
from afterwit.mine.wording import code

NAME = "failing_command"
# These depend on the person's machine or host, not on the repository.
_PERSONAL = {*SHELL_RULES, "sandbox", "network"} - {"relative_cd"}
_SELF_EVIDENT = ("missing_program", "unknown_flag", "unknown_task")  # no edit to the code could have mended these
_SKIPPED = {
    "ordinary": "Tests, compilers and merges fail in ordinary work, and for a different reason each time.",
    "network": "A network fluke: nothing in the project or the prompt would prevent it.",
}


def observe(trail: Trail) -> Iterator[Signal]:
    ordinary: set[str] = set()
    for index, step in enumerate(trail.steps):
        failure = step.failure
        if not failure or failure.cause == "missing_path" or _is_ours(step):
            continue
        fix = find_fix(trail, index)
        if fix and fix.after_edits and failure.cause not in _SELF_EVIDENT and fix.kind != "escalation":
            fix = fix if fix.kind in ("variable", "command") and failure.cause != "ordinary" else None
        if failure.cause == "ordinary" and fix and fix.kind in ("variable", "setup") and trail.steps[fix.index].worked:
            failure = Failure("other", failure.line, failure.command)
        elif failure.cause == "ordinary":
            if failure.command.head in ordinary:
                continue
            ordinary.add(failure.command.head)
            fix = None
        yield _signal(trail, index, failure, fix)


def _is_ours(step: Step) -> bool:
    return any("afterwit" in command.head for command in step.commands)


def _signal(trail: Trail, index: int, failure: Failure, fix: Fix | None) -> Signal:
    step, command = trail.steps[index], failure.command
    error = trail.portable(failure.line)
    head, program, thing = (trail.portable(text) for text in (command.head, command.program, failure.thing))
    facts = {"cause": failure.cause, "head": head, "program": program, "thing": thing, "error": error}
    if failure.cause != "ordinary":
        facts |= {"friction": f"{head}: {wording.clip(error, 80)}", "typed": trail.portable(invocation(command))}
    if fix:
        facts |= {"fix": fix.kind, "change": trail.portable(fix.change.replace("\n", " ; "))}
        facts |= {"before": trail.portable(fix.before), "works": trail.portable(fix.command.head)}
        facts["on"] = trail.portable(next((w for w in command.words[1:] if "/" in w and w in fix.command.words), ""))
        if fix.kind == "setup" and any(map(programs.installs_a_package, shell.commands(fix.change))):
            facts["fix"] = "installed"
    lost = [later for later in trail.steps[index : fix.index if fix else index + 1] if later.call.kind != "edit"]
    # What follows another failure of the same kind is that one's cost.
    again = next(
        (i for i, later in enumerate(lost) if i and later.failure and later.failure.cause == failure.cause), None
    )
    facts["chances"] = "\n".join(f"run:{name}" for name in dict.fromkeys((head, facts.get("works", head))))
    key = _key(failure, head, program, thing, error)
    return trail.signal(NAME, key, step.call, failure.line, "tool", cost_of(lost[:again]), **facts)


def _key(failure: Failure, head: str, program: str, thing: str, error: str) -> str:
    cause = failure.cause
    if cause in ("reserved_variable", "missing_program", "missing_module"):
        return f"{cause} {thing}"
    if cause in SHELL_RULES:
        return cause
    if cause == "unknown_flag":
        return f"{cause} {head} {thing}"
    if cause in ("unknown_task", "ordinary"):
        return f"{cause} {head}"
    if cause == "network":
        return f"{cause} {program}"
    if cause == "sandbox":
        return f"{cause} {program}"
    return f"failure {program} {wording.template(error)}"


def conclude(sightings: list[Sighting], history: History) -> Iterator[Candidate]:
    for key, group in by_key(sightings).items():
        if sessions_of(group) >= MIN_SESSIONS:
            yield from (_candidate(key, part, history) for part in _split_by_fix(group))
        elif len(group) == 1 and group[0].fact("fix") not in ("", "retry") and len(history.digests) < 20:
            yield _candidate(key, group, history)  # with few sessions read, a lone one is worth a mention


def _split_by_fix(group: list[Sighting]) -> list[list[Sighting]]:
    """One failure with a different cure in each repository is a finding for each."""
    parts = list(grouped(group, lambda sighting: sighting.digest.project.key).values())
    cures = {best[0].fact("change") for part in parts if (best := _agreed_fix(part))}
    return parts if len(cures) > 1 and group[0].fact("cause") not in _PERSONAL else [group]


def _agreed_fix(group: list[Sighting]) -> list[Sighting]:
    """The sightings that show the fix seen in most sessions."""
    votes: dict[tuple[str, str], list[Sighting]] = {}
    for sighting in group:
        if fix := sighting.fact("fix"):
            for change in sighting.fact("change").split(" ; ") if fix == "flag" else [sighting.fact("change")]:
                votes.setdefault((fix, change), []).append(sighting)
    if not votes:
        return []
    (_, change), winners = min(votes.items(), key=lambda v: (-sessions_of(v[1]), v[0][0] in ("retry", "rewrite"), v[0]))
    return [_with_facts(sighting, change=change) for sighting in winners]


def _with_facts(sighting: Sighting, **facts: str) -> Sighting:
    return Sighting(sighting.digest, replace(sighting.signal, facts=sighting.signal.facts | facts))


def _candidate(key: str, group: list[Sighting], history: History) -> Candidate:
    cause, fixed = usual(group, "cause"), _agreed_fix(group)
    facts = _typical_facts(fixed or group)
    heads = Counter(sighting.fact("head") for sighting in group)
    chances = sorted({chance for sighting in group for chance in sighting.fact("chances").split("\n")})
    candidate = Candidate(
        kind="failing_command",
        key=key,
        title=_title(cause, facts),
        signature=f"{' / '.join(head for head, _ in heads.most_common(3))}: {wording.clip(facts.get('error', ''), 140)}",
        sightings=group,
        matcher=Matcher(keys=keys_of(group), chances=["tool:shell"] if cause in SHELL_RULES else chances),
    )
    fix, agreeing = facts.get("fix", ""), sessions_of(fixed)
    if cause == "unknown_flag" and fix == "flag" and agreeing < MIN_SESSIONS:
        facts["change"] = ""  # a flag that one session happened to add is not the replacement
    if cause == "ordinary" or (cause == "network" and fix != "escalation"):
        candidate.reason = _SKIPPED[cause]
    elif cause not in SHELL_RULES and (fix in ("retry", "installed") or _works_now(group, history)):
        candidate.reason = "A passing fault: the same command worked later, with nothing done differently."
    elif programs.is_unsafe(facts.get("change", "")):
        candidate.reason = "The workaround turns a safeguard off or destroys something, so it must not become a rule."
    elif not (text := advice(facts)):
        candidate.reason = "No session shows a fix, and afterwit does not invent one."
        candidate.needs = "a session in which another command, flag or setting works"
    elif cause == "other" and fix != "escalation" and agreeing < MIN_SESSIONS:
        candidate.reason = "Only one session shows what worked, which may be chance."
        candidate.needs = "a second session that recovers in the same way"
    elif cause == "other" and fix == "command" and _usually_works(group, history):
        candidate.reason = "The same command works in most sessions, so a rule against it would be wrong."
    else:
        personal = cause in _PERSONAL or fix == "escalation" or "~/" in text
        personal |= cause in ("missing_program", "unknown_flag") and history.is_one_persons(group)
        candidate.draft = Draft("rule", text, personal=personal)
        candidate.reason = "One line ends it, and the sessions show what works."
        attempted = sessions_of(sighting for sighting in group if sighting.fact("fix"))
        candidate.stability = (
            1
            if cause in (*SHELL_RULES, "unknown_flag")
            else agreeing / (attempted + 0.25 * (sessions_of(group) - attempted))
        )
        _describe_for_coverage(candidate, facts)
        if cause != "unknown_flag" and _usually_works(group, history):
            candidate.wrong = ""  # so a line that names the command is not at fault
    return candidate


def _typical_facts(group: list[Sighting]) -> dict[str, str]:
    head = usual(group, "head")
    same = [sighting for sighting in group if sighting.fact("head") == head]
    facts = {name: usual(same, name) for name in {name for sighting in same for name in sighting.signal.facts}}
    if sessions_of(s for s in same if s.fact("on").rstrip("/.") == facts.get("on", "").rstrip("/.")) < MIN_SESSIONS:
        facts.pop("on", None)
    return facts


def _title(cause: str, facts: dict[str, str]) -> str:
    head, thing, error = code(facts.get("head", "")), facts.get("thing", ""), facts.get("error", "")
    titles = {
        "unquoted_glob": "zsh aborts on an unquoted glob: no matches found",
        "equals_word": f"zsh rejects a bare word that starts with `=`: {thing} not found",
        "reserved_variable": f"zsh rejects a read-only variable: {code(thing)}",
        "escaped_bang": f"The shell tool escapes `!=` and `!`: {wording.clip(error, 80)}",
        "relative_cd": "A relative `cd` fails: no such file or directory",
        "missing_program": f"{code(thing)} is not on PATH: command not found",
        "unknown_flag": f"{head} is given {code(thing)}, an unknown flag",
        "sandbox": f"{head} is blocked by the sandbox: {wording.clip(error, 100)}",
        "ordinary": f"{head} fails in ordinary work",
    }
    if cause == "network" and facts.get("fix") == "escalation":
        return f"{head} has no network in the sandbox: {wording.clip(error, 80)}"
    return titles.get(cause) or f"{head} fails: {wording.clip(wording.gist(error), 100)}"


def _usually_works(group: list[Sighting], history: History) -> bool:
    hit, projects = {sighting.digest.origin for sighting in group}, projects_of(group)
    worked = history.worked_in(f"run:{usual(group, 'head')}")
    return sum(digest.project.key in projects and digest.origin not in hit for digest in worked) > len(hit)


def _works_now(group: list[Sighting], history: History) -> bool:
    """A program that was missing has since been installed, on every machine that lacked it."""
    if group[0].fact("cause") != "missing_program":
        return False
    worked = history.worked_in(f"run:{group[0].fact('typed') or group[0].fact('program')}")
    last = {sighting.digest.person: sighting.digest.started for sighting in group}
    projects = projects_of(group)
    later = {d.person for d in worked if d.project.key in projects and d.started > last.get(d.person, d.started)}
    return later >= last.keys()


def _describe_for_coverage(candidate: Candidate, facts: dict[str, str]) -> None:
    head, thing, change, fix = (facts.get(name, "") for name in ("head", "thing", "change", "fix"))
    failing = thing if facts["cause"] == "missing_program" else facts.get("typed", head)
    candidate.emphasis = candidate.draft.text if candidate.draft else ""
    if facts["cause"] in SHELL_RULES:
        return
    if facts["cause"] == "unknown_flag":
        candidate.mentions = [[head, thing]]
        candidate.wrong, candidate.right = f"{head} {thing}", f"{head} {change}".strip() if fix == "flag" else change
    elif fix == "command":
        candidate.mentions = [[change], [change.split()[0], failing.split()[0]]]
        candidate.wrong, candidate.right = failing, change
    elif fix != "escalation":
        candidate.mentions = [[facts["program"], change.partition("=")[0] if fix == "variable" else change]]
        rights = {"variable": f"{change} {failing}", "flag": f"{failing} {change}", "setup": f"{change} && {failing}"}
        candidate.wrong, candidate.right = failing, rights.get(fix, "")
