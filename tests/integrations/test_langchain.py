import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, SummarizationMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic import BaseModel, Field

from afterwit.integrations.langchain import Reflection, to_dicts, tools
from afterwit.store import conversations
from tests.support.chats import NOTE
from tests.support.guards import LINT_FIRST, NO_FORCE, bash, edit_file, write_guards


class Scripted(BaseChatModel):
    calls: list = Field(default_factory=list)
    prompts: list = Field(default_factory=list)
    offered: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        self.offered = [one.name for one in tools]
        return self

    def _generate(self, messages, *_, **__):
        self.prompts.append(messages[0].text)
        step = self.calls.pop(0) if self.calls else None
        calls = [{"id": f"call_{len(self.prompts)}", **step}] if step else []
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Done.", tool_calls=calls))])


@tool
def look_up(page: int) -> str:
    """Read a page."""
    return "A page."


REMEMBER = {"name": "memory", "args": {"action": "add", "text": NOTE}}
LOOK_UP = {"name": "look_up", "args": {"page": 1}}


@pytest.fixture(params=["sync", "asyncio"])
def run(request):
    def ask(model, *middleware, own_tools=(look_up,)):
        agent = create_agent(model, own_tools, system_prompt="Be brief.", middleware=middleware)
        state = {"messages": [("user", "Go.")]}
        return agent.invoke(state) if request.param == "sync" else asyncio.run(agent.ainvoke(state))

    return ask


@pytest.mark.parametrize("own_tools", [[look_up], []], ids=["with tools", "with none"])
def test_the_agent_keeps_a_note_and_finds_it_in_its_next_prompt(run, reflector, chat, own_tools):
    model = Scripted(calls=[REMEMBER])
    run(model, Reflection(chat), own_tools=own_tools)
    run(model, Reflection(reflector.conversation("c-2", user="u-9")), own_tools=own_tools)
    assert model.offered[-3:] == ["memory", "view_skill", "manage_skill"]
    assert model.prompts[-1].startswith("Be brief.") and NOTE in model.prompts[-1]


def test_a_guard_stops_an_own_tool_and_a_solved_failure_is_hinted(run, cli, reflector, stored_calls):
    def results(name, *lines):
        model = Scripted(calls=[{"name": "bash", "args": {"command": line}} for line in lines])
        state = run(model, Reflection(reflector.conversation(name)), own_tools=[tool(bash)])
        return [one.text for one in state["messages"] if isinstance(one, ToolMessage)]

    write_guards(NO_FORCE)
    assert "Never force a push." in results("c-1", "git push --force", "npm test", "pnpm test")[0]
    assert [status for _, status in stored_calls()] == ["cancelled", "failed", "ok"]
    cli("reflect", "--sessions")
    assert "`pnpm test`" in results("c-2", "npm test")[0]


EDIT, LINT = {"name": "edit_file", "args": {"path": "cart.py"}}, {"name": "bash", "args": {"command": "ruff check"}}


@pytest.mark.parametrize(
    ("steps", "reminders"), [([EDIT, None, LINT], 1), ([EDIT, None, EDIT], 1), ([EDIT, LINT], 0), ([LINT], 0)]
)
def test_unchecked_edits_send_the_model_round_once(run, chat, stored_calls, steps, reminders):
    write_guards(LINT_FIRST)
    state = run(Scripted(calls=list(steps)), Reflection(chat), own_tools=[tool(edit_file), tool(bash)])
    assert sum("Run ruff check." in one.text for one in state["messages"]) == reminders
    assert [name for name, _ in stored_calls()] == [step["name"] for step in steps if step]


def test_a_check_keeps_to_a_limit_of_model_calls(run, chat):
    write_guards(LINT_FIRST)
    model = Scripted(calls=[EDIT] * 5)
    state = run(model, Reflection(chat), ModelCallLimitMiddleware(run_limit=2), own_tools=[tool(edit_file)])
    assert len(model.prompts) == 2 and isinstance(state["messages"][-1], AIMessage)


def test_a_structured_answer_waits_for_the_check(chat):
    class Total(BaseModel):
        euros: int

    write_guards(LINT_FIRST)
    first, second = ({"name": "Total", "args": {"euros": euros}} for euros in (1, 2))
    model, own = Scripted(calls=[EDIT, first, LINT, second]), [tool(edit_file), tool(bash)]
    agent = create_agent(model, own, response_format=Total, middleware=[Reflection(chat)])
    assert agent.invoke({"messages": [("user", "Go.")]})["structured_response"].euros == 2


def test_a_failed_tool_is_stored_as_failed(run, chat, stored_calls):
    run(Scripted(calls=[{"name": "look_up", "args": {"page": "last"}}, LOOK_UP]), Reflection(chat))
    assert stored_calls() == [("look_up", "failed"), ("look_up", "ok")]


def test_a_run_that_stops_at_its_cap_counts(run, chat, triggers, reviewer):
    run(Scripted(calls=[LOOK_UP] * 20), Reflection(chat), ModelCallLimitMiddleware(run_limit=10))
    assert triggers() == ["turn_work"] and reviewer.requests[0].system == "Be brief."


def test_a_turn_that_was_summarised_on_the_way_keeps_its_count_and_the_users_words(run, chat, triggers, store):
    summariser = SummarizationMiddleware(Scripted(), trigger=("messages", 8), keep=("messages", 2))
    run(Scripted(calls=[LOOK_UP] * 10), Reflection(chat), summariser)
    assert triggers() == ["turn_work"]
    events = conversations.session(store, conversations.stored(store)[0].identity).events
    assert [event.text for event in events if getattr(event, "role", "") == "user"] == ["Go."]


def test_a_bare_graph_uses_the_tools_and_reports_its_messages(reflector, chat, stored_calls):
    graph = StateGraph(MessagesState).add_node("tools", ToolNode(tools(chat))).add_edge(START, "tools").compile()
    state = graph.invoke({"messages": [HumanMessage("Go."), AIMessage("", tool_calls=[{"id": "1", **REMEMBER}])]})
    chat.turn_finished(to_dicts(state["messages"]))
    assert stored_calls() == [("memory", "ok")]
    assert NOTE in reflector.conversation("c-2", user="u-9").context()


def test_a_call_with_broken_arguments_is_stored_with_its_result(chat, stored_calls):
    broken = AIMessage("", invalid_tool_calls=[{"id": "1", "name": "look_up", "args": "{page", "error": "No JSON."}])
    chat.turn_finished(to_dicts([HumanMessage("Go."), broken, ToolMessage("No.", tool_call_id="1", status="error")]))
    assert stored_calls() == [("look_up", "failed")]


def test_a_run_whose_model_fails_is_stored_and_feeds_nothing(run, chat, triggers, stored_calls):
    with pytest.raises(TypeError):
        run(Scripted(calls=[*[LOOK_UP] * 10, "no call"]), Reflection(chat))
    assert (triggers(), len(stored_calls())) == ([], 10)
