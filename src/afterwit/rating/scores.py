"""How a rating is asked for, and how it is read."""

from collections.abc import Sequence
from typing import Any

from afterwit.config.refine import Criterion
from afterwit.models.answers import find_objects
from afterwit.models.model import ModelError, Schema
from afterwit.models.prompts import prompt
from afterwit.rating.ratings import Score
from afterwit.redact import redact

LOWEST, HIGHEST = 1, 10
LONGEST_COMMENT = 1000  # characters; a comment is stored with every attempt, and sent again


def question(subject: str, criteria: Sequence[Criterion]) -> str:
    """The request for a rating. It leaves out the thresholds: a model that knows the pass mark gives it."""
    lines = "\n".join(f"- {criterion.id} ({criterion.label}): {criterion.prompt}" for criterion in criteria)
    return redact(prompt(__file__, "rate", subject=subject, criteria=lines))


def schema(criteria: Sequence[Criterion]) -> Schema:
    """The schema of a rating, keyed by criterion, so that a server which enforces it leaves none out."""
    score = {"type": "integer", "minimum": LOWEST, "maximum": HIGHEST}
    rating = _object({"rationale": {"type": "string"}, "score": score, "improvement": {"type": "string"}})
    return _object({criterion.id: rating for criterion in criteria})


def read(answer: str, criteria: Sequence[Criterion]) -> list[Score]:
    try:
        ratings = _by_id(find_objects(answer), {criterion.id for criterion in criteria})
        return [_score(criterion, ratings.get(criterion.id)) for criterion in criteria]
    except ValueError as error:
        raise ModelError(f"The rating is malformed: {error}.") from error


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _by_id(objects: list[dict[str, Any]], ids: set[str]) -> dict[str, Any]:
    """The ratings by criterion. Models also send them as a list, and wrap either form in one more key."""
    whole = objects[0]
    for part in (whole, objects, *whole.values()):
        if isinstance(part, dict) and ids & part.keys():
            return part
        if isinstance(part, list):
            pairs = [(_id_of(item), item) for item in part if isinstance(item, dict)]
            if rated := [name for name, _ in pairs if name in ids]:
                if len(set(rated)) < len(rated):
                    raise ValueError(f"`{max(rated, key=rated.count)}` is rated twice")
                return dict(pairs)
    return {}


def _id_of(rating: dict[str, Any]) -> str:
    return next(
        (str(rating[name]) for name in ("id", "criterion", "criterionId", "criterion_id") if name in rating), ""
    )


def _score(criterion: Criterion, rating: object) -> Score:
    if not isinstance(rating, dict):
        raise ValueError(f"the criterion `{criterion.id}` is not rated")
    score = rating.get("score")
    if isinstance(score, bool) or not isinstance(score, int | float) or not LOWEST <= score <= HIGHEST:
        raise ValueError(f"the score of `{criterion.id}` is {score!r}, not a number from {LOWEST} to {HIGHEST}")
    passed = round(score / HIGHEST, 9) >= criterion.threshold
    improvement = next((value for name, value in rating.items() if name.startswith("improvement")), "")
    return Score(
        criterion.id, score, criterion.threshold, passed, comment(rating.get("rationale")), comment(improvement)
    )


def comment(value: object) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return redact(text).strip()[:LONGEST_COMMENT]
