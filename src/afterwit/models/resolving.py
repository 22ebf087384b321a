"""Turns what a user calls a model into one that can be asked."""

import sys
from importlib.util import find_spec
from urllib.parse import urlsplit

from afterwit.config import AgentSettings
from afterwit.config.sections import ModelSettings
from afterwit.errors import MissingExtraError, UsageError
from afterwit.models.budget import Metered
from afterwit.models.model import Model
from afterwit.models.provider import KEY_VARIABLES, ProviderModel
from afterwit.store import Store

_FORMS = "anthropic:NAME, openai:NAME (with a base URL for any compatible server) or cli:HOST"


def connect(store: Store, settings: AgentSettings, model: object = None, base_url: str | None = None) -> Metered:
    """The model for one run, under the daily budget."""
    return Metered(resolve(settings, model, base_url), store, settings.models.daily_token_budget)


def resolve(settings: AgentSettings, model: object = None, base_url: str | None = None) -> Model:
    """`model` is a name, a `Model` or a pydantic-ai model, and by default the one in the settings. Sends nothing."""
    model = model or settings.model
    if model is None or model == "":
        raise UsageError(f"No model is set. Pass --model, or set `model` in config.toml: {_FORMS}.")
    if isinstance(model, str):
        return _named(model, base_url or settings.url_for(model), settings.models)
    if isinstance(model, Model):
        return model
    if (library := sys.modules.get("pydantic_ai.models")) and isinstance(model, library.Model):
        return ProviderModel(f"{model.system}:{model.model_name}", settings.models, ready=model)
    raise UsageError(f"A model is a name, a pydantic-ai model or an afterwit model, not {type(model).__name__}.")


def _named(model: str, base_url: str | None, settings: ModelSettings) -> Model:
    provider, _, name = model.partition(":")
    if provider == "cli" and name:
        if base_url:
            raise UsageError(f"{model} uses the program's own provider, so it takes no base URL.")
        from afterwit.models.program import ProgramModel

        return ProgramModel(name, settings)
    if provider not in KEY_VARIABLES or not name.strip():
        raise UsageError(f"`{model}` does not name a model. Write {_FORMS}.")
    if base_url and not _is_web_address(base_url):
        raise UsageError("The base URL must be a web address, such as http://localhost:11434/v1.")
    if not all(map(find_spec, ("pydantic_ai", provider))):
        raise MissingExtraError(f"The model {model}", "models")
    return ProviderModel(model, settings, base_url)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
