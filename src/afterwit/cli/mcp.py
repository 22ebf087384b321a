"""`afterwit mcp`."""

import argparse
import os
from pathlib import Path

from afterwit.config.loading import Live
from afterwit.deliver.parts import can_serve
from afterwit.errors import MissingExtraError, RefusedError
from afterwit.hosts.hook import OWN_CALL
from afterwit.hosts.projects import project_at
from afterwit.reflect.checkouts import working_folder
from afterwit.store import new_id, open_store
from afterwit.store.conversations import Identity
from afterwit.store.principal import Principal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", default="mcp", metavar="NAME", help="whose memory and storages it serves")
    parser.add_argument("--project", type=Path, metavar="DIR", help="the checkout, if not the current folder's")


def run(args: argparse.Namespace) -> int:

    if not can_serve():
        raise MissingExtraError("The MCP server", "mcp")
    from afterwit.mcp.server import build, serve_stdio
    from afterwit.mcp.tool import Client

    folder = working_folder(args.project)
    settings = Live(folder)
    with open_store(settings()) as store:
        conversation = Identity(args.agent, new_id("mcp"), project_at(folder).key)
        client = Client(Principal.owner(store), conversation, folder)

        def identify(_: object) -> Client:
            if os.environ.get(OWN_CALL):
                raise RefusedError("afterwit's own model calls get no tools.")
            return client

        serve_stdio(build(store, settings, identify))
    return 0
