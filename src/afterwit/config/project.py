"""What a project's `.afterwit.toml` may change. It comes with a clone, so it can make afterwit do less, never more."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from afterwit.config.refine import Overrides
from afterwit.config.settings import AgentSettings, Settings

T = TypeVar("T", bound=Struct)

# For each key that a project can set: of the user's value and the project's, the one that does less.
_LESS: dict[str, dict[str, Callable[[Any, Any], Any]]] = {
    "persistence": {"enabled": min, "interval": lambda own, asked: own and asked and max(own, asked)},  # 0 is never
    "review": {
        "enabled": min,
        "skills": min,
        "min_tool_iterations": max,
        "count_iterations": lambda own, asked: own if own == "per_turn" else asked,
        "cooldown_secs": max,
        "max_iterations": min,
        "max_transcript_chars": min,
    },
    "refine": {"enabled": min, "max_improvement_attempts": min, "strict": max},  # a strict loop lets less through
    "curation": {"enabled": min, "interval_days": max, "stale_days": max, "archive_days": max, "snapshots": max},
    "assets": dict.fromkeys(("user_memory_chars", "project_memory_chars", "agent_memory_chars", "index_tokens"), min),
}
_REFUSED_AT_TOP = {*AgentSettings.__struct_fields__, "database_url", "team"} - _LESS.keys()
_REFUSED_WITHIN = {"model", "base_url", "judge", "judge_base_url", "consolidate", "retention_days"}


def refused_key(whole: dict[str, Any]) -> str | None:
    """The first key that no project may set: one that decides where data goes, or what is approved or deleted."""
    waiting: list[tuple[tuple[str, ...], dict[str, Any]]] = [((), whole)]  # no recursion: keys can nest deeply
    while waiting:
        above, table = waiting.pop()
        for key, value in table.items():
            keys = (*above, key)
            within_agent = keys[2:] if keys[0] == "agents" else keys
            if within_agent and (within_agent[0] in _REFUSED_AT_TOP or key in _REFUSED_WITHIN):
                return ".".join(keys)
            if isinstance(value, dict):
                waiting.append((keys, value))
    return None


def restricted(own: Settings, asked: Settings) -> tuple[Settings, list[str]]:
    """The user's settings with each value of the project's that makes afterwit do less, and the keys that do not."""
    ignored: set[str] = set()

    def less(name: str, ours: T, theirs: T) -> T:
        both = ((key, pick, getattr(ours, key), getattr(theirs, key)) for key, pick in _LESS[name].items())
        result = replace(ours, **{key: pick(one, other) for key, pick, one, other in both})
        keys = (Overrides if name == "refine" else result).__struct_fields__
        ignored.update(f"{name}.{key}" for key in keys if getattr(result, key) != getattr(theirs, key))
        return result

    def of_agent(ours: AgentSettings, theirs: AgentSettings) -> AgentSettings:
        sections = {name: less(name, getattr(ours, name), getattr(theirs, name)) for name in _LESS}
        purposes = {}
        for name in ("planning", "qa_review", *theirs.refine.purposes):
            rules = less("refine", ours.refine.for_purpose(name), theirs.refine.for_purpose(name))
            purposes[name] = Overrides(**{key: getattr(rules, key) for key in Overrides.__struct_fields__})
        return replace(ours, **sections | {"refine": replace(sections["refine"], purposes=purposes)})

    agents = {name: of_agent(own.for_agent(name), one) for name, one in asked.agents.items()}
    return replace(own, defaults=of_agent(own.defaults, asked.defaults), agents=agents), sorted(ignored)
