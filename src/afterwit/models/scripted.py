"""A model that follows a script, for tests that need no network."""

import json
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from afterwit.models.model import Reply, Request, ToolCall

Answer = str | dict[str, Any] | ToolCall | list[ToolCall] | Reply | Exception
Step = Answer | Callable[[Request], Answer]


class ScriptedModel:
    """Gives one step for each request, then says that it has nothing more. `requests` holds what it was asked.

    A step is a text, a dict to send as JSON, `ScriptedModel.call(...)` or a list of those, an exception to raise,
    or a function from the request to any of these.
    """

    name = "scripted"

    def __init__(self, *steps: Step, calls_tools: bool = True) -> None:
        self.calls_tools = calls_tools
        self.requests: list[Request] = []
        self._steps = deque(steps)
        self._guard = threading.Lock()

    @staticmethod
    def call(tool: str, /, **arguments: Any) -> ToolCall:
        return ToolCall(tool, arguments)

    def ask(self, request: Request) -> Reply:
        with self._guard:
            self.requests.append(Request(request.system, list(request.messages), request.tools, request.schema))
            number = len(self.requests)
            step = self._steps.popleft() if self._steps else "Nothing more."
        match answer := step(request) if callable(step) else step:
            case Exception():
                raise answer
            case Reply():
                return answer
            case str():
                return Reply(answer)
            case dict():
                return Reply(json.dumps(answer))
        calls = answer if isinstance(answer, list) else [answer]
        return Reply(calls=[ToolCall(c.name, c.arguments, c.id or f"call_{number}_{n}") for n, c in enumerate(calls)])
