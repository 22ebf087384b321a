"""Reviews a second with 1, 2 and 4 workers, and the processor time that each part of a fleet spends on one.

    python -m benchmarks.fleet.throughput [--reviews N] [--latency SECONDS] [--crowd AGENTS] [--workers N...]

A review reads 10 turns, calls the model three times, and writes a note and a skill. Linux only: it reads /proc.
"""

import argparse
import os
import signal
import time
from pathlib import Path

from afterwit.store import Store
from benchmarks import cluster
from benchmarks.fleet import script
from benchmarks.fleet.fleet import assembled, isolate

PATIENCE_SECONDS = 120
WARM_UP = 16  # reviews for each worker, which imports its model's library in the first


def measure(workers: int, reviews: int, latency: float, crowd: int) -> str:
    """The clock runs from a full queue to an empty one."""
    turns, warm_up = script.TURNS_A_REVIEW, WARM_UP * workers
    # Paused workers are not to be taken for dead.
    with cluster.running() as server, assembled(server.url, latency, "[team]\ntakeover_secs = 3600\n") as fleet:

        def tell_workers(number: signal.Signals) -> None:
            for worker in fleet.workers:
                worker.send_signal(number)

        def spent() -> tuple[float, float]:
            return sum(_processor_seconds(worker.pid) for worker in fleet.workers), _of_server(server)

        for _ in range(workers):
            fleet.start_worker()
        while fleet.count("procrastinate_workers") < workers:
            time.sleep(0.1)
        fleet.talk(range(warm_up), turns)
        fleet.wait_until_idle(PATIENCE_SECONDS)
        tell_workers(signal.SIGSTOP)
        _add_crowd(fleet.store, crowd)
        idle = _of_server(server)
        fleet.talk(range(warm_up, warm_up + reviews), turns)
        before, start = spent(), time.monotonic()
        tell_workers(signal.SIGCONT)
        fleet.wait_until_idle(PATIENCE_SECONDS)
        seconds, after = time.monotonic() - start, spent()
        if fleet.count("runs WHERE kind = 'review' AND status = 'success'") != warm_up + reviews:
            raise SystemExit(f"Not every review succeeded. The workers said:\n{fleet.logs()[-2000:]}")
    worker_ms, server_ms = (1000 * (late - early) / reviews for early, late in zip(before, after, strict=True))
    turn_ms = 1000 * (before[1] - idle) / (reviews * turns)
    return f"| {workers} | {reviews / seconds:.1f} | {worker_ms:.0f} ms | {server_ms:.0f} ms | {turn_ms:.1f} ms |"


def _add_crowd(store: Store, agents: int) -> None:
    """Further agents, each with its storage and ten reviews so far today."""
    store.execute(
        "INSERT INTO storages SELECT ?, 'other-' || n, 'database', '', '', 'other-' || n, '', 0"
        " FROM generate_series(1, ?::int) AS n",
        *(store.team, agents),
    )
    store.execute(
        "INSERT INTO runs (team, actor, machine, id, kind, status, started, tokens, record)"
        " SELECT ?, '', '', 'r_' || n, 'review', 'no_op', ?, 100, (SELECT record FROM runs LIMIT 1)"
        " FROM generate_series(1, ?::int) AS n",
        *(store.team, time.time(), agents * 10),
    )
    store.execute("VACUUM ANALYZE storages, runs")


def _of_server(server: cluster.Cluster) -> float:
    main = int((server.folder / "data/postmaster.pid").read_text().split()[0])
    children = Path(f"/proc/{main}/task/{main}/children").read_text().split()
    return sum(map(_processor_seconds, [main, *map(int, children)]))


def _processor_seconds(process: int) -> float:
    """Its own, and that of its children that have ended."""
    try:
        fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=96, help="for each worker")
    parser.add_argument("--latency", type=float, default=1, help="of each model call")
    parser.add_argument("--crowd", type=int, default=0, help="further agents in the database")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    args = parser.parse_args()
    isolate()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start, model latency {args.latency:g} s")
    print("| Workers | Reviews a second | Worker CPU a review | PostgreSQL CPU a review | PostgreSQL CPU a turn |")
    for workers in args.workers:
        print(measure(workers, args.reviews * workers, args.latency, args.crowd), flush=True)


if __name__ == "__main__":
    main()
