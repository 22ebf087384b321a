"""Access tokens. The secret is shown once, and only its hash is kept."""

import hashlib
import re
import secrets
import time
from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from afterwit.errors import NotFoundError, UsageError
from afterwit.session import Project, timestamp
from afterwit.shell import is_rooted
from afterwit.store import Store, encoded, new_id, storage_rows, token_rows
from afterwit.store.principal import Principal, Role
from afterwit.team.naming import shared_name

PREFIX = "afterwit_"  # so that redaction, and other people's scanners, can tell one
_NAME = re.compile(r"\w[\w.@+-]{0,63}")


class Token(msgspec.Struct, frozen=True):
    id: str
    name: str  # whom the journal names for what is done with it
    team: str
    role: Role
    storages: list[str] | None  # None: all of them
    projects: list[str] | None
    created_at: str
    created_by: str
    revoked_at: str | None = None
    revoked_by: str | None = None


def create(
    store: Store,
    name: str,
    role: Role,
    storages: Collection[str] | None = None,
    projects: Collection[str] | None = None,
) -> tuple[Token, str]:
    """A token for the store's team, and its secret."""
    for what, value in (("a token", name), ("a team", store.team)):
        if not _NAME.fullmatch(value):
            raise UsageError(f"{value[:80]!r} cannot name {what}. Use up to 64 letters, digits and . @ + - _")
    if not all(map(str.strip, [*(storages or ()), *(projects or ())])):
        raise UsageError(
            "A storage or a project was named with an empty string. Name it, or leave it out to reach all."
        )
    within = [None if names is None else sorted(set(names)) for names in (storages, projects)]
    token = Token(new_id("t"), name, store.team, role, within[0], within[1], timestamp(time.time()), store.actor)
    secret = PREFIX + secrets.token_hex(24)
    token_rows.add(store, token.id, _hash(secret), encoded(token))
    return token, secret


def every(store: Store) -> list[Token]:
    """The tokens of all teams."""
    found = map(_token, token_rows.every(store))
    return sorted(found, key=lambda token: (token.team, token.created_at, token.name))


def revoke(store: Store, wanted: str) -> Token:
    """Revokes a token, named by its id or by a name that only one valid token has."""
    found = [token for token in every(store) if token.id == wanted or (token.name == wanted and not token.revoked_at)]
    if not found:
        raise NotFoundError(f"There is no token {wanted[:80]}. `afterwit tokens list` shows them.")
    if len(found) > 1:
        raise UsageError(f"Several tokens are named {wanted}. Say which: {', '.join(token.id for token in found)}.")
    if found[0].revoked_at:
        return found[0]
    token = replace(found[0], revoked_at=timestamp(time.time()), revoked_by=store.actor)
    token_rows.revoke(store, token.id, encoded(token))
    return token


def verify(store: Store, secret: str) -> Principal | None:
    if not (record := token_rows.valid(store, _hash(secret))):
        return None
    token = _token(record)
    principal = Principal(token.team, token.name, token.role)
    if token.projects is not None:
        pushed = (shared_name(Project(root=name)) for name in token.projects if is_rooted(name))
        principal = replace(principal, projects=frozenset((*token.projects, *pushed)))
    return principal if token.storages is None else _limited(store, principal, set(token.storages))


def _limited(store: Store, principal: Principal, named: set[str]) -> Principal:
    """Limits a principal to these storages, their agents, and those agents' storages for each project."""
    store = store.acting_as(principal.team, principal.actor)
    rows = storage_rows.select(store, anywhere=True, name=named)
    agents = {row["agent"] for row in rows if row["agent"] and not row["project"]}
    agents |= named - {row["name"] for row in rows}
    storages = named | {row["name"] for row in storage_rows.select(store, anywhere=True, agent=agents)}
    return replace(principal, storages=frozenset(storages), agents=frozenset(agents))


def _hash(secret: str) -> str:
    """A plain hash is enough, since a secret is 192 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(record: str) -> Token:
    return msgspec.json.decode(record, type=Token)
