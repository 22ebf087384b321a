"""The settings file: the defaults, and each agent's own."""

from typing import Any

import msgspec
from fastapi.responses import HTMLResponse
from msgspec import Struct

from afterwit.config import loading
from afterwit.gate import settings_file
from afterwit.skills import storages
from afterwit.store import timeline
from afterwit.web import fields, projects
from afterwit.web.access import Operator
from afterwit.web.api import Body, json_router, page_router
from afterwit.web.page import page

pages, api = page_router(), json_router("settings", changes_context=True)


class ShownSettings(Struct):
    agent: str  # empty for the defaults
    values: dict[str, Any]  # as they are in force
    saved: dict[str, Any]  # those of them that the file sets at this level
    hash: str


class SettingsEdit(Body, frozen=True):
    """`values` is nested as in the file. What it leaves out stays, and null takes a key out."""

    values: dict[str, Any] = msgspec.field(default_factory=dict)
    agent: str = ""
    base_hash: str | None = None


@api.get("/settings")
def get_settings(access: Operator, agent: str = "") -> ShownSettings:
    """All but models, URLs and the database."""
    table, file_hash = settings_file.read(access.settings)
    path = access.settings.path
    in_force = loading.from_table(table, access.settings.home, path, path).for_agent(agent)
    saved = fields.look_up(table, _level(agent)) or {}
    return ShownSettings(agent, fields.editable(msgspec.to_builtins(in_force)), fields.editable(saved), file_hash)


@api.patch("/settings")
def change_settings(access: Operator, body: SettingsEdit) -> ShownSettings:
    """409 if the file is no longer the one that `base_hash` names."""
    changes = {(*_level(body.agent), *key): value for key, value in fields.changes(body.values)}
    settings_file.save(access.settings, changes, base_hash=body.base_hash)
    return get_settings(access, body.agent)


@pages.get("/settings")
def settings_page(access: Operator, agent: str = "") -> HTMLResponse:
    agent, every = agent.strip(), storages.every(access.store)
    agents = {agent, *access.settings.agents, *timeline.names(access.store, "agent"), *(one.agent for one in every)}
    shown = get_settings(access, agent)
    criteria = ("refine", "criteria")
    spelt = fields.look_up(shown.saved, criteria) or fields.look_up(get_settings(access).saved, criteria) or []
    return page(
        access,
        "settings.html",
        "Settings",
        shown=shown,
        fields=fields,
        spelt={criterion["id"]: criterion for criterion in spelt},
        agents=sorted(filter(None, agents)),
        storages=every,
        projects=projects.menu(access),
        own_lists=[
            name for name, own in settings_file.read(access.settings)[0].get("agents", {}).items() if "storages" in own
        ],
        path=str(access.settings.path),
        model=access.settings.for_agent(agent).model,
    )


def _level(agent: str) -> settings_file.Key:
    return ("agents", agent) if agent else ()
