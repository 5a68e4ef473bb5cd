"""Keyword search at 1,000 and 100,000 rows, and what a row costs in Redis.

    python -m benchmarks.search_scale [FACTS.txt]

FACTS.txt holds one memory a line; its lines are reused with other names. Without it, facts are generated.
"""

import random
import sys
from collections import Counter
from pathlib import Path
from statistics import median

import redis

from benchmarks.facts import generated
from benchmarks.harness import scratch_memory, seconds
from memdesk_text.english.stems import STOP_WORDS

SIZES = (1_000, 100_000)
QUERIES = 200


def main(lines: list[str]) -> None:
    rng = random.Random(0)
    lines = list(dict.fromkeys(lines))
    facts = [f"User{at // len(lines)}: {lines[at % len(lines)]}" for at in range(SIZES[1])]
    uses = Counter(word for fact in facts for word in fact.lower().split() if word.isalpha())
    common = [word for word, _ in uses.most_common(100) if word not in STOP_WORDS][:10]
    sentences = rng.sample(lines[: SIZES[0]], QUERIES)
    kinds = {
        "a sentence": [(query, None) for query in sentences],
        "three common words": [(" ".join(rng.sample(common, 3)), None) for _ in sentences],
        "a sentence and a word in every row": [(f"user {query}", None) for query in sentences],
        "a sentence and a tag on 1% of rows": [(query, ["rare"]) for query in sentences],
    }
    with scratch_memory() as memory, redis.Redis.from_url(memory.settings.url) as client:
        for size in SIZES:
            before = client.info("memory")["used_memory"]
            records = [
                {"text": fact, "tags": [] if at % 100 else ["rare"]} for at, fact in enumerate(facts[:size])
            ]
            memory.ingest_many(records, str(size))
            stored = client.info("memory")["used_memory"]
            spent = seconds(memory.index, str(size))
            after = client.info("memory")["used_memory"]
        print(f"indexed {size / spent:,.0f} rows/s")
        print(f"{(after - before) / size:,.0f} bytes a row, {(after - stored) / size:,.0f} for the index")
        for kind, queries in kinds.items():
            # The two sizes alternate, so that background load affects both equally.
            times = [
                [seconds(memory.search, query, str(size), 10, tags) for size in SIZES]
                for query, tags in queries
            ]
            small, large = (median(column) * 1e3 for column in zip(*times, strict=True))
            print(f"{kind}: p50 {small:.2f} ms and {large:.2f} ms, ratio {large / small:.1f}")


if __name__ == "__main__":
    given = (
        Path(sys.argv[1]).read_text(encoding="utf-8").splitlines() if sys.argv[1:] else generated(SIZES[1])
    )
    main(given)
