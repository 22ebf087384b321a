"""Anthropic, OpenAI and compatible servers, through pydantic-ai, which is imported at the first request."""

import json
import os
import re
import threading
from contextlib import AsyncExitStack, suppress
from functools import cache
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from afterwit.config.sections import ModelSettings
from afterwit.models.model import ModelError, Reply, Request, TooLongError, TransientError

if TYPE_CHECKING:
    import asyncio
    import ssl

    import httpx2
    from pydantic_ai.models import Model as LibraryModel

KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
URL_KEY_VARIABLE = "AFTERWIT_API_KEY"  # the only key that is ever sent to a base URL
_REFUSED_REQUEST = (400, 422)
_BUSY = (408, 409, 429)  # and every status from 500
# No status says that a request is too long, and each server has its own words for it.
_TOO_LONG = re.compile(
    r"context[ _-]?(?:length|window|size|limit)|(?:prompt|input|request)\w*[ _](?:is )?too[ _](?:long|large)"
    r"|(?:max(?:imum)?|too many)[\w ]{0,24} (?:input|prompt) (?:tokens|length)|input token count",
    re.IGNORECASE,
)
_OPENAIS_OWN = re.compile(r"(?:^|/)(?:gpt-|o)\d")
_ADDED_BY_CLIENT = {"anthropic": re.compile(r"/v1(?:/messages)?/?$"), "openai": re.compile(r"/chat/completions/?$")}


class ProviderModel:
    def __init__(
        self, name: str, settings: ModelSettings, base_url: str | None = None, ready: "LibraryModel | None" = None
    ) -> None:
        self.name = name
        self.calls_tools = settings.tool_calls
        self._provider, _, self._model_name = name.partition(":")
        self._settings = settings
        self._base_url = base_url and _ADDED_BY_CLIENT[self._provider].sub("", base_url)
        self._ready = ready

    def ask(self, request: Request) -> Reply:
        import asyncio

        answer = asyncio.run_coroutine_threadsafe(self._ask(request), _event_loop(os.getpid()))
        try:
            return answer.result()
        except ModelError:
            raise
        except Exception as error:
            raise _kind_of(error)(self._explain(error)) from None  # the cause holds the request, with its key
        finally:
            answer.cancel()

    async def _ask(self, request: Request) -> Reply:
        import asyncio

        from pydantic_ai.exceptions import ModelHTTPError

        from afterwit.models.exchange import exchange

        async with AsyncExitStack() as stack:
            model = self._ready or await self._open(stack)
            async with asyncio.timeout(self._settings.timeout_secs):
                if request.schema and model.profile.get("supports_json_schema_output"):
                    try:
                        return await exchange(model, request, self._settings)
                    except ModelHTTPError as error:  # not every server takes a schema, nor every keyword in one
                        if error.status_code not in _REFUSED_REQUEST or _kind_of(error) is TooLongError:
                            raise
                plain = msgspec.structs.replace(request, system=request.system_with_schema(), schema=None)
                return await exchange(model, plain, self._settings)

    async def _open(self, stack: AsyncExitStack) -> "LibraryModel":
        options: dict[str, Any] = {"api_key": self._key(), "base_url": self._base_url, "timeout": None}
        options["max_retries"] = self._settings.retries
        http: dict[str, Any] = {"verify": _certificates(), "event_hooks": {"response": [_give_error_its_status]}}
        if self._provider == "anthropic":
            import anthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            headers: dict[str, Any] = {name: anthropic.Omit() for name in self._withheld_headers()}
            options["http_client"] = anthropic.DefaultAsyncHttpxClient(**http)
            asking = await stack.enter_async_context(anthropic.AsyncAnthropic(**options, default_headers=headers))
            return AnthropicModel(self._model_name, provider=AnthropicProvider(anthropic_client=asking))

        from openai import AsyncOpenAI, DefaultAsyncHttpxClient, omit
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        from afterwit.models.compatible import CompatibleModel

        headers = dict.fromkeys(self._withheld_headers(), omit)
        if self._base_url:
            headers["Authorization"] = f"Bearer {options['api_key']}"
        options["http_client"] = DefaultAsyncHttpxClient(**http)
        client = await stack.enter_async_context(AsyncOpenAI(**options, default_headers=headers))
        if self._base_url or os.environ.get("OPENAI_BASE_URL"):
            # Ollama ignores the newer name of the limit on an answer, and OpenAI's own models refuse the older one.
            takes_newer = bool(_OPENAIS_OWN.search(self._model_name))
            profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=takes_newer)
            provider = OpenAICompatibleProvider("url", openai_client=client, profile=profile)
            return CompatibleModel(self._model_name, provider=provider)
        return OpenAIResponsesModel(self._model_name, provider=OpenAIProvider(openai_client=client))

    def _key_variable(self) -> str:
        return URL_KEY_VARIABLE if self._base_url else KEY_VARIABLES.get(self._provider, "")

    def _key(self) -> str:
        if key := os.environ.get(self._key_variable(), "").strip():
            return key
        if self._base_url:
            return "unused"  # given no key at all, the client would fetch the real one from the environment
        raise ModelError(f"{self.name} needs a key. Set {self._key_variable()}, or give a base URL.")

    def _withheld_headers(self) -> list[str]:
        """Headers that the clients take from the environment for their provider, and a base URL must not get."""
        if not self._base_url:
            return []
        custom = os.environ.get(f"{self._provider.upper()}_CUSTOM_HEADERS", "").splitlines()
        return ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in custom if line)]

    def _explain(self, error: Exception) -> str:
        from pydantic_ai.exceptions import ModelHTTPError

        who = self.name + (f" at {urlsplit(self._base_url).netloc.rpartition('@')[2]}" if self._base_url else "")
        if isinstance(error, TimeoutError):
            return f"{who} gave no answer in {self._settings.timeout_secs:g} s (models.timeout_secs)."
        if isinstance(error, ModelHTTPError):
            suspects = dict.fromkeys((401, 403), self._key_variable() or "the key") | {404: "the URL and the name"}
            hint = f" Check {suspects[error.status_code]}." if error.status_code in suspects else ""
            message = f"{who} answered HTTP {error.status_code}.{hint} It said: {error.body}"
        elif _is_unreachable(error):
            message = f"{who} cannot be reached, or hung up. Check that it is running."
        else:
            message = f"{who} gave no usable answer: {error}"
        key = os.environ.get(self._key_variable(), "").strip()
        return message.replace(key, "[redacted]") if key else message


async def _give_error_its_status(response: "httpx2.Response") -> None:
    """Sets an error status on a 200 whose body is an error, as gateways send once they have begun."""
    if response.status_code == HTTPStatus.OK:
        with suppress(ValueError, AttributeError, RecursionError):
            body = json.loads(await response.aread())
            if (error := body.get("error")) and not any(map(body.get, ("choices", "content", "output"))):
                code = str(error.get("code") if isinstance(error, dict) else "")
                response.status_code = int(code) if re.fullmatch(r"[45]\d\d", code) else HTTPStatus.BAD_GATEWAY.value


def _kind_of(error: Exception) -> type[ModelError]:
    status = getattr(error, "status_code", 0)
    is_too_long = status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _TOO_LONG.search(str(getattr(error, "body", "")))
    if is_too_long and status not in _BUSY:
        return TooLongError
    is_busy = status in _BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR
    return TransientError if is_busy or isinstance(error, TimeoutError) or _is_unreachable(error) else ModelError


def _is_unreachable(error: Exception) -> bool:
    return type(error.__cause__).__name__ in ("APIConnectionError", "APITimeoutError")  # each client has its own


@cache
def _certificates() -> "ssl.SSLContext":
    """The TLS context. It is cached, since loading it takes longer than the rest of a request's work here."""
    import httpx2

    return httpx2.create_ssl_context()


@cache
def _event_loop(process: int) -> "asyncio.AbstractEventLoop":
    """Requests run on a loop of our own, whatever loop the caller is in. A forked process needs a new one."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=f"afterwit-models-{process}", daemon=True).start()
    return loop
