"""The contract of one output: what every attempt must pass, and the form in which the caller gets it back."""

import copy
import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import msgspec

from afterwit.models.answers import find_objects, schema_of
from afterwit.models.model import Schema
from afterwit.rating import plan, qa
from afterwit.rating.ratings import InvalidOutputError
from afterwit.redact import redact

Document = dict[str, Any]
Validator = Callable[..., object]  # a Pydantic model, or a function that raises or returns False or what is wrong

BUILT_IN: dict[str, tuple[Validator, type, str]] = {
    "planning": (plan.validate, plan.Plan, plan.RULES),
    "qa_review": (qa.validate, qa.Verdict, qa.RULES),
}


class Contract:
    """Validates and converts the answers of one refine call. Raises `InvalidOutputError` for an invalid original."""

    def __init__(self, purpose: str, given: object, validator: Validator | None) -> None:
        self._given = given
        self._fields: Schema | None = None  # of a built-in purpose
        self.rules = ""
        if validator is None:
            validator, shape, self.rules = BUILT_IN[purpose]
            self._fields = schema_of(shape)["properties"]
        elif describe := getattr(validator, "model_json_schema", None):
            self.rules = f"It must fit this JSON schema: {json.dumps(describe())}"
        self._validator = validator
        try:
            self.original, _ = self._found_in(given if isinstance(given, str) else _as_json(given))
        except Exception as error:
            raise InvalidOutputError(f"The {purpose} output is not valid: {_explain(error)}.") from error

    def improvement(self, answer: str) -> Document:
        try:
            _, document = self._found_in(answer)
            document = self._validated(self._unredacted(document))
            if self._fields is not None:
                document = _same_fields(document, self.original, self._fields)
            self.as_given(document)  # the caller's own type has to hold it too
            return document
        except Exception as error:
            raise InvalidOutputError(f"The improved answer is not valid: {_explain(error)}.") from error

    def parsed(self, document: Document) -> object:
        """A copy for the caller's code: an instance of its Pydantic model if it has one, else a dict."""
        for model in (type(self._given), self._validator):
            if build := getattr(model, "model_validate_json", None):
                return build(json.dumps(document))
        return copy.deepcopy(document)

    def as_given(self, document: Document) -> object:
        if isinstance(self._given, str):
            return json.dumps(document, ensure_ascii=False, indent=2)
        return document if isinstance(self._given, dict) else self.parsed(document)

    def _unredacted(self, document: Document) -> Document:
        """Restores the secrets in texts that the model left unchanged. Refuses a rewritten text that held one."""
        originals: dict[str, set[str]] = defaultdict(set)
        map_texts(self.original, lambda text: originals[redact(text)].add(text))

        def restored(text: str) -> str:
            if len(originals[text]) == 1:
                return min(originals[text])
            if "[redacted]" in text:
                raise ValueError("it rewrote a text that holds a secret, which the model is not shown")
            return text

        return dict(map_texts(document, restored))

    def _found_in(self, text: str) -> tuple[Document, Document]:
        """The longest valid object, as written and in its normal form. Prose may quote other JSON beside it."""
        faults = []
        for document in find_objects(text):
            try:
                return document, self._validated(document)
            except Exception as fault:
                faults.append(fault)
        raise faults[0]

    def _validated(self, document: Document) -> Document:
        if build := getattr(self._validator, "model_validate_json", None):
            build(json.dumps(document))
            return document
        outcome = self._validator(copy.deepcopy(document))
        if outcome is False:
            raise ValueError("the validator refused it")
        faults = outcome if isinstance(outcome, list) else [outcome]
        if any(faults) and all(isinstance(fault, str) for fault in faults):
            raise ValueError("; ".join(map(str, faults)))
        return outcome if self._fields is not None and isinstance(outcome, dict) else document  # ours normalise


def map_texts(value: object, change: Callable[[str], object]) -> Any:
    if isinstance(value, dict):
        return {name: map_texts(part, change) for name, part in value.items()}
    if isinstance(value, list):
        return [map_texts(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def _same_fields(improved: Document, original: Document, known: Schema) -> Document:
    """Fields that the model made up are dropped, and those that the caller added are not lost."""
    own = {name: value for name, value in original.items() if name not in known}
    result = {name: value for name, value in improved.items() if name in known or name in own}
    result |= {name: value for name, value in own.items() if name not in result}
    if "tasks" in known:
        allowed = set[str]().union(*original["tasks"])
        required = [name for name in original["tasks"][0] if all(name in task for task in original["tasks"])]
        for index, task in enumerate(result["tasks"]):
            if lost := [name for name in required if name not in task]:
                raise ValueError(f"tasks[{index}]: it lost the field `{lost[0]}`")
        result["tasks"] = [{name: task[name] for name in task if name in allowed} for task in result["tasks"]]
    return result


def _as_json(given: Any) -> str:
    if hasattr(given, "model_dump_json"):
        return str(given.model_dump_json(by_alias=True))
    if not isinstance(given, dict):
        raise ValueError(f"it must be a dict, a Pydantic model or text that holds JSON, not {type(given).__name__}")
    return json.dumps(msgspec.to_builtins(given))


def _explain(error: Exception) -> str:
    if isinstance(error, msgspec.ValidationError):
        problem, _, place = str(error).partition(" - at `$")
        problem = "it is blank" if "matching regex" in problem else problem
        message = f"{place.strip('.`')}: {problem}" if place else problem
    elif callable(faults := getattr(error, "errors", None)):  # Pydantic's own message quotes the whole input
        message = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults()[:3])
    else:
        message = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    return redact(message).rstrip(".")[:500]
