"""Listens on a port, and serves until it is told to stop."""

import errno
import ipaddress
import socket

import uvicorn
from fastapi import FastAPI

from afterwit.errors import AfterwitError

LOOPBACK = "127.0.0.1"
STOP_SECONDS = 5  # how long a request may delay the exit


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listen(port: int, host: str = LOOPBACK) -> socket.socket:
    """Connections are queued from now on, so a link that is printed next already works."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise AfterwitError(f"Cannot listen on {host}, port {port}: {why}. Choose another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer waits 40 ms for an ACK
    return listener


def server_for(app: FastAPI) -> uvicorn.Server:
    # No access log: the link that signs in holds the token.
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    return uvicorn.Server(config)
