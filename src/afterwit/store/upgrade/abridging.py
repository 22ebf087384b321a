"""Turns a session's signals into the attempts and remarks that they show. It claims no outcome that they do not."""

from collections.abc import Iterator

from afterwit.attempt import Attempt, Remark, Violation
from afterwit.store.upgrade.shapes import Observed, OldSignal

_KINDS = ("edit", "search", "fetch", "agent")
_FAULTS = {"too_large": "read", "skill": "skill", "agent": "agent", "fetch": "fetch"}


def attempts(observed: Observed) -> list[Attempt]:
    """The attempts that the signals show. Their order is unknown, so each failure and its fix get a thread."""
    by_event: dict[str, list[Attempt]] = {}
    for signal in observed.signals:
        if shown := list(_shown(signal)):
            first, *then = by_event.get(signal.event) or shown
            errors = dict.fromkeys(filter(None, [*first.error.split("\n"), shown[0].error]))
            violations = tuple(dict.fromkeys(first.violations + shown[0].violations))
            escalated = first.escalated or shown[0].escalated
            first = first._replace(error="\n".join(errors), violations=violations, escalated=escalated)
            by_event[signal.event] = [first, *then]
    found = [one._replace(thread=thread) for thread, own in enumerate(by_event.values(), 1) for one in own]
    return [*_tried(observed, found), *found]


def remarks(observed: Observed) -> list[Remark]:
    """The person's messages, rejoined from the sentences that were kept."""
    by_event: dict[str, list[OldSignal]] = {}
    for signal in observed.signals:
        if signal.role == "user":
            by_event.setdefault(signal.event, []).append(signal)
    return [
        _after(Remark("\n".join(dict.fromkeys(one.quote for one in own)), time=own[0].time, id=event), own[-1])
        for event, own in by_event.items()
    ]


def _after(remark: Remark, signal: OldSignal) -> Remark:
    if signal.fact("place") == "objection":
        return remark._replace(after="interruption", position=1)
    if signal.fact("place") == "opening":
        return remark
    return remark._replace(after="edit" if signal.fact("edited") else "answer", position=1)


def _shown(signal: OldSignal) -> Iterator[Attempt]:
    fact, (_, tokens, seconds) = signal.fact, signal.cost
    failed = Attempt("shell", "", "failed", signal.quote, time=signal.time, seconds=seconds, tokens=tokens)
    failed = failed._replace(agent=signal.agent, id=signal.event)
    worked = Attempt("shell", "", "worked", time=signal.time, agent=signal.agent, id=f"{signal.event}+")
    if signal.detector == "failing_command":
        typed = fact("failed") or fact("typed") or fact("head")
        flag = fact("thing") if fact("cause") == "unknown_flag" and fact("thing") not in typed else ""
        failed = failed._replace(subject=f"{typed} {flag}".strip(), error=fact("error") or signal.quote)
        yield failed._replace(outcome="denied") if fact("cause") == "refused" else failed
        for number, line in enumerate(_recovery(signal, typed)):
            yield worked._replace(subject=line, escalated=fact("fix") == "escalation", id=f"{worked.id}{number}")
    elif signal.detector == "lint_rule":
        yield failed._replace(subject=fact("head"), violations=(Violation(fact("rule"), "", signal.quote),))
    elif signal.detector == "tool_error":
        kind = _FAULTS.get(fact("fault"), _kind_of(fact("tool")))
        subject = f"https://{fact('thing')}" if kind == "fetch" else fact("thing")
        yield failed._replace(kind=kind, subject=subject, tool=fact("tool"), error=fact("error"))
        if kind in ("skill", "agent") and fact("instead"):
            yield worked._replace(kind=kind, subject=fact("instead"), tool=fact("tool"))
    elif signal.detector == "wrong_path":
        yield failed._replace(kind="read", subject=fact("path") or fact("folder"))
        if fact("instead"):
            yield worked._replace(kind="read", subject=fact("instead"))
    elif signal.detector == "permission":
        asked = failed._replace(subject=fact("subject"), outcome="unknown", error="", escalated=True)
        asked = asked._replace(kind="mcp", tool=asked.subject) if fact("chances").startswith("tool:") else asked
        denied = asked._replace(outcome="denied", error=signal.quote)
        yield {"denied": denied, "rejected": asked._replace(outcome="rejected")}.get(fact("answer"), asked)
    elif signal.detector == "delegation":
        yield failed._replace(kind="agent", outcome="worked", error="", detail=fact("brief"))


def _recovery(signal: OldSignal, typed: str) -> list[str]:
    change, program = signal.fact("change").replace(" ; ", " "), signal.fact("program")
    is_renamed = signal.fact("cause") == "missing_program" and typed.startswith(f"{program} ")
    rest = typed.removeprefix(program) if is_renamed and not change.endswith(typed.removeprefix(program)) else ""
    lines = {
        "command": [change + rest],
        "variable": [f"{change} {typed}"],
        "flag": [f"{typed} {change}"],
        "folder": [f"cd {change} && {typed}"],
        "setup": [change, typed],
        "installed": [change, typed],
        "escalation": [typed],
        "retry": [typed],
        "rewrite": [signal.fact("worked")],
    }
    return list(filter(None, lines.get(signal.fact("fix"), ())))


def _tried(observed: Observed, shown: list[Attempt]) -> Iterator[Attempt]:
    """The other calls that were counted. Only a command's first words were kept, and not how it went."""
    ran = [name.removeprefix("run:") for name in observed.attempts if name.startswith("run:")]
    covered = {head.partition(" ")[0] for head in ran if " " in head} | {attempt.subject for attempt in shown}
    yield from (Attempt("shell", head) for head in ran if head not in covered)
    for name, (worked, _) in observed.attempts.items():
        sort, _, what = name.partition(":")
        if sort in ("path", "skill") and worked:
            yield Attempt("read" if sort == "path" else sort, what, "worked")
        elif sort == "tool" and what not in ("shell", "read", "skill"):
            yield Attempt(what, "") if what in _KINDS else Attempt(_kind_of(what), "", tool=what)


def _kind_of(tool: str) -> str:
    return "mcp" if tool.startswith("mcp__") else "other"
