"""Access tokens. The secret is shown once, and only its hash is kept."""

import hashlib
import re
import secrets
import time
from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from afterwit.errors import NotFoundError, UsageError
from afterwit.session import timestamp
from afterwit.store import Row, Store, marks, new_id
from afterwit.store.principal import Principal, Role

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
    store.insert("tokens", id=token.id, hash=_hash(secret), revoked=0, record=msgspec.json.encode(token).decode())
    return token, secret


def every(store: Store) -> list[Token]:
    """Of all teams."""
    found = map(_token, store.all("SELECT record FROM tokens"))
    return sorted(found, key=lambda token: (token.team, token.created_at, token.name))


def any_valid(store: Store) -> bool:
    return store.one("SELECT 1 AS found FROM tokens WHERE revoked = 0 LIMIT 1") is not None


def revoke(store: Store, wanted: str) -> Token:
    """By its id, or by a name that only one valid token has."""
    found = [token for token in every(store) if token.id == wanted or (token.name == wanted and not token.revoked_at)]
    if not found:
        raise NotFoundError(f"There is no token {wanted[:80]}. `afterwit tokens list` shows them.")
    if len(found) > 1:
        raise UsageError(f"Several tokens are named {wanted}. Say which: {', '.join(token.id for token in found)}.")
    if found[0].revoked_at:
        return found[0]
    token = replace(found[0], revoked_at=timestamp(time.time()), revoked_by=store.actor)
    store.execute(
        "UPDATE tokens SET revoked = 1, record = ? WHERE id = ?", msgspec.json.encode(token).decode(), token.id
    )
    return token


def verify(store: Store, secret: str) -> Principal | None:
    if not (row := store.one("SELECT record FROM tokens WHERE hash = ? AND revoked = 0", _hash(secret))):
        return None
    token = _token(row)
    principal = Principal(token.team, token.name, token.role)
    if token.projects is not None:
        principal = replace(principal, projects=frozenset(token.projects))
    return principal if token.storages is None else _limited(store, principal, set(token.storages))


def _limited(store: Store, principal: Principal, named: set[str]) -> Principal:
    """An agent's storage brings the agent, and those that it keeps for each project. Until made, it has its name."""
    rows = _storages(store, principal.team, "name", named)
    agents = {row["agent"] for row in rows if row["agent"] and not row["project"]}
    agents |= named - {row["name"] for row in rows}
    storages = named | {row["name"] for row in _storages(store, principal.team, "agent", agents)}
    return replace(principal, storages=frozenset(storages), agents=frozenset(agents))


def _storages(store: Store, team: str, column: str, values: set[str]) -> list[Row]:
    return store.all(f"SELECT * FROM storages WHERE team = ? AND {column} IN ({marks(values)})", team, *values)


def _hash(secret: str) -> str:
    """192 random bits need no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(row: Row) -> Token:
    return msgspec.json.decode(row["record"], type=Token)
