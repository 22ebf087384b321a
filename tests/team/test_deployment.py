"""The deployment page's commands, run in order against a new server."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from afterwit import config
from benchmarks import cluster
from tests.support.chats import configure
from tests.support.friction import stumble

PAGE = (Path(__file__).parents[2] / "docs/deployment.md").read_text(encoding="utf-8")
# The page's reader has a service manager for this.
STOP = """
until grep -q "A job ended" worker.log; do sleep 0.2; done
for process in $(jobs -p); do kill "$process"; wait "$process"; done
"""


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


@pytest.mark.postgres
def test_the_commands_set_up_a_working_server_and_worker(cli, home, project, monkeypatch):
    monkeypatch.delenv("AFTERWIT_DATABASE_URL")
    configure(blocks("toml"))
    assert config.load().team.retention_days == 180
    configure("")
    stumble(home, project, 3)
    cli("reflect")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with cluster.running(durable=False) as server:
        given = {
            "ADMIN_URL": server.url,
            "DATABASE_HOST": urlsplit(server.url).netloc.partition("@")[2],
            "PASSWORD": "for-this-test",
            "PORT": str(port),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        }
        command = ["bash", "-euc", blocks("sh") + STOP]
        shell = subprocess.Popen(command, env=os.environ | given, stdout=subprocess.PIPE, start_new_session=True)
        try:
            said = shell.communicate(timeout=300)[0].decode()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert shell.returncode == 0
    assert "1 skill to approve" in said
    assert set(re.findall(r"# TYPE (\w+)(?<!_created) ", said)) == set(re.findall(r"\| `(afterwit_\w+)`", PAGE))
    assert '"actor": "ana"' in (project / "server.log").read_text()
    assert "The worker has stopped" in (project / "worker.log").read_text()
