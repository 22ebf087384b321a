"""Processor time at ten times the remarks, the lessons and the sessions. Exits 1 past a target. Linux only.

python benchmarks/reading/growth.py
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from uuid import UUID

from measure import AFTERWIT, REFLECT, measure

from afterwit import config
from afterwit.deliver.spool import Spool
from afterwit.gate import edits, gate, proposals
from afterwit.gate.changes import Lesson, Proposal
from afterwit.gate.steps import Append
from afterwit.hosts.claude import sample
from afterwit.lesson import Fix, Trigger
from afterwit.session import Call, Message, Session
from afterwit.store import open_store
from afterwit.text import terms

BEGAN = time.time() - 30 * 86400
DICE = random.Random(1)
WORDS = ["".join(DICE.choices("bdfgklmnprstvz", k=3)) + DICE.choice(("ado", "iko", "una")) for _ in range(5000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))  # as in speech, a few are in every sentence
OPENINGS = ("Always use", "Never touch", "No, don't change", "Please look at", "Why does it fail in")
TOOLS = WORDS[:500]
WORKER = "from afterwit.deliver import spool, wake; wake.work_off(spool.Spool(spool.default_home()))"


def remark() -> Message:
    return Message("user", f"{DICE.choice(OPENINGS)} {' '.join(DICE.choices(WORDS, cum_weights=WEIGHTS, k=7))}.")


def stumble(tool: str) -> list[Call]:
    failed = Call("", "", "shell", f"{tool} build", output=f"error: {tool} needs a lock", status="failed", exit_code=1)
    return [failed, Call("", "", "shell", f"{tool} build --locked", output="Done.", status="ok", exit_code=0)]


def write(home: Path, number: int, events: Iterable[Message | Call]) -> str:
    (home / "shop").mkdir(exist_ok=True)
    session = Session(str(UUID(int=number + 1 << 100)), "claude", str(home / "shop"), events=list(events), models=["m"])
    session.started = BEGAN + number * 3600
    for at, event in enumerate(session.events):
        event.time = session.started + at
        if isinstance(event, Call):
            event.id, event.ended = f"call_{number}_{at}", event.time
    sample.write(session, home)
    return session.id


def write_work(home: Path, sessions: int) -> list[str]:
    """Each session has a remark, and stumbles over 20 tools."""
    work = ([remark(), *(call for tool in DICE.sample(TOOLS, 20) for call in stumble(tool))] for _ in range(sessions))
    return [write(home, number, events) for number, events in enumerate(work)]


def remarks(home: Path, count: int) -> float:
    """`reflect` on different remarks"""
    for number in range(count // 20):
        write(home, number, (event for _ in range(20) for event in (remark(), Message("assistant", "Done."))))
    return measure(REFLECT, home).processor


def lessons(home: Path, count: int) -> float:
    """`impact` on lessons, over 300 sessions"""
    write_work(home, 300)
    measure([AFTERWIT, "sessions", "--last", "all"], home)
    os.environ.update(HOME=str(home), AFTERWIT_HOME=str(home / "state"))
    with open_store(config.load()) as store:
        for number, tool in enumerate(TOOLS[:count]):
            text, errors = f"Give `--locked` to `{tool} build`.", (f"{tool} needs a lock",)
            trigger = (
                Trigger(commands=(f"{tool} build",), lacks=("--locked",), errors=errors),
                Trigger(errors=errors),
                Trigger(kind="", said=(tuple(terms(f"never {tool}")),)),
            )[number % 3]
            lesson = Lesson(finding=f"f_{number}", key=text, wording=text, trigger=trigger, fix=Fix(text))
            edit = edits.plan(home / "shop/CLAUDE.md", Append(f"- {text}"))
            proposal = Proposal(form="rule", title=text, text=text, edits=(edit,), lesson=lesson)
            gate.apply(store, proposals.identified(proposal), at=BEGAN + 150 * 3600)
    return measure([AFTERWIT, "impact", "--json"], home).processor


def turn(home: Path, count: int) -> float:
    """The hook's worker after a later turn, in a project of this many sessions"""
    spool, session = Spool(str(home / "state")), write_work(home, count)[-1]
    for minutes in (0, 16, 31):
        event = {"kind": "turn", "host": "claude", "session": session, "cwd": str(home / "shop")}
        spool.put(spool.events, event | {"time": time.time() + 60 * minutes})
        cost = measure([sys.executable, "-c", WORKER], home)
    if Path(spool.log).exists():
        sys.exit(Path(spool.log).read_text())
    return cost.processor


def main() -> int:
    misses = 0
    print("| What | Size | Processor seconds | Ten times the size | Processor seconds |\n|---|---|---|---|---|")
    for case, size, most in ((remarks, 2000, 11), (lessons, 50, 11), (turn, 30, 2)):
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            once, tenfold = case(Path(small), size), case(Path(large), 10 * size)
        misses += (is_miss := tenfold > most * once)
        print(f"| {case.__doc__} | {size:,} | {once:.2f} | {10 * size:,} | {tenfold:.2f} |" + " MISSED" * is_miss)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
