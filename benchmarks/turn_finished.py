"""What `turn_finished` adds to a turn: a conversation of 200 messages, on SQLite, with no review due.

    python benchmarks/turn_finished.py

Exits with 1 if the 99th percentile is over the target.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from afterwit import Reflector, ScriptedModel

TARGET_MS = 5
MESSAGES = 200
SAMPLES = 2000
SYSTEM = "You are a support agent. Answer from the orders that the tools return. " * 100


def turn(number: int) -> list[dict[str, object]]:
    """A question, one tool round with 2 KB of output, and an answer."""
    function = {"name": "find_orders", "arguments": json.dumps({"customer": number})}
    orders = json.dumps([{"order": number * 100 + n, "state": "shipped", "item": "desk lamp"} for n in range(32)])
    return [
        {"role": "user", "content": f"Where are the orders of customer {number}? They should have come last week."},
        {"role": "assistant", "content": None, "tool_calls": [{"id": f"c{number}", "function": function}]},
        {"role": "tool", "tool_call_id": f"c{number}", "content": orders},
        {"role": "assistant", "content": "All of them have been shipped, and will arrive in two days. " * 6},
    ]


def measure(home: Path) -> tuple[list[float], list[float]]:
    """Milliseconds on the clock and on this thread's processor. The history slides, so it stays at its length."""
    # The counters run as usual, and never reach their thresholds.
    (home / "config.toml").write_text("[persistence]\ninterval = 1000000\n[review]\nmin_tool_iterations = 1000000\n")
    wall, processor = [], []
    with Reflector("benchmark", ScriptedModel(), home=home) as reflector:
        chat = reflector.conversation("c-1", project="shop", user="u-1")
        history: list[dict[str, object]] = []
        for number in range(MESSAGES + SAMPLES):
            history = [*history, *turn(number)][-MESSAGES:]
            started, spent = time.perf_counter(), time.thread_time()
            chat.turn_finished(history, system=SYSTEM)
            processor.append((time.thread_time() - spent) * 1000)
            wall.append((time.perf_counter() - started) * 1000)
        assert not reflector.runs()
    return wall[-SAMPLES:], processor[-SAMPLES:]


def main() -> int:
    with tempfile.TemporaryDirectory() as home:
        wall, processor = measure(Path(home))
    for name, times in (("wall", wall), ("processor", processor)):
        cuts = statistics.quantiles(times, n=100)
        print(f"{name:10} median {cuts[49]:.2f} ms, 99th percentile {cuts[98]:.2f} ms, most {max(times):.2f} ms")
    return int(statistics.quantiles(wall, n=100)[98] >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
