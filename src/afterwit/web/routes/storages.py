"""Storages, and the snapshots that curation takes of them."""

from fastapi.responses import HTMLResponse
from msgspec import Struct

from afterwit.assets import storages
from afterwit.errors import NotFoundError
from afterwit.upkeep.skills import snapshots
from afterwit.web.access import Admin, Reader, Writer
from afterwit.web.api import Body, json_router, page_router
from afterwit.web.page import page
from afterwit.web.routes.changes import Done

pages, api = page_router(), json_router("storages")


class Storages(Struct):
    storages: list[storages.Storage]


class NewStorage(Body, frozen=True):
    """A folder is made in afterwit's own place: only the command line can name another."""

    name: str
    kind: storages.Kind | None = None
    project: str = ""


class Sharing(Body, frozen=True):
    """With a `project`, it is kept to that one."""

    project: str = ""


class Snapshots(Struct):
    snapshots: list[snapshots.Snapshot]


@api.get("/storages")
def list_storages(access: Reader) -> Storages:
    return Storages(storages.attached(access.store, access.caller()))


@api.post("/storages", status_code=201)
def create_storage(access: Admin, body: NewStorage) -> storages.Storage:
    if not access.principal.sees(body.name, body.project):
        access.require("operator")
    return storages.create(access.store, body.name, body.kind, project=body.project)


@api.post("/storages/{name}/share")
def share_storage(access: Admin, name: str, body: Sharing) -> storages.Storage:
    return storages.share(access.store, storages.reached(access.store, access.caller(), name).name, body.project)


@api.get("/snapshots")
def list_snapshots(access: Reader, storage: str = "") -> Snapshots:
    reached = {one.name for one in list_storages(access).storages}
    return Snapshots([one for one in snapshots.every(access.store, storage) if one.storage in reached])


@api.post("/snapshots/{id}/rollback")
def roll_back(access: Writer, id: str) -> Done:
    """A snapshot of the present is taken first."""
    if id not in {one.id for one in list_snapshots(access).snapshots}:
        raise NotFoundError(f"There is no snapshot {id}. `afterwit skills snapshots` lists them.")
    return Done.of(snapshots.rollback(access.store, access.settings, id))


@pages.get("/snapshots")
def snapshots_page(access: Reader) -> HTMLResponse:
    return page(access, "snapshots.html", "Skills", snapshots=list_snapshots(access).snapshots)
