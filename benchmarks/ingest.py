"""`ingest` against its floor, and `ingest_many` against single calls.

    python -m benchmarks.ingest [FACTS.txt]

FACTS.txt holds one memory a line, at least 13,000 of them. Without it, facts are generated.
"""

import sys
from statistics import median

import redis

from benchmarks.facts import facts
from benchmarks.harness import latency, scratch_memory, seconds

ROWS, TIMED = 10_000, 3_000

FLOOR_SCRIPT = """
redis.call('HSET', KEYS[1] .. ARGV[1], 'text', ARGV[2], 'status', 'active')
redis.call('HSET', KEYS[1] .. 'prints', ARGV[2], ARGV[1])
redis.call('ZADD', KEYS[1] .. 'active', ARGV[1], ARGV[1])
redis.call('LPUSH', KEYS[1], ARGV[2])
redis.call('LTRIM', KEYS[1], 0, 99)
redis.call('ZADD', KEYS[1] .. 'pending', ARGV[1], ARGV[1])
redis.call('XADD', KEYS[1] .. 'audit', '*', 'row', ARGV[1])
return redis.call('HINCRBY', KEYS[1] .. 'counters', 'checked', 1)
"""


def against_the_floor(texts: list[str]) -> None:
    with scratch_memory() as memory, redis.Redis.from_url(memory.settings.url) as client:
        sha = client.script_load(FLOOR_SCRIPT)

        def floor(number: int, text: str) -> None:
            client.lrange("floor", 0, 99)
            client.evalsha(sha, 1, "floor", number, text)

        memory.ingest_many(texts[:ROWS])
        for number, text in enumerate(texts[:ROWS]):
            floor(number, text)
        # The two alternate in short runs, so that background load affects both equally.
        ours, theirs = [], []
        for start in range(ROWS, ROWS + TIMED, 100):
            ours += [seconds(memory.ingest, text) for text in texts[start : start + 100]]
            theirs += [seconds(floor, number, texts[number]) for number in range(start, start + 100)]
    print(f"ingest {latency(ours)}")
    print(f"floor  {latency(theirs)}")
    print(f"ingest / floor: {median(ours) / median(theirs):.2f}")


def batch_against_single(texts: list[str]) -> None:
    with scratch_memory(fsync=True) as memory:
        single = batch = 0.0
        for start in range(0, TIMED, 500):
            part = texts[start : start + 500]
            single += sum(seconds(memory.ingest, text, "single") for text in part)
            batch += seconds(memory.ingest_many, part, "batch")
    print(f"with fsync: single {TIMED / single:,.0f} rows/s, ingest_many {TIMED / batch:,.0f} rows/s")
    print(f"ingest_many / single: {single / batch:.1f}")


if __name__ == "__main__":
    lines = facts(ROWS + TIMED, *sys.argv[1:])
    against_the_floor(lines)
    batch_against_single(lines)
