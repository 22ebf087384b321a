"""An agent with no framework makes a mistake, is corrected, and has the lesson in its next conversation.

Both models are scripted, so this runs offline. For a real review, pass model="anthropic:NAME" to the Reflector.
"""

import tempfile

from afterwit import Reflector, ScriptedModel

BASE_PROMPT = "You answer questions about prices."
CORRECTION = "No, always give prices in euros."


def answer(system: str, messages: list[dict[str, str]]) -> str:
    """Stands in for your call to a model."""
    was_told = "euros" in system or any("euros" in message["content"] for message in messages)
    return "It costs 18 euros." if was_told else "It costs 20 dollars."


def converse(reflector: Reflector, conversation_id: str, questions: list[str]) -> None:
    chat = reflector.conversation(conversation_id, user="ana")
    system = BASE_PROMPT + chat.context()
    print(f"--- {conversation_id}\n{system}\n")
    messages = []
    for number, question in enumerate(questions):
        messages.append({"role": "user", "content": question})
        messages.append({"role": "assistant", "content": answer(system, messages)})
        chat.turn_finished(messages, system=system)
        if number < 2:
            print(f"> {question}\n{messages[-1]['content']}")


reviewer = ScriptedModel(ScriptedModel.call("memory", action="add", text="Give prices in euros.", quote=CORRECTION))

with tempfile.TemporaryDirectory() as home, Reflector("shop", reviewer, on_receipt=print, home=home) as reflector:
    # A review is due at every tenth turn.
    converse(reflector, "monday", ["How much is the lamp?", CORRECTION, *(f"And item {n}?" for n in range(8))])
    reflector.drain()
    converse(reflector, "tuesday", ["How much is the lamp?"])
