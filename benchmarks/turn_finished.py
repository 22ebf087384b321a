"""What one conversation of 2,000 turns costs on SQLite: the time of each `turn_finished`, and its reviews' tokens.

    python benchmarks/turn_finished.py

Exits with 1 if a late turn costs more than an early one, or the conversation takes more than its share of the budget.
"""

import json
import statistics
import sys
import tempfile
import time

from afterwit import Reflector, ScriptedModel
from afterwit.config.sections import ModelSettings

TURNS = 2000
SAMPLE = 200  # turns, at each end
NOISE = 1.5  # how much slower the last may be than the first
LARGEST_SHARE = 0.3  # a quarter, and the review that passes it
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


def main() -> int:
    times: list[float] = []
    history: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as home, Reflector("benchmark", ScriptedModel(), home=home) as reflector:
        chat = reflector.conversation("c-1", project="shop", user="u-1")
        for number in range(TURNS):
            history += turn(number)
            started = time.thread_time()
            chat.turn_finished(history, system=SYSTEM)
            times.append((time.thread_time() - started) * 1000)
            reflector.drain()  # as the time between two real turns would
        reviews = [run.tokens.input + run.tokens.output for run in reversed(reflector.runs())]
    first, last = statistics.median(times[:SAMPLE]), statistics.median(times[-SAMPLE:])
    share = sum(reviews) / ModelSettings().daily_token_budget
    print(f"A turn, median processor time: {first:.2f} ms in the first {SAMPLE}, {last:.2f} ms in the last {SAMPLE}")
    print(
        f"{len(reviews)} reviews: {reviews[0]:,} tokens the first, {reviews[-1]:,} the last, {share:.0%} of the budget"
    )
    return int(last > NOISE * first or share > LARGEST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
