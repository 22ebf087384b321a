"""The journal: every change with its diff, and the way back."""

from typing import Self

import msgspec
from fastapi.responses import HTMLResponse
from msgspec import Struct

from afterwit.deliver.parts import what_guards_lack
from afterwit.errors import NotFoundError
from afterwit.gate import journal, undo
from afterwit.gate.changes import Change, Proposal, WriteResult
from afterwit.hosts import PROGRAMS, display_name
from afterwit.session import timestamp
from afterwit.skills import keeper
from afterwit.web.access import Access, Reader, Writer
from afterwit.web.api import PAGE_SIZE, Limit, json_router, page_router
from afterwit.web.page import page, require_entries

pages, api = page_router(), json_router("changes", changes_context=True)


class ShownChange(Struct):
    id: str
    form: str
    title: str
    reason: str
    path: str
    diff: str
    storage: str
    skills: tuple[str, ...]
    project: str
    origin: str
    agent: str
    actor: str
    run: str
    undoes: str
    undone_by: str
    reworded: bool
    applied_at: str = ""
    is_lesson: bool = False

    @classmethod
    def of(cls, change: Change) -> Self:
        shown = msgspec.convert(change, cls, from_attributes=True)
        return msgspec.structs.replace(shown, applied_at=timestamp(change.time), is_lesson=bool(change.lesson))


class ChangePage(Struct):
    changes: list[ShownChange]
    next: str | None  # the `before` of the next page


class Done(Struct):
    """What came of a write. With no `change`, it was already so."""

    message: str
    change: ShownChange | None = None

    @classmethod
    def of(cls, outcome: WriteResult, what: str = "") -> Self:
        if not (change := outcome.change):
            return cls(outcome.message)
        if not change.diff:  # an undo that found nothing to take out, and says so
            return cls(outcome.message, ShownChange.of(change))
        # A lesson's title names the friction, which would not say that anything was done.
        what = what or ("Applied" if change.lesson and not change.storage else change.title.rstrip("."))
        return cls(f"{what}. {_restart_notice(change.hosts)}".strip(), ShownChange.of(change))

    @classmethod
    def on_this_machine(cls, access: Access, outcome: WriteResult, what: str = "") -> Self:
        """A new guard says what it still needs, which matters more than a restart."""
        done, change = cls.of(outcome, what), outcome.change
        is_guard = change and change.form == "guard" and change.lesson
        lacking = what_guards_lack(access.settings, access.project) if is_guard else ""
        return cls(f"{what or 'Applied'}. {lacking}", done.change) if lacking else done


class Preview(Struct):
    """What a write would do, or why it would be refused."""

    problems: list[str]
    diff: str = ""


def check_writable(access: Access, subject: Change | Proposal) -> None:
    if not subject.storage:  # it is an instruction file or a host's settings, on the server's disk
        access.require("operator")


@api.get("/changes")
def list_changes(
    access: Reader, run: str = "", storage: str = "", skill: str = "", before: str = "", limit: Limit = PAGE_SIZE
) -> ChangePage:
    """Newest first. Pass `next` as `before` for the following page."""
    found = journal.changes(
        access.store, run=run or None, storage=storage or None, skill=skill, before=before or None, limit=limit + 1
    )
    seen = [change for change in found[:limit] if access.sees(change)]
    return ChangePage(list(map(ShownChange.of, seen)), found[limit - 1].id if found[limit:] else None)


@api.get("/changes/{id}")
def get_change(access: Reader, id: str) -> ShownChange:
    return ShownChange.of(_change(access, id))


@api.post("/changes/{id}/undo")
def undo_change(access: Writer, id: str) -> Done:
    check_writable(access, _change(access, id))
    return Done.of(undo.undo(access.store, id, access.caller(), keeper=keeper))


@pages.get("/changes")
def changes_page(access: Reader, run: str = "", storage: str = "", skill: str = "", before: str = "") -> HTMLResponse:
    listed, filters = (
        list_changes(access, run, storage, skill, before),
        {"run": run, "storage": storage, "skill": skill},
    )
    require_entries(listed.changes, before, listed.next)
    return page(access, "timeline/changes.html", "Timeline", listed=listed, filters=filters, before=before)


@pages.get("/changes/{id}")
def change_page(access: Reader, id: str) -> HTMLResponse:
    return page(access, "timeline/change.html", "Timeline", change=get_change(access, id))


def _restart_notice(hosts: tuple[str, ...]) -> str:
    """One sentence, however many hosts: it has to fit a toast."""
    names = [display_name(host) for host in PROGRAMS if host in hosts]
    which = "your agent" if len(names) > 2 else " or ".join(names)
    return f"New sessions see the change; restart {which} if you need it at once." if names else ""


def _change(access: Access, id: str) -> Change:
    change = journal.get(access.store, id)
    if not access.sees(change):
        raise NotFoundError(f"There is no change {id}. `afterwit log` lists them.")
    return change
