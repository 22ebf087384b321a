"""From a selection to digests, with a word on whatever was left out."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from afterwit import hosts
from afterwit.hosts import discovery
from afterwit.hosts.source import OUR_OWN_SESSION, Source
from afterwit.mine.records import Digest
from afterwit.reflect.gather import notices
from afterwit.reflect.gather.clones import clones
from afterwit.reflect.gather.refreshing import UNREADABLE, Progress, Refreshed, refresh
from afterwit.reflect.gather.selection import Listed, Selection, candidates, chosen, in_turn
from afterwit.reflect.report import Skipped
from afterwit.skills import renaming
from afterwit.store import Store, digests, memos


class Gathered(Struct):
    digests: list[Digest]  # newest first
    found: int  # how many sessions there are, whatever `last` says
    skipped: list[Skipped]
    notices: list[str]  # for standard error


class Listing(Struct):
    """What a selection comes to, before any session is read."""

    selection: Selection
    waiting: list[Listed]  # in the order in which they fill the window
    skipped: list[Skipped]
    notices: list[str]


def gather(store: Store, selection: Selection, progress: Progress | None = None) -> Gathered:
    return read_listed(store, listing_of(store, selection), progress)


def listing_of(store: Store, selection: Selection) -> Listing:
    for host in selection.hosts:
        hosts.named(host)
    renaming.follow(store, selection.project or selection.adopt or Path.cwd())
    survey = _survey(store, selection)
    every = candidates(store, [each for each in survey.sources if not each.problem], with_stored=not selection.paths)
    waiting = in_turn(chosen(every, selection), selection)
    broken = _broken(survey.sources, every, waiting, selection)
    skipped = [notices.skip(source.id, source.path, source.problem) for source in broken]
    return Listing(selection, waiting, skipped, _about_places(selection, survey, every))


def read_listed(store: Store, listing: Listing, progress: Progress | None = None) -> Gathered:
    selection, waiting, skipped = listing.selection, listing.waiting, list(listing.skipped)
    read: list[Refreshed] = []
    while waiting and (room := len(waiting) if selection.last is None else selection.last - len(read)) > 0:
        for result in refresh(store, waiting[:room], progress):
            if result.digest:
                read.append(result)
            elif result.candidate.source and result.problem != OUR_OWN_SESSION:
                skipped.append(notices.skip(result.candidate.source.id, result.candidate.source.path, result.problem))
            elif result.problem == UNREADABLE:
                skipped.append(notices.skip(result.candidate.entry.session, result.candidate.entry.source, UNREADABLE))
        waiting = waiting[room:]
    found = _with_projects(store, read, selection)
    found.sort(key=lambda digest: -digest.started)
    skipped.sort(key=lambda each: (each.path, each.session))

    said = listing.notices + notices.about_sessions(
        skipped, [result.candidate.entry.reading.damaged for result in read]
    )
    unread = sum(not (each.stored and each.is_fresh and each.stored.reading.problem) for each in waiting)
    return Gathered(found, len(found) + unread, skipped, said)


def _survey(store: Store, selection: Selection) -> discovery.Survey:
    if selection.paths:
        return discovery.under(selection.paths)
    programs = [host for host in hosts.PROGRAMS if not selection.hosts or host in selection.hosts]
    return discovery.Survey([source for host in programs for source in _of_host(store, host)])


def _of_host(store: Store, host: str) -> list[Source]:
    name, edition = f"surveyed {host}", f"{hosts.VERSION} {memos.edition()}"
    before = msgspec.json.decode(memos.memo(store, name, edition) or "{}", type=dict[str, Source])
    found = discovery.of_host(host, known := dict(before))
    if known != before:
        memos.save_memo(store, name, edition, msgspec.json.encode(known).decode())
    return found


def _broken(found: list[Source], every: list[Listed], asked: list[Listed], selection: Selection) -> list[Source]:
    """The sources that cannot be read and may have been asked for. Their neighbours tell their project."""
    broken = [each for each in found if each.problem and (not selection.hosts or each.host in ("", *selection.hosts))]
    if not broken or not selection.project or selection.paths:
        return broken
    elsewhere = _folders(every) - _folders(asked)
    return [source for source in broken if Path(source.path).parent not in elsewhere]


def _folders(found: list[Listed]) -> set[Path]:
    return {Path(each.source.path).parent for each in found if each.source}


def _with_projects(store: Store, read: list[Refreshed], selection: Selection) -> list[Digest]:
    """The digests, each in the project that all the sessions show. For `paths` that is stored only with `adopt`."""
    pairs = [(result.candidate, result.digest) for result in read if result.digest]
    placed = [
        replace(digest, project=each.place.project) if each.place.checkout or each.place.is_here else digest
        for each, digest in pairs
    ]
    originals = clones(
        placed, {each.place.project for each, _ in pairs if each.place.checkout and not each.place.is_here}
    )
    placed = [replace(digest, project=originals.get(digest.project, digest.project)) for digest in placed]
    moved = []
    for (each, old), new in zip(pairs, placed, strict=True) if selection.adopt or not selection.paths else ():
        # An adoption lasts, also where the host's own folder goes on listing the transcript.
        is_adopted = selection.adopt and selection.paths and each.place.is_here
        reading = each.entry.reading
        reading = replace(reading, project=new.project, checkout=each.place.checkout) if is_adopted else reading
        if new.project != old.project or reading != each.entry.reading:
            each.stored = replace(each.entry, project=new.project.key, reading=reading)
            moved.append((each.stored, new))
    for entry, digest in moved:  # one by one, so that their text is never all in memory
        digests.write(store, [(entry, msgspec.json.encode(digest).decode())])
    return placed


def _about_places(selection: Selection, survey: discovery.Survey, every: list[Listed]) -> list[str]:
    if selection.paths:
        empty = [] if survey.sources else [f"No sessions found in {', '.join(map(str, selection.paths))}."]
        return notices.about_files(survey.unknown) + empty
    present = {source.host for source in survey.sources} | {each.entry.host for each in every}
    if selection.hosts:
        return notices.about_hosts((host for host in dict.fromkeys(selection.hosts) if host not in present), True)
    return [] if present else notices.about_hosts(hosts.PROGRAMS, False)
