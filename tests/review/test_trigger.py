import msgspec
import pytest

from afterwit.config import AgentSettings
from afterwit.review.trigger import State, TurnFinished, WorkerFinished, check, consume, reflects
from afterwit.store.conversations import Identity

HOUR = 3600
WORKER = WorkerFinished("w-7", ok=True)


def work(iterations=0, **more):
    return TurnFinished(True, iterations, **more)


def passes(events, **table):
    """What each event sets off, by its place. A number among the events lets that many seconds go by."""
    settings, state, now, found = msgspec.convert(table, AgentSettings), State(), 0, {}
    for place, event in enumerate(events, 1):
        if isinstance(event, int):
            now += event
            continue
        state, decision = check(state, event, settings, now)
        if decision:
            state = consume(state, decision, settings, now)
            found[place] = " ".join([decision.trigger, *["+memory"] * decision.memory, *decision.worker_ids])
    return found


MEMORY = "turn_count +memory"
PER_TURN = {"review": {"count_iterations": "per_turn"}}
TABLE = {
    "every tenth turn": ([work()] * 21, {}, {10: MEMORY, 20: MEMORY}),
    "iterations add up over turns": ([work(4)] * 3, {}, {3: "turn_work"}),
    "or count within one turn": ([work(9), work(9), work(10)], PER_TURN, {3: "turn_work"}),
    "a turn told in two parts is one": ([work(6), work(4, continued=True)], PER_TURN, {2: "turn_work"}),
    "a skill pass leaves the memory counter": ([work(10), *[work()] * 9], {}, {1: "turn_work", 10: MEMORY}),
    "a memory pass leaves the skill counter": ([work(9), *[work()] * 9, work(1)], {}, {10: MEMORY, 11: "turn_work"}),
    "both at once are one pass": ([work(1)] * 10, {}, {10: "turn_work +memory"}),
    "the agent's own skill write resets": ([work(9), work(12, wrote_skill=True), work(9)], {}, {}),
    "a worker is checked at once": ([WORKER], {}, {1: "worker_success w-7"}),
    "a worker leaves the skill counter": (
        [work(9), WORKER, HOUR, work(1)],
        {},
        {2: "worker_success w-7", 4: "turn_work"},
    ),
    "failures feed nothing": ([TurnFinished(False, 20)] * 10 + [WorkerFinished("w", ok=False)], {}, {}),
    "the cooldown holds a signal back": (
        [work(10), work(10), HOUR - 1, work(), 1, work()],
        {},
        {1: "turn_work", 6: "turn_work"},
    ),
    "also within one turn": ([work(10), work(10), work(), HOUR, work()], PER_TURN, {1: "turn_work", 5: "turn_work"}),
    "workers gather in the cooldown": (
        [work(10), WORKER, WorkerFinished("w-8", ok=True), WORKER, HOUR, work()],
        {},
        {1: "turn_work", 6: "worker_success w-7 w-8"},
    ),
    "memory does not wait for the cooldown": ([work(10)] * 10, {}, {1: "turn_work", 10: MEMORY}),
    "a clock set far back does not block": ([work(10), -100 * HOUR, work(10)], {}, {1: "turn_work", 3: "turn_work"}),
    "skills can be switched off alone": ([work(10)] * 10 + [WORKER], {"review": {"skills": False}}, {10: MEMORY}),
}


@pytest.mark.parametrize(("events", "settings", "expected"), TABLE.values(), ids=TABLE)
def test_events_set_off_the_passes_that_are_due(events, settings, expected):
    assert passes(events, **settings) == expected


@pytest.mark.parametrize(
    ("conversation", "settings", "expected"),
    [
        ({}, {}, True),
        ({"kind": "cron"}, {}, False),
        ({"memory": "read_only"}, {}, False),
        ({"memory": "off"}, {}, False),
        ({}, {"review": {"enabled": False}}, False),
        ({}, {"persistence": {"enabled": False}}, False),
        ({}, {"persistence": {"interval": 0}}, False),
    ],
)
def test_the_memory_passs_controls_hold_for_every_review(conversation, settings, expected):
    assert reflects(Identity("a", "c", **conversation), msgspec.convert(settings, AgentSettings)) is expected
