"""Refuses a new skill that only repeats one that the caller already has."""

import re

from afterwit.errors import RefusedError
from afterwit.files import decode
from afterwit.gate import targets
from afterwit.gate.changes import Caller
from afterwit.gate.formats import skillfile
from afterwit.skills import catalog, storages, terms
from afterwit.store import Store

# How alike two skills' terms are when they are one skill: in name and description, in body, or in both less closely.
SAME_PURPOSE, SAME_BODY, SAME_BOTH = 0.75, 0.85, 0.55
TELLING_TERMS = 8  # a body with fewer says too little to compare
SHORTLIST = 5
_VERSION_SUFFIX = re.compile(r"-(?:v\d+|new|updated|improved|copy|final)$")


def refuse(store: Store, caller: Caller, storage: str, content: bytes) -> None:
    """`content` is the main file of a new skill for that storage."""
    new, within = skillfile.parse(decode(content)), "" if caller.agent else storage
    queries = (f"{new.name} {new.description}", new.body)
    near = {skill.id: skill for query in queries for skill in catalog.search(store, caller, query, SHORTLIST, within)}
    for other in near.values():
        main = targets.join(storages.get(store, other.storage).folder_of(other.name), skillfile.NAME)
        if _are_alike(new, other.name, skillfile.parse(targets.text(store, main))):
            raise RefusedError(
                f"The skill {other.name} already covers this. "
                f"Call view_skill with the name {other.name}, then patch it with whatever is new."
            )


def _are_alike(new: skillfile.SkillFile, name: str, other: skillfile.SkillFile) -> bool:
    if terms.likeness(_VERSION_SUFFIX.sub("", new.name), _VERSION_SUFFIX.sub("", name)) == 1:
        return True
    purpose = terms.likeness(f"{new.name} {new.description}", f"{name} {other.description}")
    body = terms.likeness(new.body, other.body)
    is_telling = len(set(terms.of(new.body))) >= TELLING_TERMS
    return purpose >= SAME_PURPOSE or (is_telling and body >= SAME_BODY) or min(purpose, body) >= SAME_BOTH
