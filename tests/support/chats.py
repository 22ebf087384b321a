"""Message lists for the library, in the shape of OpenAI's Chat Completions."""

import itertools
import json
import os
from pathlib import Path

_ids = itertools.count(1)

CORRECTION = "No, always give prices in euros, never in dollars."
NOTE = "Give prices in euros."


def turn(said, *rounds, reply="Done."):
    return [{"role": "user", "content": said}, *itertools.chain(*rounds), {"role": "assistant", "content": reply}]


def used(tool, output="ok", /, **arguments):
    """One tool iteration."""
    call_id = f"call_{next(_ids)}"
    call = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": output},
    ]


def shell(command, output="", exit=0):
    return used("bash", json.dumps({"exit_code": exit, "output": output}), command=command)


def busy_turn(iterations, said="Look these up."):
    return turn(said, *(used("look_up", page=page) for page in range(iterations)))


def talk(chat, turns, history=None, **options):
    """Report that many plain turns, and return the history."""
    history = [] if history is None else history
    for _ in range(turns):
        history += turn(f"Question number {next(_ids)}?")
        chat.turn_finished(history, **options)
    return history


def configure(text):
    folder = Path(os.environ["AFTERWIT_HOME"])
    folder.mkdir(exist_ok=True)
    (draft := folder / "config.new").write_text(text, encoding="utf-8")
    draft.replace(folder / "config.toml")  # at once, or a running review may read the file while it is empty
