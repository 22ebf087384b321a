"""The rules on trial, and the half that each session was put in."""

from afterwit.store.database import Row, Store


def add(store: Store, trial: str, finding: str, proposal: str, started: float) -> None:
    who = {"actor": store.actor, "machine": store.machine}
    store.insert("trials", id=trial, finding=finding, proposal=proposal, started=started, **who)


def every(store: Store) -> list[Row]:
    return store.select("trials", "started, id")


def end(store: Store, trial: str, time: float, lost: bool = False) -> None:
    query = "UPDATE trials SET ended = ?, lost = ? WHERE team = ? AND id = ? AND ended IS NULL"
    store.execute(query, time, int(lost), store.team, trial)


def assign(store: Store, trial: str, session: str, given: bool) -> None:
    store.insert("trial_sessions", "DO NOTHING", trial=trial, session=session, given=int(given))


def halves(store: Store, trial: str) -> dict[str, bool]:
    """For each session that took part, whether it was given the rule."""
    return {row["session"]: bool(row["given"]) for row in store.select("trial_sessions", trial=trial)}
