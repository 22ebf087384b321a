"""Skills: find, inspect, write and look after them."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Query
from fastapi.responses import HTMLResponse
from msgspec import Struct, structs

from afterwit.errors import NotFoundError, RefusedError
from afterwit.gate.changes import WriteResult
from afterwit.gate.formats import skillfile
from afterwit.redact import redact
from afterwit.skills import catalog, skills, storages
from afterwit.store import skill_rows
from afterwit.store.skill_rows import Skill
from afterwit.web.access import Access, Reader, Writer
from afterwit.web.api import PAGE_SIZE, Body, Limit, Offset, json_router, page_router, window
from afterwit.web.page import page, require_entries
from afterwit.web.routes.changes import Done, Preview, list_changes

HISTORY_SHOWN = 10
State = Annotated[Literal["", "active", "stale", "archived", "all"], Query(description="If empty, those in use.")]
pages, api = page_router(), json_router("skills", changes_context=True)


class SkillPage(Struct):
    skills: list[Skill]
    total: int
    next: int | None  # the `offset` of the next page


class SkillText(Struct):
    skill: Skill
    files: list[str]
    file: str
    content: str
    hash: str  # the `base_hash` of an edit
    is_binary: bool  # `content` then only says so


class NewSkill(Body, frozen=True):
    """Either `description` and `body`, or the whole SKILL.md as `content`."""

    name: str
    description: str = ""
    body: str = ""
    content: str = ""
    storage: str = ""


class FileVersion(Body, frozen=True, kw_only=True):
    """`base_hash` is of the text that was read; it is empty for a file that is new."""

    base_hash: str
    file: str = skillfile.NAME


class FileEdit(FileVersion, frozen=True, kw_only=True):
    content: str


@api.get("/skills")
def list_skills(
    access: Reader, q: str = "", storage: str = "", state: State = "", offset: Offset = 0, limit: Limit = PAGE_SIZE
) -> SkillPage:
    """By name. With `q`: those with it in their name, then the best matches among those in use."""
    store, caller = access.store, access.caller()
    if q.strip():
        matches = catalog.matches(store, caller, q, storage, state)
        names, following = window(matches, offset, limit)
        return SkillPage([skill for name in names if (skill := skill_rows.get(store, *name))], len(matches), following)
    found = catalog.page(store, caller, storage, state, limit=limit, offset=offset)
    total = catalog.count(store, caller, storage, state)
    return SkillPage(found, total, offset + limit if offset + limit < total else None)


@api.post("/skills", status_code=201)
def create_skill(access: Writer, body: NewSkill) -> Done:
    return Done.of(_create(access, body))


@api.post("/skills/check")
def check_new_skill(access: Writer, body: NewSkill) -> Preview:
    """Why it would be refused, if it would. Nothing is written."""
    return _dry(partial(_create, access, body))


@api.get("/skills/{storage}/{name}")
def get_skill(access: Reader, storage: str, name: str, file: str = skillfile.NAME) -> SkillText:
    """`file` is one of its `files`. Secrets are left in only for a token that could write the text back."""
    read = partial(skills.view, access.store, access.caller(), name, storage=storage, counts=False)
    view = read()
    if file != skillfile.NAME:
        if file not in view.files:
            raise NotFoundError(f"{name} has no such file. Its own page lists them.")
        view = read(file)
    content = view.text if access.principal.has("write") else redact(view.text)
    return SkillText(view.skill, [skillfile.NAME, *view.files], file, content, view.hash, view.is_binary)


@api.put("/skills/{storage}/{name}")
def write_skill_file(access: Writer, storage: str, name: str, body: FileEdit) -> Done:
    """409 if the file is no longer the one that `base_hash` names."""
    return Done.of(_write(access, storage, name, body))


@api.post("/skills/{storage}/{name}/check")
def check_skill_file(access: Writer, storage: str, name: str, body: FileEdit) -> Preview:
    """Why it would be refused, if it would. Nothing is written."""
    return _dry(partial(_write, access, storage, name, body))


@api.post("/skills/{storage}/{name}/remove-file")
def remove_skill_file(access: Writer, storage: str, name: str, body: FileVersion) -> Done:
    version: dict[str, Any] = {"storage": storage, "path": body.file, "base_hash": body.base_hash}
    return Done.of(skills.manage(access.store, access.caller(), "remove_file", name, **version))


@api.post("/skills/{storage}/{name}/pin")
def pin_skill(access: Writer, storage: str, name: str) -> Skill:
    return skills.pin(access.store, access.caller(), name, True, storage)


@api.post("/skills/{storage}/{name}/unpin")
def unpin_skill(access: Writer, storage: str, name: str) -> Skill:
    return skills.pin(access.store, access.caller(), name, False, storage)


@api.post("/skills/{storage}/{name}/adopt")
def adopt_skill(access: Writer, storage: str, name: str) -> Skill:
    return skills.adopt(access.store, access.caller(), name, storage)


@api.post("/skills/{storage}/{name}/archive")
def archive_skill(access: Writer, storage: str, name: str) -> Done:
    return Done.of(skills.manage(access.store, access.caller(), "delete", name, storage=storage))


@api.post("/skills/{storage}/{name}/restore")
def restore_skill(access: Writer, storage: str, name: str) -> Done:
    return Done.of(skills.restore(access.store, access.caller(), name, storage))


@pages.get("/skills")
def skills_page(access: Reader, q: str = "", storage: str = "", state: State = "", offset: Offset = 0) -> HTMLResponse:
    listed = list_skills(access, q, storage, state, offset)
    require_entries(listed.skills, offset, listed.next)
    return page(
        access,
        "skills/list.html",
        "Skills",
        listed=listed,
        filters={"q": q, "storage": storage, "state": state},
        offset=offset,
        storages=_storage_names(access),
    )


@pages.get("/skills/new")
def new_skill_page(access: Writer) -> HTMLResponse:
    return page(access, "skills/new.html", "Skills", storages=_storage_names(access), default=storages.DEFAULT)


@pages.get("/skills/{storage}/{name}")
def skill_page(access: Reader, storage: str, name: str, file: str = skillfile.NAME) -> HTMLResponse:
    shown = get_skill(access, storage, name, file)
    history = list_changes(access, storage=storage, skill=name, limit=HISTORY_SHOWN)
    return page(access, "skills/skill.html", "Skills", shown=shown, text=redact(shown.content), history=history)


@pages.get("/skills/{storage}/{name}/edit")
def edit_skill_page(access: Writer, storage: str, name: str, file: str = "") -> HTMLResponse:
    """With no `file`, it makes a new one."""
    shown = get_skill(access, storage, name, file or skillfile.NAME)
    return page(access, "skills/edit.html", "Skills", shown=shown, file=file)


def _create(access: Access, new: NewSkill, dry_run: bool = False) -> WriteResult:
    parts: dict[str, Any] = structs.asdict(new) | {"name": new.name.strip()}
    return skills.manage(access.store, access.caller(), "create", dry_run=dry_run, **parts)


def _write(access: Access, storage: str, name: str, edit: FileEdit, dry_run: bool = False) -> WriteResult:
    action: skills.Action = "edit" if edit.file == skillfile.NAME else "write_file"
    parts: dict[str, Any] = {"path": edit.file, "content": edit.content, "base_hash": edit.base_hash}
    return skills.manage(access.store, access.caller(), action, name, storage=storage, dry_run=dry_run, **parts)


def _dry(write: Callable[[bool], WriteResult]) -> Preview:
    try:
        proposal = write(True).proposal
    except RefusedError as error:
        return Preview([error.for_person])
    return Preview([], proposal.diff if proposal else "")


def _storage_names(access: Access) -> list[str]:
    return [one.name for one in storages.attached(access.store, access.caller())]
