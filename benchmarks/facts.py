"""Memories to write."""

import random
from itertools import accumulate
from pathlib import Path


def generated(count: int, seed: int = 0) -> list[str]:
    """Sentences of about 40 characters, with word frequencies as uneven as in a real language."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghiklmnoprstu", k=rng.randint(3, 8))) for _ in range(5_000)]
    weights = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))
    rng.seed(seed)
    drawn = (rng.choices(words, cum_weights=weights, k=rng.randint(3, 8)) for _ in range(count))
    return [f"User {' '.join(sentence)}." for sentence in drawn]


def facts(count: int, path: str | None = None) -> list[str]:
    """A file's first lines, or without one, generated facts."""
    if path is None:
        return generated(count)
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    if len(lines) < count:
        raise SystemExit(f"{path} must hold at least {count:,} lines.")
    return lines[:count]
