"""Fuzzes one parser, and exits 1 if it found a fault. Needs Linux or macOS, and `pip install atheris`.

    python -m fuzz TARGET [SECONDS] [FOLDER]

SECONDS are of processor time.
FOLDER keeps the inputs that reached new code for the next run. Each distinct fault is saved in fuzz/finds/TARGET,
where the tests replay it.
"""

import json
import os
import random
import sys
import tempfile
import time
import traceback
import zlib
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["afterwit"]):
    from fuzz.targets import FINDS, TARGETS

MAX_BYTES = 16_000
SLOW_SECONDS = 2  # of processor time; linear work on so few bytes takes a hundredth of that
ODD = [None, True, 0, -1, 1.5, 1e308, 2**70, "", " ", "\ud800", "\x00", "\x1b[2J", "é" * 300, [], [[]], [None], {}]


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Half of the time, change one JSON value: changed bytes alone seldom get past the decoder."""
    dice = random.Random(seed)
    if dice.random() < 0.5:
        return atheris.Mutate(data, max_size)
    lines = data.split(b"\n")
    at = dice.randrange(len(lines))
    try:
        root = [json.loads(lines[at])]
        slots = [(root, 0)]
        for parent, key in slots:
            if isinstance(node := parent[key], dict | list):
                slots += [(node, inner) for inner in (node if isinstance(node, dict) else range(len(node)))]
        (parent, key), (other, other_key) = dice.choice(slots), dice.choice(slots)
        if isinstance(parent[key], str) and dice.random() < 0.5:
            parent[key] = atheris.Mutate(parent[key].encode(), 500).decode(errors="replace")
        else:
            parent[key] = dice.choice([dice.choice(ODD), json.loads(json.dumps(other[other_key]))])
        lines.insert(dice.choice([at, at, at, dice.randrange(len(lines))]), json.dumps(root[0]).encode())
        del lines[at + 1]
    except (ValueError, RecursionError):
        return atheris.Mutate(data, max_size)
    return b"\n".join(lines)[:max_size]


def main(name: str, seconds: str = "600", kept: str = "") -> None:
    scratch = Path(tempfile.mkdtemp(prefix="afterwit-fuzz-"))
    os.environ.update(HOME=str(scratch), AFTERWIT_HOME=str(scratch / "state"))
    target, corpus, faults = TARGETS[name], Path(kept or scratch, name), set()
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds(scratch / "seeds")):
        (corpus / f"seed-{number}").write_bytes(seed)
        target.check(seed, scratch)  # also does the lazy imports, which would pass for a slow input
    end, runs = time.process_time() + int(seconds), 0

    def one(data: bytes) -> None:
        nonlocal runs
        runs, began = runs + 1, time.process_time()
        try:
            target.check(data, scratch)
            assert time.process_time() - began < SLOW_SECONDS, "too slow"
        except Exception as error:
            if (place := str(traceback.extract_tb(error.__traceback__)[-1])) not in faults:
                faults.add(place)
                traceback.print_exc()
                (FINDS / name).mkdir(parents=True, exist_ok=True)
                (FINDS / name / f"{zlib.crc32(data):08x}").write_bytes(data)
        if time.process_time() > end:
            print(f"{name}: {runs} inputs, {time.process_time():.0f} s of processor time, {len(faults)} faults")
            sys.stdout.flush()
            os._exit(bool(faults))  # libFuzzer never returns

    options = [f"-max_len={MAX_BYTES}", f"-artifact_prefix={corpus}-", "-verbosity=0"]
    atheris.Setup([sys.argv[0], str(corpus), *options], one, custom_mutator=mutate)
    atheris.Fuzz()


if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
    sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
main(*sys.argv[1:])
