"""Time and memory far above ordinary use. Exits 1 past a target. Linux only; it needs 6 GB of scratch space.

python benchmarks/reading/scale.py HOME... [--only tenfold|session|database|oversized]
"""

import argparse
import itertools
import json
import re
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from measure import REFLECT, Cost, copy_transcripts, forget, measure

MAX_MEGABYTES = 400
MAX_GROWTH = 11  # of the time, at ten times the sessions
SESSION_BYTES, DATABASE_BYTES, LINE_BYTES = 10**9, 5 * 10**9, 10**9
_UUID_END = re.compile(rb"(-[0-9a-f]{4}-[0-9a-f]{9})[0-9a-f]{3}")
_DATE = re.compile(rb'"(20\d\d)(?=-\d\d-\d\dT)')
Rows = Iterator[tuple[str, Cost, bool]]  # what was run, its cost, and whether the result was right


def distinct(content: bytes, number: int) -> bytes:
    """The same work with other ids and dates, so that it does not pass for a copy."""
    for start in (b'"toolu_', b'"msg_', b'"call_'):
        content = content.replace(start, b"%s%d" % (start, number))
    content = _UUID_END.sub(rb"\g<1>%03x" % number, content)
    return _DATE.sub(lambda date: b'"%d' % (int(date[1]) - 4 * (number % 10)), content)


def reflect(home: Path) -> tuple[Cost, int]:
    return measure(REFLECT, home), json.loads((home / "output").read_bytes())["analyzed"]


def tenfold(files: list[Path], home: Path) -> Rows:
    once, sessions = reflect(home)
    yield f"{sessions} sessions", once, True
    for number, path in itertools.product(range(1, 10), files):
        name = distinct(str(path.relative_to(home)).encode(), number).decode().replace("agent-", f"agent-{number}")
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(distinct(path.read_bytes(), number))
    forget(home)
    cost, more = reflect(home)
    growth = cost.wall / once.wall
    yield f"{more} sessions, {growth:.1f} times as long", cost, more > 9.5 * sessions and growth <= MAX_GROWTH
    yield "the same again", reflect(home)[0], True


def session(files: list[Path], home: Path) -> Rows:
    """Claude Code's sessions, one after another in one file."""
    parts = [path for path in files if ".claude" in path.parts and not path.name.startswith("agent-")]
    pieces = (distinct(path.read_bytes(), number) for number in itertools.count() for path in parts)
    (path := home / "long/.claude/projects/shop/long.jsonl").parent.mkdir(parents=True)
    with path.open("wb") as file:
        while file.tell() < SESSION_BYTES:
            file.write(next(pieces).rstrip() + b"\n")
    cost, sessions = reflect(home / "long")
    yield "one session of 1 GB", cost, sessions == 1
    with path.open("ab") as file:
        file.write(b'{"type": "user", "message": {"content": "Thanks."}}\n')
    yield "the same, one line longer", reflect(home / "long")[0], True


def database(files: list[Path], home: Path) -> Rows:
    """Sessions of 100 calls, each of which printed 20 KB. One call in ten fails."""
    (path := home / "opencode/.local/share/opencode/opencode.db").parent.mkdir(parents=True)
    output, count = "tests/test_cart.py::test_total PASSED\n" * 540, DATABASE_BYTES // 2_000_000
    with closing(sqlite3.connect(path)) as store, store:
        store.executescript(
            "CREATE TABLE session_v2 (id TEXT PRIMARY KEY, directory, time_created, time_updated);"
            "CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, seq, time_updated, data);"
            "CREATE INDEX by_session ON session_message (session_id, seq);"
        )
        for name, seq in itertools.product(range(count), range(100)):
            time = 1_780_000_000_000 + name * 600_000 + seq * 1000
            store.execute("INSERT OR IGNORE INTO session_v2 VALUES (?, '/srv/shop', ?, ?)", (f"s{name}", time, time))
            state = {"status": "completed", "input": {"command": f"pytest -k t{seq}"}, "output": output}
            call = {"type": "tool", "id": f"{name}.{seq}", "name": "shell"}
            data = {"time": {"created": time}, "content": [call | {"state": state}]}
            state["metadata"] = {"exit": int(seq % 10 == 0)}
            row = call["id"], f"s{name}", seq, time, json.dumps(data)
            store.execute("INSERT INTO session_message VALUES (?, ?, 'assistant', ?, ?, ?)", row)
    cost, sessions = reflect(home / "opencode")
    yield f"an OpenCode database of {path.stat().st_size / 1e9:.1f} GB", cost, sessions == count
    yield "the same again", reflect(home / "opencode")[0], True


def oversized(files: list[Path], home: Path) -> Rows:
    """One record far past each limit, between two sound ones."""
    sound = b'{"type": "user", "message": {"content": "Hello."}}\n'
    for name, opening, unit, size, closing_text in (
        ("a string of 1 GB", b'"', b"word ", LINE_BYTES, b'"'),
        ("a list of 1 GB", b"[", b"12345,", LINE_BYTES, b"0]"),
        ("60 MB of empty objects", b"[", b"{},", 60 * 10**6, b"{}]"),
        ("100 MB of empty strings", b"[", b'"",', 10**8, b"0]"),
        ("nesting 10 million deep", b"", b"[", 10**7, b""),
    ):
        (path := home / "odd/.claude/projects/shop/odd.jsonl").parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(sound + b'{"type": "assistant", "message": {"content": [{"type": "tool_use", "input": ')
            file.writelines([opening, *[unit * 10**5] * (size // len(unit) // 10**5), closing_text, b"}]}}\n", sound])
        cost, sessions = reflect(home / "odd")
        yield f"a record with {name}", cost, sessions == 1


def main() -> int:
    cases = {case.__name__: case for case in (tenfold, session, database, oversized)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", nargs="+", type=Path, metavar="HOME", help="holds .claude or .codex")
    parser.add_argument("--only", choices=cases)
    args, misses = parser.parse_args(), 0
    print("| Input | Seconds | Processor seconds | Peak MB |\n|---|---|---|---|")
    for name in [args.only] if args.only else cases:
        with tempfile.TemporaryDirectory() as scratch:
            for what, cost, is_right in cases[name](copy_transcripts(args.homes, Path(scratch)), Path(scratch)):
                misses += (is_miss := not is_right or cost.megabytes > MAX_MEGABYTES)
                row = f"| {what} | {cost.wall:.1f} | {cost.processor:.1f} | {cost.megabytes:.0f} |"
                print(row + " MISSED" * is_miss, flush=True)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
