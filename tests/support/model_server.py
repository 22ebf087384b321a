"""A model server on loopback that speaks Chat Completions and Anthropic Messages, and follows a script.

    model_server.script(call("memory", action="add", text="..."), "Saved.")
    cli("review", "--model", "openai:mock", "--base-url", model_server.url)
    assert model_server.requests[0].tools == ["memory"]

A step is a text, a dict (sent as JSON text), a `call(...)` or a list of them, a `Raw` response, `HANG`, or a function
from the `Received` request to any of these. After the last step, every request gets `then`.
"""

import ipaddress
import json
import socket
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

INPUT_TOKENS, OUTPUT_TOKENS, CACHED_TOKENS = 100, 20, 40  # what every answer reports; the cached are part of the input


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict | str  # a str is sent as it is, to play a model that writes broken JSON


@dataclass(frozen=True)
class Raw:
    status: int
    body: str = '{"error": {"message": "scripted failure"}}'
    content_type: str = "application/json"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


HANG = object()
HTML = Raw(200, "<!doctype html><html><body>Please sign in</body></html>", "text/html")
SERVER_ERROR = Raw(500)
RATE_LIMITED = Raw(429)


def call(tool, /, **arguments):
    return Call(tool, arguments)


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @property
    def text(self):
        """Every string in the system prompt and the messages."""
        return "\n".join(_strings([self.body.get("system"), self.body["messages"]]))


class ModelServer:
    def __init__(self):
        self.requests = []
        self.latency = 0.0
        self.script()
        self._guard = threading.Lock()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._http.request_queue_size = 256
        self._http.server_bind()
        self._http.server_activate()
        self._http.model = self
        self.anthropic_url = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.anthropic_url}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *steps, then="Nothing to save."):
        self._steps, self._then = deque(steps), then

    def close(self):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def answer(self, request):
        with self._guard:
            self.requests.append(request)
            number = len(self.requests)
            step = self._steps.popleft() if self._steps else self._then
        step = step(request) if callable(step) else step
        if self._closing.wait(None if step is HANG else self.latency):
            return None
        if isinstance(step, Raw):
            return step
        step = [step] if isinstance(step, Call) else json.dumps(step) if isinstance(step, dict) else step
        text, calls = ("", step) if isinstance(step, list) else (step, [])
        form = _message if "/messages" in request.path else _completion
        body = form(text, {f"call_{number}_{n}": one for n, one in enumerate(calls)})
        return Raw(200, json.dumps({"id": f"answer_{number}", "model": request.body.get("model"), **body}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(length := int(self.headers["content-length"]))
        if len(sent) < length:  # the client was killed
            return
        body = json.loads(sent)
        raw = self.server.model.answer(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if raw is None:
            return
        content = raw.body.encode()
        try:
            self.send_response(raw.status)
            for name, value in {
                "content-type": raw.content_type,
                "content-length": len(content),
                **raw.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:  # the client timed out
            pass

    def log_message(self, *_):
        pass


def _completion(text, calls):
    message = {"role": "assistant", "content": None if calls else text}
    if calls:
        message["tool_calls"] = [
            {"id": key, "type": "function", "function": {"name": one.name, "arguments": _as_text(one.arguments)}}
            for key, one in calls.items()
        ]
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        },
    }


def _message(text, calls):
    uses = [{"type": "tool_use", "id": key, "name": one.name, "input": one.arguments} for key, one in calls.items()]
    return {
        "type": "message",
        "role": "assistant",
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {
            "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
            "cache_read_input_tokens": CACHED_TOKENS,
        },
    }


def _as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


@pytest.fixture
def model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture(autouse=True)
def loopback_models_only(monkeypatch):
    """Fails a test that reaches for another machine, even where the product swallows the error. Nothing is sent."""
    reached = []
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def check(host):
        host = host.decode() if isinstance(host, bytes) else host
        if not _is_local(host):
            reached.append(host)
            raise OSError(f"Tests may only reach loopback, not {host}.")

    def guarded_look_up(host, *rest, **options):
        check(host)
        return look_up(host, *rest, **options)

    def guarded_connect(self, address):
        if isinstance(address, tuple):
            check(address[0])
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)
    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    monkeypatch.setenv("no_proxy", "*")  # a proxy on loopback would carry a request past the guard
    monkeypatch.setenv("NO_PROXY", "*")
    yield
    assert not reached, f"The test tried to reach {reached}."


def _is_local(host):
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in (None, "", "localhost")
    return address.is_loopback or address.is_unspecified
