"""Ranking over arrays of rows. Nothing here touches Redis."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memdesk_recall.ranking import saturation

# The weight of meaning is just under that of keywords, which is 1, so that an exact match wins a tie.
_MEANING = 0.9


class Scores(NamedTuple):
    """Rising sequence numbers, and a score for each."""

    seqs: NDArray[Any]
    values: NDArray[Any]

    def only(self, kept: NDArray[np.bool_]) -> "Scores":
        return Scores(self.seqs[kept], self.values[kept])

    def of(self, seq: int) -> float:
        """One row's score, or 0 if it has none."""
        at = np.searchsorted(self.seqs, self.seqs.dtype.type(seq))
        return float(self.values[at]) if at < len(self.seqs) and self.seqs[at] == seq else 0.0

    def at(self, seqs: NDArray[Any], missing: float = 0.0) -> NDArray[Any]:
        """The scores of these rows."""
        if not len(self.seqs):
            return np.full(len(seqs), missing, np.float32)
        places = np.minimum(np.searchsorted(self.seqs, seqs), len(self.seqs) - 1)
        return np.where(self.seqs[places] == seqs, self.values[places], missing)

    def raised_to(self, others: Mapping[int, float]) -> "Scores":
        """A copy with these scores wherever they are higher, or the row had none."""
        seqs = np.array(sorted(others), self.seqs.dtype)
        values = np.array([others[seq] for seq in seqs.tolist()], self.values.dtype)
        had, places = self.at(seqs, -1), np.searchsorted(self.seqs, seqs)
        raised, new = self.values.copy(), had < 0
        raised[places[~new]] = np.maximum(had, values)[~new]
        return Scores(
            np.insert(self.seqs, places[new], seqs[new]), np.insert(raised, places[new], values[new])
        )


NOTHING = Scores(np.empty(0, np.uint32), np.empty(0, np.float32))


def bm25(weighted: Iterable[tuple[float, NDArray[Any]]], mean_length: float) -> Scores:
    """The rows' BM25 scores, from each term's weight and postings."""
    keys = [
        _pack(found["seq"], _gain(weight, found, mean_length)) for weight, found in weighted if len(found)
    ]
    if not keys:
        return NOTHING
    # Sorting one array of packed pairs is several times quicker than an argsort.
    seqs, gains = _unpack(np.sort(np.concatenate(keys)))
    starts = np.flatnonzero(np.append(True, seqs[1:] != seqs[:-1]))
    return Scores(seqs[starts], np.add.reduceat(gains.view(np.float32), starts))


def fuse(keywords: Scores, cosines: Scores, near: NDArray[np.bool_], total: int) -> Scores:
    """Add the two scores, each in units of its own spread over the scope's `total` rows.

    Rows that have none of the words and are not `near` in meaning are left out. A row with no vector counts
    as average in meaning.
    """
    merged = np.sort(np.concatenate([keywords.seqs, cosines.seqs[near]]))
    seqs = merged[np.diff(merged, prepend=0) > 0]
    meaning = cosines.at(seqs, cosines.values.mean())
    # The floors keep a tiny spread, as of one rare word or of near-equal rows, from deciding all.
    values = _MEANING * (meaning - min(cosines.values.min(), 0)) / max(cosines.values.std(), 0.05)
    if len(words := keywords.values):
        total = max(total, len(words))
        spread = np.sqrt(max((words**2).sum() / total - (words.sum() / total) ** 2, 0))
        values[np.searchsorted(seqs, keywords.seqs)] += words / max(spread, words.max() / 10)
    return Scores(seqs, np.maximum(values, 0))


def without_noise(query: NDArray[Any], noise: NDArray[Any]) -> NDArray[Any]:
    """What is left of a query's vector without the part that it shares with meaningless text.

    A model puts all such text in one place, which is fairly near to any short note.
    """
    return np.asarray(query - max(float(query @ noise), 0) * noise)


def in_context(scores: Scores, share: float) -> Scores:
    """Raise each row by this share of its gap to a better row written just before or after it.

    An answer often lacks the words of the question before it. No row overtakes the one that raises it.
    """
    seqs, values = scores
    adjacent = np.diff(seqs) == 1
    best = values.copy()
    best[1:] = np.maximum(best[1:], values[:-1] * adjacent)
    best[:-1] = np.maximum(best[:-1], values[1:] * adjacent)
    return Scores(seqs, values + share * (best - values))


def continuity(matrix: NDArray[Any]) -> float:
    """How far adjacent rows are alike: from 0, for separate facts, to 1, for a conversation."""
    if len(matrix) < 20:
        return 0.0
    step = len(matrix) // 500 + 1
    centre = matrix[::step].mean(axis=0)
    rows, following = matrix[:-1:step] - centre, matrix[1::step] - centre
    correlation = (rows * following).sum() / max((rows * rows).sum(), 1e-9)
    return float(np.clip((correlation - 0.05) / 0.1, 0, 1))


def best_first(scores: Scores, first: int) -> Iterator[list[tuple[int, float]]]:
    """The rows, best first and newer first among equals, in ever longer lists. No score may be negative."""
    # The bits of non-negative floats sort as the floats do.
    keys, size = _pack(scores.values.astype(np.float32).view(np.uint32), scores.seqs), first
    while len(keys):
        keys = np.partition(keys, cut := max(len(keys) - size, 0))
        values, seqs = _unpack(np.sort(keys[cut:])[::-1])
        yield list(zip(seqs.tolist(), values.view(np.float32).tolist(), strict=True))
        keys, size = keys[:cut], size * 4


def _gain(weight: float, found: NDArray[Any], mean_length: float) -> NDArray[Any]:
    counts, lengths = found["count"].astype(np.float32), found["length"].astype(np.float32)
    return np.asarray(weight * saturation(counts, lengths, mean_length), np.float32).view(np.uint32)


def _pack(high: NDArray[Any], low: NDArray[Any]) -> NDArray[Any]:
    pairs = np.empty((len(high), 2), "<u4")
    pairs[:, 0], pairs[:, 1] = low, high
    return pairs.view("<u8").ravel()


def _unpack(keys: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)
