"""pi as a model."""

from afterwit.hosts.documents import at
from afterwit.hosts.parsing.recorder import count
from afterwit.hosts.program import SYSTEM_PROMPT, Answer, Program
from afterwit.session import Tokens

_ARGUMENTS = (
    "-p --mode json --no-session --no-tools --no-extensions --no-mcp --no-skills --no-prompt-templates"
    " --no-context-files --no-approve"
)


def ask(program: Program, prompt: str, model: str) -> Answer:
    chosen = ["--model", model] if model else []
    output = program.run(*_ARGUMENTS.split(), "--system-prompt", SYSTEM_PROMPT, *chosen, stdin=prompt)
    if output.status and "Unknown option" in output.err:
        remedy = "This pi is too old: npm installs a current one only under Node 22.19 or later."
        raise output.failure(f"{output.err.strip()[-200:]} {remedy}")
    ended = (event.get("message") for event in output.events() if event.get("type") == "message_end")
    messages = [message for message in ended if isinstance(message, dict) and message.get("role") == "assistant"]
    if output.status or not messages or messages[-1].get("errorMessage"):
        raise output.failure(messages and messages[-1].get("errorMessage"))
    text = "".join(str(at(part, "text") or "") for part in messages[-1].get("content", []))
    names = ("input", "output", "cacheRead", "cacheWrite")
    return Answer(text, Tokens(*(sum(count(message, "usage", name) for message in messages) for name in names)))
