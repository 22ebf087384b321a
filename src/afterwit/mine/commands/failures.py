"""Records each failed command of a session as a signal, with its signature and what worked instead."""

import re
from collections.abc import Iterator

from afterwit.mine import wording
from afterwit.mine.commands import programs, shell
from afterwit.mine.commands.advice import APART, SHELL_RULES
from afterwit.mine.commands.causes import Failure
from afterwit.mine.commands.recovery import Fix, find_fix, invocation
from afterwit.mine.records import Signal
from afterwit.mine.trail import Trail, cost_of

NAME = "failing_command"
MAX_ORDINARY = 4  # different test or compiler failures kept of one session
_SELF_EVIDENT = ("missing_program", "unknown_flag", "unknown_task")  # no edit to the code could have mended these
_BLOCKED_FOLDER = re.compile(r"~(?:/[\w.-]+){1,3}?/(?:[\w.-]*(?:cache|build|mod)[\w.-]*)(?=/)|~/[\w.-]+(?=/)")


def observe(trail: Trail) -> Iterator[Signal]:
    ordinary: set[str] = set()
    for index, step in enumerate(trail.steps):
        failure = step.failure
        if not failure or failure.cause == "missing_path" or any("afterwit" in c.head for c in step.commands):
            continue
        fix = _credible(failure, find_fix(trail, index))
        if failure.cause == "ordinary" and not fix:
            if failure.line in ordinary or len(ordinary) >= MAX_ORDINARY:
                continue
            ordinary.add(failure.line)
        yield _signal(trail, index, failure, fix)


def _credible(failure: Failure, fix: Fix | None) -> Fix | None:
    """The fix, if it could be why the command then worked."""
    if not fix or failure.cause in _SELF_EVIDENT:
        return fix
    if failure.cause in ("sandbox", "network"):
        return fix if fix.kind in ("escalation", "variable", "retry") else None
    if failure.cause == "ordinary":
        from_outside = fix.kind in ("variable", "setup") and programs.is_check(failure.command.head)
        return fix if from_outside and not fix.after_edits else None
    return fix if not fix.after_edits or fix.kind in ("escalation", "variable", "command") else None


def _signal(trail: Trail, index: int, failure: Failure, fix: Fix | None) -> Signal:
    command, error = failure.command, trail.portable(failure.line)
    head, program, thing = (trail.portable(text) for text in (command.head, command.program, failure.thing))
    facts = {"cause": failure.cause, "head": head, "program": program, "thing": thing, "error": error}
    if failure.cause != "ordinary" or fix:
        facts |= {"friction": f"{head}: {wording.clip(error, 80)}", "typed": trail.portable(invocation(command))}
    if failure.cause == "sandbox" or (failure.cause == "network" and fix and fix.kind == "escalation"):
        facts["blocked"] = "the network" if failure.cause == "network" else _blocked(error)
    if fix:
        installed = fix.kind == "setup" and any(map(programs.installs_a_package, shell.commands(fix.change)))
        shared_path = next((word for word in command.words[1:] if "/" in word and word in fix.command.words), "")
        texts = {"change": fix.change.replace("\n", APART), "before": fix.before, "on": shared_path}
        facts |= {name: trail.portable(text) for name, text in texts.items()}
        facts["fix"] = "installed" if installed else fix.kind
    tried = dict.fromkeys((head, trail.portable(fix.command.head) if fix else head))
    facts["chances"] = "\n".join(f"run:{name}" for name in tried)
    lost = trail.steps[index : index + 1]
    for later in trail.steps[index + 1 : fix.index if fix else 0]:
        if later.failure and later.failure.cause == failure.cause:
            break  # what follows is that one's cost
        lost += [later] if later.call.kind != "edit" else []
    return trail.signal(NAME, _key(facts), trail.steps[index].call, failure.line, "tool", cost_of(lost), **facts)


def _blocked(error: str) -> str:
    """What a sandbox kept the command from, which is the same whichever command met it."""
    if re.search(r"\b(?:bind|listen|socket)\b", error):
        return "local ports"
    if ".git/" in error:
        return "writes to `.git`"
    folder = _BLOCKED_FOLDER.search(error)
    return f"writes to {wording.code(folder[0])}" if folder else ""


def _key(facts: dict[str, str]) -> str:
    cause = facts["cause"]
    if cause in ("reserved_variable", "missing_program", "missing_module"):
        return f"{cause} {facts['thing']}"
    if cause in SHELL_RULES:
        return cause
    if cause in ("unknown_flag", "unknown_task"):
        return f"{cause} {facts['head']} {facts['thing']}".strip()
    if cause in ("network", "sandbox"):
        return f"{cause} {(cause == 'sandbox' and facts['blocked']) or facts['program']}"
    return f"failure {facts['program']} {wording.template(facts['error'])}"
