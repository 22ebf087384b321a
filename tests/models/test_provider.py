import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from afterwit.config import AgentSettings
from afterwit.config.sections import ModelSettings
from afterwit.errors import UsageError
from afterwit.models import Definition, Message, ModelError, Request, resolve
from afterwit.session import Tokens
from tests.support.model_server import HANG, HTML, RATE_LIMITED, SERVER_ERROR, Call, Raw, call

HELLO = Request("Be brief.", [Message("user", "Hello")])
NOTE = Definition("note", "Keep a note.", {"type": "object", "properties": {"text": {"type": "string"}}})
SCHEMA = {"type": "object", "properties": {"verdict_word": {"type": "string"}}, "required": ["verdict_word"]}


@pytest.fixture(params=["openai", "anthropic"])
def model(request, model_server):
    url = model_server.url if request.param == "openai" else model_server.anthropic_url
    return lambda **settings: resolve(AgentSettings(models=ModelSettings(**settings)), f"{request.param}:mock", url)


def test_an_answer_comes_with_its_usage_and_counts_cached_tokens_once(model, model_server):
    model_server.script("Hi.")
    reply = model().ask(HELLO)
    assert (reply.text, reply.tokens) == ("Hi.", Tokens(input=60, output=20, cache_read=40))
    assert "Be brief." in model_server.requests[0].text


@pytest.mark.parametrize(
    ("name", "field"), [("llama3.1:8b", "max_tokens"), ("gpt-oss", "max_tokens"), ("gpt-5", "max_completion_tokens")]
)
def test_the_limit_on_an_answer_goes_by_the_name_that_the_server_knows(model_server, name, field):
    resolve(AgentSettings(), f"openai:{name}", model_server.url).ask(HELLO)
    assert [key for key in model_server.requests[0].body if key.endswith("_tokens")] == [field]


@pytest.mark.parametrize(
    ("provider", "given", "path"),
    [("anthropic", "/v1", "/v1/messages"), ("openai", "/v1/chat/completions", "/v1/chat/completions")],
)
def test_a_base_url_may_hold_what_the_client_would_add(model_server, provider, given, path):
    resolve(AgentSettings(), f"{provider}:mock", model_server.anthropic_url + given).ask(HELLO)
    assert model_server.requests[0].path.partition("?")[0] == path


def test_an_answer_needs_only_its_message(model_server):
    model_server.script(Raw(200, '{"choices": [{"message": {"role": "assistant", "content": "Hi."}}]}'))
    assert resolve(AgentSettings(), "openai:mock", model_server.url).ask(HELLO).text == "Hi."


def test_a_server_that_is_not_running_is_named(model, model_server):
    model_server.close()
    with pytest.raises(ModelError, match=r"at 127\.0\.0\.1:\d+ cannot be reached"):
        model(retries=0).ask(HELLO)


def test_a_tool_round_sends_the_call_and_its_result_back(model, model_server):
    model_server.script([call("note", text="one"), call("note", text="two")], "Done.")
    first = model().ask(Request("", HELLO.messages, [NOTE]))
    results = [Message("tool", f"kept {one.arguments['text']}", answers=one) for one in first.calls]
    assert model().ask(Request("", [*HELLO.messages, first.message(), *results], [NOTE])).text == "Done."
    sent = model_server.requests[1]
    assert sent.tools == ["note"]
    assert "kept one" in sent.text and "kept two" in sent.text and sent.text.count(first.calls[1].id) == 2


@pytest.mark.parametrize("arguments", ['{"text": ', "[1]", ""])
def test_broken_tool_arguments_arrive_empty(model_server, arguments):
    model_server.script(Call("note", arguments))
    reply = resolve(AgentSettings(), "openai:mock", model_server.url).ask(Request("", HELLO.messages, [NOTE]))
    assert [(one.name, one.arguments) for one in reply.calls] == [("note", {})]


def test_anthropic_is_asked_to_cache_the_prefix(model_server):
    resolve(AgentSettings(), "anthropic:claude-sonnet-5-5", model_server.anthropic_url).ask(HELLO)
    assert "cache_control" in str(model_server.requests[0].body)


def test_a_schema_reaches_the_server(model, model_server):
    model().ask(Request("", HELLO.messages, schema=SCHEMA))
    assert "verdict_word" in str(model_server.requests[0].body)


def test_a_server_that_refuses_a_schema_is_told_it_in_words(model_server):
    model_server.script(Raw(400), "{}")
    model = resolve(AgentSettings(), "openai:mock", model_server.url)
    assert model.ask(Request("", HELLO.messages, schema=SCHEMA)).text == "{}"
    first, second = model_server.requests
    assert "response_format" in first.body and "response_format" not in second.body
    assert "verdict_word" in second.text


@pytest.mark.parametrize(
    ("step", "requests", "words"),
    [
        (HTML, 1, "no usable answer"),
        (Raw(200, "{}"), 1, "no usable answer"),
        (SERVER_ERROR, 3, "HTTP 500"),
        (RATE_LIMITED, 3, "HTTP 429"),
        (Raw(401), 1, "Check AFTERWIT_API_KEY"),
    ],
)
def test_a_failure_is_one_error_after_bounded_retries(model, model_server, step, requests, words):
    model_server.script(then=step)
    with pytest.raises(ModelError, match=words):
        model().ask(HELLO)
    assert len(model_server.requests) == requests


def test_a_passing_failure_is_retried(model, model_server):
    model_server.script(RATE_LIMITED, "Hi.")
    assert model().ask(HELLO).text == "Hi."


@pytest.mark.parametrize("step", [HANG, Raw(429, headers={"retry-after": "50"})])
def test_the_timeout_covers_the_whole_request(model, model_server, step):
    model_server.script(then=step)
    with pytest.raises(ModelError, match=r"no answer in 0\.3 s"):
        model(timeout_secs=0.3).ask(HELLO)


def test_no_credential_of_a_provider_goes_to_a_base_url(model, model_server, monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private-value")
        monkeypatch.setenv(f"ANTHROPIC_{name}", "private-value")
    for name in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", "X-Gateway: private-value\nauthorization: Bearer private-value")
    model().ask(HELLO)
    assert "private-value" not in str(model_server.requests[0])


def test_the_key_for_a_base_url_is_sent_and_never_shown(model, model_server, monkeypatch):
    monkeypatch.setenv("AFTERWIT_API_KEY", "opensesame")
    model_server.script(Raw(401, '{"error": {"message": "opensesame is wrong"}}'))
    with pytest.raises(ModelError) as failure:
        model().ask(HELLO)
    assert "opensesame" in str(model_server.requests[0].headers)
    assert "[redacted] is wrong" in str(failure.value)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_provider_is_reached_with_its_own_key_and_url_variables(provider, model_server, monkeypatch):
    model = resolve(AgentSettings(), f"{provider}:mock")
    url = model_server.url if provider == "openai" else model_server.anthropic_url
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", url)
    with pytest.raises(ModelError, match=f"Set {provider.upper()}_API_KEY"):
        model.ask(HELLO)
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "own-key")
    model.ask(HELLO)
    assert "own-key" in str(model_server.requests[0].headers)


def test_openai_itself_gets_a_tool_round_through_its_responses_api(monkeypatch):
    sent = []

    def answer(request):
        sent.append((request.url.path, json.loads(request.content)))
        output = [
            {"type": "function_call", "id": "fc_1", "call_id": "c_1", "name": "note", "arguments": '{"text": "a"}'}
        ]
        usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 20}
        return httpx2.Response(
            200, json={"id": "r", "created_at": 1, "model": "mock", "output": output, "usage": usage}
        )

    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    transport = httpx2.MockTransport(answer)
    monkeypatch.setattr("openai.DefaultAsyncHttpxClient", lambda **_: httpx2.AsyncClient(transport=transport))
    model = resolve(AgentSettings(), "openai:mock")
    first = model.ask(Request("", HELLO.messages, [NOTE]))
    model.ask(
        Request("", [*HELLO.messages, first.message(), Message("tool", "Noted.", answers=first.calls[0])], [NOTE])
    )
    assert (first.calls[0].arguments, first.tokens) == ({"text": "a"}, Tokens(60, 20, 40))
    path, body = sent[1]
    assert (path, body["tools"][0]["name"]) == ("/v1/responses", "note")
    assert body["input"][-1] == {"type": "function_call_output", "call_id": "c_1", "output": "Noted."}


def test_one_model_serves_threads_and_a_running_event_loop(model, model_server):
    model_server.script(then="Hi.")
    shared = model()

    async def inside():
        return shared.ask(HELLO).text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: asyncio.run(inside()), range(4))) == ["Hi."] * 4


def test_a_pydantic_ai_model_is_taken_as_it_is():
    from pydantic_ai.models.test import TestModel

    assert resolve(AgentSettings(), TestModel(custom_output_text="Hi.")).ask(HELLO).text == "Hi."


def test_the_configured_url_stays_with_its_provider(model_server):
    settings = AgentSettings(model="openai:local", base_url=model_server.url)
    resolve(settings, "openai:other").ask(HELLO)
    with pytest.raises(ModelError, match="needs a key"):
        resolve(settings, "anthropic:other").ask(HELLO)
    assert [request.body["model"] for request in model_server.requests] == ["other"]


@pytest.mark.parametrize(
    ("name", "url", "words"),
    [
        (None, None, "No model is set"),
        ("gpt", None, "does not name a model"),
        ("openai:", None, "does not name a model"),
        ("openai:x", "localhost:11434", "web address"),
        ("openai:x", "http://localhost:port", "web address"),
        ("cli:claude", "http://localhost:1", "takes no base URL"),
        (42, None, "not int"),
    ],
)
def test_a_bad_name_or_url_is_refused_with_the_right_form(name, url, words):
    with pytest.raises(UsageError, match=words):
        resolve(AgentSettings(), name, url)


def test_naming_a_model_imports_no_provider():
    program = (
        "import sys; from afterwit import config, models; models.resolve(config.AgentSettings(), 'openai:x');"
        "print({'pydantic', 'pydantic_ai', 'openai', 'anthropic'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
