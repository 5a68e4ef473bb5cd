"""What a tidy after 600 new rows costs in a scope of 10,000 rows, and in one of 100,000.

    python -m benchmarks.tidy_scale [FACTS.txt]

FACTS.txt holds one memory a line; its lines are reused with other names. Without it, facts are generated.
The models' time does not depend on the scope and would hide memdesk's own, so quick stand-ins take their
place, and the pairs sent to the judge are counted instead.
"""

import sys
from functools import cache
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from zlib import crc32

import numpy as np
import redis

from benchmarks.facts import generated
from benchmarks.harness import scratch_memory
from memdesk import Memory
from memdesk_store import work
from memdesk_store.keys import scope_keys
from memdesk_workers.tidy import models_key

SIZES = (10_000, 100_000)
NEW, NIGHTS = 600, 3


@cache
def direction(word: str) -> np.ndarray:
    return np.random.default_rng(crc32(word.encode())).standard_normal(384, np.float32)


def bag_of_words(texts: list[str]) -> list[np.ndarray]:
    return [np.sum([direction(word) for word in text.lower().split()], axis=0) for text in texts]


def main(lines: list[str]) -> None:
    lines = list(dict.fromkeys(lines))
    history, fresh = lines[: -NEW * NIGHTS], lines[-NEW * NIGHTS :]
    asked = []

    def judge(pairs: list[tuple[str, str]]) -> list[str]:
        asked.extend(pairs)
        return ["different"] * len(pairs)

    with (
        scratch_memory(gate_budget_ms=5000) as base,
        Memory(settings=base.settings, embedder=bag_of_words, judge=judge) as memory,
        redis.Redis.from_url(base.settings.url) as client,
    ):
        # History is loaded with the gate off and marked as tidied: only the nights after it are measured.
        memory.set_gate(False)
        for size in SIZES:
            facts = (f"User{at // len(history)}: {history[at % len(history)]}" for at in range(size))
            memory.ingest_many(facts, str(size))
            memory.index(str(size))
            keys = scope_keys(str(size))
            cursor = work.cursor(memory._store, keys)
            models = models_key(memory._backend.vectors, memory._backend.judge)
            work.advance(memory._store, keys, cursor.born, cursor.latest, None, models)
        memory.set_gate(True)

        def clocks() -> np.ndarray:
            server = client.info("cpu")
            cpu = process_time() + server["used_cpu_sys"] + server["used_cpu_user"]
            return np.array([perf_counter(), cpu, len(asked)])

        costs: dict[int, list[np.ndarray]] = {size: [] for size in SIZES}
        for night in range(NIGHTS):
            for size in SIZES:
                memory.ingest_many([f"User0: {line}" for line in fresh[night::NIGHTS]], str(size))
                start = clocks()
                checked = memory.tidy(str(size)).checked
                costs[size].append(spent := clocks() - start)
                print(
                    f"night {night + 1}, {size:,} rows: checked {checked} in {spent[0]:.2f} s, "
                    f"{spent[1]:.2f} s of CPU with the server's, {spent[2]:.0f} pairs for the judge",
                    flush=True,
                )
    for at, name in enumerate(("time", "CPU", "pairs")):
        small, large = (median(night[at] for night in costs[size]) for size in SIZES)
        print(f"median ratio of {name}: {large / max(small, 1e-9):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines() if sys.argv[1:] else generated(SIZES[1]))
