"""Puts the routes behind the guard."""

import hmac
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles

from afterwit.config import Settings
from afterwit.store import Store
from afterwit.store.principal import Principal
from afterwit.web import api, problems, rendering
from afterwit.web.guard import LOOPBACK_HOSTS, Authenticate, Guard
from afterwit.web.progress import Progress
from afterwit.web.routes import (
    approvals,
    changes,
    events,
    findings,
    impact,
    memory,
    settings,
    skills,
    storages,
    timeline,
)

SUBJECTS = (timeline, changes, findings, impact, skills, memory, storages, approvals, settings)
MAX_BODY_BYTES = 4 * 1024 * 1024  # a skill's largest file, 1 MiB, with room for JSON's escapes


def create_app(
    store: Store,
    settings: Callable[[], Settings],
    project: Path,
    authenticate: Authenticate,
    *,
    hosts: Collection[str] = LOOPBACK_HOSTS,
    lifespan: Callable[[FastAPI], AbstractAsyncContextManager[None]] | None = None,
) -> FastAPI:
    app = FastAPI(
        openapi_url=None,
        max_body_size=MAX_BODY_BYTES,
        redirect_slashes=False,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.explain),
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.store, app.state.settings = store, settings
    app.state.project, app.state.authenticate = project, authenticate
    app.state.progress = Progress()
    app.add_middleware(Guard, authenticate=authenticate, hosts=hosts)
    app.mount("/static", StaticFiles(directory=rendering.FOLDER / "static"))
    app.include_router(events.api)
    for subject in SUBJECTS:
        app.include_router(subject.pages)
        app.include_router(subject.api)

    @app.get("/healthz", include_in_schema=False)
    def health() -> dict[str, str]:
        store.one("SELECT 1 AS alive")
        return {"status": "ok"}

    @app.get("/openapi.json", include_in_schema=False)
    @app.get("/api/openapi.json", include_in_schema=False)
    def openapi() -> dict[str, Any]:
        return api.document(app)

    return app


def local_token(store: Store, token: str) -> Authenticate:
    """Knows one token, which may do everything."""
    owner = Principal.owner(store)
    expected = token.encode(errors="replace")
    return lambda given: owner if hmac.compare_digest(given.encode(errors="replace"), expected) else None
