"""Decides what an agent is told before a call, after it, and before its turn ends. It writes nothing but marks."""

import re
from collections.abc import Sequence

from afterwit.attempt import OWN_HINT, OWN_REMINDER, OWN_STOP, Attempt, Respeller
from afterwit.guards import matching
from afterwit.guards.checks import is_due_after
from afterwit.guards.deliveries import Deliveries, Delivery
from afterwit.guards.edits import BY_SHELL
from afterwit.guards.marks import DUE, REMINDED, Marks

LONGEST_OUTPUT = 20_000  # characters; an error is near the start or the end
SHORT_ERROR = 6  # lines
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def plain(output: str, respeller: Respeller) -> str:
    """The output in the form in which errors are stored: with no colours, and with no path of this machine."""
    if len(output) > LONGEST_OUTPUT:
        output = f"{output[: LONGEST_OUTPUT // 2]}\n{output[-LONGEST_OUTPUT // 2 :]}"
    return respeller.portable(_COLOUR.sub("", output))


def ended(attempt: Attempt, status: str, output: str) -> Attempt:
    """The attempt with its result, judged as the miner would. `status` is the host's: `ok`, `failed` or `unknown`."""
    from afterwit.mine.output import judged

    if attempt.kind != "shell":
        has_failed = status == "failed" and attempt.tool != BY_SHELL  # a line's status is that of its last command
        return attempt._replace(outcome="failed", error=output) if has_failed else attempt._replace(outcome="worked")
    outcome, lines = judged(status, output, attempt.commands)
    return attempt._replace(outcome=outcome, error=output if status == "failed" else "\n".join(lines))


def guards_for(deliveries: Deliveries, marks: Marks, attempts: Sequence[Attempt]) -> list[Delivery]:
    """The guards that match, the person's bans first. One call is several attempts if it edits several files."""
    stopping = (guard for guard in deliveries.guards if any(matching.stops(guard, attempt) for attempt in attempts))
    return sorted((one for one in stopping if not marks.has_stood_down(one.id)), key=lambda one: not one.always_holds)


def hint_for(deliveries: Deliveries, attempt: Attempt) -> Delivery | None:
    if attempt.outcome != "failed":
        return None
    if not (hint := next((hint for hint in deliveries.hints if hint.trigger.is_hit(attempt)), None)):
        return None
    news = [code for code in hint.text.split("`")[1::2] if f" {code}" not in f" {attempt.subject}"]
    bans = (guard for guard in deliveries.guards if guard.always_holds)
    is_banned = any(matching.stops(ban, Attempt("shell", code)) for ban in bans for code in news)
    return None if is_banned or _is_said_already(news, attempt.error) else hint


def _is_said_already(commands: list[str], error: str) -> bool:
    """A short error spells each command that the hint brings in. A long one may list all there are."""
    return error.count("\n") < SHORT_ERROR and bool(commands) and all(" " in one and one in error for one in commands)


class Watch:
    """One agent in one session. A subagent has not heard what its parent was told, so it is told too."""

    def __init__(self, deliveries: Deliveries, marks: Marks, session: str, subagent: str = "") -> None:
        self._deliveries, self._marks, self._session, self._subagent = deliveries, marks, session, subagent

    def before(self, attempts: Sequence[Attempt], call: str = "") -> str:
        """Why the call must not run. Empty if it may. A host may ask twice about one `call`."""
        marks, session = self._marks, self._session
        guards = guards_for(self._deliveries, marks, attempts)
        stopping = [guard for guard in guards if guard.always_holds]
        stopping = stopping or [guard for guard in guards if marks.put(session, self._told(guard))]
        if not stopping:
            return ""
        if not call or marks.put(session, f"call {call}"):
            for guard in stopping:
                marks.count_stop(guard.id)
        ending = "That is the user's rule." if stopping[0].always_holds else "If you know better, make the call again."
        return " ".join([OWN_STOP, *dict.fromkeys(guard.text for guard in stopping), ending])

    def after(self, attempts: Sequence[Attempt], has_a_status: bool = True) -> str:
        """A hint for a call that has `ended`, or nothing. Without a status, only the transcript refutes a guard."""
        marks, session = self._marks, self._session
        for attempt in attempts if has_a_status else ():
            for guard in self._deliveries.guards:
                if marks.has(session, self._told(guard)) and matching.is_refuted_by(guard, attempt):
                    marks.stand_down(guard.id)
        for check in self._deliveries.checks:
            if (is_due := is_due_after(check.trigger, attempts)) is not None:
                (marks.put if is_due else marks.take)(session, f"{DUE} {check.id}")
        hint = next(filter(None, (hint_for(self._deliveries, attempt) for attempt in attempts)), None)
        return f"{OWN_HINT} {hint.text}" if hint and marks.put(session, self._told(hint)) else ""

    def before_the_end(self, is_first: bool = False) -> str:
        """What is left to do in this turn. After that the agent may end it, whatever it has done."""
        marks, session = self._marks, self._session
        was_told = marks.take(session, REMINDED) and not is_first  # the turn that was told may have been cut short
        due = [check for check in self._deliveries.checks if marks.take(session, f"{DUE} {check.id}")]
        if was_told or not due:
            return ""
        marks.put(session, REMINDED)
        for check in due:
            marks.count_stop(check.id)
        return " ".join([OWN_REMINDER, *(check.text for check in due)])

    def _told(self, delivery: Delivery) -> str:
        return f"told {delivery.id} {self._subagent}"
