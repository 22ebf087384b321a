"""A throwaway PostgreSQL server on a loopback port, for the tests, the chaos run and the worker benchmark.

`python benchmarks/cluster.py start FOLDER` prints its URL, and `remove FOLDER` ends it.
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.url = ""
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    def create(self, *, durable: bool = True) -> None:
        """It takes a password, since whoever reaches a superuser can run programs as the server's user."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        password = secrets.token_hex(12)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.folder / "password").write_text(password)
        for path in (self.folder, self.folder / "password") if self._user else ():
            shutil.chown(path, self._user)
        self._run("initdb", "-U", "afterwit", "-A", "md5", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N")
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            settings.write(f"max_connections = 300\nfsync = {'on' if durable else 'off'}\n")
        self.url = f"postgresql://afterwit:{password}@127.0.0.1:{port}/postgres"
        self.start()

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--timeout=300", "--log=log")

    def stop(self) -> None:
        """As in a crash: connections are cut, and the next start replays the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def remove(self) -> None:
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program: str, *arguments: str) -> None:
        command = [_find(program), *arguments, "--pgdata=data"]
        subprocess.run(command, cwd=self.folder, user=self._user, stdout=subprocess.DEVNULL, check=True)


@contextmanager
def running(*, durable: bool = True) -> Iterator[Cluster]:
    # Not under TMPDIR, which the server's user may be unable to reach.
    cluster = Cluster(Path(tempfile.mkdtemp(prefix="afterwit-postgres.", dir="/tmp")))
    try:
        cluster.create(durable=durable)
        yield cluster
    finally:
        cluster.remove()


def _find(program: str) -> str:
    """Debian keeps the server's programs off PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), key=lambda path: float(path.parts[-3]))
    if not (found := str(debian[-1]) if debian else shutil.which(program)):
        raise SystemExit(f"{program} was not found. Install PostgreSQL's server.")
    return found


if __name__ == "__main__":
    action, cluster = sys.argv[1], Cluster(Path(sys.argv[2]))
    if action == "start":
        cluster.create(durable=False)
        print(cluster.url)
    else:
        cluster.remove()
