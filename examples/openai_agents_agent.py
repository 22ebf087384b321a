"""An OpenAI Agents SDK agent that learns. Both models are scripted, so this runs offline."""

import asyncio
import tempfile

from agents import Agent, Model, ModelResponse, Usage, set_tracing_disabled
from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from afterwit import Reflector, ScriptedModel
from afterwit.integrations.openai_agents import run

CORRECTION = "No, always give prices in euros."


class OfflineModel(Model):
    async def get_response(self, system_instructions, input, *_, **__):
        text = "It costs 18 euros." if "euros" in f"{system_instructions} {input}" else "It costs 20 dollars."
        content = [ResponseOutputText(type="output_text", text=text, annotations=[])]
        message = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=content)
        return ModelResponse(output=[message], usage=Usage(), response_id=None)

    def stream_response(self, *_, **__):
        raise NotImplementedError("This example does not stream.")


set_tracing_disabled(True)
agent = Agent(name="shop", instructions="You answer questions about prices.", model=OfflineModel())
reviewer = ScriptedModel(ScriptedModel.call("memory", action="add", text="Give prices in euros.", quote=CORRECTION))


async def converse(reflector: Reflector, conversation_id: str, questions: list[str]) -> None:
    chat = reflector.conversation(conversation_id, user="ana")
    history = []
    for number, question in enumerate(questions):
        result = await run(chat, agent, [*history, {"role": "user", "content": question}])
        history = result.to_input_list()
        if number < 2:
            print(f"{conversation_id}> {question}\n{result.final_output}")


async def main(home: str) -> None:
    async with Reflector("shop", reviewer, on_receipt=print, home=home) as reflector:
        # A review is due at every tenth turn.
        await converse(
            reflector, "monday", ["How much is the lamp?", CORRECTION, *(f"And item {n}?" for n in range(8))]
        )
        await reflector.adrain()
        await converse(reflector, "tuesday", ["How much is the lamp?"])


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(folder))
