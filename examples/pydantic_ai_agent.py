"""A pydantic-ai agent that learns. Both models are scripted, so this runs offline."""

import tempfile

from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from afterwit import Reflector, ScriptedModel
from afterwit.integrations.pydantic_ai import Reflection

CORRECTION = "No, always give prices in euros."


def answer(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    was_told = "euros" in f"{info.instructions} {messages}"
    return ModelResponse([TextPart("It costs 18 euros." if was_told else "It costs 20 dollars.")])


agent = Agent(FunctionModel(answer), instructions="You answer questions about prices.")
reviewer = ScriptedModel(ScriptedModel.call("memory", action="add", text="Give prices in euros.", quote=CORRECTION))


def converse(reflector: Reflector, conversation_id: str, questions: list[str]) -> None:
    chat = reflector.conversation(conversation_id, user="ana")
    history: list[ModelMessage] = []
    for number, question in enumerate(questions):
        result = agent.run_sync(question, message_history=history, capabilities=[Reflection(chat)])
        history = result.all_messages()
        if number < 2:
            print(f"{conversation_id}> {question}\n{result.output}")


with tempfile.TemporaryDirectory() as home, Reflector("shop", reviewer, on_receipt=print, home=home) as reflector:
    # A review is due at every tenth turn.
    converse(reflector, "monday", ["How much is the lamp?", CORRECTION, *(f"And item {n}?" for n in range(8))])
    reflector.drain()
    converse(reflector, "tuesday", ["How much is the lamp?"])
