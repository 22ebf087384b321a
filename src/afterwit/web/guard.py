"""What every request passes first: the right Host, no foreign Origin, and a token."""

from collections.abc import Callable, Collection
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from afterwit.errors import AfterwitError
from afterwit.store.principal import Principal
from afterwit.web.problems import problem

Authenticate = Callable[[str], Principal | None]

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_NO_TOKEN = "Open the link that `afterwit serve` printed or /?token=TOKEN, or send `Authorization: Bearer TOKEN`."


class Guard:
    """Leaves `token` and `principal` in the request's state, for routes and mounted apps alike."""

    def __init__(self, app: ASGIApp, authenticate: Authenticate, hosts: Collection[str] | None) -> None:
        self.app = app
        self.authenticate = authenticate
        self.hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if _is_static(scope["path"]) else "no-store")
            await send(message)

        request = Request(scope)
        try:
            answer = self._refusal(request) or await self._admit(request)
        except AfterwitError:  # the tokens are in a database that is away
            answer = problem(request, 503, "Tokens cannot be checked just now. Try again shortly.")
        return await (answer or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if self.hosts is not None and _split(host)[0] not in self.hosts:
            return problem(request, 403, f"This server answers only as {', '.join(self.hosts)}.")
        # The port counts: a page from another port of this machine is sent our cookie.
        if request.headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return problem(request, 403, "Requests from other sites are refused.")
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            return problem(request, 400, "An address cannot hold a NUL character.")
        return None

    async def _admit(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path == "/healthz" or _is_static(path):
            return None
        cookie = f"afterwit_{_split(request.headers.get('host', ''))[1]}"  # browsers share cookies between ports
        linked = request.query_params.get("token") if path == "/" else None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        token = linked or (bearer if scheme.lower() == "bearer" else request.cookies.get(cookie, ""))
        token = token.strip()
        principal = await run_in_threadpool(self.authenticate, token) if token else None
        if principal is None:
            return problem(request, 401, f"That token is not valid. {_NO_TOKEN}" if token else _NO_TOKEN)
        if linked:  # the token leaves the address bar at once
            answer = RedirectResponse("/", 303)
            secure = request.scope["scheme"] == "https"
            answer.set_cookie(cookie, token, httponly=True, samesite="strict", secure=secure)
            return answer
        request.state.token, request.state.principal = token, principal
        return None


def link(address: str, token: str) -> str:
    return f"{address}/?token={quote(token, safe='')}"


def _is_static(path: str) -> bool:
    return path.startswith("/static/")


def _split(host: str) -> tuple[str, str]:
    name, colon, port = host.rpartition(":")
    return (name, port) if colon and port.isascii() and port.isdigit() else (host, "")
