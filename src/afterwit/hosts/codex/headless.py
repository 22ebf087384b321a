"""Codex as a model. Its patch tool cannot be taken away, so the read-only sandbox is what stops a write."""

import json

from afterwit.errors import RefusedError
from afterwit.hosts.documents import Document, at, document_of, table
from afterwit.hosts.layout import layout
from afterwit.hosts.parsing.recorder import count
from afterwit.hosts.program import Answer, Program
from afterwit.session import Tokens

_ARGUMENTS = "exec --json --ephemeral --ignore-user-config --ignore-rules --skip-git-repo-check --sandbox read-only"
_FEATURES = (
    "hooks shell_tool shell_snapshot unified_exec multi_agent view_image goals apps plugins image_generation sleep_tool"
    " tool_suggest model_catalog_lookup model_catalog_in_context browser_use computer_use"
)
_OFF: Document = {
    "approval_policy": "never",
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "agents.enabled": False,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
}
# Ignoring the user's settings drops their servers and hooks. These are needed all the same, to reach the model.
_CARRIED = (
    "model model_provider openai_base_url chatgpt_base_url cli_auth_credentials_store forced_login_method analytics"
)


def ask(program: Program, prompt: str, model: str) -> Answer:
    own = document_of(layout("codex", None).root / "config.toml")
    settings = {name: own[name] for name in _CARRIED.split() if name in own} | ({"model": model} if model else {})
    name = str(own.get("model_provider"))
    provider, secrets = _without_secrets(table(own, "model_providers", name))
    if provider:
        settings["model_providers"] = {name: provider}
    overrides = [part for key, value in (settings | _OFF).items() for part in ("-c", f"{key}={_toml(value)}")]
    output = program.run(*_ARGUMENTS.split(), *_disabling(program), *overrides, "-", stdin=prompt, environment=secrets)
    events = list(output.events())
    texts = [at(event, "item", "text") for event in events if at(event, "item", "type") == "agent_message"]
    if output.status or not texts:
        raise output.failure(at(events[-1], "error", "message") if events else None)
    names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
    return Answer(str(texts[-1]), Tokens.of_request(*(count(events[-1], "usage", name) for name in names)))


def _disabling(program: Program) -> list[str]:
    """The flags that switch features off. Codex fails on an unknown one, so it is asked which it has."""
    listing = program.run("features", "list")
    if listing.status:
        raise listing.failure()
    known = {line.partition(" ")[0] for line in listing.out.splitlines()}
    if "shell_tool" not in known:
        raise RefusedError("this Codex has no `shell_tool` switch, so it cannot be kept from running commands.")
    return [f"--disable={name}" for name in _FEATURES.split() if name in known]


def _without_secrets(provider: Document) -> tuple[Document, dict[str, str]]:
    """Anyone can read a command line, so a token or a header goes by the environment."""
    provider, secrets = dict(provider), {}
    if token := provider.pop("experimental_bearer_token", None):
        provider["env_key"] = "AFTERWIT_CODEX_TOKEN"
        secrets["AFTERWIT_CODEX_TOKEN"] = str(token)
    for number, (header, value) in enumerate(table(provider.pop("http_headers", None)).items()):
        variable = f"AFTERWIT_CODEX_HEADER_{number}"
        provider["env_http_headers"] = {header: variable} | table(provider, "env_http_headers")
        secrets[variable] = str(value)
    return provider, secrets


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(part)}" for key, part in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)
