"""Rows a second with 1, 2 and 4 producers, and reviews a second for one worker. Every write is synced.

python -m benchmarks.throughput [FACTS.txt]
"""

import multiprocessing
import sys
from importlib.util import find_spec
from time import monotonic, sleep
from typing import Any

from benchmarks.facts import facts
from benchmarks.harness import scratch_memory
from memdesk import Memory, Settings
from memdesk._frontends.runtime import Runtime

ROWS = 8_000


def produce(settings: dict[str, Any], texts: list[str], scope: str, batched: bool, line: Any) -> None:
    with Memory(settings=Settings(**settings)) as memory:
        line.wait()
        if batched:
            memory.ingest_many(texts, scope)
        else:
            for text in texts:
                memory.ingest(text, scope)
        line.wait()


def rows_a_second(texts: list[str], producers: int, batched: bool) -> float:
    """Each producer has a scope of its own."""
    processes, share = multiprocessing.get_context("spawn"), len(texts) // producers
    with scratch_memory(fsync=True) as memory:
        line = processes.Barrier(producers + 1, timeout=600)
        running = [
            processes.Process(
                target=produce,
                args=(dict(memory.settings), texts[n * share :][:share], str(n), batched, line),
            )
            for n in range(producers)
        ]
        for each in running:
            each.start()
        line.wait()
        start = monotonic()
        line.wait()
        taken = monotonic() - start
        for each in running:
            each.join()
        assert sum(len(list(memory.rows(str(n), None))) for n in range(producers)) == len(texts)
    return len(texts) / taken


def reviews_a_second(texts: list[str], **models: str | None) -> tuple[float, int]:
    """One Celery process settles what the gate queued. Loading the models is not counted."""
    with scratch_memory(fsync=True, **models) as memory:
        memory.ingest_many(texts)
        memory.index()
        with Runtime(memory.settings, ["review"]):
            while (before := memory.stats()).reviewed == 0:
                sleep(0.01)
            start = monotonic()
            while (after := memory.stats()).pending:
                sleep(0.05)
            return (after.reviewed - before.reviewed) / (monotonic() - start), after.reviewed


if __name__ == "__main__":
    chosen = facts(ROWS, *sys.argv[1:])
    for count in (1, 2, 4):
        single, batch = (rows_a_second(chosen, count, batched) for batched in (False, True))
        print(f"{count} producers: ingest {single:,.0f} rows/s, ingest_many {batch:,.0f} rows/s")
    rate, queued = reviews_a_second(chosen)
    print(f"one worker, rules alone: {rate:,.0f} reviews/s; the gate queued {queued / ROWS:.0%} of the rows")
    if find_spec("sentence_transformers"):
        rate, _ = reviews_a_second(chosen[: ROWS // 4], embedder=None, judge=None)
        print(f"one worker, default models: {rate:,.1f} reviews/s")
