import asyncio

import pytest
from agents import Agent, MaxTurnsExceeded, OpenAIChatCompletionsModel, function_tool, set_tracing_disabled
from openai import AsyncOpenAI, BadRequestError

from afterwit.integrations import openai_agents
from tests.support.chats import NOTE
from tests.support.model_server import Raw, call

set_tracing_disabled(True)


@function_tool
def look_up(page: int) -> str:
    if page < 0:
        raise ValueError("Pages start at 0.")
    return "A page."


@pytest.fixture
def run(model_server):
    async def ask(chat, **options):
        async with AsyncOpenAI(base_url=model_server.url, api_key="dummy") as client:
            model = OpenAIChatCompletionsModel("mock", client)
            agent = Agent(name="support", instructions="Be brief.", model=model, tools=[look_up])
            return await openai_agents.run(chat, agent, "Go.", **options)

    return lambda chat, **options: asyncio.run(ask(chat, **options))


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


def test_a_run_that_stops_at_its_cap_counts(run, chat, model_server, triggers, reviewer):
    model_server.script(then=call("look_up", page=1))
    with pytest.raises(MaxTurnsExceeded):
        run(chat, max_turns=10)
    assert triggers() == ["turn_work"] and reviewer.requests[0].system == "Be brief."


def test_a_run_that_fails_feeds_nothing(run, chat, model_server, triggers):
    model_server.script(*[call("look_up", page=1)] * 10, Raw(400))
    with pytest.raises(BadRequestError):
        run(chat, max_turns=20)
    assert triggers() == []
