"""`afterwit serve`: the portal and its API."""

import argparse
import contextlib
import os
import secrets
import sys
from pathlib import Path

from afterwit.cli.terminal import say
from afterwit.errors import MissingExtraError, UsageError

DEFAULT_PORT = 8765


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, default=DEFAULT_PORT, metavar="N", help="%(default)s unless given; 0 takes a free one"
    )


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.port <= 65535:
        raise UsageError(f"--port takes a number from 0 to 65535, not {args.port}.")
    try:
        from afterwit.web import app, guard, server
    except ModuleNotFoundError as error:
        raise MissingExtraError("The portal", "web") from error
    from afterwit.config.loading import Live
    from afterwit.store import open_store

    token = _token()
    settings = Live()
    with open_store(settings()) as store, server.listen(args.port) as listener:
        portal = app.create_app(store, settings, Path.cwd(), app.local_token(store, token))
        address = f"http://{server.LOOPBACK}:{listener.getsockname()[1]}"
        say(f"Open {guard.link(address, token)}", "bold")
        say(f"For the API, send `Authorization: Bearer {token}`. Ctrl-C stops the server.", "dim")
        sys.stdout.flush()
        with contextlib.suppress(KeyboardInterrupt):
            server.server_for(portal).run([listener])
    return 0


def _token() -> str:
    token = os.environ.get("AFTERWIT_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise UsageError("AFTERWIT_TOKEN travels in an HTTP header, so it can hold only printable ASCII.")
    return token or secrets.token_urlsafe(24)
