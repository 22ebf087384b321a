"""What the adapters for the OpenAI Agents SDK and for pydantic-ai both do, against a model on loopback."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

import agents
import openai
import pydantic_ai
import pytest
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.test import TestModel
from pydantic_ai.providers.openai import OpenAIProvider

from afterwit.integrations import openai_agents
from afterwit.integrations.pydantic_ai import Reflection
from afterwit.store import conversations
from tests.support.chats import NOTE
from tests.support.guards import LINT_FIRST, NO_FORCE, bash, edit_file, write_guards
from tests.support.model_server import Raw, call

agents.set_tracing_disabled(True)


def look_up(page: int) -> str:
    if page < 0:
        raise pydantic_ai.ModelRetry("Pages start at 0.")  # to the Agents SDK, an error like any other
    return "A page."


async def with_openai_agents(client, chat, cap, own):
    model, tools = agents.OpenAIChatCompletionsModel("mock", client), [agents.function_tool(one) for one in own]
    agent = agents.Agent(name="support", instructions="Be brief.", model=model, tools=tools)
    return (await openai_agents.run(chat, agent, "Go.", max_turns=cap)).final_output


async def with_pydantic_ai(client, chat, cap, own):
    model = OpenAIChatModel("mock", provider=OpenAIProvider(openai_client=client))
    agent = pydantic_ai.Agent(model, instructions="Be brief.", tools=own)
    limits = pydantic_ai.UsageLimits(request_limit=cap)
    return (await agent.run("Go.", capabilities=[Reflection(chat)], usage_limits=limits)).output


class Framework(NamedTuple):
    ask: Callable
    cap_error: type
    model_error: type
    calls_kept_of_a_failure: int  # the Agents SDK does not say how far a run came when its model fails


FRAMEWORKS = {
    "openai_agents": Framework(with_openai_agents, agents.MaxTurnsExceeded, openai.BadRequestError, 0),
    "pydantic_ai": Framework(with_pydantic_ai, pydantic_ai.UsageLimitExceeded, pydantic_ai.ModelHTTPError, 10),
}


@pytest.fixture(params=FRAMEWORKS)
def framework(request):
    return FRAMEWORKS[request.param]


@pytest.fixture
def run(framework, model_server):
    async def ask(chat, cap, own):
        async with openai.AsyncOpenAI(base_url=model_server.url, api_key="dummy") as client:
            return await framework.ask(client, chat, cap, own)

    return lambda chat, cap=20, own=(look_up,): asyncio.run(ask(chat, cap, own))


def test_the_agent_keeps_a_note_and_finds_it_in_its_next_prompt(run, reflector, chat, model_server):
    model_server.script(call("memory", action="add", text=NOTE))
    run(chat)
    run(reflector.conversation("c-2", user="u-9"))
    assert model_server.requests[0].tools == ["look_up", "memory", "view_skill", "manage_skill"]
    assert NOTE in model_server.requests[-1].text and "Be brief." in model_server.requests[-1].text


def test_a_failed_tool_is_stored_as_failed(run, chat, model_server, stored_calls):
    model_server.script(call("look_up", page=-1), call("look_up", page=0))
    run(chat)
    assert stored_calls() == [("look_up", "failed"), ("look_up", "ok")]


def test_a_guard_stops_an_own_tool_and_a_solved_failure_is_hinted(run, cli, reflector, model_server, stored_calls):
    write_guards(NO_FORCE)
    model_server.script(*(call("bash", command=line) for line in ("git push --force", "npm test", "pnpm test")))
    run(reflector.conversation("c-1"), own=[bash])
    assert "Never force a push." in model_server.requests[1].text
    assert [status for _, status in stored_calls()] == ["cancelled", "failed", "ok"]
    cli("reflect", "--sessions")
    model_server.script(call("bash", command="npm test"))
    run(reflector.conversation("c-2"), own=[bash])
    assert "`pnpm test`" in model_server.requests[-1].text


EDIT, LINT = call("edit_file", path="cart.py"), call("bash", command="ruff check .")


def test_unchecked_edits_send_the_model_round_once_in_each_turn(run, chat, model_server, stored_calls, store):
    write_guards(LINT_FIRST)
    model_server.script(EDIT, "Done.", LINT, "Checked.", EDIT, "Done.", "No.")
    assert [run(chat, own=[edit_file, bash]) for _ in range(2)] == ["Checked.", "No."]
    assert [request.text.count("Run ruff check.") for request in model_server.requests] == [0, 0, 1, 1, 0, 0, 1]
    assert [tool for tool, _ in stored_calls()] == ["edit_file", "bash", "edit_file"]
    events = conversations.session(store, conversations.stored(store)[0].identity).events
    assert [event.text for event in events if getattr(event, "role", "") == "user"] == ["Go.", "Go."]


def test_a_turn_that_ran_its_check_just_ends(run, chat, model_server):
    write_guards(LINT_FIRST)
    model_server.script(EDIT, LINT, "Done.", "Once more.")
    assert run(chat, own=[edit_file, bash]) == "Done."


def test_a_check_never_costs_a_run_at_its_cap_the_answer(run, chat, model_server):
    write_guards(LINT_FIRST)
    model_server.script(EDIT, "Done.", then=LINT)
    assert run(chat, cap=2, own=[edit_file, bash]) == "Done."


@pytest.mark.parametrize("remembers", [False, True], ids=["by itself", "in a session"])
def test_the_two_runs_of_the_agents_sdk_are_one_to_the_caller(chat, model_server, remembers):
    write_guards(LINT_FIRST)
    model_server.script(EDIT, "Done.", LINT, "Checked.")
    judged = []

    @agents.input_guardrail
    def on_topic(context, agent, given):
        judged.append(given)
        return agents.GuardrailFunctionOutput(None, False)

    async def ask():
        async with openai.AsyncOpenAI(base_url=model_server.url, api_key="dummy") as client:
            model, tools = (
                agents.OpenAIChatCompletionsModel("mock", client),
                map(agents.function_tool, (edit_file, bash)),
            )
            agent = agents.Agent(name="coder", model=model, tools=list(tools), input_guardrails=[on_topic])
            config = agents.RunConfig(input_guardrails=[on_topic])
            return await openai_agents.run(chat, agent, "Go.", run_config=config, session=session)

    session = agents.SQLiteSession("s") if remembers else None
    result = asyncio.run(ask())
    if session:
        session.close()
    roles = [item["role"] for item in result.to_input_list() if "role" in item]
    assert roles == ["user", "assistant", "user", "assistant"] and model_server.requests[-1].text.count("Go.") == 1
    assert (result.context_wrapper.usage.requests, len(result.raw_responses), len(judged)) == (4, 4, 2)
    assert result.last_agent.input_guardrails == [on_topic]


def test_a_structured_answer_of_pydantic_ai_waits_for_the_check(chat, model_server):
    write_guards(LINT_FIRST)
    model_server.script(EDIT, call("final_result", response=1), LINT, call("final_result", response=2))

    async def ask():
        async with openai.AsyncOpenAI(base_url=model_server.url, api_key="dummy") as client:
            model = OpenAIChatModel("mock", provider=OpenAIProvider(openai_client=client))
            agent = pydantic_ai.Agent(model, output_type=int, tools=[edit_file, bash])
            return await agent.run("Go.", capabilities=[Reflection(chat)])

    assert asyncio.run(ask()).output == 2


def test_a_streamed_answer_of_pydantic_ai_stands_and_the_next_run_is_reminded(chat):
    write_guards(LINT_FIRST)
    agent = pydantic_ai.Agent(TestModel(), tools=[edit_file], capabilities=[Reflection(chat, tools=False)])

    async def ask():
        async with agent.run_stream("Go.") as streamed:
            return await streamed.get_output()

    assert asyncio.run(ask())
    assert "Run ruff check." in chat.before_end()


def test_a_run_that_stops_at_its_cap_counts(framework, run, chat, model_server, triggers, reviewer):
    model_server.script(then=call("look_up", page=1))
    with pytest.raises(framework.cap_error):
        run(chat, cap=10)
    assert triggers() == ["turn_work"] and reviewer.requests[0].system == "Be brief."


def test_a_run_that_fails_feeds_nothing(framework, run, chat, model_server, triggers, stored_calls):
    model_server.script(*[call("look_up", page=1)] * 10, Raw(400))
    with pytest.raises(framework.model_error):
        run(chat)
    assert (triggers(), len(stored_calls())) == ([], framework.calls_kept_of_a_failure)


@pytest.mark.parametrize("wrap", [lambda agent: agent, agents.handoff], ids=["agent", "handoff"])
def test_an_agent_that_is_handed_to_has_the_context_and_the_tools_once(chat, model_server, wrap):
    chat.tools()[0](action="add", text=NOTE)
    model_server.script(call("transfer_to_billing"))

    async def ask():
        async with openai.AsyncOpenAI(base_url=model_server.url, api_key="dummy") as client:
            model = agents.OpenAIChatCompletionsModel("mock", client)
            billing = agents.Agent(name="billing", instructions="Do sums.", model=model)
            triage = agents.Agent(name="triage", model=model, handoffs=[wrap(billing)])
            billing.handoffs.append(triage)
            result = await openai_agents.run(chat, triage, "Go.")
            await openai_agents.run(chat, result.last_agent, "Go on.")

    asyncio.run(ask())
    for request in model_server.requests[1], model_server.requests[2]:
        assert "Do sums." in request.text and (request.text.count(NOTE), request.tools.count("memory")) == (1, 1)
