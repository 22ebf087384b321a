"""Splits the transcripts of one home between two people, and counts the lessons that take both halves to find.

    python -m benchmarks.halves HOME

Both push to a server on PostgreSQL. Exits with 1 unless there is such a lesson, and its skill reaches the second home.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import httpx

from benchmarks import cluster

PEOPLE = ("first", "second")
SESSION_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")


def split(source: Path, folder: Path) -> None:
    """By the session's id, so that a subagent's file stays with its parent's."""
    for path in filter(Path.is_file, source.rglob("*")):
        name = path.relative_to(source).as_posix()
        copy = folder / PEOPLE[zlib.crc32(next(iter(SESSION_ID.findall(name)), name).encode()) % 2] / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)


def start(home: Path, variables: dict[str, str], *arguments: str) -> subprocess.Popen[str]:
    home.mkdir(exist_ok=True)
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], **variables}
    command = [sys.executable, "-m", "afterwit", *arguments]
    return subprocess.Popen(command, env=environment, cwd=home, stdout=subprocess.PIPE, text=True)


def ask(home: Path, variables: dict[str, str], *arguments: str) -> Any:
    return json.loads(start(home, variables, *arguments, "--json").communicate()[0])


def recommended(report: Any) -> list[Any]:
    return [finding for finding in report["findings"] if finding["verdict"] == "recommend"]


def share(folder: Path, url: str, tokens: dict[str, str]) -> bool:
    known: set[str] = set()
    for name in PEOPLE:
        own = ask(folder / name, {}, "reflect", "--sessions", "--last", "all")
        known |= {one["signature"] for one in own["findings"] if one["sessions"] > 1}
        variables = {"AFTERWIT_TEAM_URL": url, "AFTERWIT_TEAM_TOKEN": tokens[name]}
        team = ask(folder / name, variables, "push", "--sessions")
        print(f"{name}: {own['analyzed']} sessions, {len(recommended(own))} lessons")
    once_each = [one for one in recommended(team) if one["sessions"] == len(PEOPLE) and one["signature"] not in known]
    print(f"together: {team['analyzed']} sessions, {len(recommended(team))} lessons; met once by each:")
    for finding in once_each:
        print(f"  {finding['title']}")
        headers = {"Authorization": f"Bearer {tokens[PEOPLE[0]]}"}
        httpx.post(f"{url}/api/proposals/{finding['id']}/apply", headers=headers, trust_env=False, timeout=60)
    pulled = ask(folder / PEOPLE[1], variables, "pull")["changes"]
    print(*(Path(change["path"]).read_text() for change in pulled), sep="\n")
    return 0 < len(once_each) == len(pulled)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch, cluster.running() as database:
        folder = Path(scratch)
        split(Path(sys.argv[1]), folder)
        there = folder / "server", {"AFTERWIT_DATABASE_URL": database.url}
        tokens = {name: ask(*there, "tokens", "create", name, "--role", "write")["token"] for name in PEOPLE}
        with start(*there, "serve", "--proxied", "--port", "0") as server:
            try:
                assert server.stdout
                return int(not share(folder, server.stdout.readline().split()[-1], tokens))
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
