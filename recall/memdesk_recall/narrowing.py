"""Tests all of a scope's rows at once from its index, without reading them. The index must be current."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memdesk_recall import postings
from memdesk_recall.filters import BACKDATED, Filter, minute
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

Mask = NDArray[np.bool_]
# From a time in microseconds up to another.
Span = tuple[int, int]

_LINEAGE = np.dtype([("parent", "<u4"), ("minute", "<i4")])
_THREADS = np.dtype([("before", "<u4"), ("after", "<u4"), ("cues", "u1")])


class Narrowing:
    """Tests rows, given by sequence number, against a scope's index, and caches what it reads."""

    def __init__(self, store: Store, scope: ScopeKeys) -> None:
        self._store, self._scope = store, scope
        self._passing: dict[Filter, Mask] = {}

    def may_pass(self, wanted: Filter, seqs: NDArray[Any]) -> Mask:
        """False for each row whose group cannot pass the filter."""
        # A row past the end is newer than this reading, and stays in.
        passing = (
            _at(self._groups_passing(wanted), seqs, True) if wanted.picks_writes else np.ones(len(seqs), bool)
        )
        if wanted.kind:
            passing &= self.are_messages(seqs) == (wanted.kind == "message")
        return passing

    def may_hold_at(self, time: int, seqs: NDArray[Any]) -> Mask:
        """False for each row whose group was not yet said at this time."""
        backdated = postings.read(
            self._store, self._scope, postings.heads(self._store, self._scope, [BACKDATED])
        )
        said = np.flatnonzero(self._lineage["minute"] <= minute(time))
        return _at(
            self._groups_with(np.concatenate([said, *(each["seq"] for each in backdated.values())])),
            seqs,
            True,
        )

    def are_messages(self, seqs: NDArray[Any]) -> Mask:
        return np.take(self._messages, seqs, mode="clip")

    def said_in(self, spans: Sequence[Span]) -> NDArray[Any]:
        """The rows of the groups that have a write in one of these spans, to the minute."""
        minutes, within = self._lineage["minute"], np.zeros(len(self._lineage), bool)
        for start, end in spans:
            within |= (minutes >= minute(start)) & (minutes <= minute(end - 1))
        return np.flatnonzero(self._groups_with(np.flatnonzero(within)))

    def _groups_passing(self, wanted: Filter) -> Mask:
        if wanted not in self._passing:
            store, scope, needs = self._store, self._scope, wanted.needs()
            holders = postings.read(store, scope, postings.heads(store, scope, set().union(*needs)))
            passing = np.ones(len(self._lineage), bool)
            for terms in needs:
                found = [holders[term]["seq"] for term in terms if term in holders]
                passing &= self._groups_with(np.concatenate([np.empty(0, np.uint32), *found]))
            if wanted.timed:
                first = -np.inf if wanted.since is None else minute(wanted.since)
                last = np.inf if wanted.until is None else minute(wanted.until)
                minutes = self._lineage["minute"]
                passing &= self._groups_with(np.flatnonzero((minutes >= first) & (minutes <= last)))
            self._passing[wanted] = passing
        return self._passing[wanted]

    def _groups_with(self, members: NDArray[Any]) -> Mask:
        met = np.zeros(len(self._roots), bool)
        met[self._roots[members[members < len(met)]]] = True
        return np.asarray(met[self._roots])

    @cached_property
    def _lineage(self) -> NDArray[Any]:
        return np.frombuffer(self._store.call("GET", self._scope["lineage"], raw=True) or b"", _LINEAGE)

    @cached_property
    def _roots(self) -> NDArray[Any]:
        parents, size = self._lineage["parent"], len(self._lineage)
        roots = np.where((parents > 0) & (parents < size), parents, np.arange(size))
        # Each round halves every path. The bound ends a cycle, which a half-indexed revert can show.
        for _ in range(32):
            if np.array_equal(roots, roots := roots[roots]):
                break
        return roots

    @cached_property
    def _messages(self) -> Mask:
        threads = np.frombuffer(self._store.call("GET", self._scope["threads"], raw=True) or b"", _THREADS)
        return np.append(threads["before"] != 0, False)  # The rows past the last message are facts.


def _at(mask: Mask, seqs: NDArray[Any], past_the_end: bool) -> Mask:
    return np.take(np.append(mask, past_the_end), seqs, mode="clip")
