"""The longest command that blocks Redis, with a small and a large group, chain of replacements and desk.

python -m benchmarks.longest_script [SMALL LARGE]
"""

import sys
from collections.abc import Callable, Iterator

import redis

from benchmarks.harness import scratch_memory, seconds
from memdesk import Memory
from memdesk_store.keys import scope_keys

DONE, FAILED = "The deploy finished without errors.", "The deploy failed."
_BATCH = 5_000

Steps = Iterator[tuple[str, Callable[[], object]]]


def group(memory: Memory, client: redis.Redis, size: int) -> Steps:
    memory.ingest_many({"text": DONE, "id": id, "ttl": 3600} for id in ("first", "second"))
    for start in range(0, size, _BATCH):
        memory.ingest_many([{"text": DONE, "ttl": 3000}] * min(_BATCH, size - start))
    yield "index", memory.index
    yield "search", lambda: memory.search("deploy")
    yield "replace", lambda: (memory.ingest(FAILED, id="new", replaces="first"), memory.stats())
    yield "revert", lambda: memory.revert("new")
    yield "discard", lambda: memory.discard("first")
    client.zadd(scope_keys("default")["expiry"], {"second": 1})  # This simulates an hour passing.
    yield "a TTL's end", memory.stats
    yield "export and restore", lambda: memory.restore(memory.export("default"), "copy")
    survivor = memory.ingest(DONE).id
    yield "forget", lambda: memory.forget(survivor)


def chain(memory: Memory, client: redis.Redis, size: int) -> Steps:
    last = None
    for number in range(size // 5):
        last = memory.ingest((DONE, FAILED)[number % 2], replaces=last).id
    yield "forget a chain of a fifth as many", lambda: memory.forget(str(last), everywhere=True)


def desk(memory: Memory, client: redis.Redis, size: int) -> Steps:
    chat = memory.desk("chat", 8000)
    for start in range(0, size // 2, 100):
        roles = ((("user", "assistant")[number % 2], number) for number in range(start, start + 100))
        chat.append(*({"role": role, "content": f"Message {number} on an order."} for role, number in roles))
    yield "restore a desk of half as many", lambda: memory.restore(memory.export("default"), "copy")
    yield "delete it", chat.delete


def measure(size: int) -> dict[str, tuple[float, float]]:
    """For each step, its longest command in ms from the server's slow log, and its total time in seconds."""
    found = {}
    for steps in (group, chain, desk):
        with scratch_memory() as memory, redis.Redis.from_url(str(memory.settings.url)) as client:
            client.config_set("slowlog-max-len", 100_000)
            for name, step in steps(memory, client, size):
                client.config_set("slowlog-log-slower-than", 100)
                client.slowlog_reset()
                took = seconds(step)
                longest = max((entry["duration"] for entry in client.slowlog_get(100_000)), default=100)
                found[name] = longest / 1000, took
    return found


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [2_000, 100_000]
    small, large = map(measure, sizes)
    print(f"{'longest command, ms':36}{sizes[0]:>9,}{sizes[1]:>9,}{'ratio':>7}{'whole call, s':>15}")
    for name, (longest, took) in large.items():
        print(f"{name:36}{small[name][0]:9.1f}{longest:9.1f}{longest / small[name][0]:7.1f}{took:15.2f}")
