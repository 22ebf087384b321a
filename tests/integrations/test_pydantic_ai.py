import asyncio

import pytest
from pydantic_ai import Agent, ModelHTTPError, ModelRetry, UsageLimitExceeded, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from afterwit.integrations.pydantic_ai import Reflection
from tests.support.chats import NOTE
from tests.support.model_server import Raw, call


def look_up(page: int) -> str:
    if page < 0:
        raise ModelRetry("Pages start at 0.")
    return "A page."


@pytest.fixture
def run(model_server):
    def ask(chat, **options):
        model = OpenAIChatModel("mock", provider=OpenAIProvider(base_url=model_server.url, api_key="dummy"))
        agent = Agent(model, instructions="Be brief.", tools=[look_up])
        return asyncio.run(agent.run("Go.", capabilities=[Reflection(chat)], **options))

    return ask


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
    with pytest.raises(UsageLimitExceeded):
        run(chat, usage_limits=UsageLimits(request_limit=10))
    assert triggers() == ["turn_work"] and reviewer.requests[0].system == "Be brief."


def test_a_run_that_fails_feeds_nothing(run, chat, model_server, triggers, stored_calls):
    model_server.script(*[call("look_up", page=1)] * 10, Raw(400))
    with pytest.raises(ModelHTTPError):
        run(chat)
    assert (triggers(), len(stored_calls())) == ([], 10)
