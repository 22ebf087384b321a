"""The tool-free mode: one structured answer, turned into calls of the same three tools."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from afterwit.models import ToolCall
from afterwit.models.answers import parse, schema_of
from afterwit.review.arguments import scopes
from afterwit.store.conversations import Identity


class Note(Struct):
    quote: str = ""
    text: str = ""
    scope: str = ""
    replaces: str = ""


class SkillText(Struct):
    quote: str = ""
    name: str = ""
    description: str = ""
    text: str = ""
    replaces: str = ""


class Answer(Struct):
    reason: str  # first, so that the model decides before it writes
    notes: list[Note] = []
    skills: list[SkillText] = []


def schema(conversation: Identity, with_skills: bool) -> dict[str, Any]:
    whole = schema_of(Answer)
    whole["properties"]["notes"]["items"]["properties"]["scope"]["enum"] = scopes(conversation)
    if not with_skills:
        del whole["properties"]["skills"]
        whole["required"].remove("skills")
    return whole


def calls(text: str, shown: Mapping[str, str], notes: str) -> tuple[str, list[ToolCall]]:
    """The model's reason, and its answer as tool calls. `shown` and `notes` are the skills and notes that it saw."""
    answer = parse(text, Answer)
    return answer.reason, [*(_note(one, notes) for one in answer.notes), *(_skill(one, shown) for one in answer.skills)]


def _note(note: Note, saved: str) -> ToolCall:
    old = note.replaces if note.replaces in saved else ""  # small models fill in every field, needed or not
    action = "add" if not old else "replace" if note.text else "remove"
    return ToolCall(
        "memory", {"action": action, "scope": note.scope, "text": note.text, "old": old, "quote": note.quote}
    )


def _skill(skill: SkillText, shown: Mapping[str, str]) -> ToolCall:
    if skill.name not in shown:
        change = {"action": "create", "description": skill.description, "content": skill.text}
    elif skill.replaces:
        change = {"action": "patch", "old": skill.replaces, "new": skill.text}
    else:
        change = {"action": "edit", "content": f"{shown[skill.name].rstrip()}\n\n{skill.text}\n"}
    return ToolCall("manage_skill", {"name": skill.name, "quote": skill.quote, **change})
