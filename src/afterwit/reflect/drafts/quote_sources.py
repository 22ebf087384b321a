"""Where a quote is looked for: in what is kept, in the last report, and then in the latest transcripts."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from afterwit.errors import AfterwitError, RefusedError
from afterwit.mine.history import History, Signal
from afterwit.mine.records import Digest
from afterwit.reflect import decided
from afterwit.reflect.drafts import citations
from afterwit.reflect.drafts.citations import Quote
from afterwit.reflect.gather.single import session_of
from afterwit.reflect.report import Reported
from afterwit.search.episodes import signals_of
from afterwit.session import Session
from afterwit.store import Store
from afterwit.text import quote

TRANSCRIPTS_SEARCHED = 20  # the latest, for a quote that is not among what is kept; each is read in full
SHOWN = 80  # characters of a quote that is not found


@dataclass
class Sources:
    store: Store
    history: History
    named: Digest | None
    transcript: str

    def transcripts(self) -> Iterator[tuple[Session, Digest]]:
        """The transcript that was named, if any, and then the newest."""
        latest = sorted(self.history.digests, key=lambda digest: -digest.ended)[:TRANSCRIPTS_SEARCHED]
        if self.named and self.transcript:
            with suppress(AfterwitError):
                yield session_of(self.store, self.transcript), self.named
        for digest in latest:
            with suppress(AfterwitError):  # its transcript is gone
                yield session_of(self.store, digest.session, digest.host), digest

    @cached_property
    def findings(self) -> list[Reported]:
        report = decided.latest_report(self.store)
        return report.findings if report else []

    def places_of(self, cited: Quote, is_asked: bool = False) -> list[Signal]:
        """A script's prompt counts only where it asks for this very lesson."""
        if found := citations.found_in(self.history, cited):
            return found
        for one in self.findings:  # a title or a signature puts afterwit's words round the transcript's
            if any(map(cited.is_in, (one.title, one.signature, *(seen.quote for seen in one.evidence)))):
                found = found or signals_of(one.trigger, one.evidence, self.history)
        hint = "Copy it word for word: `afterwit search` finds it."
        refusal = RefusedError(f"“{quote(cited.text, SHOWN)}” is in none of the sessions. {hint}")
        for session, digest in () if found else self.transcripts():
            if is_asked:
                session.trust_scripts()
            try:
                found += islice(citations.found_in_transcript(session, digest, cited), 1)
            except RefusedError as objection:
                refusal = objection
        if not found:
            raise refusal
        return found
