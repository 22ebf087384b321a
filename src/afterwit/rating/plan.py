"""What makes a plan valid."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from afterwit.gate.formats import markdown

Text = Annotated[str, Meta(pattern=r"\S")]
Priority = Literal["low", "medium", "high", "critical"]

SECTIONS = ["Objective", "Scope", "Implementation Requirements", "Constraints", "Verification"]
RULES = (
    "A plan has `goal` and `tasks`. Each task has `key` (T01, T02, ...), `title`, `description`, `promptMarkdown`, "
    "`priority` (low, medium, high or critical) and `dependsOn` (keys of earlier tasks only). Each `promptMarkdown` "
    f"has these sections, in this order: {', '.join(f'## {section}' for section in SECTIONS)}."
)
_KEY = re.compile(r"T[0-9]{2,}")


class Task(Struct, rename="camel"):
    key: str
    title: Text
    description: Text
    prompt_markdown: str
    priority: Priority
    depends_on: list[str]


class Plan(Struct):
    goal: Text
    tasks: Annotated[list[Task], Meta(min_length=1)]


def validate(output: dict[str, Any]) -> dict[str, Any]:
    earlier: set[str] = set()
    for index, task in enumerate(msgspec.convert(output, Plan).tasks):
        if fault := _fault(task, earlier):
            raise ValueError(f"tasks[{index}].{fault}")
        earlier.add(task.key)
    return output


def _fault(task: Task, earlier: set[str]) -> str | None:
    if not _KEY.fullmatch(task.key):
        return f"key: {task.key!r} is not of the form T01, T02, …"
    if task.key in earlier:
        return f"key: {task.key} is used twice"
    if unknown := [key for key in task.depends_on if key not in earlier]:
        return f"dependsOn: {task.key} depends on {unknown[0]!r}, which is not an earlier task"
    found = [heading for heading in _headings(task.prompt_markdown) if heading in SECTIONS]
    if missing := [section for section in SECTIONS if section not in found]:
        return f"promptMarkdown: {task.key} has no section `## {missing[0]}`"
    if found != SECTIONS:
        return f"promptMarkdown: the sections of {task.key} must come once each, in the order {', '.join(SECTIONS)}"
    return None


def _headings(text: str) -> Iterator[str]:
    """The second-level headings, outside code blocks."""
    for line in markdown.read(text):
        if line.kind != "code" and line.text.startswith(("## ", " ## ", "  ## ", "   ## ")):
            yield line.text.strip()[3:].strip()
