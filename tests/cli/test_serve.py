import os
import signal
import socket
import subprocess
import sys

import httpx
import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize("token", ["", "my token+1"])
def test_the_printed_link_signs_in_and_ctrl_c_stops_the_server_with_a_stream_open(token):
    command = [sys.executable, "-m", "afterwit", "serve", "--port", "0"]
    environment = os.environ | {"AFTERWIT_TOKEN": token}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            link = httpx.URL(server.stdout.readline().split()[-1])
            assert link.host == "127.0.0.1"
            assert link.params["token"] == token if token else len(link.params["token"]) >= 32
            with httpx.Client(trust_env=False, timeout=60, follow_redirects=True) as browser:
                assert "Timeline" in browser.get(link).text
                with browser.stream("GET", link.join("/api/events")) as stream:
                    assert stream.status_code == 200
                    server.send_signal(signal.SIGINT)
                    assert (server.wait(60), server.stderr.read()) == (0, "")
        finally:
            server.kill()


def test_a_port_that_cannot_be_used_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = cli("serve", "--port", port)
    assert (outcome.status, f"port {port}: it is in use" in outcome.err) == (1, True)
    assert cli("serve", "--port", "70000").status == 2
