"""The one way a route gets the store, the settings and the principal, and says which role it needs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Request

from afterwit.config import Settings
from afterwit.store import Store, events
from afterwit.store.principal import Principal, Role


@dataclass(frozen=True)
class Access:
    principal: Principal
    store: Store  # acting as the principal
    settings: Settings  # as they are now
    project: Path  # the folder that the server was started in
    last_event: int  # taken before anything is read, so that a page that listens from it misses nothing


@dataclass(frozen=True)
class Needs:
    role: Role | Literal["operator"]

    def __call__(self, request: Request) -> Access:
        principal: Principal = request.state.principal  # the guard lets no request through without one
        if self.role == "operator":
            if not principal.operates_machine:
                raise HTTPException(403, "This reads or changes the server's own machine, so it takes its own token.")
        elif not principal.has(self.role):
            raise HTTPException(403, f"This takes the role '{self.role}', and your token has '{principal.role}'.")
        state = request.app.state
        store = state.store.acting_as(principal.team, principal.actor)
        return Access(principal, store, state.settings(), state.project, events.last_id(store))


Reader = Annotated[Access, Depends(Needs("read"))]
Writer = Annotated[Access, Depends(Needs("write"))]
Admin = Annotated[Access, Depends(Needs("admin"))]
Operator = Annotated[Access, Depends(Needs("operator"))]
