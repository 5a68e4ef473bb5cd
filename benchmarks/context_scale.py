"""`context` at 10,000 and at 100,000 rows, by keywords and with vectors.

    python -m benchmarks.context_scale [FACTS.txt]

FACTS.txt holds one sentence a line. Half the rows are facts, and half messages in sessions of twenty. The
vectors have the default model's size but are made by hashing, so the time of the model itself, which does
not grow with the scope, is left out.
"""

import random
import sys
from pathlib import Path
from statistics import median
from zlib import crc32

import numpy as np

from benchmarks.facts import generated
from benchmarks.harness import scratch_memory, seconds
from memdesk import Memory

SIZES = (10_000, 100_000)
QUERIES, SESSION = 100, 20
_WORDS = np.random.default_rng(0).normal(size=(4096, 384)).astype(np.float32)


def hashed(texts: list[str]) -> list[object]:
    return [_WORDS[[crc32(word.encode()) % 4096 for word in text.lower().split()]].sum(0) for text in texts]


def fill(memory: Memory, scope: str, texts: list[str]) -> None:
    for start in range(0, len(texts), 2 * SESSION):
        said, facts = texts[start : start + SESSION], texts[start + SESSION : start + 2 * SESSION]
        memory.add([{"role": "user", "content": text} for text in said], scope, session=str(start))
        memory.ingest_many(facts, scope)
    memory.index(scope)


def main(lines: list[str]) -> None:
    lines = list(dict.fromkeys(lines))
    texts = [f"Person{at // len(lines)}: {lines[at % len(lines)]}" for at in range(SIZES[1])]
    queries = random.Random(0).sample(lines[: SIZES[0]], QUERIES)
    with (
        scratch_memory() as plain,
        Memory(plain.settings.url, settings=plain.settings, embedder=hashed) as hybrid,
    ):
        for size in SIZES:
            fill(hybrid, str(size), texts[:size])
        for name, memory in (("keywords", plain), ("hybrid", hybrid)):
            # The two sizes alternate, so that background load affects both equally.
            times = [[seconds(memory.context, query, str(size)) for size in SIZES] for query in queries]
            small, large = (median(column) * 1e3 for column in zip(*times, strict=True))
            print(f"{name}: p50 {small:.1f} ms and {large:.1f} ms, ratio {large / small:.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines() if sys.argv[1:] else generated(SIZES[1]))
