"""A repository's file of guards. It comes with a clone, so each is in force only once the person has accepted it."""

from pathlib import Path

from msgspec.structs import replace

from afterwit.errors import RefusedError
from afterwit.gate import journal, moves, proposals
from afterwit.gate.changes import Lesson, Proposal
from afterwit.guards import entries, proposing
from afterwit.guards.entries import OWN_FILE, SHARED_FILE, Entry
from afterwit.hosts.projects import project_at
from afterwit.lesson import GAP, Fix
from afterwit.mine import citing
from afterwit.mine.delivery import is_of_the_shell
from afterwit.store import Store
from afterwit.text import clip, fingerprint, slug


def shared(guard: Proposal, checkout: Path) -> Proposal:
    """The guard's proposal, with one more edit that offers it to everyone who has the repository."""
    assert guard.lesson
    if project_at(checkout).key not in guard.lesson.projects:
        raise RefusedError(f"It is another project's guard. Share it from that checkout, not from {checkout}.")
    if guard.lesson.trigger and is_of_the_shell(guard.lesson.trigger):
        raise RefusedError("It is about your shell, not the repository. Apply it with --guard instead.")
    if (path := checkout / SHARED_FILE).is_symlink():
        raise RefusedError(f"{path} is a link, and what it leads to may be no file of guards.")
    entry = proposing.entry_of(guard.lesson)
    # Of a tool's text, only a few plain words. With no error at all it would be a ban, which no agent gets past.
    entry = replace(entry, errors=tuple(dict.fromkeys(citing.mark(one, True) or GAP for one in entry.errors)))
    name = f"{slug(' '.join((*entry.commands[:1], *entry.paths[:1]))) or 'guard'}-{guard.lesson.finding[-4:]}"
    edits = (*guard.edits, proposing.writing(path, name, entry, checkout))
    return proposals.identified(replace(guard, id="", created=0, edits=edits, origin="user"))


def offer(store: Store, checkout: Path) -> list[Proposal]:
    """Saves a proposal for each of the file's guards that is new or changed, and gives those that wait."""
    project, own = project_at(checkout).key, entries.read(store.home / OWN_FILE)
    keys = moves.keys_of(store, checkout)
    known = {name: entry for name, entry in own.items() if not entry.projects or not keys.isdisjoint(entry.projects)}
    waiting = []
    for name, entry in entries.read(checkout / SHARED_FILE).items():
        if not any(_is_the_same(one, entry) for one in known.values()):
            earlier = (own_name for own_name, one in known.items() if one.accepted == name)
            own_name = next(earlier, f"g_{fingerprint(f'{project} {name}')}")
            made = _accepting(store, name, own_name, entry, project, checkout)
            state = proposals.state_of(store, made.id)
            if state not in ("rejected", "applied"):  # and applied, yet not in force, is undone
                waiting.append(proposals.get(store, made.id) if state == "waiting" else proposals.save(store, made))
    for saved in proposals.waiting(store, agent=SHARED_FILE):
        if saved.edits[0].bounds.root == str(checkout) and all(saved.id != one.id for one in waiting):
            proposals.mark(store, saved.id, "withdrawn")
    return waiting


def _is_the_same(own: Entry, offered: Entry) -> bool:
    """Whoever shared a guard keeps its errors in full, where the file has a few words of each."""
    if not own.accepted and own.errors and offered.errors:
        own = replace(own, errors=offered.errors)
    return _unscoped(own) == _unscoped(offered)


def _accepting(store: Store, name: str, own_name: str, entry: Entry, project: str, checkout: Path) -> Proposal:
    lesson = Lesson(
        finding=own_name,
        key=own_name,
        wording=entry.reason,
        projects=(project,),
        trigger=None if entry.before_done else entry.trigger,
        fix=Fix(entry.reason, entry.trigger, before_done=True) if entry.before_done else Fix(entry.reason),
    )
    copy = replace(_unscoped(entry), projects=(project,), accepted=name)
    earlier = (one.id for one in journal.lessons(store) if one.lesson and one.lesson.finding == own_name)
    made = Proposal(
        form="guard",
        title=f"Shared guard: {clip(' '.join(entry.reason.split()), 80)}",
        text=entry.reason,
        reason=f"{SHARED_FILE} offers it. Your agent will be told its reason, so read that first.",
        edits=(proposing.writing(store.home / OWN_FILE, own_name, copy, checkout),),
        lesson=lesson,
        replaces=next(earlier, ""),
        project=project,
        origin="agent",  # so that only an answer, or its id, accepts it
        agent=SHARED_FILE,
    )
    return proposals.identified(made)


def _unscoped(entry: Entry) -> Entry:
    """Without its projects and hosts: a repository has no say in where else its guard holds."""
    return Entry.of(entry.reason, entry.trigger, before_done=entry.before_done)
