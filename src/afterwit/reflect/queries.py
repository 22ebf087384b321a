"""Search, usage and episodes, from the store. Each surface calls these."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from afterwit.gate.asset import Asset
from afterwit.hosts.projects import project_at
from afterwit.mine.records import Digest
from afterwit.reflect.checkouts import checkouts, working_folder
from afterwit.reflect.gather import Gathered, Progress, Selection, gather
from afterwit.reflect.report import Reported
from afterwit.reflect.request import Request
from afterwit.store import Store, digests

if TYPE_CHECKING:
    from afterwit.mine.history import History
    from afterwit.search.episodes import ShownEpisode
    from afterwit.usage.items import Usage


def selection_of(request: Request, folder: Path) -> Selection:
    is_narrow = not request.all_projects and bool(request.project or not request.sources)
    return Selection(
        project=folder if is_narrow else None,
        last=request.last,
        since=request.since,
        hosts=request.hosts,
        paths=request.sources,
        adopt=folder if request.project and request.sources else None,
    )


def all_read(store: Store, request: Request, progress: Progress | None = None) -> Gathered:
    """All of the project's sessions, after reading what is new. Without `--from`, those it once named count too."""
    selection = replace(selection_of(request, working_folder(request.project)), last=None)
    gathered = gather(store, selection, progress)
    if selection.project and not selection.paths:
        known = {(digest.host, digest.session) for digest in gathered.digests}
        entries = digests.entries(store, project=project_at(selection.project).key, since=request.since)
        others = digests.one_for_each(one for one in entries if (one.host, one.session) not in known)
        if named := [digest for _, digest in digests.fetch(store, Digest, others)]:
            return replace(gathered, digests=[*gathered.digests, *named], notices=[])
    return gathered


def usage_of(sessions: list[Digest], project: Path | None = None) -> "Usage":
    from afterwit.gate.inventory import inventory_of
    from afterwit.usage.items import usage

    here = checkouts((digest.project for digest in sessions), working_folder(project))
    return usage(sessions, inventory_of(here), here)


def history_of(store: Store, *findings: Reported, assets: Sequence[Asset] = ()) -> "History":
    """The stored sessions of the findings' projects. No transcript is read."""
    from afterwit.mine.history import History

    keys = {key for finding in findings for key in finding.project_keys}
    cited = {seen.session for finding in findings for seen in finding.evidence}
    entries = digests.entries(store)
    keys |= {entry.project for entry in entries if entry.session in cited}  # a clone's are stored under its own name
    wanted = digests.one_for_each(entry for entry in entries if entry.project in keys)
    return History.of((digest for _, digest in digests.fetch(store, Digest, wanted)), assets)


def episodes_of(store: Store, finding: Reported) -> "list[ShownEpisode]":
    from afterwit.search.episodes import shown_episodes, signals_of

    return shown_episodes(signals_of(finding.trigger, finding.evidence, history_of(store, finding)), finding.trigger)
