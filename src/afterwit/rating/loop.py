"""Rate, improve, rate again; and keep the best valid attempt."""

import json
import logging
import math
import threading
from collections.abc import Callable, Iterable, Sequence

from afterwit.config.refine import RefineSettings
from afterwit.models import Message, Model, ModelError, Request
from afterwit.models.model import Schema
from afterwit.models.prompts import prompt
from afterwit.models.transcript import escape
from afterwit.rating import scores
from afterwit.rating.contract import Contract, Document, map_texts
from afterwit.rating.ratings import Decision, InvalidOutputError, RatedAnswer, Score
from afterwit.redact import redact

Check = Callable[..., object]  # returns what is wrong: a text, several, or False
LONGEST_REQUEST = 600_000  # characters, some 150,000 tokens. A plan cannot be cut to a digest, so the loop stops here

log = logging.getLogger("afterwit.refine")


class Loop:
    """One conversation with the model that wrote the answer. `attempts` and `documents` grow side by side."""

    def __init__(
        self,
        asked: Request,
        contract: Contract,
        settings: RefineSettings,
        model: Model,
        judge: Model | None,
        checks: Sequence[Check],
        cancelled: threading.Event,
    ) -> None:
        self.attempts: list[RatedAnswer] = []
        self.documents: list[Document] = []
        self.error: str | None = None
        self._asked = asked
        self._messages = list(asked.messages)
        self._contract = contract
        self._settings = settings
        self._model = model
        self._judge = judge
        self._checks = checks
        self._cancelled = cancelled

    def run(self) -> Decision:
        document = self._contract.original
        while True:
            try:
                attempt = self._assess(document)
            except ModelError as error:
                return self._failed("reflection_failed", error)
            if attempt.passed:
                return "passed"
            if attempt.number == self._settings.max_improvement_attempts:
                return "max_attempts_reached"
            try:
                document = self._improve(attempt)
            except (ModelError, InvalidOutputError) as error:
                return self._failed("improvement_failed", error)

    def best(self) -> int:
        """The best attempt's number: by failed checks, then failed criteria, then mean score, then the earliest."""

        def shortfall(attempt: RatedAnswer) -> tuple[float, ...]:
            failed = len(attempt.failed_scores) if attempt.scores else math.inf
            return len(attempt.failed_checks), failed, -attempt.mean, attempt.number

        return min(self.attempts, key=shortfall).number if self.attempts else 0

    def _assess(self, document: Document) -> RatedAnswer:
        """Checks and rates a document, and records the attempt even if the rating fails."""
        faults = [fault for check in self._checks for fault in _faults(check, self._contract, document)]
        rated: list[Score] = []
        try:
            # Each text by itself, since JSON's escapes would hide the shape of some secrets.
            rated = self._rate(json.dumps(map_texts(document, redact), ensure_ascii=False))
        finally:
            passed = bool(rated) and not faults and all(score.passed for score in rated)
            self.attempts.append(RatedAnswer(len(self.attempts), passed, rated, faults))
            self.documents.append(document)
        return self.attempts[-1]

    def _rate(self, answer: str) -> list[Score]:
        criteria = self._settings.criteria
        self._messages.append(Message("assistant", redact(answer)))
        if self._judge:  # it sees one attempt alone, so that no earlier score sways it
            request = "\n\n".join([self._asked.system, *(message.text for message in self._asked.messages)]).strip()
            material = prompt(__file__, "judge", request=escape(request), answer=escape(answer))
            question = Message("user", f"{material}\n\n{scores.question('the answer', criteria)}")
            return scores.read(
                self._ask(self._judge, Request("", [question], schema=scores.schema(criteria))), criteria
            )
        rating = self._continue(scores.question("your last answer", criteria), scores.schema(criteria))
        self._messages.append(Message("assistant", redact(rating)))
        return scores.read(rating, criteria)

    def _improve(self, attempt: RatedAnswer) -> Document:
        faults = [f"- A check failed: {fault}" for fault in attempt.failed_checks]
        faults += [f"- {s.id}, rated {s.score}/10: {s.rationale} {s.improvement}" for s in attempt.failed_scores]
        question = prompt(__file__, "improve", faults="\n".join(faults), rules=self._contract.rules)
        return self._contract.improvement(self._continue(question))

    def _continue(self, question: str, schema: Schema | None = None) -> str:
        self._messages.append(Message("user", question))
        return self._ask(self._model, Request(self._asked.system, list(self._messages), schema=schema))

    def _ask(self, model: Model, request: Request) -> str:
        if self._cancelled.is_set():
            raise ModelError("The caller cancelled the loop.")
        if (size := len(request.system) + sum(len(message.text) for message in request.messages)) > LONGEST_REQUEST:
            raise ModelError(f"The conversation has {size:,} characters, and the limit is {LONGEST_REQUEST:,}.")
        return model.ask(request).text

    def _failed(self, decision: Decision, error: Exception) -> Decision:
        self.error = str(error)
        log.warning("%s The best valid answer so far stands.", self.error)
        return decision


def _faults(check: Check, contract: Contract, document: Document) -> list[str]:
    name = getattr(check, "__name__", "check")
    try:
        outcome = check(contract.parsed(document))
        if outcome is True or outcome is None:
            return []
        found = outcome if isinstance(outcome, Iterable) and not isinstance(outcome, str) else [outcome]
        return [scores.comment(fault or f"{name} returned {fault}") for fault in found if fault not in ("", None)]
    except Exception as error:  # an assertion is a natural way to write a check, and a broken check must not pass
        return [scores.comment(f"{name}: {type(error).__name__}: {error}")]
