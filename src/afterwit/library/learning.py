"""Works out the hints that an agent's stored conversations give, as `afterwit reflect --sessions` would."""

from afterwit.guards import hinting
from afterwit.reflect.gather.refreshing import refresh
from afterwit.reflect.gather.selection import candidates
from afterwit.store import Store

MOST_READ = 1000  # conversations at a time, the newest first


def renew_hints(store: Store, agent: str) -> None:
    """No host's folder is looked into."""
    every = candidates(store, [], with_stored=True)
    own = [one for one in every if one.conversation and one.conversation.agent == agent]
    refresh(store, [one for one in own if not one.is_fresh][:MOST_READ])
    hinting.renew(store, *{one.place.project.key for one in own})
