"""Claude Code as a model."""

from afterwit.hosts.parsing.recorder import count
from afterwit.hosts.program import SYSTEM_PROMPT, Answer, Program
from afterwit.session import Tokens

_ARGUMENTS = ("-p", "--tools", "", "--strict-mcp-config", "--no-session-persistence", "--verbose")
# Not `--bare`, which leaves a subscription's login out.
_NOTHING_LOADED = ("--safe-mode",)
_NOTHING_LOADED_BEFORE_SAFE_MODE = ("--setting-sources", "", "--disable-slash-commands")
_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def ask(program: Program, prompt: str, model: str) -> Answer:
    arguments = [*_ARGUMENTS, "--output-format", "stream-json", "--system-prompt", SYSTEM_PROMPT]
    arguments += ["--model", model] if model else []
    environment = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    output = program.run(*arguments, *_NOTHING_LOADED, stdin=prompt, environment=environment)
    if "unknown option '--safe-mode'" in output.err:
        output = program.run(*arguments, *_NOTHING_LOADED_BEFORE_SAFE_MODE, stdin=prompt, environment=environment)
    result = next((event for event in output.events() if event.get("type") == "result"), {})
    if output.status or result.get("is_error", True):  # logged out, its subtype still says success
        raise output.failure(result.get("result"))
    return Answer(str(result.get("result", "")), Tokens(*(count(result, "usage", name) for name in _USAGE)))
