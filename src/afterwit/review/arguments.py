"""The three tools as a model sees them. Every word here is paid for in every request."""

from typing import Annotated, Any, Literal, get_args, get_type_hints

from msgspec import Meta, Struct

from afterwit.models.answers import schema_of
from afterwit.skills.memory import Scope
from afterwit.store.conversations import Identity

_QUOTE = {"type": "string", "description": "The user's words or the error that back this, copied word for word."}


class Memory(Struct):
    """Keep short, lasting notes for later conversations."""

    action: Literal["add", "replace", "remove", "read"]
    scope: Annotated[str, Meta(description="Whom the note is about.")] = ""
    text: Annotated[str, Meta(description="The note, in one sentence.")] = ""
    old: Annotated[str, Meta(description="replace, remove: part of the saved note.")] = ""
    quote: str = ""


class ViewSkill(Struct):
    """Read a skill by `name`, search skills by `query`, or list them with neither."""

    name: str = ""
    path: Annotated[str, Meta(description="One of the skill's support files.")] = ""
    query: str = ""


class ManageSkill(Struct):
    """Create or change a skill: a procedure for a class of task. View a skill before you change it."""

    action: Literal["create", "patch", "edit", "write_file", "remove_file", "delete"]
    name: Annotated[str, Meta(description="lower-case-with-hyphens")]
    description: Annotated[str, Meta(description="create, edit: when to use it, in 160 characters.")] = ""
    content: Annotated[str, Meta(description="create, edit: the steps in Markdown. write_file: the file.")] = ""
    old: Annotated[str, Meta(description="patch: the exact text to replace.")] = ""
    new: Annotated[str, Meta(description="patch: what takes its place.")] = ""
    path: Annotated[str, Meta(description="A support file, such as references/api.md.")] = ""
    absorbed_into: Annotated[str, Meta(description="delete: the skill that now holds its content.")] = ""
    quote: str = ""


def scopes(conversation: Identity) -> list[Scope]:
    """Where this conversation may keep notes, the narrowest first."""
    if conversation.project:
        return ["user", "project"] if conversation.user else ["project", "user"]
    # The agent's own notes reach every user and project, so nothing that one of them said may go there.
    return ["user"] if conversation.user else ["user", "agent"]


def parameters(shape: type[Struct], conversation: Identity, cited: bool) -> dict[str, Any]:
    """The JSON schema of a tool's arguments. If `cited`, as in a review, a write needs a `quote`."""
    properties = schema_of(shape)["properties"]
    required = list(shape.__struct_fields__[: len(shape.__struct_fields__) - len(shape.__struct_defaults__)])
    choices = {"action": list(get_args(get_type_hints(shape).get("action"))), "scope": scopes(conversation)}
    for name in choices.keys() & properties.keys():
        properties[name] = {**properties[name], "type": "string", "enum": choices[name]}
    if properties.pop("quote", None) and cited:
        properties["quote"] = _QUOTE
        required.append("quote")
    return {"type": "object", "properties": properties, "required": required}
