"""Works out the hints that an agent's stored conversations give, as `afterwit reflect --sessions` would."""

from afterwit.guards import hinting
from afterwit.mine.history import grouped
from afterwit.mine.miner import find
from afterwit.reflect.gather.refreshing import refresh
from afterwit.reflect.gather.selection import candidates
from afterwit.store import Store


def renew_hints(store: Store, agent: str) -> None:
    """In each project where it has a new turn. No host's folder is looked into."""
    every = candidates(store, [], with_stored=True)
    own = [one for one in every if one.conversation and one.conversation.agent == agent]
    for project, listed in grouped(own, lambda one: one.place.project.key).items():
        if not all(one.is_fresh for one in listed[: hinting.MOST_SESSIONS]):
            digests = [one.digest for one in refresh(store, listed[: hinting.MOST_SESSIONS]) if one.digest]
            hinting.renew(store, project, find(digests))
