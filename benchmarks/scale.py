"""How `ingest`, Redis's memory and the sweep grow with the rows in a scope and the number of scopes.

    python -m benchmarks.scale [ROWS]

ROWS is the size of the large scope, 200,000 by default.
"""

import sys
from statistics import median

import redis

from benchmarks.facts import generated
from benchmarks.harness import latency, scratch_memory, seconds
from memdesk import Memory
from memdesk_store import work

SMALL, TIMED, SCOPES = 2_000, 2_000, 10_000


def fill(memory: Memory, rows: int, scope: str) -> None:
    for start in range(0, rows, SMALL):
        memory.ingest_many(generated(min(SMALL, rows - start), seed=start + 1), scope)
    memory.index(scope)


def large_scope(rows: int) -> None:
    # Two servers, so that the small scope does not share the large one's heap.
    with scratch_memory() as small, scratch_memory() as large, redis.from_url(large.settings.url) as client:
        fill(small, SMALL, "default")
        empty = client.info("memory")["used_memory"]
        fill(large, rows, "default")
        size = client.info("memory")["used_memory"] - empty
        texts, times = generated(TIMED), ([], [])
        for start in range(0, TIMED, 100):
            for memory, taken in zip((small, large), times, strict=True):
                taken += [seconds(memory.ingest, text) for text in texts[start : start + 100]]
    print(f"ingest at {SMALL:,} rows {latency(times[0])}; at {rows:,} {latency(times[1])}")
    print(f"large / small at p50: {median(times[1]) / median(times[0]):.2f}")
    print(f"Redis holds {size / rows:,.0f} bytes a row, with its audit entry and keyword index")


def many_scopes() -> None:
    with scratch_memory() as memory, redis.from_url(memory.settings.url) as client:

        def sweep() -> None:
            assert not work.take_due(memory._store, "due", 1) + work.take_due(memory._store, "untidy", 1)

        done, empty = 0, client.info("memory")["used_memory"]
        for scopes in (10, SCOPES):
            for number, text in enumerate(generated(scopes - done), done):
                memory.ingest(text, f"user {number}")
                memory.review(f"user {number}")
            done = scopes
            client.config_resetstat()
            taken = median(seconds(sweep) for _ in range(50))
            commands = client.info("stats")["total_commands_processed"] // 50
            print(f"an idle sweep over {scopes:,} scopes: {commands} commands, {taken * 1e3:.1f} ms")
        size = client.info("memory")["used_memory"] - empty
        print(f"Redis holds {size / SCOPES:,.0f} bytes for a scope of one row")


if __name__ == "__main__":
    large_scope(int(sys.argv[1]) if sys.argv[1:] else 200_000)
    many_scopes()
