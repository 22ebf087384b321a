"""What `afterwit push` and `afterwit pull` call."""

from typing import Annotated

from fastapi import HTTPException, Query
from msgspec import Struct

from afterwit.reflect.report import Report
from afterwit.team import offering, pooling, pushes
from afterwit.web.access import Reader, Writer
from afterwit.web.api import json_router

api = json_router("team")


class Stored(Struct):
    stored: int


@api.post("/team/sessions")
def push_sessions(access: Writer, body: pushes.Push) -> Stored:
    """What `afterwit push --dry-run` prints. A session that is sent again replaces the earlier copy."""
    for key in (session.project.key for session in body.sessions):
        if not access.principal.sees_project(key):
            raise HTTPException(403, f"Your token does not reach the project {key[:200]}. Push only those it names.")
    pushes.receive(access.store, body)
    return Stored(len(body.sessions))


@api.post("/team/reflect")
def reflect_on_pushed(access: Writer) -> Report:
    """Finds what the team's pushed sessions have in common, and proposes skills for the storage `team`."""
    report = pooling.reflect(access.store)
    if access.principal.projects is None:
        return report
    repos = [repo for repo in report.repos if access.principal.sees_project(repo.project)]
    seen = [finding for finding in report.findings if access.principal.sees_finding(finding.project_keys)]
    count = sum(repo.sessions for repo in repos)
    return Report(run=report.run, analyzed=count, found=count, repos=repos, findings=seen)


@api.get("/team/skills")
def pull_skills(access: Reader, storage: Annotated[list[str] | None, Query()] = None) -> offering.Shared:
    """The approved skills with their files, in base 64: of the storages named, else of every shared one."""
    return offering.shared(access.store, access.caller(), storage or [])
