"""Reads the keyword index, which lua/lib/postings.lua lays out."""

import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memdesk_recall.filters import Filter, facets, minute
from memdesk_store.keys import ScopeKeys
from memdesk_store.store import Store

POSTING = np.dtype([("seq", "<u4"), ("count", "u1"), ("length", "<u2")])
_LINEAGE = np.dtype([("parent", "<u4"), ("minute", "<i4")])
_HEADER = struct.Struct("<II")
_BLOCK_POSTINGS = 256
_FIELDS_A_COMMAND = 1_000

Postings = NDArray[Any]


class Head(NamedTuple):
    sealed_blocks: int
    holders: int
    open_block: bytes

    @classmethod
    def of(cls, field: bytes) -> "Head":
        sealed_blocks, holders = _HEADER.unpack_from(field)
        return cls(sealed_blocks, holders, field[_HEADER.size :])


def heads(store: Store, scope: ScopeKeys, terms: Iterable[str]) -> dict[str, Head]:
    """Those of the terms that some row has."""
    found = _fields(store, scope, list(dict.fromkeys(terms)))
    return {term: Head.of(head) for term, head in found.items()}


def read(
    store: Store, scope: ScopeKeys, wanted: Mapping[str, Head], most: int | None = None
) -> dict[str, Postings]:
    """Each term's postings. Of a term with more than `most`, only about that many of the newest."""
    fields = {}
    for term, head in wanted.items():
        cut = most is not None and head.holders > most
        first = max(head.sealed_blocks - most // _BLOCK_POSTINGS, 0) if most and cut else 0
        fields[term] = [f"{term}\n{number}" for number in range(first, head.sealed_blocks)]
    blocks = _fields(store, scope, [field for names in fields.values() for field in names])
    return {
        term: np.frombuffer(
            b"".join([*(blocks.get(name, b"") for name in names), wanted[term].open_block]), POSTING
        )
        for term, names in fields.items()
    }


def terms_of(store: Store, scope: ScopeKeys, seqs: Sequence[int], start: str) -> set[str]:
    """Those of these rows' terms that start so."""
    records = store.pipeline([("HGET", scope["row_terms"], seq) for seq in seqs])
    return set(re.findall(f" ({re.escape(start)}[^ \n]*)", " ".join(filter(None, records))))


def may_pass(store: Store, scope: ScopeKeys, wanted: Filter, seqs: NDArray[Any]) -> NDArray[np.bool_]:
    """False for each of these rows whose group cannot pass the filter. The index must be current."""
    marks = facets(wanted.tags, wanted.where)
    holders = read(store, scope, heads(store, scope, marks))
    lineage = np.frombuffer(store.call("GET", scope["lineage"], raw=True) or b"", _LINEAGE)
    size = len(lineage)
    parents = lineage["parent"]
    roots = np.where((parents > 0) & (parents < size), parents, np.arange(size))
    # Each round halves every path. The bound is for a cycle, seen while a revert is half indexed.
    for _ in range(32):
        if np.array_equal(roots, roots := roots[roots]):
            break

    conditions = [holders.get(mark, np.empty(0, POSTING))["seq"] for mark in marks]
    if wanted.since is not None or wanted.until is not None:
        first = -np.inf if wanted.since is None else minute(wanted.since)
        last = np.inf if wanted.until is None else minute(wanted.until)
        conditions.append(np.flatnonzero((lineage["minute"] >= first) & (lineage["minute"] <= last)))
    passing = np.ones(size, bool)
    for members in conditions:
        met = np.zeros(size, bool)
        met[roots[members[members < size]]] = True
        passing &= met
    # A row past the end is newer than this reading, and stays in.
    return np.take(np.append(passing[roots], True), seqs, mode="clip")


def _fields(store: Store, scope: ScopeKeys, names: list[str]) -> dict[str, bytes]:
    chunks = [names[at : at + _FIELDS_A_COMMAND] for at in range(0, len(names), _FIELDS_A_COMMAND)]
    replies = store.pipeline([("HMGET", scope["postings"], *chunk) for chunk in chunks], raw=True)
    values = (value for reply in replies for value in reply)
    return {name: value for name, value in zip(names, values, strict=True) if value}
