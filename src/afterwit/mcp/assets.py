"""The tools for skills, memory and storages. The writes are those of a review, through the same gate."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from afterwit.deliver.context import prepare
from afterwit.errors import RefusedError
from afterwit.gate import edits, gate
from afterwit.gate.changes import Proposal
from afterwit.gate.steps import SetKey
from afterwit.mcp.tool import Access, Tool
from afterwit.redact import redact
from afterwit.review.arguments import ManageSkill, Memory
from afterwit.review.tools import Result, Toolbox
from afterwit.skills import catalog, skills, storages


class SearchSkills(Struct):
    """Search the saved skills, or list them with no query."""

    query: str = ""
    limit: Annotated[int, Meta(ge=1, le=catalog.MAX_RESULTS)] = catalog.DEFAULT_RESULTS
    offset: Annotated[int, Meta(ge=0, le=10**6, description="Skip this many of a list.")] = 0


class SkillLine(Struct):
    name: str
    storage: str
    description: str
    yours: bool  # to change without the user's approval


class Skills(Struct):
    skills: list[SkillLine]
    total: int


class ViewSkill(Struct):
    """Read a skill, or one of its support files."""

    name: str
    path: str = ""


class SkillText(Struct):
    name: str
    storage: str
    text: str
    files: list[str]


class ManageStorage(Struct):
    """List the sets of skills, create one for this project, or ask the user to attach or detach one."""

    action: Literal["list", "create", "attach", "detach"]
    name: str = ""


class StorageLine(Struct):
    name: str
    shared: bool
    attached: bool


class Storages(Struct):
    text: str
    storages: list[StorageLine]


def _search(access: Access, call: SearchSkills) -> Skills:
    store, caller = access.store, access.caller
    if call.query.strip():
        found = catalog.search(store, caller, call.query, call.limit)
    else:
        found = catalog.page(store, caller, limit=call.limit, offset=call.offset)
    lines = [
        SkillLine(one.name, one.storage, redact(one.description), one.is_agents and not one.pinned) for one in found
    ]
    return Skills(lines, catalog.count(store, caller))


def _view(access: Access, call: ViewSkill) -> SkillText:
    view = skills.view(access.store, access.caller, call.name, call.path)
    return SkillText(view.skill.name, view.skill.storage, redact(view.text), view.files)


def _write(access: Access, call: Memory | ManageSkill) -> Result:
    toolbox = Toolbox(access.store, access.settings, access.client.conversation)
    toolbox.caller = access.caller
    name = "memory" if isinstance(call, Memory) else "manage_skill"
    result = next(tool for tool in toolbox.tools() if tool.name == name).run(msgspec.structs.asdict(call))
    if result.status == "refused":
        raise RefusedError(result.text.removeprefix("Refused: "))
    if result.status == "applied" and access.is_local:
        prepare(access.store, access.settings)
    return result


def _manage_storage(access: Access, call: ManageStorage) -> Storages:
    text = ""
    if call.action == "create":
        if not access.client.principal.sees_storage(call.name):
            raise RefusedError("Your token is limited to storages that it names.")
        storages.create(access.store, call.name, project=access.caller.project)
        text = f"Created {call.name}. Its skills are in reach once it is attached."
    elif call.action != "list":
        text = _propose_attachment(access, call)
    attached = storages.attached(access.store, access.caller)
    return Storages(text, [StorageLine(one.name, not one.project, one in attached) for one in _visible(access)])


def _propose_attachment(access: Access, call: ManageStorage) -> str:
    """Proposes the change to the settings. What an agent may read is for the user to decide."""
    access.require_local("Attaching a storage")
    caller = access.caller
    if call.name not in (names := [one.name for one in _visible(access)]):
        raise RefusedError(f"`name` must be one of: {', '.join(names)}.")
    before = list(caller.settings.storages)
    after = (
        list(dict.fromkeys([*before, call.name])) if call.action == "attach" else [x for x in before if x != call.name]
    )
    if after == before:
        return "The settings are already so. An agent's own storages are always attached."
    edit = edits.plan(access.settings.path, SetKey(("agents", caller.agent, "storages"), after))
    title = f"{call.action.capitalize()} the storage {call.name} for {caller.agent}"
    return gate.apply(access.store, Proposal(form="config", title=title, edits=(edit,)), caller).message


def _visible(access: Access) -> list[storages.Storage]:
    return [
        one
        for one in storages.every(access.store)
        if one.project in ("", access.caller.project) and access.client.principal.sees_storage(one.name)
    ]


TOOLS = (
    Tool("search_skills", SearchSkills, Skills, _search, "reads"),
    Tool("view_skill", ViewSkill, SkillText, _view, "reads"),
    Tool("manage_skill", ManageSkill, Result, _write, "changes"),
    Tool("memory", Memory, Result, _write, "changes"),
    Tool("manage_storage", ManageStorage, Storages, _manage_storage, "adds"),
)
