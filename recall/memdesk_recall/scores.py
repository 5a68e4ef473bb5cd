"""Ranking over arrays of rows. Nothing here touches Redis."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memdesk_recall.ranking import saturation


class Scores(NamedTuple):
    """Rising sequence numbers, and a score for each."""

    seqs: NDArray[Any]
    values: NDArray[Any]

    def only(self, kept: NDArray[np.bool_]) -> "Scores":
        return Scores(self.seqs[kept], self.values[kept])


NOTHING = Scores(np.empty(0, np.uint32), np.empty(0, np.float32))


def bm25(weighted: Iterable[tuple[float, NDArray[Any]]], mean_length: float) -> Scores:
    """From each term's weight and postings."""
    keys = [
        _pack(found["seq"], _gain(weight, found, mean_length)) for weight, found in weighted if len(found)
    ]
    if not keys:
        return NOTHING
    # Sorting one array of packed pairs is several times quicker than an argsort.
    seqs, gains = _unpack(np.sort(np.concatenate(keys)))
    starts = np.flatnonzero(np.append(True, seqs[1:] != seqs[:-1]))
    return Scores(seqs[starts], np.add.reduceat(gains.view(np.float32), starts))


def best_first(scores: Scores, first: int) -> Iterator[list[tuple[int, float]]]:
    """Ever longer runs of rows, the newer first among equals. Scores must not be negative."""
    # The bits of such floats sort as the floats do.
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
