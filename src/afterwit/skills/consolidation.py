"""Has a model merge an agent's overlapping skills. Code picks the pairs, and checks that nothing is lost or added."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import combinations

from msgspec import Struct

from afterwit.errors import AfterwitError, RefusedError
from afterwit.gate.changes import Caller
from afterwit.gate.checks.screening import addresses
from afterwit.gate.formats import skillfile
from afterwit.models import Message, Metered, ModelError, Request
from afterwit.models.answers import parse, schema_of
from afterwit.models.prompts import prompt
from afterwit.models.transcript import escape
from afterwit.redact import MARK, redact
from afterwit.session import Tokens
from afterwit.skills import skills, terms
from afterwit.store import Store, answers
from afterwit.store.skill_rows import Skill

MIN_LIKENESS = 0.35  # of two names and descriptions. It only shortlists, so it is low
COMMON_TERM = 30  # skills; a word that more of them share says nothing about any two
MAX_QUESTIONS = 5  # in one pass, so that a mistake is small and the rest wait for the next
LONGEST_SKILL = 8_000  # characters; a merge of longer ones would be too long to load
KEPT_SHARE = 0.7  # of each skill's words, for the merged one to hold it
_CODE = re.compile(r"```[^\n`]*+\n([^`]*+)```|`([^`\n]++)`")

log = logging.getLogger("afterwit")


class _Answer(Struct):
    reason: str  # first, so that the model thinks before it decides
    merge: bool
    description: str = ""
    body: str = ""


def consolidate(store: Store, caller: Caller, candidates: Sequence[Skill], model: Metered) -> Tokens:
    """A failure is logged and ends the merging: the rest of the curation stands."""
    merged: set[str] = set()
    asked = 0
    for pair in _overlapping(candidates):
        if asked == MAX_QUESTIONS:
            break
        if not merged.isdisjoint(one.id for one in pair):
            continue
        spent = model.tokens
        try:
            if _merge(store, caller, model, pair):
                merged.update(one.id for one in pair)
        except AfterwitError as error:
            log.warning("%s and %s were not merged: %s", pair[0].name, pair[1].name, error)
            if isinstance(error, ModelError):
                break
        asked += model.tokens != spent
    return model.tokens


def _overlapping(candidates: Sequence[Skill]) -> list[tuple[Skill, Skill]]:
    """Pairs within one storage, the most alike first."""
    sharing: dict[tuple[str, str], list[Skill]] = defaultdict(list)
    for skill in candidates:
        for term in set(terms.of(_heading(skill))):
            sharing[skill.storage, term].append(skill)
    pairs = {pair for some in sharing.values() if len(some) <= COMMON_TERM for pair in combinations(some, 2)}
    likeness = {pair: terms.likeness(*map(_heading, pair)) for pair in pairs}
    alike = (pair for pair in pairs if likeness[pair] >= MIN_LIKENESS)
    return sorted(alike, key=lambda pair: (-likeness[pair], pair[0].id, pair[1].id))


def _merge(store: Store, caller: Caller, model: Metered, pair: tuple[Skill, Skill]) -> bool:
    views = [skills.view(store, caller, one.name, storage=one.storage, counts=False) for one in pair]
    # The one with support files stays, else the one in more use. What was redacted cannot be written back.
    kept, absorbed = sorted(views, key=lambda view: (not view.files, -view.skill.reads, view.skill.first_seen))
    if absorbed.files or any(len(view.text) > LONGEST_SKILL or MARK in view.text for view in views):
        return False
    manage = partial(skills.manage, store, caller, storage=kept.skill.storage)
    # With approval a merge takes two passes, since a skill can be archived only once its heir holds it.
    if not caller.settings.write_approval or _fault(kept.text, [kept.text, absorbed.text]):
        if not (answer := _ask(store, model, kept, absorbed)):
            return False
        if fault := _fault(f"{answer.description}\n{answer.body}", [kept.text, absorbed.text]):
            raise RefusedError(f"the merged text {fault}.")
        reason = f"It takes in {absorbed.skill.name}."
        edit = manage(
            "edit",
            kept.skill.name,
            description=answer.description,
            body=answer.body,
            base_hash=kept.hash,
            reason=reason,
        )
        if edit.status == "waiting":
            return True
    manage("delete", absorbed.skill.name, absorbed_into=kept.skill.name)
    return True


def _ask(store: Store, model: Metered, *views: skills.View) -> _Answer | None:
    """The model's merged text. None if it keeps the two apart, or was asked about these same texts before."""
    key = answers.question(model.name, prompt(__file__, "merge"), sorted(view.hash for view in views))
    if answers.get(store, key, bool) is not None:
        return None
    data = "\n".join(f"<data>\n{escape(view.text)}\n</data>" for view in views)
    request = Request(prompt(__file__, "merge"), [Message("user", data)], schema=schema_of(_Answer))
    answer = parse(model.ask(request).text, _Answer)
    answers.put(store, key, answer.merge)
    return answer if answer.merge else None


def _fault(merged: str, texts: list[str]) -> str | None:
    bodies, both = [skillfile.parse(text).body for text in texts], "\n".join(texts)
    if lost := [code for body in bodies for code in _commands(body) if code not in merged]:
        return f"loses `{lost[0]}`"
    if added := [code for code in _commands(merged) if code not in both] + sorted(addresses(merged) - addresses(both)):
        return f"adds `{redact(added[0])}`"
    held = set(terms.of(merged))
    if any(len(own & held) < KEPT_SHARE * len(own) for own in (set(terms.of(body)) for body in bodies)):
        return "leaves too much out"
    return None


def _commands(text: str) -> list[str]:
    return [line.strip() for block, span in _CODE.findall(text) for line in (block or span).split("\n") if line.strip()]


def _heading(skill: Skill) -> str:
    return f"{skill.name} {skill.description}"
