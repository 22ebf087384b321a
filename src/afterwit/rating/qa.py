"""What makes a QA verdict valid, and its normal form."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from afterwit.rating.plan import Priority, Text

RULES = (
    "A verdict has `verdict` (pass or changes_requested) and `summary`. It may have `findings` (a list), "
    "`fixInstructions` (text), `targetTaskKey`, `shouldHavePr` (true or false) and `followUpTasks` "
    "(a list of objects with `title` and `promptMarkdown`)."
)


class FollowUp(Struct, rename="camel"):
    title: Text
    prompt_markdown: str | None = None
    description: str | None = None
    priority: Priority | None = None


class Verdict(Struct, rename="camel"):
    verdict: Literal["pass", "changes_requested"]
    summary: Text
    findings: list[str | dict[str, Any]] | None = None
    fix_instructions: str | None = None
    target_task_key: str | None = None
    should_have_pr: bool | None = None
    follow_up_tasks: list[FollowUp] | None = None


def validate(output: dict[str, Any]) -> dict[str, Any]:
    normal = _normal_fields(output)
    msgspec.convert(normal, Verdict)
    return normal


def _normal_fields(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: _normal(name, value) for name, value in fields.items()}


def _normal(name: str, value: object) -> object:
    """Mends the ways a model misspells a value. It adds no field, and guesses no meaning."""
    match name, value:
        case "verdict" | "priority", str(word):
            return word.strip().lower().replace(" ", "_").replace("-", "_")
        case "summary" | "title" | "description" | "promptMarkdown", str(text):
            return text.strip()
        case "fixInstructions" | "targetTaskKey", str(text):
            return text.strip() or None
        case "fixInstructions", list(steps) if all(isinstance(step, str) for step in steps):
            return _normal(name, "\n".join(steps))
        case "shouldHavePr", str(word):
            return {"true": True, "false": False}.get(word.strip().lower(), word)
        case "findings", str(text):
            return _normal(name, [text])
        case "findings", list(items):
            trimmed = (item.strip() if isinstance(item, str) else item for item in items)
            return [item for item in trimmed if item not in ("", None)]
        case "followUpTasks", list(tasks):
            return [_normal_fields(task) if isinstance(task, dict) else task for task in tasks]
    return value
