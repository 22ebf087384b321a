"""A real server on a loopback port, and a real browser to look at it."""

import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from sse_starlette.sse import AppStatus

from afterwit.config.loading import Live
from afterwit.web import server
from afterwit.web.app import create_app, local_token

TOKEN = "owner"


@contextmanager
def serving(app):
    """Yields the address."""
    with server.listen(0) as listener:
        running = server.server_for(app)
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            running.config.timeout_graceful_shutdown = 0.2  # no signal comes to end the open streams
            running.should_exit = True
            thread.join()
            AppStatus.should_exit = False


@pytest.fixture
def principals():
    """Further tokens that the portal knows, as `{token: Principal}`."""
    return {}


@pytest.fixture
def portal_app(store, project, principals):
    owner = local_token(store, TOKEN)
    return create_app(store, Live(), Path.cwd(), lambda token: owner(token) or principals.get(token))


@pytest.fixture
def portal(portal_app):
    """A client with the owner's token."""
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with (
        serving(portal_app) as address,
        httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium")
    if not program:
        (pytest.fail if os.environ.get("AFTERWIT_TEST_BROWSER") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    environment = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.environ["PATH"]}
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env=environment, args=[offline])


@pytest.fixture
def page(chromium, portal):
    """A signed-in page. A script error, or anything that the content security policy blocks, fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    faults = []
    with chromium.new_context(base_url=str(portal.base_url)) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error.message))
        opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        opened.goto(f"/?token={TOKEN}")
        yield opened
    assert not faults
