"""Gemini CLI as a model."""

import json
import uuid

from afterwit.files import write_atomically
from afterwit.hosts.documents import at, table
from afterwit.hosts.layout import layout
from afterwit.hosts.parsing.recorder import count
from afterwit.hosts.program import SYSTEM_PROMPT, Answer, Program
from afterwit.session import Tokens

_ARGUMENTS = ("--output-format", "json", "--extensions", "none", "--allowed-mcp-server-names", "none")
_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "tools": {"core": [], "discoveryCommand": ""},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
}


def ask(program: Program, prompt: str, model: str) -> Answer:
    system = program.folder / ".gemini" / "system.md"
    write_atomically(system, SYSTEM_PROMPT.encode())
    write_atomically(system.with_name("settings.json"), json.dumps(_SETTINGS).encode())
    # It reads a folder's settings only if it trusts the folder.
    environment = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": str(system)}
    session = str(uuid.uuid4())
    arguments = [*_ARGUMENTS, "--approval-mode", "default", "--session-id", session]
    try:
        output = program.run(*arguments, *(["--model", model] if model else []), stdin=prompt, environment=environment)
    finally:
        _forget(session)
    try:
        result = json.JSONDecoder().raw_decode(output.out, max(output.out.find("{"), 0))[0]
    except ValueError:
        raise output.failure() from None
    if output.status or not isinstance(text := at(result, "response"), str):
        raise output.failure(at(result, "error", "message"))
    return Answer(text, sum(map(_tokens, table(result, "stats", "models").values()), Tokens()))


def _forget(session: str) -> None:
    """Delete the session, which Gemini CLI always stores. A file's name holds only the start of the id."""
    for path in layout("gemini", None).root.glob(f"tmp/*/chats/session-*-{session[:8]}.json*"):
        if session.encode() in path.read_bytes()[:1000]:
            path.unlink()


def _tokens(model: object) -> Tokens:
    used = at(model, "tokens")
    output = count(used, "candidates") + count(used, "thoughts")
    return Tokens.of_request(count(used, "prompt"), output, count(used, "cached"))
