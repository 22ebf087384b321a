"""What a project's `.afterwit.toml` may change. It comes with a clone, so it can make afterwit do less, never more."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from afterwit.config.refine import Overrides, RefineSettings
from afterwit.config.settings import AgentSettings, Settings

Section = TypeVar("Section", bound=Struct)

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


def restricted(own: Settings, asked: Settings) -> Settings:
    """The user's settings, with each value of the project's that makes afterwit do less."""
    agents = {name: _of_agent(own.for_agent(name), one) for name, one in asked.agents.items()}
    return replace(own, defaults=_of_agent(own.defaults, asked.defaults), agents=agents)


def overruled(asked: Settings, granted: Settings) -> list[str]:
    """The keys whose value from the project was ignored."""
    pairs = ((asked.for_agent(name), granted.for_agent(name)) for name in (None, *asked.agents))
    return sorted({key for wish, result in pairs for key in _differences(wish, result)})


def _of_agent(own: AgentSettings, asked: AgentSettings) -> AgentSettings:
    sections = {name: _less(name, getattr(own, name), getattr(asked, name)) for name in _LESS}
    purposes = {name: _of_purpose(name, own.refine, asked.refine) for name in _purposes(asked.refine)}
    return replace(own, **sections | {"refine": replace(sections["refine"], purposes=purposes)})


def _less(name: str, own: Section, asked: Section) -> Section:
    return replace(own, **{key: less(getattr(own, key), getattr(asked, key)) for key, less in _LESS[name].items()})


def _of_purpose(name: str, own: RefineSettings, asked: RefineSettings) -> Overrides:
    return _rules(_less("refine", own.for_purpose(name), asked.for_purpose(name)))


def _rules(settings: RefineSettings) -> Overrides:
    return Overrides(**{key: getattr(settings, key) for key in Overrides.__struct_fields__})


def _purposes(settings: RefineSettings) -> list[str]:
    return ["planning", "qa_review", *settings.purposes]


def _differences(wish: AgentSettings, result: AgentSettings) -> Iterator[str]:
    pairs = [(name, getattr(wish, name), getattr(result, name)) for name in _LESS.keys() - {"refine"}]
    for name in ("", *_purposes(wish.refine)):
        pairs.append(("refine", _rules(wish.refine.for_purpose(name)), _rules(result.refine.for_purpose(name))))
    for name, wished, got in pairs:
        yield from (f"{name}.{key}" for key, value in asdict(wished).items() if value != getattr(got, key))
