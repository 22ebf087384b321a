"""Copilot CLI as a model."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from afterwit.hosts.copilot.events import total_of
from afterwit.hosts.documents import document_of, table
from afterwit.hosts.layout import layout
from afterwit.hosts.program import Answer, Program

# An empty list of tools would mean all of them, so it is given a name that none has.
_ARGUMENTS = ("--available-tools=none", "--no-custom-instructions", "--disable-builtin-mcps", "--no-auto-update")


def ask(program: Program, prompt: str, model: str) -> Answer:
    with TemporaryDirectory() as folder:
        usage = Path(folder, "usage.json")
        options = ["--output-format=json", f"--usage-output-file={usage}", *([f"--model={model}"] if model else [])]
        session = str(uuid4())
        try:
            output = program.run(*_ARGUMENTS, *options, f"--session-id={session}", stdin=prompt)
        finally:  # it has no way not to save the session
            shutil.rmtree(layout("copilot", None).root / "session-state" / session, ignore_errors=True)
        tokens = total_of(document_of(usage).get("modelMetrics"))
    said = {event.get("type"): table(event, "data") for event in output.events()}
    if output.status or "assistant.message" not in said:
        raise output.failure(said.get("session.error", {}).get("message"))
    return Answer(str(said["assistant.message"].get("content", "")), tokens)
