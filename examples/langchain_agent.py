"""One LangChain agent that serves many conversations, and learns. Both models are scripted, so this runs offline."""

import tempfile

from langchain.agents import create_agent
from langchain_core.language_models import SimpleChatModel
from langgraph.checkpoint.memory import InMemorySaver

from afterwit import Reflector, ScriptedModel
from afterwit.integrations.langchain import Reflection

CORRECTION = "No, always give prices in euros."


class OfflineModel(SimpleChatModel):
    @property
    def _llm_type(self):
        return "offline"

    def _call(self, messages, *_, **__):
        return "It costs 18 euros." if "euros" in str(messages) else "It costs 20 dollars."

    def bind_tools(self, tools, **_):
        return self


def converse(agent, thread: str, questions: list[str]) -> None:
    for number, question in enumerate(questions):
        state = agent.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": thread}})
        if number < 2:
            print(f"{thread}> {question}\n{state['messages'][-1].text}")


reviewer = ScriptedModel(ScriptedModel.call("memory", action="add", text="Give prices in euros.", quote=CORRECTION))

with tempfile.TemporaryDirectory() as home, Reflector("shop", reviewer, on_receipt=print, home=home) as reflector:
    reflection = Reflection(lambda config: reflector.conversation(config["configurable"]["thread_id"], user="ana"))
    prompt = "You answer questions about prices."
    agent = create_agent(OfflineModel(), system_prompt=prompt, middleware=[reflection], checkpointer=InMemorySaver())
    # A review is due at every tenth turn.
    converse(agent, "monday", ["How much is the lamp?", CORRECTION, *(f"And item {n}?" for n in range(8))])
    reflector.drain()
    converse(agent, "tuesday", ["How much is the lamp?"])
