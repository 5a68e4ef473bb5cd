"""The scopes of one search, ranked as one. Their sequence numbers are laid end to end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memdesk_recall import index
from memdesk_recall.narrowing import Mask, Narrowing
from memdesk_store.keys import ScopeKeys, scope_keys
from memdesk_store.store import Store

# Room after each scope for rows that arrive during the search.
_ROOM = 1_000_000


@dataclass(frozen=True, eq=False)
class Part:
    """One scope of a collection, in which its rows are numbered from `base` up to `end`."""

    scope: str
    keys: ScopeKeys
    known: index.State
    narrowing: Narrowing
    base: int
    end: int


class Collection:
    """The scopes of one search, with one numbering for all their rows."""

    def __init__(self, store: Store, scopes: Sequence[str]) -> None:
        self.store, self.parts = store, list[Part]()
        for scope in scopes:
            keys, base = scope_keys(scope), self.parts[-1].end if self.parts else 0
            known = index.current(store, keys)
            self.parts.append(
                Part(scope, keys, known, Narrowing(store, keys), base, base + known.goal.seq + _ROOM)
            )

    @property
    def rows(self) -> int:
        return sum(part.known.rows for part in self.parts)

    def split(self, numbers: Sequence[int]) -> Iterator[tuple[Part, list[int]]]:
        """Each scope that has any of these rows, with their own sequence numbers."""
        for part in self.parts:
            if seqs := [number - part.base for number in numbers if part.base <= number < part.end]:
                yield part, seqs

    def mask(self, numbers: NDArray[Any], test: Callable[[Narrowing, NDArray[Any]], Mask]) -> Mask:
        """Which of these ascending numbers pass the test. If a scope's index is behind, its rows pass."""
        passing = np.ones(len(numbers), bool)
        for part in self.parts:
            start, end = np.searchsorted(numbers, (part.base, part.end))
            if part.known.current and start < end:
                passing[start:end] = test(part.narrowing, numbers[start:end] - part.base)
        return passing
