"""The pass as a whole: the estimate, each session's reading, then the wording, the groups and the leads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from msgspec import Struct

from afterwit.config import Settings
from afterwit.errors import AfterwitError
from afterwit.gate.asset import Asset
from afterwit.mine.detector import MIN_SESSIONS
from afterwit.mine.history import History, sessions_of
from afterwit.mine.records import Digest, Finding
from afterwit.models import BudgetError, Metered, ModelError, Request, connect
from afterwit.models.budget import estimate_input
from afterwit.models.prices import price
from afterwit.reflect.gather.single import session_of
from afterwit.reflect.model_pass import grouping, reading, writing
from afterwit.reflect.model_pass.reading import Reading
from afterwit.session import Session, Tokens
from afterwit.store import Store, answers, digests, encoded
from afterwit.text import counted

T = TypeVar("T")
ANSWER_TOKENS = 300  # a generous guess at one answer, for the estimate
AT_ONCE = 4  # requests to a provider. A server at a base URL is often one machine, and gets one at a time
FAILURES_IN_A_ROW = 3  # then it is the server or the key, not the session


class Estimate(Struct, frozen=True):
    model: str
    sessions: int  # to be sent
    cached: int
    tokens: Tokens
    dollars: float | None

    def __str__(self) -> str:
        cost = "price unknown" if self.dollars is None else f"about ${max(self.dollars, 0.01):.2f}"
        return (
            f"{self.model} will read redacted digests of {counted(self.sessions, 'session')} ({self.cached} cached). "
            f"Estimated cost: {self.tokens.input + self.tokens.output:,} tokens, {cost}."
        )


class Improved(Struct, frozen=True):
    findings: list[Finding]
    tokens: Tokens
    notes: list[str]


def improve(
    store: Store,
    settings: Settings,
    model: str | None,
    base_url: str | None,
    sessions: Sequence[Digest],
    findings: Sequence[Finding],
    assets: Sequence[Asset],
    announce: Callable[[Estimate], None] | None = None,
) -> Improved:
    """Runs the pass. `announce` is told the cost first. If the model fails, the miner's findings stand."""
    asker = _Asker(store, connect(store, settings.defaults, model, base_url))
    is_own_server = bool(base_url or settings.defaults.url_for(asker.model.name))
    history = History.of(sessions, assets)
    keys = [reading.question(asker.model.name, digest) for digest in history.digests]
    known = {key: found for key in keys if (found := answers.get(store, key, Reading))}
    unread = [(key, digest) for key, digest in zip(keys, history.digests, strict=True) if key not in known][::-1]
    sizes = [estimate_input(request) for _, digest in unread if (request := _request(store, digest))]
    if announce and sizes:
        later = [writing.request(name, tasks_of(findings, history)) for name, tasks_of in writing.TASKS.items()]
        requests = [Tokens(size, ANSWER_TOKENS) for size in (*sizes, *map(estimate_input, later), 0)]  # 0: the groups
        tokens = sum(requests, Tokens())
        dollars = None if is_own_server else price(asker.model.name, requests)
        announce(Estimate(asker.model.name, len(sizes), len(known), tokens, dollars))
    pool = ThreadPoolExecutor(1 if is_own_server else AT_ONCE)
    try:
        known |= {key: found for key, found in pool.map(lambda pair: asker.read(*pair), unread) if found}
    finally:  # an interrupted run says so at once, and waits for no answer
        pool.shutdown(wait=False, cancel_futures=True)
    read = [(digest, known[key]) for key, digest in zip(keys, history.digests, strict=True) if key in known]

    findings = asker.written("word", findings, history)
    rules = grouping.ungrouped([(digest, found.corrections) for digest, found in read], findings)
    if sessions_of(one.signal for one in rules) >= MIN_SESSIONS:
        numbered = asker.once(grouping.request(rules), list[list[int]], grouping.groups)
        findings = grouping.with_groups(findings, numbered or [], rules, history)
    findings = asker.written("finish", findings, history)

    dropped = asker.dropped + sum(found.dropped for _, found in read)
    note = f"{asker.model.name} read {len(read)} of {counted(len(keys), 'session')}."
    note += f" {counted(dropped, 'claim')} that the transcripts did not back went unused." * bool(dropped)
    notes = [note, *(f"The model pass is incomplete: {problem}" for problem in asker.problems[-1:])]
    _store_summaries(store, sessions, read)
    return Improved(list(findings), asker.model.tokens, notes)


class _Asker:
    """Asks each question once, and stops asking a model that keeps failing."""

    def __init__(self, store: Store, model: Metered) -> None:
        self.model = model
        self.problems: list[str] = []
        self.is_stopped = False
        self.dropped = 0  # rules that failed their checks
        self._store = store
        self._failures = 0

    def read(self, key: str, digest: Digest) -> tuple[str, Reading | None]:
        """Asks about one session. Its transcript is loaded only now, so that few are in memory at a time."""
        if self.is_stopped or not (session := _session(self._store, digest)):
            return key, None
        return key, self._ask(key, reading.request(session), lambda text: reading.checked(text, session))

    def written(self, name: str, findings: Sequence[Finding], history: History) -> list[Finding]:
        """The findings, with those of the model's rules that pass their checks."""
        tasks = dict(enumerate(writing.TASKS[name](findings, history), 1))
        request, by_id = writing.request(name, list(tasks.values())), {one.id: one for one in findings}
        rules = self.once(request, list[writing.Written], writing.rules_in) if tasks else None
        for rule in rules or ():
            if better := rule.number in tasks and writing.accepted(tasks[rule.number], rule, history):
                by_id[better.id] = better
            self.dropped += not better
        return list(by_id.values())

    def once(self, request: Request, shape: type[T], check: Callable[[str], T]) -> T | None:
        key = answers.question(self.model.name, request)
        known = answers.get(self._store, key, shape)
        return self._ask(key, request, check) if known is None else known

    def _ask(self, key: str, request: Request, check: Callable[[str], T]) -> T | None:
        if self.is_stopped:
            return None
        try:
            answer = check(self.model.ask(request).text)
        except ModelError as error:
            self.problems.append(str(error))
            self._failures += 1
            self.is_stopped |= isinstance(error, BudgetError) or self._failures >= FAILURES_IN_A_ROW
            return None
        self._failures = 0
        answers.put(self._store, key, answer)
        return answer


def _session(store: Store, digest: Digest) -> Session | None:
    """The digest's transcript, or None if the host has deleted it."""
    with suppress(AfterwitError):
        return session_of(store, digest.session, digest.host)
    return None


def _request(store: Store, digest: Digest) -> Request | None:
    session = _session(store, digest)
    return reading.request(session) if session else None


def _store_summaries(store: Store, sessions: Sequence[Digest], read: list[tuple[Digest, Reading]]) -> None:
    """Stores the model's goals and outcomes, for `afterwit sessions` to show."""
    readings = {(digest.host, digest.session, digest.started): found for digest, found in read}

    def improved(digest: Digest) -> Digest:
        found = readings.get((digest.host, digest.session, digest.started))
        return reading.summarised(digest, found) if found else digest

    for digest in sessions:
        if improved(digest) != digest:
            entries = {entry.seq: entry for entry in digests.entries(store, session=digest.session)}
            stored = list(digests.fetch(store, Digest, list(entries.values())))
            digests.write(store, [(entries[seq], encoded(improved(one))) for seq, one in stored])
