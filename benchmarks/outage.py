"""The slowest `ingest` while Redis is frozen, killed and restarted: `python -m benchmarks.outage`.

Fails if a call raises or takes over 300 ms, or if the stored ids are not exactly those of the receipts.
"""

import argparse
import logging
import multiprocessing
import sys
import tempfile
import time
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier, Event
from pathlib import Path
from typing import NamedTuple

from memdesk import Memory, Settings
from tests.support.servers import Server

LIMIT_MS = 300
PHASES = (
    ("healthy", Server.start),
    ("frozen", Server.freeze),
    ("thawed", Server.thaw),
    ("killed", Server.kill),
    ("restarted", Server.start),
)


class Call(NamedTuple):
    started: float
    ms: float
    id: str
    spooled: bool


def produce(
    settings: Settings, number: int, pause: float, ready: Barrier, stop: Event, results: "Queue[list[Call]]"
) -> None:
    logging.disable(logging.WARNING)
    calls: list[Call] = []
    try:
        with Memory(settings=settings) as memory:
            ready.wait()
            while not stop.is_set():
                started = time.monotonic()
                receipt = memory.ingest(f"Courier {number} delivered parcel {len(calls)} to the depot.")
                ms = (time.monotonic() - started) * 1000
                calls.append(Call(started, ms, receipt.id, receipt.status == "spooled"))
                time.sleep(pause)
    finally:
        results.put(calls)


def measure(folder: Path, producers: int, seconds: float, pause: float) -> bool:
    context = multiprocessing.get_context("fork")
    ready, stop, results = context.Barrier(producers + 1), context.Event(), context.Queue()
    with Server(folder / "server", fsync=True) as server:
        settings = Settings(url=server.url, home=folder / "home")
        children = [
            context.Process(target=produce, args=(settings, n, pause, ready, stop, results), daemon=True)
            for n in range(producers)
        ]
        for child in children:
            child.start()
        ready.wait()
        edges = [0.0]
        for _, enter in PHASES:
            enter(server)
            time.sleep(seconds)
            edges.append(time.monotonic())
        edges[-1] = float("inf")
        stop.set()
        calls = [call for _ in children for call in results.get()]
        for child in children:
            child.join()
        with Memory(settings=settings) as memory:
            memory.drain_spool()
            once = sorted(row.id for row in memory.rows(status=None)) == sorted(call.id for call in calls)

    print(f"\n{producers} producers{'calls':>10}{'spooled':>9}{'p50 ms':>9}{'max ms':>9}")
    for (name, _), begin, end in zip(PHASES, edges, edges[1:], strict=False):
        within = [call for call in calls if begin <= call.started + call.ms / 1000 < end]
        times = sorted(call.ms for call in within) or [0]
        spooled = sum(call.spooled for call in within)
        print(f"{name:<11}{len(within):>10}{spooled:>9}{times[len(times) // 2]:>9.1f}{times[-1]:>9.1f}")
    raised = sum(child.exitcode != 0 for child in children)
    slowest = max(call.ms for call in calls)
    print(f"slowest {slowest:.0f} ms of {len(calls)} calls; raised: {raised}; each stored once: {once}")
    return once and not raised and slowest < LIMIT_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--producers", type=int, nargs="+", default=[1, 8])
    parser.add_argument("--seconds", type=float, default=2, help="the length of each phase")
    parser.add_argument("--pause", type=float, default=0.005, help="seconds between a producer's calls")
    options = parser.parse_args()
    passed = True
    for producers in options.producers:
        with tempfile.TemporaryDirectory() as folder:
            passed &= measure(Path(folder), producers, options.seconds, options.pause)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
