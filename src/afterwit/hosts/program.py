"""Runs an agent program as a model: in a folder with nothing to load, marked as our own, and within a deadline.

Each host's `headless` module has `ask(program, prompt, model) -> Answer`, where an empty `model` is the user's default.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from afterwit.errors import AfterwitError
from afterwit.hosts.hook import OWN_CALL
from afterwit.session import Tokens

# In place of the host's own. The real one goes on standard input, where no process list shows it.
SYSTEM_PROMPT = "You have no tools. Answer the message in the form that it asks for."
BRIEF_SECONDS = 30  # for a command that asks no model


class Answer(Struct, frozen=True):
    text: str
    tokens: Tokens


class Output(Struct, frozen=True):
    status: int
    out: str
    err: str

    def events(self) -> Iterator[dict[str, Any]]:
        """The lines that are JSON objects. Hosts print notices between them."""
        for line in self.out.split("\n"):
            with contextlib.suppress(ValueError):
                if isinstance(event := json.loads(line), dict):
                    yield event

    def failure(self, reason: object = None) -> AfterwitError:
        said = reason or (self.err.strip() or self.out.strip())[-300:] or "nothing"
        return AfterwitError(f"it gave no answer (exit status {self.status}) and said: {said}")


class Program(Struct, frozen=True):
    path: str
    folder: Path
    deadline: float  # on the monotonic clock

    def run(self, *arguments: str, stdin: str = "", environment: Mapping[str, str] = {}) -> Output:
        """Raises `TimeoutError` at the deadline, having ended the program and all that it started."""
        variables = {**os.environ, **environment, OWN_CALL: "1", "PWD": str(self.folder), "NO_COLOR": "1"}
        variables.pop("CLAUDECODE", None)  # set inside a session, where some versions refuse to start another
        with subprocess.Popen(
            [self.path, *arguments],
            cwd=self.folder,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(stdin.encode(errors="replace"), self.deadline - time.monotonic())
            except BaseException as error:
                _end(process)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise TimeoutError from None
                raise
        return Output(process.returncode, out.decode(errors="replace"), err.decode(errors="replace"))

    def briefly(self) -> "Program":
        """For clearing up, which has to happen after a timeout too."""
        return Program(self.path, self.folder, time.monotonic() + BRIEF_SECONDS)


def _end(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
