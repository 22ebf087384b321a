"""The agents and projects that runs can be filtered by."""

from typing import Literal

from afterwit.store.database import Store

MOST_NAMES = 500  # a longer menu helps nobody


def names(store: Store, column: Literal["agent", "project"]) -> list[str]:
    # One index seek a name; DISTINCT would read every run.
    following = f"(SELECT MIN({column}) FROM runs WHERE team = ? AND {column} > {{}})"
    first, after = following.format("''"), following.format("name")
    rows = store.all(
        f"WITH RECURSIVE names (name) AS (SELECT {first} UNION ALL SELECT {after} FROM names WHERE name IS NOT NULL) "
        "SELECT name FROM names WHERE name IS NOT NULL LIMIT ?",
        store.team,
        store.team,
        MOST_NAMES,
    )
    return [row["name"] for row in rows]
