"""Talks to a team's server, with nothing beyond the base install."""

import http.client
import os
import urllib.error
import urllib.request
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from afterwit.errors import AfterwitError, RefusedError, UsageError

T = TypeVar("T")
TOKEN_VARIABLE = "AFTERWIT_TEAM_TOKEN"
TIMEOUT_SECONDS = 300  # the server mines every pushed session before it answers
MAX_ANSWER_BYTES = 256 * 1024 * 1024
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _Problem(msgspec.Struct):
    detail: str


class _StayPut(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        """Follows no redirect, since the token would go along."""


class Client:
    def __init__(self, url: str | None) -> None:
        if not url:
            raise UsageError("Name the team's server: pass --url, or set AFTERWIT_TEAM_URL or `url` under [team].")
        self.url = url.strip().rstrip("/")
        host = _host(self.url)
        self.is_exposed = urlsplit(self.url).scheme == "http" and host not in _LOOPBACK
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise UsageError(f"{TOKEN_VARIABLE} holds a character that no token has. Copy the token again.")
        if not self._token:
            raise UsageError(f"Set {TOKEN_VARIABLE} to the token that `afterwit tokens create` printed on the server.")
        proxies = urllib.request.ProxyHandler({} if host in _LOOPBACK else None)
        self._opener = urllib.request.build_opener(proxies, _StayPut)

    def ask(self, path: str, shape: type[T], body: object = None) -> T:
        """Sends a GET, or a POST if there is a body, and decodes the answer."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, None if body is None else msgspec.json.encode(body), headers)
        try:
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as answer:
                return msgspec.json.decode(answer.read(MAX_ANSWER_BYTES), type=shape)
        except urllib.error.HTTPError as error:
            with error:
                raise RefusedError(f"{self.url} answered {error.code}: {_reason(error)}") from error
        except (OSError, http.client.HTTPException) as error:
            raise AfterwitError(f"Cannot reach {self.url}: {getattr(error, 'reason', error)}.") from error
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise AfterwitError(f"{self.url} does not answer as an afterwit server does: {error}.") from error


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not {"@", "?", " "} & set(url):
            return parts.hostname
    except ValueError:
        pass
    raise UsageError("The team's server must be a plain web address, such as https://afterwit.example.com.")


def _reason(error: urllib.error.HTTPError) -> str:
    if error.code == http.HTTPStatus.UNAUTHORIZED:
        return f"The token in {TOKEN_VARIABLE} is unknown there, or has been revoked."
    if location := error.headers.get("Location"):
        return f"It has moved to {location}. Name that address."
    try:
        return msgspec.json.decode(error.read(100_000), type=_Problem).detail
    except (ValueError, OSError, http.client.HTTPException):
        return f"{error.reason}."
