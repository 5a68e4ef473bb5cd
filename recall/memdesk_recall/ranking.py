"""BM25, as plain arithmetic and as a small index in memory."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import log
from typing import Any

from memdesk_text.models import Asked

K1 = 1.2
# Memories are short, and a longer one mostly says more, so length counts for less than the usual 0.75.
B = 0.4
# What a term is worth that only stands for one of the query's: a relative, another spelling or a guess.
STAND_IN_WEIGHT = 0.5


def rarity(holders: int, total: int) -> float:
    """The weight of a term that `holders` of `total` texts have. It is always positive."""
    return log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


def saturation(count: Any, length: Any, mean_length: float, b: float = B) -> Any:
    """What `count` uses of a term are worth in a text of this length. Takes numbers or arrays."""
    return count * (K1 + 1) / (count + K1 * (1 - b) + length * (K1 * b / mean_length))


class Bm25:
    """A BM25 index in memory. `b`, from 0 to 1, is how much a text's length counts against it."""

    def __init__(self, b: float = B) -> None:
        self._b = b
        self._lengths: dict[str, int] = {}
        self._postings: dict[str, dict[str, int]] = {}

    def add(self, key: str, terms: Sequence[str], extras: Sequence[str] = ()) -> None:
        """Adding to a key again extends its text. `extras` add nothing to its length."""
        self._lengths[key] = self._lengths.get(key, 0) + len(terms)
        for term, count in Counter([*terms, *extras]).items():
            holders = self._postings.setdefault(term, {})
            holders[key] = holders.get(key, 0) + count

    def scores(self, asked: Iterable[Asked]) -> dict[str, float]:
        """A positive score for each key that has any of the terms that are not weak."""
        total = len(self._lengths)
        mean_length = max(sum(self._lengths.values()), 1) / max(total, 1)
        scores: dict[str, float] = {}
        for term, stands_for, weak in sorted(asked, key=lambda each: each.weak):
            holders = self._postings.get(term, {})
            weight = rarity(len(holders), total) * (STAND_IN_WEIGHT if stands_for else 1)
            for key, count in holders.items():
                if not weak or key in scores:
                    gain = weight * saturation(count, self._lengths[key], mean_length, self._b)
                    scores[key] = scores.get(key, 0.0) + gain
        return scores
