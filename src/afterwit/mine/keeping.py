"""Turns a session's calls and messages into the attempts and remarks that are kept of it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from afterwit import shell
from afterwit.attempt import Attempt, Outcome, Remark, Respeller, Violation
from afterwit.mine import output
from afterwit.mine.knowledge import linters
from afterwit.redact import redact, strip_escapes
from afterwit.session import Call, Message, Session
from afterwit.text import SECRET_MARGIN, fingerprint, quote

MOST_ATTEMPTS = 20_000  # of one session with its subagents, so that a runaway cannot fill the store
MOST_REMARKS = 2_000
MOST_VIOLATIONS = 10  # rules, of one attempt
LONGEST_SUBJECT = 1_500  # characters; past this a line is a script, and its start says what it runs
LONGEST_REMARK = 6_000  # room for a pasted prompt of several steps
LONGEST_DETAIL = 300
LONGEST_CALL_SECONDS = 300  # of one call, the most that is taken for its own time
AWAY_SECONDS = 660  # past a host's longest time limit: the call waited for the person, and its own time is unknown
_SEVERAL_COMMANDS = re.compile(r"[|;\n]|&&")  # only then can a good status hide a failure


def kept(session: Session) -> tuple[list[Attempt], list[Remark]]:
    """The main conversation's attempts come first, then each subagent's."""
    members = list(session.family())
    attempts = (one for thread, member in enumerate(members) for one in _attempts(member, session, thread))
    return list(islice(attempts, MOST_ATTEMPTS)), list(islice(_remarks(session), MOST_REMARKS))


def _respeller_of(session: Session, top: Session) -> Respeller:
    return _respeller(session.checkout or session.cwd, top.checkout or top.cwd, top.project.root)


@lru_cache(maxsize=64)
def _respeller(*roots: str) -> Respeller:
    """One object for the same roots, so that their sessions share what `_path` remembers."""
    return Respeller(roots)


@lru_cache(maxsize=4096)
def _path(respeller: Respeller, path: str, folder: str = "") -> str:
    return redact(respeller.path(path, folder))


def _attempts(member: Session, top: Session, thread: int) -> Iterator[Attempt]:
    respeller, events, agent = _respeller_of(member, top), member.events, quote(member.agent, 80)
    for at, call in enumerate(events):
        if not isinstance(call, Call):
            continue
        folder = _path(respeller, call.cwd) if call.cwd else ""
        subject = _subject(call, respeller, folder)
        outcome, lines, violations = _result(call, subject, respeller)
        yield Attempt(
            kind=call.kind,
            subject=subject,
            outcome=outcome,
            error="\n".join(lines),
            folder=folder,
            tool=redact(call.tool),
            detail=_detail(call, respeller) if call.detail else "",
            time=round(call.time, 1),
            seconds=_seconds(call),
            tokens=call.tokens,
            escalated=call.escalated,
            thread=thread,
            agent=agent,
            said=_answer(events[at + 1 : at + 4], respeller) if outcome in ("failed", "denied") else "",
            id=fingerprint(f"{call.id}{call.subject[:80]}@{call.time}") if call.time else "",
            violations=violations,
        )


def _subject(call: Call, respeller: Respeller, folder: str) -> str:
    if call.kind == "shell":
        return _cleaned(shell.without_documents(call.subject), respeller, LONGEST_SUBJECT)
    if call.kind in ("read", "edit") and call.subject:
        return _path(respeller, call.subject[:LONGEST_SUBJECT], folder)
    return _cleaned(call.subject, respeller, LONGEST_DETAIL)


def _answer(following: list[Message | Call], respeller: Respeller) -> str:
    answer = next((one for one in following if isinstance(one, Message)), None)
    return quote(respeller.portable(answer.text[:1000])) if answer and answer.role == "assistant" else ""


def _result(call: Call, subject: str, respeller: Respeller) -> tuple[Outcome, list[str], tuple[Violation, ...]]:
    if call.status in ("rejected", "cancelled"):
        return "rejected" if call.status == "rejected" else "unknown", [], ()
    if call.status == "denied" or (call.kind != "shell" and call.status == "failed"):
        lines = [output.shortened(line.strip()) for line in _cleaned(call.output, respeller, 1000).split("\n")]
        return "denied" if call.status == "denied" else "failed", list(filter(None, lines))[:3], ()
    text = call.output
    if call.status != "failed":
        if call.kind != "shell" or not text:
            return "worked" if call.status == "ok" else "unknown", [], ()
        if call.status == "ok" and not _SEVERAL_COMMANDS.search(subject):
            return "worked", [], ()
    commands = shell.commands(subject)
    raw = None
    if call.status != "failed":  # most of these leave no line to keep, and are never redacted
        outcome, lines = output.judged(call.status, raw := strip_escapes(text), commands)
        if not lines:
            return outcome, [], ()
    text = respeller.portable(redact(text))  # whole, since a line alone may not show that it holds a secret
    if text != raw:
        outcome, lines = output.judged(call.status, text, commands)
    by_rule: dict[str, Violation] = {}
    for rule, file, line in linters.violations(text) if outcome == "failed" else ():
        by_rule.setdefault(rule, Violation(rule, respeller.path(file), output.shortened(line)))
    violations = tuple(by_rule.values())[:MOST_VIOLATIONS]
    reported = [violation.line for violation in violations]
    if reported:  # which say more than a line that was only guessed, or one that lacks its file
        lines = [
            one for one in lines if output.may_hold_an_error(one) and not any(r.endswith(f"… {one}") for r in reported)
        ]
    return outcome, list(dict.fromkeys([*lines, *reported])), violations


def _seconds(call: Call) -> float:
    took = call.ended - call.time
    return round(min(took, LONGEST_CALL_SECONDS), 1) if call.time and 0 < took <= AWAY_SECONDS else 0


def _detail(call: Call, respeller: Respeller) -> str:
    """An edit's text matters only where the edit missed, and then mostly for its indentation."""
    length = 40 if call.kind == "edit" and call.status != "failed" else LONGEST_DETAIL
    return _cleaned(call.detail, respeller, length)


def _remarks(session: Session) -> Iterator[Remark]:
    """Nobody types to a subagent, nor a script's prompts, nor the one that starts an unattended run."""
    respeller, position = _respeller_of(session, session), 0
    last = Remark("")  # how the next remark stands to what came before it
    is_scripted = session.headless and not session.task  # a schedule's prompt is already known as such
    for event in () if session.parent else session.events:
        if isinstance(event, Call):
            position += 1
            if event.status == "rejected":
                last = Remark("", "rejection")
            elif event.kind == "edit":
                last = Remark("", "edit")
            elif last.after != "edit":
                last = Remark("", "answer")
            text = event.feedback
        else:
            if event.role == "interruption" and last.after != "rejection":
                last = Remark("", "interruption")
            elif event.role == "assistant" and last.after == "nothing":
                last = Remark("", "answer")
            text = event.text if event.role == "user" and not (is_scripted or event.is_scripted) else ""
            is_scripted = is_scripted and event.role != "user"
        if text := text.strip():
            name = fingerprint(f"{text[:80]}@{event.time}") if event.time else ""
            yield Remark(_cleaned(text, respeller, LONGEST_REMARK), last.after, round(event.time, 1), position, name)
            last = Remark("", "answer") if position else last


def _cleaned(text: str, respeller: Respeller, length: int) -> str:
    whole = respeller.portable(redact(text[: length + SECRET_MARGIN]))
    return whole if len(whole) <= length and len(text) <= length + SECRET_MARGIN else whole[:length] + "…"
