"""Records each failed command of a session as a signal, with its signature and what worked instead."""

import re
from collections.abc import Iterator

from afterwit.mine import wording
from afterwit.mine.commands import programs, shell
from afterwit.mine.commands.advice import APART, PROJECT_RULES, SHELL_RULES
from afterwit.mine.commands.causes import Failure
from afterwit.mine.commands.recovery import NEXT, Fix, find_fix, invocation, same_job
from afterwit.mine.passages import has_word
from afterwit.mine.records import Signal
from afterwit.mine.trail import Trail, cost_of
from afterwit.redact import MARK

NAME = "failing_command"
MAX_ORDINARY = 4  # different test or compiler failures kept of one session
_SELF_EVIDENT = ("missing_program", "unknown_flag", "unknown_task")  # no edit to the code could have mended these
_REACHES_OUT = re.compile(r"\b(?:fetch|download|remote|proxy|registry)\b", re.I)
_PICKS_OR_MENDS = re.compile(
    r"-\w(?:$|\n)|.*(?:fix|write|update|run\b|filter|grep|name|only|skip|ignore|exclude|select|count)"
)
_SLOW_FLAG = re.compile(r"--(?:release|all[\w-]*|workspace|coverage)|-race|-P\w+")  # these make a run a long one
_ANY_RUNNER = ("vitest", "jest", "tsc", "eslint", "playwright", "pytest", "mypy")  # the same through npx, yarn or uv
_QUOTED = re.compile(r"""[`'"]([^\s`'"]{1,80})[`'"]""")
EXAMPLE_LENGTH = 110  # characters; a longer command is about its own task
_BLOCKED_FOLDER = re.compile(
    r"~/\.cache/[\w.-]+|~(?:/[\w.-]+){1,3}?/(?:[\w.-]*(?:cache|build|mod)[\w.-]*)(?=/)|~/[\w.-]+(?=/)"
)


def observe(trail: Trail) -> Iterator[Signal]:
    ordinary: set[str] = set()
    for index, step in enumerate(trail.steps):
        failure = step.failure
        if not failure or failure.cause == "missing_path" or any("afterwit" in c.head for c in step.commands):
            continue
        if failure.cause == "relative_cd" and not _had_moved(trail, index, failure.thing):
            continue
        fix = _credible(failure, find_fix(trail, index), step.call.output)
        if failure.cause == "refused" and not fix:
            continue
        if failure.cause == "ordinary" and not fix:
            if failure.line in ordinary or len(ordinary) >= MAX_ORDINARY:
                continue
            ordinary.add(failure.line)
        yield _signal(trail, index, failure, fix)


def _had_moved(trail: Trail, index: int, path: str) -> bool:
    """Otherwise the folder is simply not there."""
    earlier = (command for step in trail.steps[max(0, index - 30) : index] for command in step.commands)
    has_moved = trail.relative(trail.steps[index].call.cwd or ".") != "." or any(c.program == "cd" for c in earlier)
    return has_moved and not path.startswith(("/", "~", "$"))


def _credible(failure: Failure, fix: Fix | None, output: str) -> Fix | None:
    """The fix, if it could be why the command then worked."""
    if not fix or failure.cause in _SELF_EVIDENT:
        return fix
    if failure.cause == "refused":  # a way round a guard is a lesson only where the guard itself points to it
        return fix if fix.kind == "command" and _is_named(fix.change.split()[0], output, failure) else None
    if failure.cause == "network" and fix.kind == "command":  # as from inside a container
        return fix if fix.command.program != failure.command.program else None
    if failure.cause in ("sandbox", "network"):
        return fix if fix.kind in ("escalation", "variable", "retry") else None
    if failure.cause == "ordinary":
        from_outside = fix.kind in ("variable", "setup", "command", "folder") and programs.is_check(fix.command.head)
        from_outside |= fix.kind == "setup" and fix.command.head == "git push"
        from_outside |= fix.kind == "flag" and _only_adds_a_setting(failure, fix)
        return fix if from_outside and failure.line and not fix.after_edits else None
    return None if fix.after_edits and fix.kind in ("rewrite", "retry") else fix


def _only_adds_a_setting(failure: Failure, fix: Fix) -> bool:
    """The very same check passed with one more flag, which neither picks other tests nor rewrites files."""
    is_same = programs.is_check(fix.command.head) and set(failure.command.words) < set(fix.command.words)
    return is_same and not _PICKS_OR_MENDS.match(fix.change)


def _is_named(change: str, output: str, failure: Failure) -> bool:
    """The message itself asks for this change."""
    is_new = len(change) > 1 and change not in failure.command.words
    return is_new and has_word(output[:1500], change)


def _signal(trail: Trail, index: int, failure: Failure, fix: Fix | None) -> Signal:
    command, error = failure.command, trail.portable(failure.line)
    head, program, thing = (trail.portable(text) for text in (command.head, command.program, failure.thing))
    facts = {"cause": failure.cause, "head": head, "program": program, "thing": thing, "error": error}
    if failure.cause != "ordinary" or fix:
        facts |= {"friction": f"{head}: {wording.clip(error, 80)}", "typed": trail.portable(invocation(command))}
    if failure.cause == "time_limit":
        facts["flags"] = trail.portable(" ".join(filter(_SLOW_FLAG.fullmatch, command.words)))
    if failure.cause == "sandbox":
        facts["blocked"] = _blocked(error)
    elif fix and fix.kind == "escalation" and (failure.cause == "network" or _REACHES_OUT.search(error)):
        facts |= {"cause": "sandbox", "blocked": "the network"}
    elif fix and fix.kind == "command" and failure.cause == "network":
        facts["cause"] = "other"
    if fix:
        installed = fix.kind == "setup" and any(map(programs.installs_a_package, shell.commands(fix.change)))
        shared_path = next((word for word in command.words[1:] if "/" in word and word in fix.command.words), "")
        texts = {"change": fix.change.replace("\n", APART), "before": fix.before, "on": shared_path}
        texts["under"] = " ".join(v.partition("=")[0] for v in command.variables if v in fix.command.variables)
        if fix.kind == "rewrite" and fix.index - index <= NEXT and _is_example(command.text, fix.command.text):
            texts |= {"failed": command.text, "worked": fix.command.text}
        facts |= {name: trail.portable(text) for name, text in texts.items()}
        if fix.kind == "variable":
            facts["change"] = APART.join(map(_without_secret, facts["change"].split(APART)))
        facts["fix"] = "installed" if installed else fix.kind
        facts["proof"] = _proof(trail, index, failure, fix)
        if programs.is_unsafe(fix.command.text) and not programs.is_unsafe(command.text):
            facts |= {"fix": "command", "change": trail.portable(fix.command.text)}  # whole, so that it is seen to be
    tried = dict.fromkeys((head, trail.portable(fix.command.head) if fix else head))
    facts["chances"] = "\n".join(f"run:{name}" for name in tried)
    lost = trail.steps[index : index + 1]
    for later in trail.steps[index + 1 : fix.index if fix else 0]:
        if later.failure and later.failure.cause == failure.cause:
            break  # what follows is that one's cost
        lost += [later] if later.call.kind != "edit" else []
    return trail.signal(
        NAME, _key(facts, command), trail.steps[index].call, failure.line, "tool", cost_of(lost), **facts
    )


def _without_secret(assignment: str) -> str:
    return f"{assignment.partition('=')[0]}=…" if MARK in assignment else assignment


def _is_example(failed: str, worked: str) -> bool:
    return max(len(failed), len(worked)) <= EXAMPLE_LENGTH and "\n" not in failed + worked


def _proof(trail: Trail, index: int, failure: Failure, fix: Fix) -> str:
    """How well this one session shows that the change is what mended it."""
    if fix.after_edits and fix.kind in ("flag", "folder", "setup") and failure.cause not in _SELF_EVIDENT:
        return "weak"
    if failure.cause == "unknown_task" and not same_job(failure.command, fix.command):
        return "loose"
    named = _is_named(fix.change.partition("\n")[0].partition("=")[0], trail.steps[index].call.output, failure)
    is_same_work = fix.kind != "rewrite" and fix.command.operands[-1:] == failure.command.operands[-1:]
    return "strong" if named or (is_same_work and fix.index - index <= NEXT and not fix.after_edits) else ""


def _blocked(error: str) -> str:
    """What a sandbox kept the command from, which is the same whichever command met it."""
    if re.search(r"\b(?:bind|listen|socket)\b", error):
        return "local ports"
    if ".git/" in error:
        return "writes to `.git`"
    folder = _BLOCKED_FOLDER.search(error)
    return f"writes to {wording.code(folder[0])}" if folder else ""


def _key(facts: dict[str, str], command: shell.Command) -> str:
    cause = facts["cause"]
    if cause in ("reserved_variable", "missing_program", "missing_module"):
        return f"{cause} {facts['thing']}"
    if cause in SHELL_RULES:
        return cause
    if cause in PROJECT_RULES:
        return f"{cause} {facts['thing'] or facts['head']}"
    if cause in ("unknown_flag", "unknown_task"):
        return f"{cause} {facts['head']} {facts['thing']}".strip()
    if cause in ("network", "sandbox", "refused"):
        return f"{cause} {facts.get('blocked') or facts['program']}"
    if cause == "ordinary" and facts.get("fix") in ("command", "folder"):  # the wrong runner fails in many ways
        return f"wrong way {facts['typed']}"
    # A message that quotes the command's own operand is the same message for any other.
    error = _QUOTED.sub(lambda quoted: "…" if quoted[1] in command.operands else quoted[0], facts["error"])
    tool = next((word for word in command.head.split() if word in _ANY_RUNNER), facts["program"].removesuffix("3"))
    return f"failure {tool} {wording.template(error)}"
