"""OpenCode 1 and 2 as a model."""

import json
import os
import re
from contextlib import suppress

from afterwit.hosts.documents import at, table
from afterwit.hosts.parsing.recorder import count
from afterwit.hosts.program import SYSTEM_PROMPT, Answer, Output, Program
from afterwit.session import Tokens

_AGENT = {"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}}
_SETTINGS = "OPENCODE_CONFIG_CONTENT"


def ask(program: Program, prompt: str, model: str) -> Answer:
    # Given a title, it spends no second request on making one up.
    arguments = ["run", "--agent", "afterwit", "--title", "afterwit", "--format", "json"]
    arguments += ["--model", model] if model else []
    environment = {_SETTINGS: _settings(), "OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
    if re.search(r"(?<![\d.])[01]\.\d+\.\d", program.run("--version").out):
        environment["OPENCODE_DB"] = ":memory:"
        return _answer(program.run(*arguments, "--pure", stdin=prompt, environment=environment))
    # Version 2 keeps its logins in the database, so the session has to be stored there and deleted afterwards.
    session = f"ses_afterwit{os.urandom(9).hex()}"
    try:
        return _answer(program.run(*arguments, "--standalone", "-s", session, stdin=prompt, environment=environment))
    finally:
        program.briefly().run("session", "delete", "--standalone", session, environment=environment)


def _settings() -> str:
    """Over those that the user gives in the same variable, which may name their provider."""
    own = {}
    with suppress(ValueError):
        own = table(json.loads(os.environ.get(_SETTINGS, "{}")))
    return json.dumps(own | {"agent": {"afterwit": _AGENT}, "share": "disabled"})


def _answer(output: Output) -> Answer:
    texts, tokens, problem = [], Tokens(), None
    for event in output.events():
        match event.get("type"):
            case "text":
                texts.append(str(at(event, "part", "text")))
            case "step_finish":
                used = at(event, "part", "tokens")
                written = count(used, "output") + count(used, "reasoning")
                cached = count(used, "cache", "read"), count(used, "cache", "write")
                tokens += Tokens(count(used, "input"), written, *cached)
            case "error":
                problem = at(event, "error", "data", "message") or event.get("error")
    if output.status or problem or not texts:
        raise output.failure(problem)
    return Answer(texts[-1], tokens)
