"""Finds whatever an id names."""

from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from afterwit.gate import journal, proposals
from afterwit.gate.changes import Change, Proposal
from afterwit.gate.inventory import inventory_of
from afterwit.hosts.projects import project_at
from afterwit.mine.records import Digest
from afterwit.reflect import decided
from afterwit.reflect.background import Background
from afterwit.reflect.brief import also_said, steps
from afterwit.reflect.gather.single import digest_of, summary
from afterwit.reflect.queries import history_of
from afterwit.reflect.report import Reported, reported_proposal
from afterwit.search.episodes import ShownEpisode, cases, failures_of, of_the_same_kind, shown_episodes, signals_of
from afterwit.session import timestamp
from afterwit.store import Store, runs
from afterwit.usage.items import of_calls

Shown = Digest | Reported | Proposal | Change | runs.Run
MOST_ITEMS = 5  # of each list in the account of a session
MOST_WORDINGS = 8  # of a request; the wishes that go with it differ from one to the next


def look_up(store: Store, wanted: str) -> Shown:
    """A finding, proposal, change or run by its prefix; anything else is a session. Raises `NotFoundError`."""
    match wanted[:2]:
        case "f_":
            return decided.get(store, wanted)
        case "p_":
            return proposals.get(store, wanted)
        case "c_":
            return journal.get(store, wanted)
        case "r_":
            return runs.get(store, wanted)
        case _:
            return digest_of(store, wanted)


def record_of(store: Store, found: Shown, folder: Path | None) -> dict[str, Any]:
    """What `show --json` and the MCP tool give. Without a `folder` on this machine, a finding has no episodes.

    An edit's steps are left out: they hold raw text from the user's files, where the diff is redacted.
    """

    def fields(*names: str) -> dict[str, Any]:
        return {name: getattr(found, name) for name in names}

    if isinstance(found, Digest):
        return account_of(found)
    if isinstance(found, Reported):
        episodes, background = evidence_of(store, found, folder) if folder else ([], [])
        return asdict(found) | {"episodes": episodes, "background": background}
    if isinstance(found, Proposal):
        return asdict(reported_proposal(found)) | fields("title", "reason", "state", "findings")
    if isinstance(found, Change):
        written = fields("id", "form", "path", "title", "text", "reason", "diff")
        return written | fields("proposal", "origin", "actor", "undoes", "undone_by") | {"time": timestamp(found.time)}
    return asdict(found)


def evidence_of(store: Store, finding: Reported, folder: Path) -> tuple[list[ShownEpisode], list[str]]:
    """A finding's episodes, and its background: the usual cases or steps, doubts, and what is written."""
    here = {project_at(folder).key: folder}
    history = history_of(store, finding, assets=inventory_of(here))
    signals = signals_of(finding.trigger, finding.evidence, history)
    usual = cases(signals, finding.trigger, history) or also_said(signals, finding.title, MOST_WORDINGS)
    usual += steps(signals, history)
    kin = of_the_same_kind(signals, history) if finding.verdict == "needs_evidence" else []
    return shown_episodes(kin or signals, finding.trigger), [*usual, *Background(history, here).of(finding, signals)]


def account_of(digest: Digest) -> dict[str, Any]:
    """A session's summary, with where its tokens and its calls' time went, and its commonest failures."""
    items = of_calls([digest])
    return summary(digest) | {
        "largest": items[:MOST_ITEMS],
        "slowest": sorted((item for item in items if item.seconds >= 1), key=lambda item: -item.seconds)[:MOST_ITEMS],
        "call_seconds": round(sum(attempt.seconds for attempt in digest.attempts if not attempt.thread)),
        "episodes": failures_of(digest)[:MOST_ITEMS],
    }
