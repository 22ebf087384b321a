"""Tells which project a person means by `ledger` or `~/ledger`. A project's key may be a remote, or a long path."""

from collections.abc import Iterable
from pathlib import Path

from afterwit.errors import RefusedError
from afterwit.hosts.projects import slashed
from afterwit.skills import storages
from afterwit.store import Store, digests, timeline


def keys(store: Store) -> list[str]:
    private = (storage.project for storage in storages.every(store))
    return sorted(filter(None, {*timeline.names(store, "project"), *private, *digests.projects(store)}))


def known(store: Store) -> dict[str, set[str]]:
    """Each project's key, with the folders that its sessions ran in."""
    found: dict[str, set[str]] = {key: set() for key in keys(store)}
    for entry in digests.entries(store):
        found.setdefault(entry.project, set()).update(
            filter(None, (entry.reading.project.root, entry.reading.checkout))
        )
    return {key: found[key] for key in sorted(found) if key}


def meant(typed: str, projects: dict[str, set[str]]) -> str:
    """The key of the project with this name. An unknown name is returned as it is: a library may use it later."""
    name = typed.strip()
    if not name or name in projects:
        return name
    wanted = _compared(f"{Path.home()}{name[1:]}" if slashed(name).startswith("~/") else name)
    found = [key for key, roots in projects.items() if any(_compared(one).endswith(wanted) for one in (key, *roots))]
    if len(found) > 1:
        raise RefusedError(f"Several projects are called {name}. Say which: {', '.join(found)}.")
    if not found and name.startswith(("~", ".")):
        raise RefusedError(f"No session was read in {name}, so its project is not known. Run `afterwit reflect` there.")
    return found[0] if found else name


def labels(keys: Iterable[str]) -> dict[str, str]:
    """The shortest ending of each key that tells it from the others: `shop`, or `acme/shop` and `forks/shop`."""
    parts = {key: slashed(key).rstrip("/").split("/") for key in keys}
    found = {}
    for key, own in parts.items():
        rivals = [other for name, other in parts.items() if name != key and other[-1] == own[-1]]
        sizes = (size for size in range(1, len(own) + 1) if all(other[-size:] != own[-size:] for other in rivals))
        found[key] = "/".join(own[-next(sizes, 0) :]) or key
    return found


def _compared(name: str) -> str:
    return "/" + slashed(name).strip("/").casefold()
