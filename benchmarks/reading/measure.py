"""Runs one command in a scratch home, and measures it."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

AFTERWIT = str(Path(sys.executable).with_name("afterwit"))
REFLECT = [AFTERWIT, "reflect", "--sessions", "--last", "all", "--json"]
PLACES = (".claude/projects", ".codex/sessions")  # the two hosts that most peers read


class Cost(NamedTuple):
    wall: float
    processor: float
    megabytes: float  # of the largest process


def measure(command: list[object], home: Path, **variables: str) -> Cost:
    """What the command prints is left in `home/output`."""
    environment = {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": str(home), "AFTERWIT_HOME": str(home / "state")}
    with (home / "output").open("wb") as output, (home / "errors").open("wb") as errors:
        began = time.perf_counter()
        arguments = list(map(str, command))
        process = subprocess.Popen(arguments, env=environment | variables, cwd=home, stdout=output, stderr=errors)
        _, process.returncode, used = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed:\n{(home / 'errors').read_text()[-1000:]}")
    return Cost(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def forget(home: Path) -> None:
    """Remove all but the transcripts, so that the next run is a first one."""
    for path in home.iterdir():
        if path.is_dir() and path.name not in (".claude", ".codex"):
            shutil.rmtree(path)
    (home / "state").mkdir()


def copy_transcripts(homes: list[Path], home: Path) -> list[Path]:
    """No tool is ever run on the originals."""
    for folder, place in ((each / place, place) for each in homes for place in PLACES):
        if folder.is_dir():
            shutil.copytree(folder, home / place, dirs_exist_ok=True)
    if not (files := sorted(home.glob(".c*/**/*.jsonl"))):
        sys.exit(f"There are no transcripts in {' or '.join(PLACES)} under these folders.")
    return files
