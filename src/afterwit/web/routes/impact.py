"""Whether each lesson worked, and the page of one lesson, with all that can be done to it."""

from contextlib import suppress

from fastapi.responses import HTMLResponse
from msgspec import Struct

from afterwit.errors import ConflictError, NotFoundError
from afterwit.gate import journal
from afterwit.impact.effects import Effect, Impact
from afterwit.impact.measuring import impact_of
from afterwit.lesson import Fix, Trigger
from afterwit.reflect.lessons import Action, NextStep
from afterwit.web.access import Access, Reader, Writer
from afterwit.web.api import Body, Offset, json_router, page_router, window
from afterwit.web.page import page, require_entries
from afterwit.web.routes import findings
from afterwit.web.routes.changes import Done, ShownChange

PAGE_SIZE = 20  # charts
ORDER = ("worse", "no_effect", "working", "too_early", "unmeasured")  # what most deserves a look comes first
_DONE = {
    "reword": "Reworded",
    "guard": "It is a guard now",
    "retire": "Retired",
    "undo": "Undone",
    "restore": "It is back in force",
}
pages, api = page_router(), json_router("impact", changes_context=True)


class ShownLesson(Struct):
    lesson: Effect  # its present form, or its last
    others: list[Effect]  # its other forms, newest first
    trigger: Trigger | None
    fix: Fix | None
    history: list[ShownChange]
    next_step: NextStep | None
    actions: dict[Action, str]  # those that this token can take now, each with the diff that it would write


class Act(Body, frozen=True):
    """`base_hash` is the id of the form that was read, and `text` the new wording for `reword`."""

    action: Action
    base_hash: str = ""
    text: str = ""


@api.get("/impact")
def get_impact(access: Reader) -> Impact:
    """What `afterwit impact` gives, from the sessions read so far."""
    measured = access.lessons.impact
    if access.principal.sees_all:
        return measured
    return impact_of([one for one in (*measured.lessons, *measured.former) if _sees(access, one)])


@api.get("/lessons/{id}")
def get_lesson(access: Reader, id: str) -> ShownLesson:
    """By the id of any form that it has had: a change's, or a trial's."""
    effect, *others = forms = _forms(access, id)
    record = access.lessons.record(effect)
    possible = access.lessons.possible(effect) if _may(access, effect, "undo") else {}
    return ShownLesson(
        effect,
        others,
        record.trigger if record else None,
        record.fix if record else None,
        [ShownChange.of(change) for change in access.lessons.history(forms) if access.sees(change)],
        next((step for step in next_steps(access) if step.lesson.id == effect.id), None),
        {action: diff for action, diff in possible.items() if _may(access, effect, action)},
    )


@api.post("/lessons/{id}")
def change_lesson(access: Writer, id: str, body: Act) -> Done:
    """`keep` turns its advised next step away, and `adopt` writes down a rule that is on trial."""
    effect = _forms(access, id)[0]
    if not _may(access, effect, body.action):
        access.require("operator")
    if body.base_hash not in ("", effect.id):
        raise ConflictError("This lesson has changed since you read it, so nothing was done. Look at it again.")
    outcome = access.lessons.act(effect, body.action, body.text, access.caller())
    return Done.on_this_machine(access, outcome, _DONE.get(body.action, ""))


@pages.get("/impact")
def impact_page(access: Reader, offset: Offset = 0, former: bool = False) -> HTMLResponse:
    measured = get_impact(access)
    lessons = measured.former[::-1] if former else ranked(measured)
    shown, following = window(lessons, offset, PAGE_SIZE)
    require_entries(shown, offset, following)
    steps = {step.lesson.id: step for step in next_steps(access)}
    paging = {"shown": shown, "offset": offset, "next": following, "former": former}
    return page(access, "lessons/impact.html", "Impact", impact=measured, steps=steps, **paging)


@pages.get("/lessons/{id}")
def lesson_page(access: Reader, id: str) -> HTMLResponse:
    shown, finding = get_lesson(access, id), None
    with suppress(NotFoundError):  # a lesson outlives its finding
        finding = findings.get_finding(access, shown.lesson.finding or "")
    episodes = findings.episodes_for(access, finding) if finding else []
    return page(access, "lessons/lesson.html", "Impact", id=id, shown=shown, finding=finding, episodes=episodes)


def ranked(measured: Impact) -> list[Effect]:
    return sorted(measured.lessons, key=lambda one: ORDER.index(one.verdict))


def next_steps(access: Access) -> list[NextStep]:
    """Their diffs come from the server's own files."""
    return access.lessons.next_steps() if access.principal.operates_machine else []


def _forms(access: Access, id: str) -> list[Effect]:
    forms = [one for one in access.lessons.forms(id) if _sees(access, one)]
    if not any(one.id == id for one in forms):
        raise NotFoundError(f"There is no lesson {id}. `afterwit impact` lists them.")
    return forms


def _may(access: Access, lesson: Effect, action: Action) -> bool:
    """A stored token can take a lesson out of a storage, and put it back. The rest is the machine's."""
    if access.principal.operates_machine:
        return True
    is_stored = not lesson.trial and bool(journal.get(access.store, lesson.id).storage)
    return is_stored and access.principal.has("write") and action in ("retire", "undo", "restore")


def _sees(access: Access, lesson: Effect) -> bool:
    if lesson.trial or lesson.inherited:
        return access.principal.sees_finding(list(lesson.projects))
    return access.sees(journal.get(access.store, lesson.id))
