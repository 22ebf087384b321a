"""`afterwit serve`: the portal and its API, for one person or for a team."""

import argparse
import os
import secrets
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from afterwit.cli.terminal import say
from afterwit.config.loading import Live
from afterwit.errors import MissingExtraError, RefusedError, UsageError
from afterwit.store import open_store, token_rows
from afterwit.team import housekeeping, logs

DEFAULT_PORT = 8765


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=DEFAULT_PORT, metavar="N", help="%(default)s unless given; 0 takes a free one")
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="listen here; beyond loopback, on stored tokens only")
    add("--proxied", action="store_true", help="serve a team through a reverse proxy on this machine")


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.port <= 65535:
        raise UsageError(f"--port takes a number from 0 to 65535, not {args.port}.")
    try:
        from afterwit.web import app, guard, server
    except ModuleNotFoundError as error:
        raise MissingExtraError("The portal", "web") from error
    settings = Live()
    is_public = args.proxied or not server.is_loopback(args.host)
    # Whoever has this one can read the machine's transcripts and write its files, so it never works from outside.
    own_token = None if is_public else _token()
    with ExitStack() as stack:
        store = stack.enter_context(open_store(settings()))
        has_team = token_rows.any_valid(store)
        if is_public and not has_team:
            raise RefusedError(
                "The server does not serve beyond loopback without tokens. "
                "Make one first: afterwit tokens create NAME --role admin"
            )
        listener = stack.enter_context(server.listen(args.port, args.host))
        name = f"[{args.host}]" if ":" in args.host else args.host
        hosts = None if is_public else {*guard.LOOPBACK_HOSTS, name}
        portal = app.create_app(store, settings, Path.cwd(), app.known_tokens(store, own_token), hosts=hosts)
        address = f"http://{name}:{listener.getsockname()[1]}"
        if own_token:
            say(f"Open {guard.link(address, own_token)}", "bold")
            say(f"For the API, send `Authorization: Bearer {own_token}`. Ctrl-C stops the server.", "dim")
        else:
            say(f"Serving the team at {address}", "bold")
        sys.stdout.flush()
        if has_team:
            stack.enter_context(logs.structured())
            stack.enter_context(housekeeping.kept_up(store, portal.state.runner))
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn passes it on once it has stopped
        with suppress(KeyboardInterrupt):
            server.server_for(portal).run([listener])
    return 0


def _token() -> str:
    token = os.environ.get("AFTERWIT_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError("AFTERWIT_TOKEN travels in an HTTP header, so it can hold only printable ASCII.")
    return token or secrets.token_urlsafe(24)
