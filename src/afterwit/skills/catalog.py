"""Finds the skills that a caller reaches: by name, by page, by search, and as an index for a prompt."""

from difflib import get_close_matches

from afterwit.errors import NotFoundError, RefusedError
from afterwit.gate.changes import Caller
from afterwit.session import CHARACTERS_PER_TOKEN
from afterwit.skills import belonging, indexing, storages, terms
from afterwit.store import NO_LIMIT, Store, skill_rows
from afterwit.store.skill_rows import Skill

DEFAULT_RESULTS, MAX_RESULTS = 10, 20  # results go into a prompt
MAX_QUERY_TERMS = 32
NEAREST = 3
BYTES_PER_TOKEN = CHARACTERS_PER_TOKEN  # counted in bytes, since other scripts take more tokens than English
INDEX_DESCRIPTION = 200  # characters of one description, so that a wordy skill does not crowd out the rest


def find(store: Store, caller: Caller, name: str, storage: str = "") -> Skill:
    """The skill with this name, or this `STORAGE/NAME`. One in use is preferred to an archived one."""
    if not storage and "/" in name:
        storage, _, name = name.partition("/")
    within = [
        one for one in storages.chosen(store, caller, storage) if not belonging.is_hidden(store, caller, one, name)
    ]
    found = [skill for one in within if (skill := indexing.current(store, one, name))]
    found = [skill for skill in found if skill.state != "archived"] or found
    if len(found) > 1 and not caller.agent:
        raise RefusedError(f"Several storages have {name}. Say which: {', '.join(skill.id for skill in found)}.")
    if found:
        return found[0]
    near = [skill.name for skill in search(store, caller, name, NEAREST)]
    near = near or get_close_matches(name[:80], {skill.name for skill in every(store, caller)}, NEAREST)
    listing = "`afterwit skills list` shows them." if caller.origin == "user" else "List the skills."
    raise NotFoundError(
        f"There is no skill {name[:80]!r}. " + (f"The nearest: {', '.join(near)}." if near else listing)
    )


def page(
    store: Store, caller: Caller, storage: str = "", state: str = "", after: str = "", limit: int = 50, offset: int = 0
) -> list[Skill]:
    """By name. No `state` means active and stale; `all` adds the archived. `after` is the last skill's id."""
    return skill_rows.page(store, _synced(store, caller, storage), state, after, limit, offset)


def every(store: Store, caller: Caller, storage: str = "", state: str = "") -> list[Skill]:
    return page(store, caller, storage, state, limit=NO_LIMIT)


def count(store: Store, caller: Caller, storage: str = "", state: str = "") -> int:
    return skill_rows.count(store, _synced(store, caller, storage), state)


def search(store: Store, caller: Caller, query: str, limit: int = DEFAULT_RESULTS, storage: str = "") -> list[Skill]:
    best = _ranking(store, _synced(store, caller, storage), query, max(1, min(limit, MAX_RESULTS)))
    return [skill for name in best if (skill := skill_rows.get(store, *name))]


def matches(store: Store, caller: Caller, query: str, storage: str = "", state: str = "") -> list[skill_rows.Name]:
    """Every match, for a person to page through: first by name, then by the words of the skills in use."""
    within = _synced(store, caller, storage)
    ranked = _ranking(store, within, query, NO_LIMIT)
    if state not in ("", "all"):
        in_state = set(skill_rows.named_with(store, within, state, ""))
        ranked = [name for name in ranked if name in in_state]
    return list(dict.fromkeys(skill_rows.named_with(store, within, state, "-".join(query.lower().split())) + ranked))


def index(store: Store, caller: Caller) -> str:
    """One line a skill, within the budget. The longest unused lose their descriptions first, then their names."""
    tokens = caller.settings.assets.index_tokens
    shelves = _synced(store, caller, "")
    skills = skill_rows.latest_used(store, shelves, tokens)  # no line is shorter than a token
    shown = {skill.name: f"- {skill.name}\n" for skill in skills}
    room = tokens * BYTES_PER_TOKEN - sum(map(_size, shown.values()))
    if room < 0:
        return _names_only(list(shown.values()), skill_rows.count(store, shelves), tokens * BYTES_PER_TOKEN)
    # Of two with one name, the earlier storage's is the one that is viewed.
    first = {skill.name: skill for skill in sorted(skills, key=lambda skill: -shelves.storages.index(skill.storage))}
    for name in shown:
        description = " ".join(first[name].description.split())
        if len(description) > INDEX_DESCRIPTION:
            description = description[:INDEX_DESCRIPTION] + "…"
        if description and (room := room - _size(f": {description}")) >= 0:
            shown[name] = f"- {name}: {description}\n"
    return "".join(sorted(shown.values())).rstrip("\n")


def _names_only(lines: list[str], total: int, room: int) -> str:
    rest = "({} more: search to find them)"
    room -= _size(rest.format(total))
    if room < 0:
        return ""
    kept = [line for line in lines if (room := room - _size(line)) >= 0]
    return "".join(sorted(kept)) + rest.format(total - len(kept))


def _ranking(store: Store, within: skill_rows.Shelves, query: str, limit: int) -> list[skill_rows.Name]:
    indexing.refill(store, within)
    return skill_rows.ranking(store, within, list(dict.fromkeys(terms.of(query)))[:MAX_QUERY_TERMS], limit)


def _size(text: str) -> int:
    return len(text.encode())


def _synced(store: Store, caller: Caller, storage: str) -> skill_rows.Shelves:
    within = storages.chosen(store, caller, storage)
    indexing.sync(store, within)
    return skill_rows.Shelves([one.name for one in within], belonging.hidden(store, caller, within))
