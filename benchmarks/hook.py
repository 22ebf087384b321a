"""How long a host waits for the hook, against the start of a bare Python. Exits 1 above a target.

    python benchmarks/hook.py [RUNS]

The project has 100 guards and 100 hints, and each hook is the command that `install` wrote. A session's start and a
turn's end find no worker and start one, which is their slowest case. Processor time is what counts, since it changes
little when the machine is busy.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from afterwit import config
from afterwit.deliver.context import refresh
from afterwit.deliver.parts import wires_for
from afterwit.deliver.spool import Spool, waiting
from afterwit.guards.deliveries import Delivery
from afterwit.guards.entries import OWN_FILE
from afterwit.guards.in_force import keep_hints, shelf
from afterwit.lesson import Trigger
from afterwit.store import open_store

LESSONS = 200
OF_EDITS = """
[guards.frozen]
reason = "It is generated."
paths = ["gen/*"]
[guards.lint]
reason = "Lint it."
commands = ["make lint"]
before_done = true
"""
OUTPUT = "ok  \tshop/cart\t0.412s\tcoverage: 81.0% of statements\n" * 200


def call(event: str, command: str, **more: object) -> dict[str, object]:
    return {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command}, **more}


# Each case with its payload, its target in times a bare Python, and whether it must answer.
CASES = {
    "before a call, no match": (call("PreToolUse", "git pull && go test ./cart/... | tail"), 1.5, False),
    "after a call, no match": (call("PostToolUse", "go test ./...", tool_response={"stdout": OUTPUT}), 1.5, False),
    "a guard stops a call": (call("PreToolUse", "tool7 build --old"), 6, True),
    "a failure gets a hint": (call("PostToolUseFailure", "job7 run", error="error: stage 7 is not ready"), 6, True),
    "a session starts": ({"hook_event_name": "SessionStart"}, 3, False),
    "a turn ends": ({"hook_event_name": "Stop"}, 3, False),
}


def timed(command: list[str], payload: bytes) -> tuple[float, float, bytes]:
    """Milliseconds of waiting and of processor time, and the answer."""
    used, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    answer = subprocess.run(command, input=payload, capture_output=True, check=True).stdout
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return (time.perf_counter() - began) * 1000, spent * 1000, answer


def await_worker(spool: Spool) -> None:
    while waiting(spool.events) or (lock := spool.lock()) is None:
        time.sleep(0.02)
    os.close(lock)
    time.sleep(0.1)  # it unlocks before its interpreter has shut down


def furnish(project: Path) -> None:
    subprocess.run([sys.executable, "-m", "afterwit", "install", "claude", "--yes"], capture_output=True, check=True)
    guard = '[guards.g{0}]\nreason = "Leave it out."\ncommands = ["tool{0} build"]\nhas = ["--old"]\nerrors = ["bad"]\n'
    (config.state_folder() / OWN_FILE).write_text("".join(map(guard.format, range(LESSONS // 2 - 2))) + OF_EDITS)
    failures = (Trigger(commands=(f"job{n}",), errors=(f"stage {n} is not ready",)) for n in range(LESSONS // 2))
    with open_store(config.load()) as store:
        keep_hints(
            store, shelf(str(project)), [Delivery(f"h{n}", "Prepare it.", one) for n, one in enumerate(failures)]
        )
    refresh()


def main(runs: int) -> int:
    samples = defaultdict(list)
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(HOME=home, AFTERWIT_HOME=f"{home}/state")
        (project := Path(home, "shop").resolve()).joinpath(".git").mkdir(parents=True)
        os.chdir(project)
        furnish(project)
        wires = wires_for(config.load(), "claude", None)
        for number in range(runs):
            samples["a bare Python"].append(timed([sys.executable, "-c", "pass"], b"")[:2])
            for name, (fields, _, answers) in CASES.items():
                payload = json.dumps({"session_id": f"s{number}", "cwd": str(project), **fields}).encode()
                wall, cpu, answer = timed(wires.call_hook if "tool_name" in fields else wires.hook, payload)
                assert bool(answer) == answers, (name, answer)
                samples[name].append((wall, cpu))
                if "tool_name" not in fields:
                    await_worker(Spool(f"{home}/state"))
    medians = {name: [statistics.median(each) for each in zip(*rows, strict=True)] for name, rows in samples.items()}
    bare_wall, bare_cpu = medians["a bare Python"]
    for name, (wall, cpu) in medians.items():
        print(
            f"{name:24} processor {cpu:6.1f} ms ({cpu / bare_cpu:.2f}x)   wait {wall:6.1f} ms ({wall / bare_wall:.2f}x)"
        )
    return int(any(medians[name][1] > target * bare_cpu for name, (_, target, _) in CASES.items()))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 40))
